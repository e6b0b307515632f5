package format

import "testing"

func TestAKeyIsFollowedToWhereItsDocumentOrItemStands(t *testing.T) {
	for _, c := range []struct{ from, to, name, want string }{
		{"a: 1", "b: 1", "a", "a"},
		{"a: 1\n---\n@: prod\np: 1", "a: 1\n---\n@: dev\np: 1\n---\n@: prod", "#2.p", "#3.p"},
		{"a: 1\n---\n@: dev\np: 1", "a: 1\n---\n@: prod\np: 1", "#2.p", ""},
		{"l: [a, b]", "l: [a, c]", "l[1]", "l[1]"},
		{"l: [a, b]", "l: [x, a, b]", "l[1]", "l[2]"},
		{"l: [a, b]", "l: [b]", "l[0]", ""},
		{"l: [a, b]", "l: [b, c]", "l[0]", ""},
		{"u: [{name: b, p: 1}, {name: a, p: 2}]", "u: [{name: a, p: 1}]", "u[1].p", "u[0].p"},
		{"u: [{name: b, p: 1}, {name: a, p: 2}]", "u: [{name: a, p: 1}]", "u[0].p", ""},
		{"u: [{user: a, p: 1}]", "u: [{user: b, p: 2}, {user: a, p: 3}]", "u[0].p", "u[1].p"},
		{"u: [{user: a, p: 1}]", "u: [{user: b, p: 1}, {user: a, p: 3}]", "u[0].p", ""},
		{"u: [{id: 1, l: [x]}]", "u: [{id: 2}, {id: 1, l: [w, x]}]", "u[0].l[0]", "u[1].l[1]"},
	} {
		got, found := mustParse(t, spell(YAML, c.from)).Follower(mustParse(t, spell(YAML, c.to)))(c.name)
		if found != (c.want != "") || found && got != c.want {
			t.Errorf("%s from %q to %q: got %q, %t; want %q", c.name, c.from, c.to, got, found, c.want)
		}
	}
}
