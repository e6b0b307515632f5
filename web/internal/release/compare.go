package release

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Masked stands for the value of a secret.
const Masked = "********"

// KeyRef names one key of a file or, with no key, a whole entry.
type KeyRef struct {
	wire.Ref
	Key string
}

// Row is a key, an item or a file without keys, with a cell for each scope.
type Row struct {
	KeyRef
	Differs bool
	Cells   []Cell
}

// Cell is one scope's side of a row. Its value is [Masked] for a secret, and a description for a file without keys.
type Cell struct {
	Present          bool
	Value            string
	Secret, Specific bool
}

// Specific is the keys and entries that are marked as specific to a scope.
type Specific map[KeyRef]bool

// NewSpecific indexes a scope's marks.
func NewSpecific(marks []KeyRef) Specific {
	specific := Specific{}
	for _, mark := range marks {
		specific[mark] = true
	}
	return specific
}

// covers says whether the key is marked, or lies below a marked key or in a marked entry.
func (s Specific) covers(key KeyRef) bool {
	for !s[key] {
		if key.Key == "" {
			return false
		}
		key.Key = key.Key[:max(0, strings.LastIndexAny(key.Key, ".["))]
	}
	return true
}

// Column is one scope of a comparison.
type Column struct {
	Visible
	Specific Specific
}

