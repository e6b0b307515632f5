package release_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/scenario"
)

func (w *world) visible(s *scenario.Step, of release.Snapshot) release.Visible {
	return w.layers(s, of).Visible(of.Resolved, release.Refs(of.Resolved))
}

// diff SCOPE… [--focus=(SCOPE ENTRY)] describes each scope's newest release, all in one answer.
// With --sharing it prints what the diffs have in common, in place of their content.
func (w *world) diff(s *scenario.Step) error {
	differ := release.NewDiffer(wire.Digest, s.Text("focus"))
	var seen sharing
	for _, word := range s.Words {
		sc := w.scope(s, word)
		before, after := sc.releases[len(sc.releases)-2], sc.stable()
		for _, diff := range differ.Diff(sc.name.String(), w.visible(s, before), w.visible(s, after)) {
			if s.Has("sharing") {
				s.Printf("%s %s: %s", word, diff.Ref, seen.describe(diff))
			} else {
				printDiff(s, word, diff)
			}
		}
	}
	return nil
}

func printDiff(s *scenario.Step, scope string, diff release.EntryDiff) {
	var remarks []string
	for _, note := range diff.Notes {
		remarks = append(remarks, note.Text)
	}
	if diff.Secret {
		remarks = append(remarks, "secret")
	}
	if diff.Emptied {
		remarks = append(remarks, "emptied")
	}
	s.Printf("%s %s %s%s", scope, diff.Change, diff.Ref, scenario.Aside(remarks))
	s.PrintHunks(diff)
	for _, key := range diff.Keys {
		s.Printf("  key %s: %s -> %s", key.Key, orNone(key.Old), orNone(key.New))
	}
}

func orNone(value *string) string {
	if value == nil {
		return "(none)"
	}
	return *value
}

// sharing remembers the diffs of one answer.
type sharing struct {
	looks []release.Look
	texts []*string
}

// describe numbers looks as they first appear. It knows a diff that was not worked out again by the address of its text.
func (seen *sharing) describe(diff release.EntryDiff) string {
	look := "no look"
	if diff.Look != (release.Look{}) {
		if !slices.Contains(seen.looks, diff.Look) {
			seen.looks = append(seen.looks, diff.Look)
		}
		look = fmt.Sprintf("look %d", slices.Index(seen.looks, diff.Look)+1)
	}
	switch {
	case diff.TextsWithheld:
		return look + ", texts withheld"
	case diff.NewText == nil:
		return look + ", no texts"
	case slices.Contains(seen.texts, diff.NewText):
		return look + ", worked out already"
	}
	seen.texts = append(seen.texts, diff.NewText)
	return fmt.Sprintf("%s, texts of %d and %d bytes", look, len(*diff.OldText), len(*diff.NewText))
}

// compare SCOPE… [--all] prints a row for each difference, or for everything.
func (w *world) compare(s *scenario.Step) error {
	var columns []release.Column
	for _, word := range s.Words {
		sc := w.scope(s, word)
		specific := release.NewSpecific(sc.specific, sc.stable().Resolved)
		columns = append(columns, release.Column{Visible: w.visible(s, sc.stable()), Specific: specific})
	}
	for _, row := range release.Compare(columns, s.Has("all")) {
		var cells []string
		for _, cell := range row.Cells {
			cells = append(cells, spellCell(cell))
		}
		verdict := "equal"
		if row.Differs {
			verdict = "differs"
		}
		s.Printf("%s %s: %s", scenario.SpellKey(row.KeyRef), verdict, strings.Join(cells, " | "))
	}
	return nil
}

func spellCell(cell release.Cell) string {
	text := cell.Value
	if !cell.Present {
		text += "(none)"
	}
	if cell.Type != "" {
		text += " (" + cell.Type + ")"
	}
	if cell.Key != "" {
		text += " (as " + cell.Key + ")"
	}
	if cell.Specific {
		text += " (specific)"
	}
	return text
}
