package release

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func isINIDialect(f format.Format) bool { return f != format.INI && f.Family() == format.INI }

// inOneDialect returns a file's stack with its plain INI layers in the dialect that another layer has, or that its
// name implies. The layers that it changes hold that file alone.
func (l Layers) inOneDialect(ref wire.Ref) Layers {
	isPlain := func(layer Layer) bool { return layer.Entries[ref].Format == format.INI }
	if !slices.ContainsFunc(l, isPlain) {
		return l
	}
	dialect := format.INI
	if i := slices.IndexFunc(l, func(layer Layer) bool { return !isPlain(layer) }); i >= 0 {
		dialect = l[i].Entries[ref].Format
	} else {
		for _, layer := range l {
			if dialect = layer.Entries[ref].AsNamed(ref.Name).Format; dialect == format.INI {
				return l
			}
		}
	}
	stack := slices.Clone(l)
	for i, layer := range l {
		if entry := layer.Entries[ref]; isPlain(layer) {
			entry.Format = dialect
			stack[i].Entries = Set{ref: entry}
		}
	}
	return stack
}

// declaredFormat is the format of a resolved file. One that every layer stores as plain INI stays so while it
// reads the same that way, so that its dialect alone makes no release.
func (l Layers) declaredFormat(resolved Entry) format.Format {
	declaresIt := func(layer Layer) bool { return isINIDialect(layer.Entries[resolved.Ref].Format) }
	if isINIDialect(resolved.Format) && !slices.ContainsFunc(l, declaresIt) {
		return resolved.PlainestFormat()
	}
	return resolved.Format
}

// plainINIAsStored is the format of a file that is declared as plain INI: the dialect of its name, once it changes.
func plainINIAsStored(entry Entry, before format.File) format.Format {
	entry.Format = format.INI
	if before.Format == format.INI && bytes.Equal(before.Content, entry.Content) {
		return format.INI
	}
	return entry.AsNamed(entry.Name).Format
}

// checkReadBack refuses an item's value that a file's reader would not read back. One that the key has in the
// stable release is only warned of, so that it stands in the way of no other change.
func (l Layers) checkReadBack(resolved, stable Entry) []problem.Finding {
	if len(resolved.Uses) == 0 {
		return nil
	}
	doubtsOf := format.File.Doubts
	if named, _ := format.ByName(resolved.Name); resolved.Format == format.Text && isINIDialect(named) {
		resolved.Format, stable.Format = named, named
		doubtsOf = func(f format.File, lookup func(string) (string, bool)) []format.Problem {
			f.Format = named
			return f.DoubtsAsText(lookup)
		}
	}
	lookup := func(name string) (string, bool) {
		item, found := l.Item(name)
		return string(item.Content), found
	}
	var findings []problem.Finding
	stack := l.stack(resolved.Ref)
	for i, layer := range stack {
		source := layer.Entries[resolved.Ref]
		doubts := doubtsOf(source.File, lookup)
		if len(doubts) == 0 {
			continue
		}
		origins, now, was := stack[i:].Origins(resolved.Ref), resolved.Document(), stable.Document()
		for _, doubt := range doubts {
			if origin, listed := origins[doubt.Key]; listed && origin != layer.Scope { // it is overridden
				continue
			}
			severity := Error
			if bytes.Equal(resolved.Content, stable.Content) || sameValue(now, was, doubt.Key) {
				severity = Warning
			}
			if layer.Scope != "" {
				doubt.Line, doubt.Column = 0, 0
				doubt.Reword("in %s, %s", layer.Scope)
			}
			findings = append(findings, finding(severity, source, doubt))
		}
	}
	// Warnings must not crowd out a refusal.
	slices.SortStableFunc(findings, func(a, b problem.Finding) int { return cmp.Compare(a.Severity, b.Severity) })
	return findings[:min(len(findings), maxFindings)]
}

func sameValue(a, b *format.Document, name string) bool {
	if !has(a, name) || !has(b, name) {
		return false
	}
	first, _ := a.Lookup(name)
	second, _ := b.Lookup(name)
	return first.Value == second.Value
}

// directiveRows has a row for each INI directive that only some of the files have. Promotion takes it like a key.
func directiveRows(ref wire.Ref, documents []*format.Document) []Row {
	var rows []Row
	places := map[string]int{}
	for i, document := range documents {
		for _, line := range directivesOf(document) {
			if _, listed := places[line]; !listed {
				places[line] = len(rows)
				rows = append(rows, Row{KeyRef: KeyRef{Ref: ref, Key: line}, Cells: make([]Cell, len(documents))})
			}
			rows[places[line]].Cells[i] = Cell{Present: true, Value: line}
		}
	}
	return slices.DeleteFunc(rows, func(row Row) bool {
		return !slices.ContainsFunc(row.Cells, func(cell Cell) bool { return !cell.Present })
	})
}

func directivesOf(document *format.Document) []string {
	if document == nil {
		return nil
	}
	return document.Directives()
}
