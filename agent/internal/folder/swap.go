package folder

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// In a folder that swaps, each release's files are a set in a hidden folder, dataLink leads to the
// current set, and each visible name is a link through dataLink.
const (
	dataLink  = "..data"
	setPrefix = "..rollcall-"
)

// currentSet returns "" unless dataLink leads to a set.
func (f *Folder) currentSet() string {
	set := f.readlink(dataLink)
	if !strings.HasPrefix(set, setPrefix) || strings.Contains(set, "/") {
		return ""
	}
	if info, _ := f.lstat(set); info == nil || !info.IsDir() {
		return ""
	}
	return set
}

// findLinks plans a new set if the current one differs, and returns the links that lead to it.
func (p *Plan) findLinks() ([]node, error) {
	current := p.folder.currentSet()
	present := map[string]fs.FileInfo{}
	if current != "" {
		err := p.folder.walk(current, func(path string, entry fs.DirEntry) (err error) {
			if !entry.IsDir() {
				present[path], err = p.folder.lstat(path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	var visible []string
	for i := range p.files {
		member := node{path: p.files[i].Dest, file: &p.files[i]}
		path := filepath.Join(current, member.path)
		old := present[path]
		if current == "" {
			old, _ = p.folder.lstat(path) // a plain file hands its mode and owner on to the first set
		}
		delete(present, path)
		if _, err := p.compare(&member, path, old, current != "" || p.written[path]); err != nil {
			return nil, err
		}
		p.members = append(p.members, member)
		top, _, _ := strings.Cut(member.path, "/")
		visible = append(visible, top)
	}
	if _, _, err := layout(p.members); err != nil {
		return nil, err
	}
	for path, info := range present {
		p.Changes = append(p.Changes, Change{Name: strings.TrimPrefix(path, current+"/"), Old: info, path: path})
	}

	p.after.Sets = p.before.Sets
	if current == "" || len(p.Changes) > 0 {
		// The set before stays, for readers that have followed the link and not yet opened all files.
		p.newSet = setPrefix + p.id
		p.after.Sets = []string{p.newSet, current}
		current = p.newSet
	}
	links := []node{{path: dataLink, target: current}}
	slices.Sort(visible)
	for _, name := range slices.Compact(visible) {
		links = append(links, node{path: name, target: dataLink + "/" + name})
	}
	return links, nil
}

func (p *Plan) writeSet() error {
	var paths []string
	made := map[string]bool{}
	if err := p.folder.mkdir(p.newSet); err != nil {
		return err
	}
	for _, member := range p.members {
		path := filepath.Join(p.newSet, member.path)
		for _, dir := range parents(path)[1:] {
			if !made[dir] {
				made[dir] = true
				paths = append(paths, dir)
				if err := p.folder.mkdir(dir); err != nil {
					return err
				}
			}
		}
		paths = append(paths, path)
		if err := p.folder.create(path, member.file.Content, member.attributes); err != nil {
			return explain(member.path, err)
		}
	}
	return p.folder.syncParents(append(paths, p.newSet)...)
}

func (f *Folder) removeOldSets() error {
	r, err := f.readRecord()
	if err != nil {
		return err
	}
	entries, err := f.list(".")
	if err != nil {
		return err
	}
	keep := append(r.Sets, f.currentSet())
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), setPrefix) && !slices.Contains(keep, entry.Name()) {
			if err := f.removeAll(entry.Name()); err != nil {
				return err
			}
		}
	}
	return nil
}
