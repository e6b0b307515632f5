// Package folder changes the files of one agent from one release to the next, as a transaction
// that can be undone at any point, also by a later process after a crash.
//
//	Plan ─► Preview ─► Place ─┬────────────► Commit ─► Tidy
//	                          └─► Restore ─┘
//
// Between transactions the folder holds only the release's files. Paths are relative to the
// folder if they lie in it, and otherwise absolute, so a volume may be mounted anywhere.
package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Options say where a folder is, and where else it may write.
type Options struct {
	// Dir is absolute, as are the paths in Allow and Dests.
	Dir string
	// Allow lists other folders that symlinks may lead into.
	Allow []string
	// Dests lists the files outside Dir that the host's settings name.
	Dests []string
	// Swap keeps each release in a folder of its own, behind the link "..data".
	Swap bool
}

// File is one file that a release should leave on disk.
type File struct {
	// Name is its path in a preview, and in lists of changes.
	Name string
	// Dest is relative to the folder, or one of [Options.Dests].
	Dest    string
	Content []byte
	Secret  bool
	// Mode and Owner are nil to keep those of an existing file. A mode of the agent's own choice follows Secret.
	Mode  *fs.FileMode
	Owner *Owner
	// ModeOrigin is set in a [Fallback], whose Mode is not the operator's.
	ModeOrigin *modeOrigin
	// InPlace overwrites an existing file instead of replacing it.
	InPlace bool
	// Borrowed marks a file of the application's own, which is never removed.
	Borrowed bool
	// Internal marks the agent's own notes, which are in no preview or list of changes.
	Internal bool
}

// Owner is a user and a group. Either is -1 to leave it as it is.
type Owner struct{ UID, GID int }

// Folder is not safe for concurrent use.
type Folder struct {
	options Options
	// dir, allowed and dests are the paths of the options without symlinks.
	dir            string
	allowed, dests []string
	// roots are the folders outside dir through which files are opened.
	roots []string
	lock  *os.File
	// fault, set by tests, is asked before each change to the disk.
	fault func() error
}

// New returns a folder that can be read and planned for. To change it, call [Folder.Own] first.
func New(options Options) *Folder { return &Folder{options: options} }

// Own makes the folder if it is missing and locks it against other agents.
// Calling it again picks up a folder that was removed or replaced meanwhile.
func (f *Folder) Own() error {
	dir := f.options.Dir
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, dest := range f.options.Dests {
		if err := os.MkdirAll(filepath.Dir(dest), 0o755); err != nil {
			return err
		}
	}
	if !f.holdsLock() {
		lock, err := os.Open(dir)
		if err != nil {
			return err
		}
		if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
			lock.Close()
			if errors.Is(err, syscall.EWOULDBLOCK) {
				return fmt.Errorf("another agent owns %s: stop it, or give this one another folder", dir)
			}
			return fmt.Errorf("lock %s: %w", dir, err)
		}
		f.Close()
		f.lock = lock
	}
	return f.locate()
}

func (f *Folder) holdsLock() bool {
	if f.lock == nil {
		return false
	}
	locked, lockedErr := f.lock.Stat()
	current, currentErr := os.Stat(f.options.Dir)
	return lockedErr == nil && currentErr == nil && os.SameFile(locked, current)
}

// Close gives up the lock.
func (f *Folder) Close() {
	if f.lock != nil {
		// A command that is just being started shares the descriptor, so closing alone may not unlock.
		_ = syscall.Flock(int(f.lock.Fd()), syscall.LOCK_UN)
		f.lock.Close()
		f.lock = nil
	}
}

// Read returns the content of the file at dest, or an error that is [fs.ErrNotExist].
func (f *Folder) Read(dest string) ([]byte, error) {
	if err := f.locate(); err != nil {
		return nil, err
	}
	path, err := f.resolve(dest, nil)
	if err != nil {
		return nil, err
	}
	return f.read(path)
}

// Fingerprint changes, nearly always, when one of the files does. It reads no content.
func (f *Folder) Fingerprint(files []File) string {
	var text strings.Builder
	for _, file := range files {
		path := file.Dest
		if !filepath.IsAbs(path) {
			path = filepath.Join(f.options.Dir, path)
		}
		if info, err := os.Stat(path); err == nil {
			fmt.Fprint(&text, info.Size(), info.ModTime().UnixNano(), attributesOf(info), info.Sys().(*syscall.Stat_t).Ino)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// IsFull says that err comes from a full disk, a quota or a limit on the size of files.
func IsFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
