package bundle

import (
	"archive/zip"
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"
	"time"
)

// maxZipRecords counts folders and litter too, such as a repository's objects.
const maxZipRecords = 100000

// isAbsolute also knows a Windows drive.
func isAbsolute(name string) bool { return path.IsAbs(name) || strings.Index(name, ":/") == 1 }

// ReadZip reads a zip as one scope. A zip of a folder is read as that folder is,
// so one folder around all files is no part of their names, unless a manifest stands beside it
// or it holds the overrides.
func ReadZip(data []byte) (Scope, error) {
	members, err := listZip(data)
	if err != nil {
		return Scope{}, err
	}
	wrapper := topFolder(members)
	if folder, ok := markedFolder(members); ok && allBelow(members, folder) {
		wrapper = folder
	}
	return readOne(wrapper, members)
}

// ReadTreeZip reads a zip of app/version/env folders, with or without one folder around them.
func ReadTreeZip(data []byte) ([]NamedScope, error) {
	members, err := listZip(data)
	if err != nil {
		return nil, err
	}
	top := topFolder(members)
	if top == "" {
		return readTree("", members)
	}
	// The one folder is either an app or a wrapper. The depth of a manifest, of overrides or of any file tells which.
	if folder, ok := markedFolder(members); ok && strings.Count(folder, "/") == 4 {
		return readTree(top, members)
	}
	shallow := func(m member) bool {
		parts := strings.Split(m.name, "/")
		return (len(parts) <= 4 || overridesAt(parts[:4]) >= 0) && !outsideTree(parts, false)
	}
	if !slices.ContainsFunc(members, shallow) {
		return nil, invalid("%.80q may be an app or a folder around the apps: put a %s, even an empty one, in a scope's folder", top, Manifest)
	}
	return readTree("", members)
}

// topFolder returns the folder, with its slash, that holds all members, or "".
func topFolder(members []member) string {
	if len(members) == 0 {
		return ""
	}
	if top, _, _ := strings.Cut(members[0].name, "/"); allBelow(members, top+"/") {
		return top + "/"
	}
	return ""
}

func allBelow(members []member, folder string) bool {
	return !slices.ContainsFunc(members, func(m member) bool { return !strings.HasPrefix(m.name, folder) })
}

// markedFolder returns the first folder that a manifest or overrides show to be a scope's.
func markedFolder(members []member) (string, bool) {
	for _, m := range members {
		if at := overridesAt(strings.Split(m.name, "/")); at >= 0 {
			return strings.Join(strings.SplitAfter(m.name, "/")[:at], ""), true
		}
		if folder, base := path.Split(m.name); base == Manifest {
			return folder, true
		}
	}
	return "", false
}

// listZip returns a zip's files, sorted by name.
func listZip(data []byte) ([]member, error) {
	if len(data) > MaxZipSize {
		return nil, tooLarge("the zip is larger than the limit of %d MiB", MaxZipSize>>20)
	}
	// archive/zip allocates for every record of the directory, so their signatures are counted first.
	if bytes.Count(data, []byte("PK\x01\x02")) > maxZipRecords {
		return nil, tooLarge("the zip holds more than the limit of %d files", maxTreeFiles)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, invalid("this is not a zip, or it is cut short")
	}
	var members []member
	for _, file := range archive.File {
		name := strings.ReplaceAll(file.Name, `\`, "/")
		parts := strings.Split(name, "/")
		switch {
		case isAbsolute(name) || slices.Contains(parts, ".."):
			return nil, invalid("the zip holds %.200q, which leaves the scope's folder", file.Name)
		case strings.HasSuffix(name, "/") || file.Mode().IsDir() || slices.ContainsFunc(parts, isLitter):
			continue
		case file.Flags&1 != 0:
			return nil, invalid("%.200q has a password: make the zip without one", file.Name)
		case len(members) == maxTreeFiles:
			return nil, tooLarge("the zip holds more than the limit of %d files", maxTreeFiles)
		}
		members = append(members, member{name: path.Clean(name), size: file.UncompressedSize64, regular: file.Mode().IsRegular(), open: file.Open})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	for i := 1; i < len(members); i++ {
		if members[i].name == members[i-1].name {
			return nil, invalid("the zip holds %.200q twice", members[i].name)
		}
	}
	return members, nil
}

// WriteZip packs a scope. The same scope always gives the same bytes.
func WriteZip(edit Scope) ([]byte, error) {
	files, err := contents(edit)
	if err != nil {
		return nil, err
	}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, file := range files {
		header := &zip.FileHeader{Name: file.Name, Method: zip.Deflate, Modified: time.Date(1980, 2, 1, 0, 0, 0, 0, time.UTC)}
		header.SetMode(0o644)
		w, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := w.Write(file.Content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return packed.Bytes(), nil
}
