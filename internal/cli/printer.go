package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// A printer writes text that a terminal cannot take for a command.
type printer struct{ raw io.Writer }

func steersTerminal(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escape replaces the characters that steer a terminal, other than those in keep, and bytes that are not UTF-8.
func escape(text, keep string, replace func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if steersTerminal(r) && !strings.ContainsRune(keep, r) {
			b.WriteString(replace(r))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func goEscape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// OneLine returns text with its line ends and all other control characters escaped.
func OneLine(text string) string { return escape(text, "", goEscape) }

func (p printer) line(format string, args ...any) {
	fmt.Fprintln(p.raw, OneLine(fmt.Sprintf(format, args...)))
}

// block keeps line feeds and tabs.
func (p printer) block(text string) {
	fmt.Fprintln(p.raw, escape(strings.TrimSuffix(text, "\n"), "\n\t", goEscape))
}

func (p printer) json(data any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(data); err != nil {
		return err
	}
	_, err := io.WriteString(p.raw, escape(text.String(), "\n", func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }))
	return err
}

func (p printer) table(header []string, rows [][]string) {
	w := tabwriter.NewWriter(p.raw, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			if cell == "" {
				cell = "-"
			}
			if i > 0 {
				fmt.Fprint(w, "\t")
			}
			fmt.Fprint(w, OneLine(cell))
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // as with every other line, a closed stdout ends the program by SIGPIPE
}

// archivedIn names the archived scope that a refusal, or a part of it, is about.
func archivedIn(phrase *adminapi.Phrase) string {
	if phrase == nil {
		return ""
	}
	if phrase.Code == "scope-archived" {
		return phrase.Args["scope"].Text
	}
	for _, arg := range phrase.Args {
		if scope := archivedIn(&arg); scope != "" {
			return scope
		}
	}
	return ""
}

// failure prints an error with those details of a refusal that its message does not already hold.
func (p printer) failure(err error) {
	problem, refused := errors.AsType[*adminapi.Problem](err)
	if !refused {
		p.block("rollcall: " + err.Error())
		return
	}
	p.line("rollcall: %v", err)
	for i, finding := range problem.Findings {
		if i > 0 || !strings.Contains(problem.Detail, finding.Message) {
			p.line("  %s", finding)
		}
	}
	if scope := archivedIn(problem.Phrase); scope != "" {
		p.line("  to bring it back: rollcall scopes unarchive %s", scope)
	}
	var near []string
	for _, suggestion := range problem.Suggestions {
		if !strings.Contains(problem.Detail, suggestion) {
			near = append(near, suggestion)
		}
	}
	if near != nil {
		p.line("Did you mean %s?", strings.Join(near, " or "))
	}
	if len(problem.Conflicts) > 0 {
		p.line("Published in the meantime:")
		p.diff(problem.Conflicts, false)
	}
}

func (p printer) diff(entries []adminapi.EntryDiff, byKey bool) {
	for _, entry := range entries {
		notes := entry.Notes
		if entry.Secret {
			notes = append([]string{"secret"}, notes...)
		}
		if len(entry.For) > 1 {
			notes = append(slices.Clip(notes), "for instances that match each of these")
		}
		if entry.Edited && entry.Unified == "" && entry.SameAs == "" {
			notes = append(slices.Clip(notes), "more than its name changes")
		}
		if len(entry.UsedBy) > 0 {
			notes = append(slices.Clip(notes), "references follow in "+strings.Join(entry.UsedBy, ", "))
		}
		reference := when(entry.SameAs != "", ": the same diff as in %s", entry.SameAs)
		p.line("%s %s%s%s", entry.Change, spellRenamed(entry.Ref, entry.From), aside(notes...), reference)
		if entry.Unified != "" && (!byKey || len(entry.Keys) == 0) {
			p.block(entry.Unified)
			continue
		}
		for _, key := range entry.Keys {
			if key.Old != nil {
				p.line("- %s = %s%s", key.Key, *key.Old, aside(key.OldType))
			}
			if key.New != nil {
				p.line("+ %s = %s%s", key.Key, *key.New, aside(key.NewType))
			}
		}
	}
}

// aside puts notes in brackets, if there are any.
func aside(notes ...string) string {
	if text := joinSome("; ", notes...); text != "" {
		return " (" + text + ")"
	}
	return ""
}

// joinSome joins the parts that are not empty.
func joinSome(separator string, parts ...string) string {
	var some []string
	for _, part := range parts {
		if part != "" {
			some = append(some, part)
		}
	}
	return strings.Join(some, separator)
}

// when formats a text if the condition holds.
func when(condition bool, format string, args ...any) string {
	if !condition {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// sample lists the first few of total names.
func sample(names []string, total, show int) string {
	names = names[:min(len(names), show)]
	return strings.Join(names, ", ") + when(total > len(names), " and %d more", total-len(names))
}

// shorten keeps a long value from widening a table. Spaces that a table would hide are quoted.
func shorten(value string) string {
	if value == "" || value == "-" || strings.TrimSpace(value) != value {
		value = strconv.Quote(value)
	}
	if short := fmt.Sprintf("%.60s", value); short != value {
		return short + "…"
	}
	return value
}

func revisionName(revision int64) string { return when(revision > 0, "r%d", revision) }

func clock(t time.Time) string { return t.Local().Format("2006-01-02 15:04:05 MST") }

func clockOr(t *time.Time, otherwise string) string {
	if t == nil {
		return otherwise
	}
	return clock(*t)
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func count(n int, noun string) string { return fmt.Sprintf("%d %s%s", n, noun, when(n != 1, "s")) }
