package folder

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Change is a difference between the disk and a release.
type Change struct {
	// Name is the file's name, or for a removed file its path.
	Name string
	// File is nil if the file is to be removed.
	File *File
	// Old describes the file that is there now, if there is one.
	Old fs.FileInfo
	// Mode is the one that File gets.
	Mode fs.FileMode
	path string
}

// Plan is the way from the files on disk to those of a release.
type Plan struct {
	// Changes is empty if the files need no change.
	Changes []Change
	// Previous is the release that was last put in place.
	Previous string

	folder  *Folder
	files   []File
	id      string
	steps   []step
	before  record
	after   record
	newSet  string
	members []node
	// going holds the paths that the plan removes, and making the folders that it makes.
	going, making map[string]bool
	// written holds the paths of before.Files.
	written map[string]bool
	modes   map[*File]fs.FileMode
}

// node is a file or, if it has a target, a symlink that should be at path.
type node struct {
	path       string
	file       *File
	attributes attributes
	target     string
}

// Plan compares the disk with the files of a release. It changes nothing.
func (f *Folder) Plan(release string, files []File) (*Plan, error) {
	if err := f.locate(); err != nil {
		return nil, err
	}
	before, err := f.readRecord()
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Previous: before.Release, folder: f, files: files, id: rand.Text()[:12],
		before: before, after: record{Version: formatVersion, Release: release, Notes: before.Notes},
		going: map[string]bool{}, making: map[string]bool{},
		written: map[string]bool{}, modes: map[*File]fs.FileMode{},
	}
	p.after.Modes = map[string]modeOrigin{}
	for _, path := range before.Files {
		p.written[path] = true
	}
	find := p.findFiles
	if f.options.Swap {
		find = p.findLinks
	}
	nodes, err := find()
	if err != nil {
		return nil, err
	}
	wanted, needed, err := layout(nodes)
	if err != nil {
		return nil, err
	}
	if err := p.planRemovals(wanted, needed); err != nil {
		return nil, err
	}
	for _, n := range nodes {
		if err := p.planParents(n.path); err != nil {
			return nil, err
		}
		if err := p.planNode(n); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Names lists the changed files.
func (p *Plan) Names() []string {
	var names []string
	for _, change := range p.Changes {
		names = append(names, change.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// OldContent reads the file that a change replaces or removes. It is empty if there is none.
func (p *Plan) OldContent(c Change) ([]byte, error) {
	if c.Old == nil || !c.Old.Mode().IsRegular() {
		return nil, nil
	}
	return p.folder.read(c.path)
}

func (p *Plan) findFiles() ([]node, error) {
	own := map[string]bool{}
	for _, link := range p.before.Links {
		own[link] = true
	}
	nodes := make([]node, len(p.files))
	for i := range p.files {
		path, err := p.folder.resolve(p.files[i].Dest, own)
		if err != nil {
			return nil, err
		}
		nodes[i] = node{path: path, file: &p.files[i]}
	}
	return nodes, nil
}

// layout returns the paths of the nodes and of the folders that they need, unless two collide.
func layout(nodes []node) (wanted, needed map[string]bool, err error) {
	wanted, needed = map[string]bool{}, map[string]bool{}
	for _, n := range nodes {
		if wanted[n.path] {
			return nil, nil, fmt.Errorf("two files would be written to %s", n.path)
		}
		wanted[n.path] = true
		for _, dir := range parents(n.path) {
			needed[dir] = true
		}
	}
	for _, n := range nodes {
		if needed[n.path] {
			return nil, nil, fmt.Errorf("%s would be both a file and a folder", n.path)
		}
	}
	return wanted, needed, nil
}

// planRemovals removes what the agent made and no longer needs, if it is still the same kind of thing.
func (p *Plan) planRemovals(wanted, needed map[string]bool) error {
	stale := map[string]fs.FileInfo{}
	for kind, paths := range map[fs.FileMode][]string{0: p.before.Files, fs.ModeSymlink: p.before.Links, fs.ModeDir: p.before.Dirs} {
		for _, path := range paths {
			if kind != fs.ModeDir && wanted[path] {
				continue
			}
			if reached, err := p.folder.resolve(path, map[string]bool{path: true}); err != nil || reached != path {
				continue
			}
			info, err := p.folder.lstat(path)
			switch {
			case err != nil:
				return err
			case info == nil || info.Mode().Type() != kind:
			case info.IsDir() && needed[path]:
				p.after.Dirs = append(p.after.Dirs, path)
			default:
				stale[path] = info
			}
		}
	}
	paths := slices.Sorted(maps.Keys(stale))
	slices.Reverse(paths) // a folder comes after what it holds
	for _, path := range paths {
		p.going[path] = true
		if stale[path].IsDir() {
			entries, err := p.folder.list(path)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !p.going[filepath.Join(path, e.Name())] }) {
				delete(p.going, path)
				p.after.Dirs = append(p.after.Dirs, path)
			}
		}
	}
	for _, path := range paths {
		switch info := stale[path]; {
		case !p.going[path]:
		case info.IsDir():
			p.steps = append(p.steps, step{Do: removeDir, Path: path})
		default:
			p.steps = append(p.steps, step{Do: removeFile, Path: path, Old: p.temporary(path, "old")})
			if info.Mode().IsRegular() {
				p.Changes = append(p.Changes, Change{Name: path, Old: info, path: path})
			}
		}
	}
	return nil
}

// remaining describes what is at path once the removals are done.
func (p *Plan) remaining(path string) (fs.FileInfo, error) {
	if p.going[path] || slices.ContainsFunc(parents(path), func(dir string) bool { return p.going[dir] }) {
		return nil, nil
	}
	return p.folder.lstat(path)
}

func (p *Plan) planParents(path string) error {
	for _, dir := range parents(path) {
		if p.making[dir] || filepath.IsAbs(dir) && !p.folder.permits(dir) {
			continue
		}
		switch info, err := p.remaining(dir); {
		case err != nil:
			return err
		case info == nil:
			p.making[dir] = true
			p.after.Dirs = append(p.after.Dirs, dir)
			p.steps = append(p.steps, step{Do: makeDir, Path: dir})
		case !info.IsDir():
			return fmt.Errorf("cannot write %s: %s is a file that the agent did not write", path, dir)
		}
	}
	return nil
}

func (p *Plan) planNode(n node) error {
	old, err := p.remaining(n.path)
	switch {
	case err != nil:
		return err
	case old != nil && old.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder that the agent did not make, or that holds others' files", n.path)
	case old != nil && !old.Mode().IsRegular() && old.Mode().Type() != fs.ModeSymlink:
		return fmt.Errorf("cannot write %s: it is not a regular file", n.path)
	}
	if n.file == nil {
		p.after.Links = append(p.after.Links, n.path)
		if old != nil && p.folder.readlink(n.path) == n.target {
			return nil
		}
		if n.path != dataLink && p.newSet == "" {
			p.Changes = append(p.Changes, Change{Name: n.path, File: &File{Name: n.path}})
		}
	} else {
		if !n.file.Borrowed {
			p.after.Files = append(p.after.Files, n.path)
		}
		if differs, err := p.compare(&n, n.path, old, p.written[n.path] && !n.file.Borrowed); err != nil || !differs {
			return err
		}
	}
	s := step{Do: putFile, Path: n.path, node: n, old: old}
	if old != nil && old.Mode().IsRegular() && n.file != nil && n.file.InPlace {
		// The file's own folder may be read-only, so its copy goes with the journal.
		s.Do, s.Was = overwriteFile, new(attributesOf(old))
		s.Old = fmt.Sprintf("%s/%d.old", workDir, len(p.steps))
	} else {
		s.New = p.temporary(n.path, "new")
		if old != nil {
			s.Old = p.temporary(n.path, "old")
		}
	}
	p.steps = append(p.steps, s)
	return nil
}

// compare settles the mode and owner of n, and notes a change if the file at path, described by old, differs.
// own says that the agent has written that file.
func (p *Plan) compare(n *node, path string, old fs.FileInfo, own bool) (differs bool, err error) {
	var present *existing
	var unreadable error
	n.attributes = attributes{UID: -1, GID: -1}
	if old != nil && old.Mode().IsRegular() {
		n.attributes = attributesOf(old)
		present = &existing{attributes: n.attributes, own: own}
		present.same, unreadable = p.folder.holds(path, old, n.file.Content)
	}
	n.attributes.Mode = p.settleMode(n.path, n.file, present)
	if owner := n.file.Owner; owner != nil && owner.UID >= 0 {
		n.attributes.UID = owner.UID
	}
	if owner := n.file.Owner; owner != nil && owner.GID >= 0 {
		n.attributes.GID = owner.GID
	}
	if present != nil && n.attributes == present.attributes && (present.same || unreadable != nil) {
		return false, unreadable
	}
	if !n.file.Internal {
		p.Changes = append(p.Changes, Change{Name: n.file.Name, File: n.file, Old: old, Mode: n.attributes.Mode, path: path})
	}
	return true, nil
}

// temporary names a hidden file for the next step, as near to path as a folder lasts through the plan.
// That keeps it on the same file system, and gives it the group and labels that the folder hands down.
func (p *Plan) temporary(path, suffix string) string {
	dir := filepath.Dir(path)
	for p.going[dir] || p.making[dir] {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, fmt.Sprintf("%s-%s-%d.%s", wire.ReservedPrefix, p.id, len(p.steps), suffix))
}
