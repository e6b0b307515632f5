// Package schema checks parsed files against a JSON Schema.
// It is apart from package format so that clients do not carry the validator.
package schema

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
}

const location = "rollcall:///schema.json"

// noLoader replaces the library's default, which reads files.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

// Compile reads a schema, which is of draft 2020-12 unless it names another.
// It loads nothing from the network or the disk.
func Compile(text []byte) (*Schema, error) {
	file := format.File{Format: format.JSON, Content: text}
	if _, err := file.Parse(); err != nil {
		// A schema has no format to choose.
		if cause, _, advised := strings.Cut(err.Error(), format.AdviceOnJSONC); advised {
			err = errors.New(cause)
		}
		return nil, problem.Errorf("the schema is not valid JSON: %v", err)
	}
	decoded, err := file.Text()
	if err != nil {
		return nil, err
	}
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(decoded))
	if err != nil {
		return nil, problem.Errorf("the schema is not valid JSON: %v", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, problem.Errorf("the schema refers to %q, but schemas load nothing from the network or the disk: "+
			"copy it into $defs", strings.TrimPrefix(load.URL, "rollcall:///"))
	}
	if err != nil {
		return nil, problem.Errorf("the schema is not valid: %s", strings.ReplaceAll(err.Error(), location, "schema"))
	}
	if err := checkExpansion(compiled); err != nil {
		return nil, err
	}
	return &Schema{compiled}, nil
}

// Check returns each violation in d, which is a parsed file of format f, in the
// order of their lines. Each YAML document is checked on its own, and each one of a
// properties file as laid over the first. References are not filled in, so give it the resolved file.
func (s *Schema) Check(f format.Format, d *format.Document) []format.Problem {
	if !f.Structured() {
		cause := problem.Say("a schema cannot check a file of format %s, which has no keys", f)
		return []format.Problem{format.NewProblem(cause, cause)}
	}
	var roots []*instance
	if f.Flat() {
		roots = flatInstances(s.compiled, f, d)
	} else {
		roots = nestedInstances(d)
	}
	r := reporter{printer: message.NewPrinter(language.English)}
	for _, r.root = range roots {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](s.compiled.Validate(r.root.value)); ok {
			r.report(failure)
		}
	}
	slices.SortFunc(r.problems, func(a, b format.Problem) int {
		return cmp.Or(a.Line-b.Line, strings.Compare(a.Key, b.Key), strings.Compare(a.Message, b.Message))
	})
	return slices.CompactFunc(r.problems, func(a, b format.Problem) bool {
		return a.Line == b.Line && a.Key == b.Key && a.Message == b.Message
	})
}

// reporter turns the library's tree of errors into problems.
type reporter struct {
	root     *instance
	printer  *message.Printer
	problems []format.Problem
}

func (r *reporter) report(failure *jsonschema.ValidationError) {
	at := r.root.at(failure.InstanceLocation)
	switch k := failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range failure.Causes {
			r.report(cause)
		}
	case *kind.Required:
		r.missing(at, k.Missing)
	case *kind.DependentRequired:
		r.missing(at, k.Missing)
	case *kind.Dependency:
		r.missing(at, k.Missing)
	case *kind.AdditionalProperties:
		for _, name := range k.Properties {
			r.add(at.at([]string{name}), notAllowed, notAllowed)
		}
	case *kind.FalseSchema:
		r.add(at, notAllowed, notAllowed)
	case *kind.PropertyNames:
		cause := problem.Say("the schema does not allow a key of this name")
		r.add(at.at([]string{k.Property}), cause, cause)
	case *kind.Type:
		cause := problem.Say("the schema wants %s, not %s", problem.Join("%s or %s", k.Want), k.Got)
		r.add(at, cause, cause)
	default:
		rule := "not" // the one kind of error that names no keyword
		if path := k.KeywordPath(); len(path) > 0 {
			rule = path[0]
		}
		r.add(at, r.describe(failure), problem.Say("the value breaks the schema's %q rule", rule))
	}
}

var notAllowed = problem.Say("the schema does not allow this key")

// describe gives an error with its causes, as the alternatives of anyOf need.
func (r *reporter) describe(failure *jsonschema.ValidationError) problem.Phrase {
	const mostCauses = 5
	var causes []problem.Phrase
	for _, cause := range failure.Causes[:min(len(failure.Causes), mostCauses)] {
		causes = append(causes, r.describe(cause))
	}
	switch failure.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		return problem.Join("%s, %s", causes)
	case *kind.AnyOf, *kind.OneOf:
		if len(causes) > 0 {
			return problem.Say("it matches none of the schema's choices (%s)", problem.Join("%s; %s", causes))
		}
	}
	return r.broken(failure.ErrorKind)
}

func (r *reporter) missing(parent *instance, names []string) {
	cause := problem.Say("the schema requires this key, which is missing")
	for _, name := range names {
		r.add(&instance{name: join(parent.name, name), line: parent.line}, cause, cause)
	}
}

func (r *reporter) add(at *instance, detail, safe problem.Phrase) {
	if at.name != "" {
		detail = problem.Say("%.200q: %.500s", at.name, detail)
	}
	violation := format.NewProblem(detail, safe)
	violation.Line, violation.Key = max(at.line, 1), at.name
	r.problems = append(r.problems, violation)
}
