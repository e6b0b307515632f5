package format

import (
	"slices"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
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
	// Phrase and SafePhrase are how Message and Safe were put together.
	Phrase, SafePhrase problem.Phrase
}

// NewProblem makes a problem with no place from its two texts.
func NewProblem(message, safe problem.Phrase) Problem {
	return Problem{Message: message.Text, Safe: safe.Text, Phrase: message, SafePhrase: safe}
}

// Reword puts both texts into a format, each as its last argument.
func (p *Problem) Reword(format string, args ...any) {
	p.SafePhrase = say(format, append(slices.Clip(args), p.SafePhrase)...)
	p.Safe = p.SafePhrase.Text
	p.setMessage(format, append(slices.Clip(args), p.Phrase)...)
}

// hint adds advice that holds no text of the file.
func (p *Problem) hint(format string, args ...any) {
	advice := say(format, args...)
	p.SafePhrase = say("%s; %s", p.SafePhrase, advice)
	p.Safe = p.SafePhrase.Text
	p.setMessage("%s; %s", p.Phrase, advice)
}

// Many functions here have a variable named problem, which hides the package.
type phrase = problem.Phrase

func say(format string, args ...any) phrase { return problem.Say(format, args...) }

func fixed(text string) phrase { return problem.Fixed(text) }

// quotingShapes are the usual messages in which a library's parser quotes the file.
var quotingShapes = []string{
	"expected newline but got %s", "invalid character at start of key: %s", "invalid escape character %s",
	"unexpected character %s at start of value", "unknown anchor %s referenced",
	"invalid character entity %s (no semicolon)", "invalid character entity %s",
}

// ofLibrary is the message of a library's parser, which comes as text alone.
func ofLibrary(message string) phrase {
	for _, shape := range quotingShapes {
		before, after, _ := strings.Cut(shape, "%s")
		rest, starts := strings.CutPrefix(message, before)
		if quoted, ends := strings.CutSuffix(rest, after); starts && ends {
			return say(shape, quoted)
		}
	}
	return fixed(message)
}

func (p *Problem) Error() string { return p.Phrased().Text }

// Phrased is the message with its place.
func (p *Problem) Phrased() problem.Phrase {
	message := p.Phrase.For(p.Message)
	switch {
	case p.Column > 0:
		return say("line %d, column %d: %s", p.Line, p.Column, message)
	case p.Line > 0:
		return say("line %d: %s", p.Line, message)
	}
	return message
}

// refusal is a problem with no place, whose cause holds no text of the file.
func refusal(format string, args ...any) *Problem {
	cause := say(format, args...)
	return new(NewProblem(cause, cause))
}

// about names the key that p concerns.
func (p *Problem) about(key string) *Problem {
	p.Key = key
	return p.saying("%s: %s", excerpt(key), p.Phrase)
}

// saying replaces the message by one that may quote the file.
func (p *Problem) saying(format string, args ...any) *Problem {
	p.setMessage(format, args...)
	return p
}

func (p *Problem) setMessage(format string, args ...any) {
	p.Phrase = say(format, args...)
	p.Message = p.Phrase.Text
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
