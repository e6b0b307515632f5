package problem

import (
	"fmt"
	"strconv"
	"strings"
)

// Finding is an error or a warning about an entry.
type Finding struct {
	Severity     string
	Scope, Name  string
	Line, Column int
	Key, Message string
	// Waiver, unless it is empty, is what the writer can say of the entry to have it taken all the same.
	Waiver string
}

// The waivers: the text is meant in place of a reference or a secret, or every viewer may read a private key.
const (
	Literal = "literal"
	Plain   = "plain"
)

// String reads "SCOPE: NAME:LINE:COLUMN: KEY: MESSAGE", without the parts that the finding lacks or its message repeats.
func (f Finding) String() string {
	place := f.Name
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
		if f.Column > 0 {
			place += fmt.Sprintf(":%d", f.Column)
		}
	}
	if strings.Contains(f.Message, strconv.Quote(f.Key)) {
		f.Key = ""
	}
	var parts []string
	for _, part := range []string{f.Scope, place, f.Key, f.Message} {
		if part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, ": ")
}
