package format

import (
	"strings"
	"testing"
)

func TestAKeyIsTracedOnlyWhereItsDocumentAndItemAreKnownAgain(t *testing.T) {
	object := func(name string) string { return "apiVersion: v1\nkind: Secret\nmetadata: {name: " + name + "}\np: 1" }
	for _, c := range []struct{ from, to, name, want string }{
		{"a: 1", "b: 1", "a", "is a"},
		{"a: 1\n---\n@: prod\np: 1", "a: 1\n---\n@: dev\np: 1\n---\n@: prod\np: 2", "#2.p", "is #3.p"},
		{"a: 1\n---\n@: dev\np: 1\n---\n@: prod\np: 2", "a: 1\n---\n@: prod\np: 1", "#2.p", "may be"},
		{"a: 1\n---\n@: dev\np: 1", "a: 1\n---\n@: test\np: 2", "#2.p", "may be #2.p"},
		{object("a"), object("b"), "p", "may be p"},
		{"l: [a, b]", "l: [a, c]", "l[1]", "is l[1]"},
		{"u: [{name: b, p: 1}, {name: a, p: 2}]", "u: [{name: a, p: 3}]", "u[1].p", "is u[0].p"},
		{"u: [{name: b, p: 1}, {name: a, p: 2}]", "u: [{name: a, p: 3}]", "u[0].p", "may be"},
		{"u: [{name: b, p: 1}]", "u: [{name: a, p: 2}]", "u[0].p", "may be u[0].p"},
		{"u: [{user: a, p: 1}]", "u: [{user: b, p: 2}, {user: a, p: 3, ttl: 1}]", "u[0].p", "is u[1].p"},
		{"u: [{user: b, role: x, p: 1}]", "u: [{user: a, role: x, p: 2}]", "u[0].p", "may be u[0].p"},
	} {
		tracer := mustParse(t, spell(YAML, c.from)).Tracer(mustParse(t, spell(YAML, c.to)))
		name, sure := tracer.Sure(c.name)
		words := []string{"is", name}
		if !sure {
			words = []string{"may be"}
			for _, key := range tracer.Suspects(c.name) {
				words = append(words, key.Name)
			}
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("%s from %q to %q: got %q, want %q", c.name, c.from, c.to, got, c.want)
		}
	}
}
