package folder

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// fallbackFile outlasts [Folder.Tidy] for as long as the record has [Notes.Waiting].
const fallbackFile = workDir + "/fallback.json"

// Fallback is what the folder held before a release that stays although the application has not yet taken it.
type Fallback struct {
	Release string `json:"release"`
	Files   []File `json:"files"`
	Notes   Notes  `json:"notes"`
}

// Fallback reads the files as they are. Call it before [Plan.Place].
func (p *Plan) Fallback() (*Fallback, error) {
	fallback := &Fallback{Release: p.Previous, Notes: p.before.Notes}
	set := p.folder.currentSet()
	add := func(file File, path string, changed bool) error {
		info, err := p.folder.lstat(path)
		if err != nil || info == nil || !info.Mode().IsRegular() {
			return err
		}
		was := attributesOf(info)
		file.Mode, file.Owner = &was.Mode, &Owner{was.UID, was.GID}
		noted, own := path, p.written[path]
		if set != "" && strings.HasPrefix(path, set+"/") {
			noted, own = file.Dest, true
		}
		file.ModeOrigin = new(p.originOf(noted, &file, &existing{attributes: was, own: own}))
		if changed {
			file.Content, err = p.folder.read(path)
		}
		fallback.Files = append(fallback.Files, file)
		return err
	}
	changed := map[*File]bool{}
	for _, c := range p.Changes {
		changed[c.File] = true
		if c.File == nil {
			if err := add(File{Name: c.Name, Dest: c.Name}, c.path, true); err != nil {
				return nil, err
			}
		}
	}
	for i, file := range p.files {
		// A path that cannot be reached, as through a file that is to become a folder, holds nothing yet.
		if path, err := p.folder.resolve(file.Dest, nil); err == nil {
			if err := add(file, path, changed[&p.files[i]] || file.Internal); err != nil {
				return nil, err
			}
		}
	}
	return fallback, nil
}

// Hold notes that the application has yet to take these changes. It keeps a fallback for later agents, unless that is nil.
func (f *Folder) Hold(changed []string, fallback *Fallback) error {
	if fallback != nil {
		content, err := json.Marshal(fallback)
		if err != nil {
			return err
		}
		if err := f.replace(fallbackFile, content, private); err != nil {
			return explain(f.dir, err)
		}
		if err := f.syncParents(fallbackFile); err != nil {
			return err
		}
	}
	r, err := f.readRecord()
	if err != nil {
		return err
	}
	r.Owed, r.Waiting = nil, slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Owed, r.Waiting, changed))))
	return f.writeRecord(r)
}

// KeptFallback returns that of [Folder.Hold], or nil.
func (f *Folder) KeptFallback() (*Fallback, error) {
	if err := f.checkWorkDir(); err != nil {
		return nil, err
	}
	content, err := f.read(fallbackFile)
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var fallback Fallback
	if err := json.Unmarshal(content, &fallback); err != nil {
		return nil, fmt.Errorf("%s is damaged: remove it", f.absolute(fallbackFile))
	}
	return &fallback, nil
}

// emptyWorkDir removes the folder too, unless it has a fallback that is still needed.
func (f *Folder) emptyWorkDir() error {
	r, err := f.readRecord()
	if err != nil {
		return err
	}
	if r.Waiting == nil {
		return f.removeAll(workDir)
	}
	entries, err := f.list(workDir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if path := workDir + "/" + entry.Name(); path != fallbackFile {
			if err := f.removeAll(path); err != nil {
				return err
			}
		}
	}
	return nil
}
