package folder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// The journal's name is the transaction's state. Renaming it needs no space on a full disk.
const (
	workDir = wire.ReservedPrefix + "-work"
	// idleJournal: the visible files are one whole release, and only temporary files are left to remove.
	idleJournal = workDir + "/idle.json"
	// openJournal: the steps may be done in part, and the application may have seen any of it.
	openJournal = workDir + "/open.json"
	previewDir  = workDir + "/release"
)

type journal struct {
	Version int      `json:"version"`
	Roots   []string `json:"roots,omitempty"`
	Changed []string `json:"changed"`
	Before  record   `json:"before"`
	Steps   []step   `json:"steps"`
}

func (j *journal) paths() []string {
	var paths []string
	for _, s := range j.Steps {
		paths = append(paths, s.Path, s.New, s.Old)
	}
	return paths
}

// PreviewDir is the absolute path of a private folder that lasts until [Folder.Tidy].
func (f *Folder) PreviewDir() string { return f.absolute(previewDir) }

// Preview writes all of the release's files to [Folder.PreviewDir].
func (p *Plan) Preview() error {
	if err := p.folder.makeWorkDir(); err != nil {
		return err
	}
	return p.folder.change(workDir, func(root *os.Root, _ string) error {
		written := map[string][]byte{}
		for i, file := range p.files {
			if file.Internal {
				continue
			}
			if content, ok := written[file.Name]; ok && !bytes.Equal(content, file.Content) {
				return fmt.Errorf("two different files would be staged as %s", file.Name)
			}
			written[file.Name] = file.Content
			path := filepath.Join(previewDir, file.Name)
			if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return explain(file.Name, err)
			}
			if err := root.WriteFile(path, file.Content, secretMode); err != nil {
				return explain(file.Name, err)
			}
			// The check may look at the mode. Where the file system has none to set, there is none to see.
			_ = root.Chmod(path, secretMode|p.modes[&p.files[i]])
		}
		return root.MkdirAll(previewDir, 0o700)
	})
}

// Place stages all files and then puts them in place. After an error, call [Folder.Restore].
func (p *Plan) Place() error {
	f := p.folder
	slices.Sort(p.after.Dirs)
	if len(p.steps) == 0 {
		return f.writeRecord(p.after)
	}
	j := journal{Version: formatVersion, Roots: f.roots, Changed: p.Names(), Before: p.before, Steps: p.steps}
	content, err := json.Marshal(j)
	if err != nil {
		return err
	}
	if err := f.replace(idleJournal, content, private); err != nil {
		return explain(f.dir, err)
	}
	if p.newSet != "" {
		if err := p.writeSet(); err != nil {
			return err
		}
	}
	for _, s := range p.steps {
		if err := f.stage(s); err != nil {
			return explain(s.Path, err)
		}
	}
	if err := f.syncParents(append(j.paths(), workDir)...); err != nil {
		return err
	}
	if err := f.moveJournal(idleJournal, openJournal); err != nil {
		return err
	}
	for _, s := range p.steps {
		if err := f.do(s); err != nil {
			return explain(s.Path, err)
		}
	}
	if err := f.syncParents(j.paths()...); err != nil {
		return err
	}
	return f.writeRecord(p.after)
}

// Restore brings back the files from before a transaction that was not committed, if there is one,
// and lists those that it had changed. It lists them again until [Folder.Commit], so that a reload
// that is owed outlives a crash.
func (f *Folder) Restore() (changed []string, err error) {
	j, err := f.readJournal(openJournal)
	if j == nil {
		return nil, err
	}
	for _, s := range slices.Backward(j.Steps) {
		if err := f.undo(s); err != nil {
			return nil, explain(s.Path, err)
		}
	}
	if err := f.syncParents(j.paths()...); err != nil {
		return nil, err
	}
	return j.Changed, f.writeRecord(j.Before)
}

// Commit ends the transaction, if there is one, with the files as they are.
// Call it only after Place or Restore has succeeded.
func (f *Folder) Commit() error {
	if open, err := f.lstat(openJournal); open == nil {
		return err
	}
	return f.moveJournal(openJournal, idleJournal)
}

// Tidy removes the temporary files of a transaction that has ended or never began.
func (f *Folder) Tidy() error {
	if work, err := f.lstat(workDir); work == nil {
		return err
	}
	if open, err := f.lstat(openJournal); err != nil || open != nil {
		return err
	}
	j, err := f.readJournal(idleJournal)
	if err != nil {
		return err
	}
	if j != nil {
		for _, s := range j.Steps {
			for _, path := range []string{s.New, s.Old} {
				if path == "" {
					continue
				}
				if left, _ := f.lstat(path); left != nil {
					if err := f.removeAll(path); err != nil {
						return err
					}
				}
			}
		}
	}
	if err := f.removeOldSets(); err != nil {
		return err
	}
	return f.emptyWorkDir()
}

func (f *Folder) makeWorkDir() error {
	err := f.change(workDir, func(root *os.Root, name string) error { return root.Mkdir(name, 0o700) })
	if errors.Is(err, fs.ErrExist) {
		return f.checkWorkDir()
	}
	if err != nil {
		return explain(f.dir, err)
	}
	return nil
}

// checkWorkDir refuses a journal that someone else could have written, since the agent would obey it.
func (f *Folder) checkWorkDir() error {
	info, err := f.lstat(workDir)
	if info == nil {
		return err
	}
	if owner := attributesOf(info).UID; !info.IsDir() || owner != os.Geteuid() && owner != f.ownerOfNewFiles() {
		return fmt.Errorf("%s is not this user's own folder: run the agent as its owner once, or remove it", f.absolute(workDir))
	}
	return nil
}

// ownerOfNewFiles is not the agent's user where a file system maps users, as NFS does with root. It is -1 if unknown.
func (f *Folder) ownerOfNewFiles() int {
	file, err := os.CreateTemp(f.absolute(workDir), "owner")
	if err != nil {
		return -1
	}
	defer os.Remove(file.Name())
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return -1
	}
	return attributesOf(info).UID
}

// replace writes one of the agent's own files atomically.
func (f *Folder) replace(path string, content []byte, a attributes) error {
	const next = workDir + "/next"
	if err := f.makeWorkDir(); err != nil {
		return err
	}
	if err := f.removeAll(next); err != nil {
		return err
	}
	if err := f.create(next, content, a); err != nil {
		return err
	}
	return f.rename(next, path)
}

func (f *Folder) moveJournal(from, to string) error {
	if err := f.rename(from, to); err != nil {
		return err
	}
	return f.syncParents(to)
}

// readJournal returns nil if there is none.
func (f *Folder) readJournal(path string) (*journal, error) {
	if err := f.checkWorkDir(); err != nil {
		return nil, err
	}
	content, err := f.read(path)
	if isMissing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var j journal
	if err := json.Unmarshal(content, &j); err != nil || j.Version != formatVersion {
		return nil, fmt.Errorf("%s is damaged, or from a newer agent: upgrade this one, or remove %s", f.absolute(path), workDir)
	}
	// The settings may have changed since, and the transaction's files must still be reached.
	f.roots = slices.Compact(slices.Sorted(slices.Values(append(j.Roots, f.roots...))))
	return &j, nil
}
