// Package importer reads the config of disconf, Apollo and Nacos, and shapes it into one import for each scope.
package importer

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Reading is all that was read of a source.
type Reading struct {
	Scopes []Scope
	Notes  []Note
}

// Scope is one scope's import.
type Scope struct {
	Name    wire.Scope
	Request adminapi.ImportRequest
}

// Weight says what a note means for the source's clients.
type Weight string

// The weights.
const (
	// Failed is config that clients get from the source, and will not get here.
	Failed Weight = "failed"
	// Skipped is what they do not get from the source either, or do not need.
	Skipped Weight = "skipped"
	// Warning is about what was imported.
	Warning Weight = "warning"
)

// Note is one line of the report. It never holds a value.
type Note struct {
	Weight Weight `json:"kind"`
	// Place is a scope as the source names it, and Entry is file:NAME or item:NAME. Either may be empty.
	Place  string `json:"scope,omitempty"`
	Entry  string `json:"entry,omitempty"`
	Reason string `json:"reason"`
}

// Note adds to the report.
func (r *Reading) Note(weight Weight, place, entry, format string, args ...any) {
	r.Notes = append(r.Notes, Note{weight, place, entry, fmt.Sprintf(format, args...)})
}

// claims holds the scopes read so far by their znode's name in lower case. The server refuses a second one too, but a dry run would not show it.
type claims map[string]wire.Scope

func (c claims) take(name wire.Scope) error {
	for _, part := range []string{name.App, name.Version, name.Env} {
		if err := wire.CheckScopePart(part); err != nil {
			return err
		}
	}
	node := strings.ToLower(name.Node())
	if first, taken := c[node]; taken {
		return fmt.Errorf("it collides with %s: apart from letter case, both would have the znode %s", first, first.Node())
	}
	c[node] = name
	return nil
}

// verbatim writes an entry so that its bytes are delivered as they are. Where the format of a file's name
// would refuse or change them it takes another, and says why.
func verbatim(ref wire.Ref, content []byte) (change adminapi.Change, why string) {
	named, known := format.ByName(ref.Name)
	if !known {
		named = format.Text
	}
	return verbatimAs(ref, content, named)
}

// verbatimAs is verbatim for a file whose format the source names.
func verbatimAs(ref wire.Ref, content []byte, named format.Format) (change adminapi.Change, why string) {
	change = adminapi.Change{Kind: ref.Kind, Name: ref.Name, Content: new(append([]byte{}, content...))}
	if ref.Kind == wire.Item {
		return change, ""
	}
	for _, candidate := range []format.Format{named, format.Text} {
		file := format.File{Format: candidate, Content: content}
		file.Charset, change.Charset = charsetOf(file)
		_, err := file.Parse()
		if problem, failed := errors.AsType[*format.Problem](err); failed && why == "" {
			why = fmt.Sprintf("it is not valid %s at line %d (%s)", candidate, problem.Line, problem.Safe)
		}
		if references, failure := file.References(); err == nil && failure == nil && len(references) == 0 {
			if change.Format = string(candidate); why != "" {
				why += ", so it is stored as text, without keys"
			}
			return change, why
		}
	}
	if change.Format = string(format.Binary); why == "" {
		why = "it holds ${rollcall:…}, which would be replaced"
	}
	return change, why + ", so it is stored as binary"
}

// charsetOf is the charset in which to read a file, and the one to give where the server would take another.
// The sources keep text, so a file that was GBK comes as UTF-8, with its XML declaration unchanged.
func charsetOf(file format.File) (charset, given string) {
	declared, _ := format.File{Format: file.Format}.CharsetFor(file.Content, "") // only a given one can be refused
	isConverted := utf8.Valid(file.Content) && utf8.RuneCount(file.Content) < len(file.Content)
	if isConverted && declared != format.DefaultCharset {
		return format.DefaultCharset, format.DefaultCharset
	}
	return declared, ""
}
