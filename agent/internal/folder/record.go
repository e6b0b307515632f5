package folder

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	formatVersion   = 1
	recordAttribute = "user.rollcall"
	recordFile      = wire.ReservedPrefix
	// maxAttributeSize is the most that Linux allows. Many file systems allow less.
	maxAttributeSize = 64 << 10
)

// record lists what the agent made, and so may remove. It is an extended attribute of the folder:
// there it is in no listing, and lasts as long as the folder, whichever user or container comes next.
// Where the file system has no room for that, it is a hidden file from then on.
type record struct {
	Version int      `json:"version"`
	Release string   `json:"release,omitempty"`
	Files   []string `json:"files,omitempty"`
	Dirs    []string `json:"dirs,omitempty"`
	Links   []string `json:"links,omitempty"`
	// Sets are the folder behind "..data" and the one before it.
	Sets []string `json:"sets,omitempty"`
	// Modes are by the paths in Files, or by those within a set.
	Modes map[string]modeOrigin `json:"modes,omitempty"`
	Notes
}

// Notes are what the next agent on the folder must know of the application.
type Notes struct {
	// Canary is the revision of the files if they came as a release under rollout, and else 0.
	Canary int64 `json:"canary,omitempty"`
	// Owed lists changes that are to stay, and of which the application has not been told with success.
	Owed []string `json:"owed,omitempty"`
	// Waiting lists changes that stay until the application is there to take or refuse them.
	Waiting []string `json:"waiting,omitempty"`
}

// Noted returns the notes from before the plan.
func (p *Plan) Noted() Notes { return p.before.Notes }

// Note replaces the notes as a part of [Plan.Place].
func (p *Plan) Note(notes Notes) { p.after.Notes = notes }

// Note replaces the notes at once.
func (f *Folder) Note(notes Notes) error {
	r, err := f.readRecord()
	if err != nil {
		return err
	}
	r.Notes = notes
	return f.writeRecord(r)
}

// ClearOwed notes that the application has been reloaded.
func (f *Folder) ClearOwed() error {
	r, err := f.readRecord()
	if err != nil || r.Owed == nil && r.Waiting == nil {
		return err
	}
	r.Owed, r.Waiting = nil, nil
	return f.writeRecord(r)
}

// storedRecord returns nil if there is none.
func (f *Folder) storedRecord() (content []byte, inFile bool, err error) {
	if content, err = f.read(recordFile); !isMissing(err) {
		return content, true, err
	}
	content = make([]byte, maxAttributeSize)
	size, err := unix.Getxattr(f.dir, recordAttribute, content)
	if err != nil {
		return nil, false, nil
	}
	return content[:size], false, nil
}

func (f *Folder) readRecord() (record, error) {
	content, _, err := f.storedRecord()
	if err != nil {
		return record{}, err
	}
	var r record
	if json.Unmarshal(content, &r) != nil {
		// Forgetting is safe: at worst a file of an old release stays.
		return record{Version: formatVersion}, nil
	}
	if r.Version > formatVersion {
		return record{}, fmt.Errorf("a newer agent has written to %s: upgrade this one", f.dir)
	}
	return r, nil
}

func (f *Folder) writeRecord(r record) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	stored, inFile, err := f.storedRecord()
	if err != nil || bytes.Equal(stored, content) {
		return err
	}
	if !inFile {
		err = f.change(".", func(*os.Root, string) error {
			inFile = unix.Setxattr(f.dir, recordAttribute, content, 0) != nil
			return nil
		})
	}
	if inFile {
		err = f.replace(recordFile, content, attributes{0o644, -1, -1})
	}
	if err != nil {
		return err
	}
	return f.syncParents(recordFile)
}
