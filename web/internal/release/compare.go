package release

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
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
	// Type is set where another cell has the same text with another type.
	Type string
	// Key is set where the scope has the key's document at another position, and so calls the key otherwise.
	Key string
	// From is the ancestor that the value comes from, also where the column lacks it for showing only own entries.
	// Overrides is the ancestor whose value the scope's own replaces.
	From, Overrides string
}

// Column is one scope of a comparison.
type Column struct {
	Visible
	Specific Specific
	// Delivered is what instances get, if the column shows the scope's own entries. It numbers their documents.
	Delivered Set
	// Layers, if given, say where values come from.
	Layers Layers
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
		found = slices.DeleteFunc(found, func(row Row) bool { return !row.Differs && !includeEqual })
		for i, column := range columns {
			column.addOrigins(ref, found, i)
		}
		rows = append(rows, found...)
	}
	return rows
}

// addOrigins fills in the column's cell, at this index, in the rows of one entry.
func (c Column) addOrigins(ref wire.Ref, rows []Row, at int) {
	if len(rows) == 0 || len(c.Layers) < 2 || ref.IsOverride() {
		return
	}
	if rows[0].Key == "" {
		cell := &rows[0].Cells[at]
		if _, isOwn := c.Layers.Own()[ref]; isOwn {
			cell.Overrides = c.Layers.Giver(ref)
		} else {
			cell.From = c.Layers.Giver(ref)
		}
		return
	}
	if c.Delivered[ref].Secret { // the scope's own text can be plain over a secret
		return
	}
	origins := c.Layers.KeyOrigins(ref)
	for _, row := range rows {
		cell := &row.Cells[at]
		origin := origins[cmp.Or(cell.Key, row.Key)]
		switch {
		case !cell.Present:
			cell.From = origin.WrittenIn
		case origin.From != "":
			cell.From = origin.From
		case origin.WrittenIn != "": // an own item or anchor gives the inherited key another value
			cell.Overrides = origin.WrittenIn
		case origin.Overrides != nil:
			cell.Overrides = origin.Overrides.Scope
		}
	}
}

// keyRows is empty unless every column that has the file can show its keys. Their documents are paired.
func keyRows(columns []Column, ref wire.Ref) []Row {
	documents := make([]*format.Document, len(columns))
	for i, column := range columns {
		entry, present := column.Shown[ref]
		if !present {
			continue
		}
		entry.File = entry.AsNamed(ref.Name)
		if documents[i] = NumberedAs(column.Delivered[ref], entry.Document()); entry.Secret || documents[i] == nil {
			return nil
		}
	}
	aligned := format.Align(documents...)
	var rows []Row
	places := map[string]int{}
	for i, document := range aligned {
		for position, key := range keysOf(document) {
			if _, listed := places[key.Name]; !listed {
				places[key.Name] = len(rows)
				rows = append(rows, Row{KeyRef: KeyRef{Ref: ref, Key: key.Name}, Cells: make([]Cell, len(columns))})
			}
			rows[places[key.Name]].Cells[i] = Cell{Present: true, Value: key.Value, Type: document.TypeAt(position)}
		}
	}
	rows = append(rows, directiveRows(ref, documents)...)
	for i := range rows {
		rows[i].judge()
	}
	for i, column := range columns {
		rename, isSpecific := aligned[i].Renamer(documents[i]), column.Specific.inFile(ref, aligned[i], documents[i])
		for _, row := range rows {
			row.Cells[i].Specific = isSpecific(row.Key)
			if name, _ := rename(row.Key); name != row.Key {
				row.Cells[i].Key = name
			}
		}
	}
	return rows
}

// judge says whether a row of keys differs, and leaves its cells' types only where they alone tell two apart.
func (r *Row) judge() {
	first, typed := r.Cells[0], slices.Clone(r.Cells)
	for i, cell := range typed {
		clashes := slices.ContainsFunc(typed, func(other Cell) bool {
			return other.Value == cell.Value && other.Type != cell.Type && other.Type != "" && cell.Type != ""
		})
		if !clashes {
			r.Cells[i].Type = ""
		}
		r.Differs = r.Differs || clashes || cell.Present != first.Present || cell.Value != first.Value
	}
}

func entryRow(columns []Column, ref wire.Ref) Row {
	row := Row{KeyRef: KeyRef{Ref: ref}}
	first, inFirst := columns[0].Exact[ref]
	// Beside a secret, any value would give away an equal one.
	secret := slices.ContainsFunc(columns, func(column Column) bool { return column.Shown[ref].Secret })
	for _, column := range columns {
		entry, present := column.Shown[ref]
		cell := Cell{Present: present, Secret: present && secret, Specific: column.Specific.covers(row.KeyRef)}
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
