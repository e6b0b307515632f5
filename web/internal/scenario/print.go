package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// Printf adds a line to the step's output.
func (s *Step) Printf(format string, args ...any) {
	s.output.WriteString(strings.TrimRight(fmt.Sprintf(format, args...), " ") + "\n")
}

// PrintIndented adds each line of a text, indented.
func (s *Step) PrintIndented(text string) {
	for line := range strings.Lines(text) {
		s.Printf("  %s", strings.TrimSuffix(line, "\n"))
	}
}

// PrintWarnings adds a line for each.
func (s *Step) PrintWarnings(warnings []problem.Finding) {
	for _, warning := range warnings {
		s.Printf("warning: %s", warning)
	}
}

func (s *Step) printRefusal(refusal *problem.Error) {
	s.Printf("%s: %s", refusal.Code, refusal.Detail)
	if len(refusal.Findings) > 1 {
		for _, finding := range refusal.Findings[1:] {
			s.Printf("  %s", finding)
		}
	}
	diffs, _ := refusal.Evidence.([]release.EntryDiff)
	for _, diff := range diffs {
		s.PrintHunks(diff)
	}
}

// PrintHunks adds the lines that a diff adds and takes away.
func (s *Step) PrintHunks(diff release.EntryDiff) {
	_, hunks, _ := strings.Cut(diff.Unified, "\n@@")
	for line := range strings.Lines(hunks) {
		if line[0] == '+' || line[0] == '-' {
			s.PrintIndented(strings.ReplaceAll(line, "\r", `\r`)) // a scenario's reader would drop it
		}
	}
}

// PrintEntries adds the entries of these names, or with no names all, with their content.
func (s *Step) PrintEntries(set release.Set, names []string) {
	for _, ref := range release.Refs(set) {
		if len(names) > 0 && !slices.Contains(names, ref.Name) {
			continue
		}
		heading, content := ref.String()+traitsOf(set[ref]), string(set[ref].Content)
		switch {
		case content == "" || !utf8.ValidString(content) || strings.Contains(content, "\r"):
			s.Printf("%s = %s", heading, strconv.Quote(content))
		case strings.HasSuffix(content, "\n"):
			s.Printf("%s", heading)
			s.PrintIndented(content)
		default:
			s.Printf("%s = %s", heading, content)
		}
	}
}

func traitsOf(entry release.Entry) string {
	var traits []string
	if entry.Kind == wire.File {
		traits = append(traits, string(entry.Format))
	}
	if entry.Charset != "" && entry.Charset != "utf-8" {
		traits = append(traits, entry.Charset)
	}
	if entry.Secret {
		traits = append(traits, "secret")
	}
	if entry.HoldsSecret {
		traits = append(traits, "holds a secret")
	}
	if len(entry.Uses) > 0 {
		traits = append(traits, "uses "+strings.Join(entry.Uses, " and "))
	}
	if len(entry.Inherited) > 0 {
		traits = append(traits, "from "+strings.Join(entry.Inherited, " and "))
	}
	return Aside(traits)
}

// Summarize names the first few entries that differ.
func Summarize(diffs []release.EntryDiff) string {
	const maxNamed = 5
	var parts []string
	for _, diff := range diffs[:min(len(diffs), maxNamed)] {
		part := diff.Change + " " + diff.String()
		if diff.From != "" {
			part += " from " + diff.From
		}
		if diff.Edited {
			part += " with changes"
		}
		parts = append(parts, part)
	}
	if len(diffs) > maxNamed {
		parts = append(parts, "…")
	}
	return cmp.Or(strings.Join(parts, ", "), "nothing for instances")
}

// Aside puts remarks in brackets after a space. It is empty if there are none.
func Aside(remarks []string) string {
	if len(remarks) == 0 {
		return ""
	}
	return " (" + strings.Join(remarks, ", ") + ")"
}