// Compare sets scopes side by side: a row for each key, item and file without keys.
func Compare(columns []Column, includeEqual bool) []Row {
	sets := make([]Set, len(columns))
	for i, column := range columns {
		sets[i] = column.Exact
	}
	var rows []Row
	for _, ref := range Refs(sets...) {
		if !includeEqual && !slices.ContainsFunc(sets, func(set Set) bool { return Differs(sets[0], set, ref) }) {
			continue
		}
		found := keyRows(columns, ref)
		if len(found) == 0 {
			found = []Row{entryRow(columns, ref)}
		}
		for _, row := range found {
			for i, column := range columns {
				row.Cells[i].Specific = column.Specific.covers(row.KeyRef)
			}
			if row.Differs || includeEqual {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// keyRows is empty unless every column that has the file can show its keys.
func keyRows(columns []Column, ref wire.Ref) []Row {
	var rows []Row
	places := map[string]int{}
	for i, column := range columns {
		entry, present := column.Shown[ref]
		if !present {
			continue
		}
		document := entry.Document()
		if entry.Secret || document == nil {
			return nil
		}
		for _, key := range document.Keys {
			if _, listed := places[key.Name]; !listed {
				places[key.Name] = len(rows)
				rows = append(rows, Row{KeyRef: KeyRef{Ref: ref, Key: key.Name}, Cells: make([]Cell, len(columns))})
			}
			rows[places[key.Name]].Cells[i] = Cell{Present: true, Value: key.Value}
		}
	}
	for i, row := range rows {
		rows[i].Differs = slices.ContainsFunc(row.Cells, func(cell Cell) bool { return cell != row.Cells[0] })
	}
	return rows
}

func entryRow(columns []Column, ref wire.Ref) Row {
	row := Row{KeyRef: KeyRef{Ref: ref}}
	first, inFirst := columns[0].Exact[ref]
	// Beside a secret, any value would give away an equal one.
	secret := slices.ContainsFunc(columns, func(column Column) bool { return column.Shown[ref].Secret })
	for _, column := range columns {
		entry, present := column.Shown[ref]
		cell := Cell{Present: present, Secret: present && secret}
		switch {
		case !present:
		case secret:
			cell.Value = Masked
		case ref.Kind == wire.Item:
			cell.Value = string(entry.Content)
		default:
			cell.Value = fmt.Sprintf("%s, %d bytes, SHA-256 %.8s", entry.Format, len(entry.Content), wire.Digest(entry.Content))
		}
		row.Cells = append(row.Cells, cell)
		row.Differs = row.Differs || present != inFirst || !bytes.Equal(first.Content, column.Exact[ref].Content)
	}
	return row
}

// Promote takes the chosen differences from source into target, and names those that it skipped.
// With none chosen it takes all that the source has, except secrets.
func Promote(source, target Set, chosen []KeyRef, specific Specific) (Set, []KeyRef, error) {
	var skipped []KeyRef
	if len(chosen) == 0 {
		chosen, skipped = differences(source, target)
	}
	result := target.Clone()
	keys := map[wire.Ref][]string{}
	for _, choice := range chosen {
		_, inSource := source[choice.Ref]
		if _, inTarget := target[choice.Ref]; !inSource && !inTarget {
			return nil, nil, problem.Refuse(problem.NotFound, "neither scope has %.200q as its own", choice.Ref)
		}
		switch {
		case specific.covers(choice):
			skipped = append(skipped, choice)
		case choice.Key != "":
			keys[choice.Ref] = append(keys[choice.Ref], choice.Key)
		default:
			left, err := promoteEntry(source, result, choice.Ref, specific)
			if err != nil {
				return nil, nil, err
			}
			skipped = append(skipped, left...)
		}
	}
	for _, ref := range Refs(source, target) {
		if len(keys[ref]) > 0 {
			if err := promoteKeys(source, result, ref, keys[ref]); err != nil {
				return nil, nil, err
			}
		}
	}
	return result, skipped, nil
}

func differences(source, target Set) (chosen, secrets []KeyRef) {
	lists := map[wire.Ref]map[string]bool{}
	for _, row := range Compare([]Column{{Visible: Plain(source)}, {Visible: Plain(target)}}, false) {
		_, inTarget := target[row.Ref]
		switch {
		case row.Cells[0].Secret:
			secrets = append(secrets, row.KeyRef)
		case !inTarget: // a new file comes whole, with its comments
			chosen = append(chosen, KeyRef{Ref: row.Ref})
		case row.Cells[0].Present:
			chosen = append(chosen, row.KeyRef)
		default: // a list is one value, so the tail that the source's lacks goes
			if lists[row.Ref] == nil {
				lists[row.Ref] = listsOf(source[row.Ref].Document())
			}
			if list, _, inList := strings.Cut(row.Key, "["); inList && lists[row.Ref][list] {
				chosen = append(chosen, row.KeyRef)
			}
		}
	}
	return slices.Compact(chosen), secrets
}

// promoteEntry copies or deletes a whole entry, and then gives the specific keys in it their values back.
func promoteEntry(source, result Set, ref wire.Ref, specific Specific) (left []KeyRef, err error) {
	entry, inSource := source[ref]
	old := result[ref]
	var kept []string
	for _, change := range format.DiffKeys(old.Document(), entry.Document()) {
		if key := (KeyRef{Ref: ref, Key: change.Key}); specific.covers(key) {
			kept, left = append(kept, change.Key), append(left, key)
		}
	}
	if len(kept) > 0 && (!inSource || old.Secret || entry.Secret) {
		return []KeyRef{{Ref: ref}}, nil
	}
	if !inSource {
		delete(result, ref)
		return nil, nil
	}
	entry.Secret = entry.Secret || old.Secret
	result[ref] = entry
	if len(kept) == 0 {
		return nil, nil
	}
	previous := Set{}
	if old.Kind != "" {
		previous[ref] = old
	}
	return left, promoteKeys(previous, result, ref, kept)
}

func promoteKeys(source, result Set, ref wire.Ref, keys []string) error {
	from, inSource := source[ref]
	to, inTarget := result[ref]
	if ref.Kind != wire.File || from.Secret || to.Secret {
		return problem.Refuse(problem.Invalid, "%s is promoted whole, not by key", ref)
	}
	if !inSource {
		from.File = format.File{Format: to.Format, Charset: to.Charset}
	}
	if !inTarget {
		to = Entry{Ref: ref, File: format.File{Format: from.Format, Charset: from.Charset}}
	}
	var err error
	if to.File, err = format.Transfer(from.File, to.File, keys); err != nil {
		return Refusal([]problem.Finding{failure(to, err)})
	}
	result[ref] = to
	return nil
}
