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
	// Phrase is how Message was put together. [Finding.Saying] sets both.
	Phrase Phrase
}

// Saying returns f with this message. To add to the one that it has, give [Finding.Said] as an argument.
func (f Finding) Saying(format string, args ...any) Finding {
	f.Phrase = Say(format, args...)
	f.Message = f.Phrase.Text
	return f
}

// Said is the message as a phrase.
func (f Finding) Said() Phrase { return f.Phrase.For(f.Message) }

// The waivers: the text is meant in place of a reference or a secret, or every viewer may read a private key.
const (
	Literal = "literal"
	Plain   = "plain"
)

// String reads "SCOPE: NAME:LINE:COLUMN: KEY: MESSAGE", without the parts that the finding lacks or its message repeats.
func (f Finding) String() string { return f.Phrased().Text }

// Phrased is [Finding.String] as a phrase.
func (f Finding) Phrased() Phrase {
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
	var parts []Phrase
	for _, part := range []Phrase{Verbatim(f.Scope), Verbatim(place), Verbatim(f.Key), f.Said()} {
		if part.Text != "" {
			parts = append(parts, part)
		}
	}
	return Join("%s: %s", parts)
}
