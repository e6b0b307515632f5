package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

type action string

const (
	putFile       action = "put"
	overwriteFile action = "overwrite"
	removeFile    action = "remove"
	makeDir       action = "mkdir"
	removeDir     action = "rmdir"
)

// step is one change to one path. Its temporary files show how far it got,
// so it can be undone without knowing whether it was done, and undone twice.
type step struct {
	Do   action `json:"do"`
	Path string `json:"path"`
	// New holds the new file until it is in place, and Old the old one until it is back in place.
	New string `json:"new,omitempty"`
	Old string `json:"old,omitempty"`
	// Was is what an overwritten file had.
	Was *attributes `json:"was,omitempty"`

	node node
	old  fs.FileInfo
}

// stage does all of a step that takes space, and none that shows.
func (f *Folder) stage(s step) error {
	if s.old != nil {
		if err := f.keepOld(s); err != nil {
			return err
		}
	}
	switch {
	case s.Do != putFile:
		return nil
	case s.node.file == nil:
		return f.symlink(s.node.target, s.New)
	}
	return f.create(s.New, s.node.file.Content, s.node.attributes)
}

func (f *Folder) keepOld(s step) error {
	if s.old.Mode().Type() == fs.ModeSymlink {
		return f.symlink(f.readlink(s.Path), s.Old)
	}
	// A hard link keeps all that the file has. Some file systems, and other users' files, allow none.
	if s.Do == putFile && f.link(s.Path, s.Old) == nil {
		return nil
	}
	content, err := f.read(s.Path)
	if err != nil {
		return err
	}
	a := private
	if s.Do == putFile {
		a = attributes{s.old.Mode().Perm(), s.node.attributes.UID, s.node.attributes.GID}
	}
	return f.create(s.Old, content, a)
}

func (f *Folder) do(s step) error {
	switch s.Do {
	case putFile:
		return f.rename(s.New, s.Path)
	case overwriteFile:
		return f.overwrite(s.Path, s.node.file.Content, s.node.attributes)
	case removeFile:
		return f.rename(s.Path, s.Old)
	case makeDir:
		return f.mkdir(s.Path)
	default:
		return f.rmdir(s.Path)
	}
}

func (f *Folder) undo(s step) error {
	switch s.Do {
	case putFile:
		if waiting, err := f.lstat(s.New); err != nil || waiting != nil {
			return err
		}
		if s.Old == "" {
			return f.renameIfThere(s.Path, s.New)
		}
		return f.renameIfThere(s.Old, s.Path)
	case overwriteFile:
		content, err := f.read(s.Old)
		if err != nil {
			return err
		}
		info, err := f.lstat(s.Path)
		if err != nil || info == nil {
			return err
		}
		if same, err := f.holds(s.Path, info, content); err != nil || same && attributesOf(info) == *s.Was {
			return err
		}
		return f.overwrite(s.Path, content, *s.Was)
	case removeFile:
		return f.renameIfThere(s.Old, s.Path)
	case makeDir:
		return f.rmdir(s.Path)
	default:
		// Folders come back outermost first. One that is missing its parent was removed by someone else.
		if err := f.mkdir(s.Path); !isMissing(err) {
			return err
		}
		return nil
	}
}

func (f *Folder) renameIfThere(from, to string) error {
	if err := f.rename(from, to); !isMissing(err) {
		return err
	}
	return nil
}

// explain names the user's file instead of a temporary one.
func explain(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	if errors.Is(err, syscall.EBUSY) {
		return fmt.Errorf("%s is a mount point, which cannot be replaced or removed: use --in-place to overwrite it (%w)", path, syscall.EBUSY)
	}
	return fmt.Errorf("write %s: %w", path, err)
}
