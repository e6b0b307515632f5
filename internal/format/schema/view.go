package schema

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// view is what a schema says of one value: the schemas that its parent gives it, and all that those bring in.
type view struct {
	direct, all []*jsonschema.Schema
}

func newView(direct []*jsonschema.Schema) view {
	v := view{direct: direct}
	seen := map[*jsonschema.Schema]bool{}
	for pending := slices.Clone(direct); len(pending) > 0; pending = pending[1:] {
		if s := pending[0]; !seen[s] {
			seen[s], v.all, pending = true, append(v.all, s), append(pending, inPlace(s)...)
		}
	}
	return v
}

// present keeps those of the library's optional and mixed fields that hold a schema.
func present(fields ...any) []*jsonschema.Schema {
	var schemas []*jsonschema.Schema
	for _, field := range fields {
		if s, ok := field.(*jsonschema.Schema); ok && s != nil {
			schemas = append(schemas, s)
		}
	}
	return schemas
}

// inPlace returns the schemas that s applies to its own value.
func inPlace(s *jsonschema.Schema) []*jsonschema.Schema {
	schemas := slices.Concat(present(s.Ref, s.RecursiveRef, s.Not, s.If, s.Then, s.Else), s.AllOf, s.AnyOf, s.OneOf)
	if s.DynamicRef != nil {
		schemas = append(schemas, s.DynamicRef.Ref)
	}
	for _, dependent := range s.DependentSchemas {
		schemas = append(schemas, dependent)
	}
	for _, dependent := range s.Dependencies {
		schemas = append(schemas, present(dependent)...)
	}
	return schemas
}

func tuple(s *jsonschema.Schema) []*jsonschema.Schema {
	if older, ok := s.Items.([]*jsonschema.Schema); ok {
		return older
	}
	return s.PrefixItems
}

func otherItems(s *jsonschema.Schema) []*jsonschema.Schema {
	return present(s.Items, s.Items2020, s.AdditionalItems, s.UnevaluatedItems, s.Contains)
}

func (v view) property(name string) view {
	var direct []*jsonschema.Schema
	for _, s := range v.all {
		own := present(s.Properties[name])
		for pattern, matched := range s.PatternProperties {
			if pattern.MatchString(name) {
				own = append(own, matched)
			}
		}
		if own == nil {
			own = present(s.AdditionalProperties, s.UnevaluatedProperties)
		}
		direct = append(direct, own...)
	}
	return newView(direct)
}

func (v view) item(index int) view {
	var direct []*jsonschema.Schema
	for _, s := range v.all {
		if first := tuple(s); index < len(first) {
			direct = append(direct, first[index])
		} else {
			direct = append(direct, otherItems(s)...)
		}
	}
	return newView(direct)
}

// names reports whether the schema mentions a property by name.
func (v view) names(name string) bool {
	return slices.ContainsFunc(v.all, func(s *jsonschema.Schema) bool {
		return s.Properties[name] != nil || slices.Contains(s.Required, name) || s.DependentRequired[name] != nil || s.Dependencies[name] != nil
	})
}

func (v view) wantsCollection() bool {
	return v.asksFor("object") || v.asksFor("array") || slices.ContainsFunc(v.all, func(s *jsonschema.Schema) bool {
		return len(s.Properties)+len(s.PatternProperties)+len(s.Required)+len(tuple(s))+len(otherItems(s)) > 0 || s.AdditionalProperties != nil
	})
}

func (v view) isTyped() bool {
	return v.asksFor("string") || v.asksFor("number") || v.asksFor("boolean")
}

// asksFor reports whether the schema speaks of a JSON type, by name or by example. An integer is a number.
func (v view) asksFor(name string) bool {
	for _, s := range v.all {
		var asked []string
		if s.Types != nil {
			asked = s.Types.ToStrings()
		}
		if slices.Contains(asked, "integer") || s.Minimum != nil || s.Maximum != nil || s.ExclusiveMinimum != nil || s.ExclusiveMaximum != nil || s.MultipleOf != nil {
			asked = append(asked, "number")
		}
		isExample := func(value any) bool { return scalarType(value) == name }
		if slices.Contains(asked, name) || s.Const != nil && isExample(*s.Const) || s.Enum != nil && slices.ContainsFunc(s.Enum.Values, isExample) {
			return true
		}
	}
	return false
}

func scalarType(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case json.Number:
		return "number"
	}
	return ""
}

func (v view) accepts(value any) bool {
	return !slices.ContainsFunc(v.direct, func(s *jsonschema.Schema) bool { return s.Validate(value) != nil })
}

// checkExpansion refuses a schema whose references multiply, so that checking one value would take exponential time.
func checkExpansion(root *jsonschema.Schema) error {
	const limit = 10_000
	costs := map[*jsonschema.Schema]int{}
	pending := []*jsonschema.Schema{root}
	var cost func(s *jsonschema.Schema) int
	cost = func(s *jsonschema.Schema) int {
		if costs[s] > 0 {
			return costs[s]
		}
		costs[s] = 1 // the validator stops at a cycle too
		total := 1
		for _, applied := range inPlace(s) {
			total = min(total+cost(applied), limit+1)
		}
		costs[s] = total
		pending = append(pending, slices.Concat(tuple(s), otherItems(s), present(s.AdditionalProperties, s.UnevaluatedProperties, s.PropertyNames))...)
		pending = slices.AppendSeq(slices.AppendSeq(pending, maps.Values(s.Properties)), maps.Values(s.PatternProperties))
		return total
	}
	for i := 0; i < len(pending); i++ {
		if cost(pending[i]) > limit {
			return problem.Errorf("the schema applies more than the limit of 10,000 subschemas to one value")
		}
	}
	return nil
}
