package format

import (
	"fmt"
	"strconv"
)

// Limits on one file. Past any of them it is refused.
const (
	maxFileSize     = 10 << 20 // of a file that this package makes
	maxDepth        = 200
	maxValues       = 1_000_000
	maxNameBytes    = 64 << 20 // all flat names together
	maxReferences   = 100_000
	maxAliased      = 250_000 // values that YAML aliases bring in
	maxAliasedBytes = 32 << 20
	maxWarnings     = 100 // further ones are dropped
)

const (
	tooDeep       = "nesting is deeper than the limit of 200 levels"
	tooManyValues = "the file has more than the limit of 1,000,000 values"
	tooManyMarks  = "the file has more than the limit of 1,000,000 values, counted by the punctuation that starts them"
	tooAliased    = "aliases expand to more than the limit of 250,000 values or 32 MiB"
	namesTooLong  = "the keys' full names add up to more than the limit of 64 MiB"
	tooLarge      = "the result would be larger than the limit of 10 MiB a file"
)

// Problem is an error or a warning about a file. Line and Column count from 1,
// in characters, and are 0 where there is no one place.
type Problem struct {
	Line, Column int
	Key          string
	Message      string
	// Safe is the cause with no text of the file in it, for secret files.
	Safe string
}

func (p *Problem) Error() string {
	switch {
	case p.Column > 0:
		return fmt.Sprintf("line %d, column %d: %s", p.Line, p.Column, p.Message)
	case p.Line > 0:
		return fmt.Sprintf("line %d: %s", p.Line, p.Message)
	}
	return p.Message
}

// refusal is a problem with no place, whose cause holds no text of the file.
func refusal(cause string) *Problem {
	return &Problem{Message: cause, Safe: cause}
}

// about names the key that p concerns.
func (p *Problem) about(key string) *Problem {
	p.Key = key
	p.Message = excerpt(key) + ": " + p.Message
	return p
}

// saying replaces the message by one that may quote the file.
func (p *Problem) saying(message string) *Problem {
	p.Message = message
	return p
}

// excerpt quotes text for a message, cut to a readable length.
func excerpt(text string) string {
	const longest = 120
	count := 0
	for i := range text {
		if count++; count > longest {
			return strconv.Quote(text[:i] + "…")
		}
	}
	return strconv.Quote(text)
}

// outcome keeps a nil *Problem from becoming a non-nil error.
func outcome(f File, problem *Problem) (File, error) {
	if problem != nil {
		return File{}, problem
	}
	return f, nil
}
