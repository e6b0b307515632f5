package render

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/agent/internal/folder"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	notesFile    = wire.ReservedPrefix + "-shipped"
	notesVersion = 1
)

// notes remember what the application shipped for each managed key, so that a key that leaves the release
// gets it back. They are a file of the transaction, and so change and are restored with the merged files.
type notes struct {
	Version int `json:"version"`
	// Files maps a destination and a key to the shipped value, or to null if there was no such key.
	Files map[string]map[string]*string `json:"files"`
}

type merger struct {
	read          func(dest string) ([]byte, error)
	before, after notes
}

// merge sets the keys of entry, if the release has it, in the file at the rule's destination.
func (m *merger) merge(rule config.Rule, entry wire.Entry, found bool) ([]byte, error) {
	if err := m.load(); err != nil {
		return nil, err
	}
	managed := &format.Document{}
	if found {
		var err error
		if managed, err = parseEntry(entry); err != nil {
			return nil, err
		}
	}
	content, err := m.read(rule.Dest)
	if err != nil {
		return nil, fmt.Errorf("read %s, which %s is merged into: %w", rule.Dest, rule.Name, err)
	}
	target := format.File{Format: format.Properties, Charset: cmp.Or(rule.Charset, entry.Charset, format.DefaultCharset), Content: content}
	current, err := target.Parse()
	if err != nil {
		return nil, withoutContent(rule.Dest, err)
	}

	managed = format.Align(current, managed)[1]

	var edits []format.Edit
	before, shipped := m.before.Files[rule.Dest], map[string]*string{}
	for _, key := range managed.Keys {
		now, present := current.Lookup(key.Name)
		value, known := before[key.Name]
		if !known && present {
			value = &now.Value
		}
		shipped[key.Name] = value
		if !present || now.Value != key.Value {
			edits = append(edits, format.Edit{Key: key.Name, Value: key.Value})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		now, present := current.Lookup(name)
		switch _, stillManaged := shipped[name]; {
		case stillManaged:
		case before[name] == nil && present:
			edits = append(edits, format.Edit{Key: name, Delete: true})
		case before[name] != nil && (!present || now.Value != *before[name]):
			edits = append(edits, format.Edit{Key: name, Value: *before[name]})
		}
	}
	if len(shipped) > 0 {
		m.after.Files[rule.Dest] = shipped
	}
	if len(edits) == 0 {
		return content, nil
	}
	if target, err = target.Edit(edits...); err != nil {
		return nil, withoutContent(rule.Dest, err)
	}
	return target.Content, nil
}

func (m *merger) load() error {
	if m.after.Files != nil {
		return nil
	}
	m.after = notes{Version: notesVersion, Files: map[string]map[string]*string{}}
	content, err := m.read(notesFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if json.Unmarshal(content, &m.before) != nil || m.before.Version != notesVersion {
		return fmt.Errorf("%s is damaged, or from a newer agent: upgrade this one, or remove that file", notesFile)
	}
	return nil
}

func (m *merger) notes() ([]folder.File, error) {
	if len(m.after.Files) == 0 {
		return nil, nil
	}
	content, err := json.Marshal(m.after)
	return []folder.File{{Name: notesFile, Dest: notesFile, Content: content, Secret: true, Internal: true}}, err
}
