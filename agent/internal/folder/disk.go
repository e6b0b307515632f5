package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// attributes are what a file has besides content.
type attributes struct {
	Mode fs.FileMode `json:"mode"`
	UID  int         `json:"uid"`
	GID  int         `json:"gid"`
}

var private = attributes{secretMode, -1, -1}

func attributesOf(info fs.FileInfo) attributes {
	stat := info.Sys().(*syscall.Stat_t)
	return attributes{info.Mode().Perm(), int(stat.Uid), int(stat.Gid)}
}

// setOn changes only what differs, since that is all that a user other than the owner may ask for.
func (a attributes) setOn(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	now := attributesOf(info)
	if a.UID >= 0 && a.UID != now.UID || a.GID >= 0 && a.GID != now.GID {
		if err := file.Chown(a.UID, a.GID); err != nil {
			return fmt.Errorf("cannot give it the owner %d:%d (run the agent as that user, or set --owner or --in-place): %w", a.UID, a.GID, errors.Unwrap(err))
		}
	}
	if a.Mode != now.Mode {
		return file.Chmod(a.Mode)
	}
	return nil
}

// at reaches path through an [os.Root], so a symlink planted after planning cannot lead outside.
func (f *Folder) at(path string, do func(root *os.Root, name string) error) error {
	dir, name := f.rootOf(path)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root, name)
}

func (f *Folder) rootOf(path string) (dir, name string) {
	for _, dir := range f.roots {
		if name, ok := below(dir, path); ok {
			return dir, name
		}
	}
	return f.dir, path
}

// change is at for whatever writes.
func (f *Folder) change(path string, do func(root *os.Root, name string) error) error {
	if f.fault != nil {
		if err := f.fault(); err != nil {
			return err
		}
	}
	return f.at(path, do)
}

// lstat returns nil for a missing path.
func (f *Folder) lstat(path string) (info fs.FileInfo, err error) {
	err = f.at(path, func(root *os.Root, name string) error {
		info, err = root.Lstat(name)
		return err
	})
	if isMissing(err) {
		return nil, nil
	}
	return info, err
}

// readlink returns "" for anything but a symlink.
func (f *Folder) readlink(path string) (target string) {
	_ = f.at(path, func(root *os.Root, name string) (err error) {
		target, err = root.Readlink(name)
		return err
	})
	return target
}

func (f *Folder) read(path string) (content []byte, err error) {
	err = f.at(path, func(root *os.Root, name string) error {
		file, err := openRegular(root, name, os.O_RDONLY)
		if err != nil {
			return err
		}
		defer file.Close()
		content, err = io.ReadAll(file)
		return err
	})
	return content, err
}

// openRegular does not wait on a pipe that has taken a file's place.
func openRegular(root *os.Root, name string, flags int) (*os.File, error) {
	file, err := root.OpenFile(name, flags|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", name)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// holds says whether the regular file that info describes has this content.
func (f *Folder) holds(path string, info fs.FileInfo, content []byte) (bool, error) {
	if info.Size() != int64(len(content)) {
		return false, nil
	}
	now, err := f.read(path)
	return bytes.Equal(now, content), err
}

func (f *Folder) create(path string, content []byte, a attributes) error {
	return f.write(path, os.O_CREATE|os.O_EXCL, content, a)
}

// overwrite keeps the inode. It cuts the tail last, so that a reader never finds the file empty.
func (f *Folder) overwrite(path string, content []byte, a attributes) error {
	return f.write(path, 0, content, a)
}

func (f *Folder) write(path string, flags int, content []byte, a attributes) error {
	return f.change(path, func(root *os.Root, name string) error {
		file, err := openRegular(root, name, os.O_WRONLY|flags)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		// The old content may be a secret, so the file opens to more readers only once that is gone.
		meanwhile := a
		if info.Size() > 0 {
			meanwhile.Mode &= info.Mode().Perm()
		}
		if err := meanwhile.setOn(file); err != nil {
			return err
		}
		if _, err := file.Write(content); err != nil {
			return err
		}
		if err := file.Truncate(int64(len(content))); err != nil {
			return err
		}
		if meanwhile != a {
			if err := a.setOn(file); err != nil {
				return err
			}
		}
		return file.Sync()
	})
}

func (f *Folder) rename(from, to string) error {
	return f.change(from, func(root *os.Root, name string) error {
		_, newName := f.rootOf(to)
		return root.Rename(name, newName)
	})
}

func (f *Folder) link(from, to string) error {
	return f.change(from, func(root *os.Root, name string) error {
		_, newName := f.rootOf(to)
		return root.Link(name, newName)
	})
}

func (f *Folder) symlink(target, path string) error {
	return f.change(path, func(root *os.Root, name string) error { return root.Symlink(target, name) })
}

// mkdir makes a folder that all can read, whatever the umask, unless it exists.
func (f *Folder) mkdir(path string) error {
	return f.change(path, func(root *os.Root, name string) error {
		if err := root.Mkdir(name, 0o755); errors.Is(err, fs.ErrExist) {
			return nil
		} else if err != nil {
			return err
		}
		info, err := root.Lstat(name)
		if err != nil || info.Mode().Perm() == 0o755 {
			return err
		}
		return root.Chmod(name, 0o755|info.Mode()&fs.ModeSetgid)
	})
}

// rmdir removes path if it is an empty folder.
func (f *Folder) rmdir(path string) error {
	if info, err := f.lstat(path); err != nil || info == nil || !info.IsDir() {
		return err
	}
	err := f.change(path, (*os.Root).Remove)
	if errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.EEXIST) {
		return nil
	}
	return err
}

func (f *Folder) removeAll(path string) error {
	if err := f.change(path, (*os.Root).RemoveAll); !isMissing(err) {
		return err
	}
	return nil
}

// syncParents makes the names of these paths, or their absence, survive a power cut.
func (f *Folder) syncParents(paths ...string) error {
	done := map[string]bool{}
	for _, path := range paths {
		dir := filepath.Dir(path)
		if path == "" || done[dir] {
			continue
		}
		done[dir] = true
		err := f.change(dir, func(root *os.Root, name string) error {
			file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
			if err != nil {
				return err
			}
			defer file.Close()
			return file.Sync()
		})
		if err != nil && !isMissing(err) {
			return err
		}
	}
	return nil
}

// walk visits all that lies below dir, without following symlinks.
func (f *Folder) walk(dir string, visit func(path string, entry fs.DirEntry) error) error {
	entries, err := f.list(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		err := visit(path, entry)
		if err == nil && entry.IsDir() {
			err = f.walk(path, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) list(dir string) (entries []fs.DirEntry, err error) {
	err = f.at(dir, func(root *os.Root, name string) error {
		entries, err = fs.ReadDir(root.FS(), name)
		return err
	})
	return entries, err
}
