package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const maxLinks = 40

// locate follows the symlinks in the host's settings, which are trusted wherever they lead.
func (f *Folder) locate() (err error) {
	if f.dir, err = follow(f.options.Dir, nil); err != nil {
		return err
	}
	f.allowed, f.dests, f.roots = nil, nil, nil
	for _, dir := range f.options.Allow {
		if dir, err = follow(dir, nil); err != nil {
			return err
		}
		f.allowed = append(f.allowed, dir)
		f.roots = append(f.roots, dir)
	}
	for _, dest := range f.options.Dests {
		dir, err := follow(filepath.Dir(dest), nil)
		if err != nil {
			return err
		}
		f.dests = append(f.dests, filepath.Join(dir, filepath.Base(dest)))
		f.roots = append(f.roots, dir)
	}
	slices.Sort(f.roots) // so that a path always opens through the outermost root
	return nil
}

// resolve gives the path that a write to dest would reach, if the agent may write there.
// It does not follow the links in own, which the agent made.
func (f *Folder) resolve(dest string, own map[string]bool) (string, error) {
	path, err := follow(f.absolute(dest), func(link string) bool { return own[f.shorten(link)] })
	if err != nil {
		return "", err
	}
	path = f.shorten(path)
	if !f.permits(path) {
		return "", fmt.Errorf("%s leads through a symlink to %s, outside the agent's folder: remove the link, or name that folder with --allow", dest, path)
	}
	return path, nil
}

func (f *Folder) permits(path string) bool {
	return filepath.IsLocal(path) || slices.Contains(f.dests, path) ||
		slices.ContainsFunc(f.allowed, func(dir string) bool { _, ok := below(dir, path); return ok })
}

func (f *Folder) absolute(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.dir, path)
}

func (f *Folder) shorten(path string) string {
	if relative, ok := below(f.dir, path); ok {
		return relative
	}
	return path
}

func below(dir, path string) (relative string, ok bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// follow is [filepath.EvalSymlinks] for an absolute path whose end, or whose links' targets, may not exist yet.
func follow(path string, stopAt func(link string) bool) (string, error) {
	reached, rest := "/", strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(reached, rest[0])
		rest = rest[1:]
		info, err := os.Lstat(next)
		switch {
		case isMissing(err) || stopAt != nil && stopAt(next):
			return filepath.Join(append([]string{next}, rest...)...), nil
		case err != nil:
			return "", err
		case info.Mode().Type() != fs.ModeSymlink:
			reached = next
			continue
		}
		if links++; links > maxLinks {
			return "", &fs.PathError{Op: "follow", Path: path, Err: syscall.ELOOP}
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", err
		}
		if filepath.IsAbs(target) {
			reached = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return reached, nil
}

// parents lists the folders above path, outermost first, without "." and "/".
func parents(path string) []string {
	var dirs []string
	for dir := filepath.Dir(path); dir != "." && dir != "/"; dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
