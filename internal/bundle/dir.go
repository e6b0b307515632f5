package bundle

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// ReadDir reads a folder as one scope.
func ReadDir(dir string) (Scope, error) {
	members, err := listDir(dir, wire.MaxEntries, func([]string, bool) bool { return false })
	if err != nil {
		return Scope{}, err
	}
	return readOne("", members)
}

// ReadTreeDir reads a folder of app/version/env folders.
func ReadTreeDir(dir string) ([]NamedScope, error) {
	members, err := listDir(dir, maxTreeFiles, outsideTree)
	if err != nil {
		return nil, err
	}
	return readTree("", members)
}

func listDir(dir string, limit int, skip func(parts []string, folder bool) bool) ([]member, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, invalid("%v", err)
	}
	var members []member
	files := os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		link := entry.Type()&fs.ModeSymlink != 0
		switch {
		case isLitter(entry.Name()) || skip(strings.Split(name, "/"), entry.IsDir() || link):
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		case entry.IsDir():
			return nil
		case len(members) > limit: // one more is the manifest
			return tooLarge("the folder holds more than the limit of %d files", limit)
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		open := func() (io.ReadCloser, error) { return files.Open(name) }
		members = append(members, member{name: name, size: uint64(info.Size()), regular: info.Mode().IsRegular(), open: open})
		return nil
	})
	if _, refused := errors.AsType[*problem.Error](err); err != nil && !refused {
		err = invalid("cannot read the folder: %v", err)
	}
	return members, err
}

// Unpack writes the files of a zip that [WriteZip] made into dir, which it makes if need be.
// It follows no link out of dir, and writes nothing into a repository's .git.
func Unpack(data []byte, dir string) error {
	members, err := listZip(data)
	if err == nil {
		err = checkMembers(members)
	}
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, m := range members {
		content, err := m.read()
		if err != nil {
			return err
		}
		if err := root.MkdirAll(path.Dir(m.name), 0o777); err != nil {
			return err
		}
		if err := root.WriteFile(m.name, content, 0o666); err != nil {
			return err
		}
	}
	return nil
}
