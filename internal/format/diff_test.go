package format

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestDiffKeys(t *testing.T) {
	old, new := mustParse(t, fileOf(YAML, "a: 1\nb: 2\nc: 3\nd: 4\n")), mustParse(t, fileOf(YAML, "e: 5\nd: '4'\nb: 7\na: 1\n"))
	p := pointerTo
	want := []KeyChange{
		{Key: "e", New: p("5")}, {Key: "d", Old: p("4"), New: p("4"), OldType: "number", NewType: "string"},
		{Key: "b", Old: p("2"), New: p("7")}, {Key: "c", Old: p("3")},
	}
	if diff := cmp.Diff(want, DiffKeys(old, new)); diff != "" {
		t.Error(diff)
	}
	if len(DiffKeys(nil, new)) != 4 || len(DiffKeys(old, nil)) != 4 || DiffKeys(nil, nil) != nil {
		t.Error("a nil document must count as an empty one")
	}
}

func TestUnifiedDiffShowsReordering(t *testing.T) {
	want := "--- r1\n+++ r2\n@@ -1,3 +1,3 @@\n-z=1\n a=2\n m=3\n+z=1\n"
	if got := UnifiedDiff("r1", "r2", "z=1\na=2\nm=3\n", "a=2\nm=3\nz=1\n"); got != want {
		t.Errorf("got %q", got)
	}
	if got := UnifiedDiff("r1", "r2", "a", "a"); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestUnifiedDiffStaysSmallWithManyChanges(t *testing.T) {
	old := repeated(20_000, "k%d=%d\n")
	if got := strings.Count(UnifiedDiff("a", "b", old, strings.ReplaceAll(old, "0\n", "x\n")), "\n-k"); got != 2000 {
		t.Errorf("%d lines are shown as removed, want 2000", got)
	}
}

// patch applies a unified diff, and checks its context and line numbers on the way.
func patch(t *testing.T, old, diff string) string {
	before, done := slices.Collect(strings.Lines(old)), 0
	var after []string
	lines := slices.Collect(strings.Lines(diff))
	for i := 2; i < len(lines); i++ {
		sign, line := lines[i][0], lines[i][1:]
		if i+1 < len(lines) && lines[i+1][0] == '\\' {
			line, i = strings.TrimSuffix(line, "\n"), i+1
		}
		if sign == '@' {
			var from, to int
			fields := strings.Fields(line)
			start := func(field string) string { return strings.Split(field, ",")[0] }
			if _, err := fmt.Sscanf(start(fields[1])+" "+start(fields[2]), "-%d +%d", &from, &to); err != nil {
				t.Fatalf("hunk header %q: %v", line, err)
			}
			if after, done = append(after, before[done:max(from-1, 0)]...), max(from-1, 0); len(after) != max(to-1, 0) {
				t.Fatalf("wrong new line number in\n%s", diff)
			}
			continue
		}
		if sign != '+' {
			if done++; before[done-1] != line {
				t.Fatalf("wrong old line in\n%s", diff)
			}
		}
		if sign != '-' {
			after = append(after, line)
		}
	}
	return strings.Join(append(after, before[done:]...), "")
}

func TestUnifiedDiffTurnsOldIntoNew(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 1000 {
		var old, new string
		rarity, variety := 2+r.IntN(20), 2+r.IntN(100)
		for range r.IntN(300) {
			line := fmt.Sprintln(r.IntN(variety))
			if r.IntN(rarity) > 0 {
				old += line
			}
			if r.IntN(rarity) > 0 {
				new += line
			}
		}
		old, new = old+pick(r, []string{"", "end"}), new+pick(r, []string{"", "end"})
		if got := patch(t, old, UnifiedDiff("a", "b", old, new)); got != new {
			t.Fatalf("%q to %q gave %q", old, new, got)
		}
	}
}
