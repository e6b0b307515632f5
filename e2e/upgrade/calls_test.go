package upgrade

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

type object = map[string]any

// answer is what a server said, as JSON, so that no field escapes a comparison.
type answer struct {
	Body    any
	Refusal object
}

func (a answer) refused() bool { return a.Refusal != nil }

// ask fails the test unless the server either answers or refuses.
func ask[In, Out any](t *testing.T, c *adminapi.Client, op adminapi.Operation[In, Out], in In) (a answer) {
	t.Helper()
	body, err := op.Download(t.Context(), c, in)
	if problem, refused := errors.AsType[*adminapi.Problem](err); refused {
		return answer{Refusal: as[object](t, problem)}
	}
	must(t, err)
	defer body.Close()
	must(t, json.NewDecoder(body).Decode(&a.Body))
	return a
}

// do is for a call that has to succeed.
func do[In, Out any](t *testing.T, c *adminapi.Client, op adminapi.Operation[In, Out], in In) Out {
	t.Helper()
	out, err := op.Call(t.Context(), c, in)
	if err != nil {
		t.Fatalf("%s %s: %v", op.ID, spell(in), err)
	}
	return out
}

// as converts through JSON, so the result shares nothing with the value.
func as[T any](t *testing.T, value any) (converted T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(spell(value)), &converted))
	return converted
}

func spell(value any) string {
	text, _ := json.Marshal(value) // the API's types always encode
	return string(text)
}

// eachObject visits every object in a JSON value, outer ones first.
func eachObject(value any, visit func(object)) {
	switch value := value.(type) {
	case answer:
		eachObject(value.Body, visit)
		if value.refused() {
			eachObject(value.Refusal, visit)
		}
	case object:
		visit(value)
		for _, inner := range value {
			eachObject(inner, visit)
		}
	case []any:
		for _, inner := range value {
			eachObject(inner, visit)
		}
	}
}

// objectsIn lists the objects of an array field.
func objectsIn(parent any, field string) (objects []object) {
	holder, _ := parent.(object)
	list, _ := holder[field].([]any)
	for _, element := range list {
		if inner, ok := element.(object); ok {
			objects = append(objects, inner)
		}
	}
	return objects
}

func only(o object, fields ...string) object {
	kept := maps.Clone(o)
	maps.DeleteFunc(kept, func(field string, _ any) bool { return !slices.Contains(fields, field) })
	return kept
}

// eachPair visits the objects that are at the same place in two JSON values.
func eachPair(left, right any, visit func(left, right object)) {
	switch left := left.(type) {
	case object:
		if right, ok := right.(object); ok {
			visit(left, right)
			for field := range left {
				eachPair(left[field], right[field], visit)
			}
		}
	case []any:
		right, _ := right.([]any)
		for i := range min(len(left), len(right)) {
			eachPair(left[i], right[i], visit)
		}
	}
}

// at is a scope as the API takes it. A name that is none gives the empty path, which every server refuses.
func at(scope string) adminapi.ScopePath {
	parsed, _ := wire.ParseScope(scope)
	return adminapi.ScopePath(parsed)
}

func to[T any](scope string, body T) adminapi.ScopeBody[T] {
	return adminapi.ScopeBody[T]{ScopePath: at(scope), Body: body}
}

func with[T any](body T) adminapi.WithBody[T] { return adminapi.WithBody[T]{Body: body} }

func historyOf(scope string, limit int) adminapi.HistoryQuery {
	return adminapi.HistoryQuery{ScopePath: at(scope), Limit: limit}
}

func reviewNumber(id int64) adminapi.ReviewDetailQuery {
	return adminapi.ReviewDetailQuery{IDPath: adminapi.IDPath{ID: id}}
}

func act(id int64, action, stamp string) adminapi.ReviewBody {
	step := adminapi.ReviewAction{Action: action, Stamp: stamp, Text: "A note"}
	return adminapi.ReviewBody{IDPath: adminapi.IDPath{ID: id}, Body: step}
}

func file(name, text string) adminapi.Change {
	return adminapi.Change{Kind: wire.File, Name: name, Text: &text}
}

func item(name, value string) adminapi.Change {
	return adminapi.Change{Kind: wire.Item, Name: name, Text: &value}
}

func secret(change adminapi.Change) adminapi.Change {
	change.Secret = new(true)
	return change
}

func deletion(ref wire.Ref) adminapi.Change {
	return adminapi.Change{Kind: ref.Kind, Name: ref.Name, Delete: true}
}

// changing is a publish that creates its scope if need be.
func changing(changes ...adminapi.Change) adminapi.PublishRequest {
	return adminapi.PublishRequest{Edit: adminapi.Edit{Changes: changes}, Create: true}
}

func extending(request adminapi.PublishRequest, parents ...string) adminapi.PublishRequest {
	request.Extends = &parents
	return request
}
