package schema

import (
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// broken gives the library's text for a broken rule. For the usual rules, it is a phrase with the values as the
// library writes them.
func (r *reporter) broken(rule jsonschema.ErrorKind) problem.Phrase {
	text := rule.LocalizedString(r.printer)
	_, values, _ := strings.Cut(text, ": got ")
	got, want, _ := strings.Cut(values, ", want ")
	var said problem.Phrase
	switch k := rule.(type) {
	case *kind.Minimum:
		said = problem.Say("minimum: got %s, want %s", got, want)
	case *kind.Maximum:
		said = problem.Say("maximum: got %s, want %s", got, want)
	case *kind.ExclusiveMinimum:
		said = problem.Say("exclusiveMinimum: got %s, want %s", got, want)
	case *kind.ExclusiveMaximum:
		said = problem.Say("exclusiveMaximum: got %s, want %s", got, want)
	case *kind.MultipleOf:
		said = problem.Say("multipleOf: got %s, want %s", got, want)
	case *kind.MinLength:
		said = problem.Say("minLength: got %s, want %s", got, want)
	case *kind.MaxLength:
		said = problem.Say("maxLength: got %s, want %s", got, want)
	case *kind.MinItems:
		said = problem.Say("minItems: got %s, want %s", got, want)
	case *kind.MaxItems:
		said = problem.Say("maxItems: got %s, want %s", got, want)
	case *kind.Type:
		said = problem.Say("got %s, want %s", k.Got, problem.Join("%s or %s", k.Want))
	case *kind.UniqueItems:
		said = problem.Say("items at %d and %d are equal", k.Duplicates[0], k.Duplicates[1])
	case *kind.Pattern:
		got, want, _ = strings.Cut(text, " does not match pattern ")
		said = problem.Say("%s does not match pattern %s", got, want)
	case *kind.Enum, *kind.Const:
		said = problem.Say("value must be %s", strings.TrimPrefix(text, "value must be "))
		if choices, several := strings.CutPrefix(text, "value must be one of "); several {
			said = problem.Say("value must be one of %s", choices)
		}
	}
	return said.For(text)
}
