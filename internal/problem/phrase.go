package problem

import (
	"fmt"
	"strconv"
	"strings"
)

// Phrase is an English text that remembers how it was put together, so that it can be said in another language.
// It holds nothing that the text does not show. It is stored as JSON.
type Phrase struct {
	Text string `json:"text"`
	// Template is the format, with %s for each verb. It is empty for a name or a value, which no language changes.
	Template string `json:"template,omitempty"`
	// Args has what each verb printed.
	Args []Phrase `json:"args,omitempty"`
}

// Phrased is what stays a phrase as the argument of another.
type Phrased interface{ Phrased() Phrase }

// Say is fmt.Sprintf for a text that users read. The format is a constant, which web/internal/phrasebook lists.
func Say(format string, args ...any) Phrase {
	said := Phrase{Text: fmt.Sprintf(format, args...)}
	var verbs []verb
	said.Template, verbs = parse(format)
	for _, verb := range verbs {
		if verb.arg < 0 || verb.arg >= len(args) {
			return Verbatim(said.Text)
		}
		arg := Verbatim(fmt.Sprintf(verb.format, args[verb.arg]))
		if inner, is := args[verb.arg].(Phrased); is && inner.Phrased().Text == arg.Text {
			arg = inner.Phrased()
		}
		said.Args = append(said.Args, arg)
	}
	if said.Template == "%s" {
		return said.Args[0]
	}
	return said
}

// Verbatim is a text that is the same in every language, such as a name or what a user wrote.
func Verbatim(text string) Phrase { return Phrase{Text: text} }

// Fixed is [Say] for a text with no arguments that reaches the caller in a variable, such as one of a few causes.
func Fixed(text string) Phrase {
	return Phrase{Text: text, Template: strings.ReplaceAll(text, "%", "%%")}
}

// Join puts phrases together, two at a time, by a format such as "%s, and %s".
func Join[Part any](format string, parts []Part) Phrase {
	switch len(parts) {
	case 0:
		return Phrase{}
	case 1:
		return Say("%v", parts[0])
	}
	// By halves, since each level repeats the text below it.
	half := len(parts) / 2
	return Say(format, Join(format, parts[:half]), Join(format, parts[half:]))
}

func (p Phrase) String() string { return p.Text }

// Phrased returns p.
func (p Phrase) Phrased() Phrase { return p }

// For returns p if it says this text. A text that was changed without its phrase can be shown only as it is.
func (p Phrase) For(text string) Phrase {
	if p.Text != text {
		return Verbatim(text)
	}
	return p
}

// Errorf is fmt.Errorf for the cause of a refusal: it is no refusal itself, and stays a phrase inside one.
func Errorf(format string, args ...any) error { return &cause{Say(format, args...)} }

type cause struct{ Phrase }

func (c *cause) Error() string { return c.Text }

// TemplateOf is the Template of the phrases that a format makes.
func TemplateOf(format string) string {
	template, _ := parse(format)
	return template
}

type verb struct {
	format string
	arg    int
}

func parse(format string) (template string, verbs []verb) {
	var out strings.Builder
	next := 0
	for {
		text, rest, found := strings.Cut(format, "%")
		out.WriteString(text)
		end := len(rest) - len(strings.TrimLeft(rest, "+-# .[]0123456789"))
		if !found || end == len(rest) {
			return out.String(), verbs
		}
		format = rest[end+1:]
		if rest[end] == '%' {
			out.WriteString("%%")
			continue
		}
		flags, index, indexed := strings.Cut(rest[:end], "[")
		if indexed {
			position, _ := strconv.Atoi(strings.TrimSuffix(index, "]"))
			next = position - 1
		}
		out.WriteString("%s")
		verbs = append(verbs, verb{"%" + flags + rest[end:end+1], next})
		next++
	}
}
