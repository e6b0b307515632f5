package format

import (
	"slices"
	"strings"
	"testing"
)

func TestThePiecesOfAChangeAreFoundWhereverTheyStand(t *testing.T) {
	const prod, dev = "\n---\n@: prod\n", "\n---\n@: dev\n"
	signs := map[Verdict]string{Has: "+", Lacks: "-", Unclear: "?"}
	for _, c := range []struct{ before, after, third, want string }{
		{"a: 1", "a: 2", "{a: 2, b: 1}", "+a"},
		{"a: 1", "a: {b: 1}", "a: {b: 1, c: 1}", "+a.b"},
		{"a: {b: 1, c: 1}", "a: {b: 1}", "a: 1", "-a.c"},
		{"a: 1", "", "b: 1", "+a"},
		{"a: 1" + prod + "p: 1", "a: 1" + prod + "p: 5", "a: 1" + dev + "p: 5" + prod + "p: 1", "-#2.p"},
		{"a: 1" + prod + "p: 1", "a: 1" + prod + "p: 5", "a: 1" + dev + "p: 2" + prod + "p: 5", "+#2.p"},
		{"a: 1" + prod + "p: 1", "a: 1" + prod, "a: 1" + dev + prod + "p: 1", "-#2.p"},
		{"a: 1" + prod + "p: 1", "a: 1" + prod, "a: 1" + dev + "p: 1" + prod, "+#2.p"},
		{"a: 1" + prod + "p: 1", "a: 1" + prod, "a: 1\n---\n@: prod,eu\np: 1", "?#2.p"},
		{"l: [a, b]", "l: [a]", "l: [b]", "-l[1]"},
		{"l: [a, b]", "l: [a]", "l: [a, c]", "+l[1]"},
		{"l: [a, b]", "l: [a]", "l: [x, a, b, b]", "-l[1]"},
		{"l: [a, b]", "l: [a, b, c]", "l: [x, a, b, c]", "+l[2]"},
		{"l: [a, b]", "l: [a, b, c]", "l: [b, a, c, d]", "+l[2]"},
		{"l: [a, b]", "l: [c, a, b]", "l: [a, b, c]", "?l[0]"},
		{"l: [a, b]", "l: [b, a]", "l: [x, a, b]", "-l[0] -l[1]"},
		{"l: [a, b]", "l: [b, a]", "l: [x, b, a]", "+l[0] +l[1]"},
		{"l: [a]", "l: [c]", "l: [c, a]", "+l[0] -l[0]"},
		{"l: [a, 1, b, 1]", "l: [a, 1, b, 1, c]", "l: [x, a, 1, b, 1, c]", "+l[4]"},
		{"l: [{h: a, w: 1}]", "l: [{h: a, w: 5}]", "l: [{h: b, w: 5}, {h: a, w: 1}]", "-l[0].w"},
		{"l: [{h: a, w: 1}]", "l: [{h: a, w: 5}]", "l: [{h: b, w: 1}, {h: a, w: 5}]", "+l[0].w"},
		{"l: [{name: a, w: 1}]", "l: [{name: a, w: 5}]", "l: [{name: b, w: 1}, {name: a, w: 5}]", "+l[0].w"},
		{"l: [{name: a, w: 1}]", "l: [{name: a, w: 5}]", "l: [{name: b, w: 5}]", "-l[0].w"},
		{"l: [{h: a, w: 1}]", "l: [{h: a, w: 5}]", "l: [{h: a, w: 5, x: 1}]", "+l[0].w"},
		{"l: [{w: 1}]", "l: [{w: 5}]", "l: [{w: 5}, {w: 1}]", "?l[0].w"},
		{"a: 1", "a: 1 # why", "a: 2", "-"},
		{"a: 1 # old", "a: 1", "a: 2", "+"},
	} {
		before, after := mustParse(t, spell(YAML, c.before)), mustParse(t, spell(YAML, c.after))
		var got []string
		for _, piece := range Pieces(before, after, mustParse(t, spell(YAML, c.third))) {
			got = append(got, signs[piece.Verdict]+piece.Key)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%q to %q in %q: got %q, want %q", c.before, c.after, c.third, got, c.want)
		}
	}
}

// The change is from every list of up to three items to every other.
func TestAChangeIsAllInItsResultAndNotInItsStart(t *testing.T) {
	lists := [][]string{nil}
	for i := 0; len(lists[i]) < 3; i++ {
		for _, item := range []string{"a", "{h: a, w: 1}", "{h: a, w: 2}"} {
			lists = append(lists, append(slices.Clone(lists[i]), item))
		}
	}
	versions := []*Document{nil, mustParse(t, spell(YAML, "l: a")), mustParse(t, spell(YAML, "l: {a: 1}"))}
	for _, list := range lists {
		versions = append(versions, mustParse(t, spell(YAML, "l: ["+strings.Join(list, ", ")+"]")))
	}
	for i, before := range versions {
		for j, after := range versions {
			inResult, inStart := Pieces(before, after, after), Pieces(before, after, before)
			if (len(inResult) == 0) != (i == j) {
				t.Fatalf("versions %d and %d differ in %d pieces", i, j, len(inResult))
			}
			for k := range inResult {
				if inResult[k].Verdict != Has || inStart[k].Verdict != Lacks {
					t.Fatalf("%d to %d: %+v in the result, %+v in the start", i, j, inResult[k], inStart[k])
				}
			}
			inOther := Pieces(before, after, versions[(i+2*j+1)%len(versions)])
			if !slices.EqualFunc(inOther, inResult, func(a, b Piece) bool { return a.Key == b.Key }) {
				t.Fatalf("the pieces from version %d to %d depend on the third", i, j)
			}
		}
	}
}
