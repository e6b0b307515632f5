package format

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// mergeSide is a file after a few random edits, with comments of its author's.
type mergeSide struct {
	File
	changes  map[string]*string
	comments []string
}

func randomSide(t *testing.T, r *rand.Rand, base File, author string) mergeSide {
	side := mergeSide{File: base, changes: map[string]*string{}}
	for range 1 + r.IntN(4) {
		// Few new names, so that both sides add the same one now and then.
		edit, _ := randomEdit(r, side.File, mustParse(t, side.File), map[string]string{}, r.IntN(4))
		if edited, err := side.Edit(edit); err == nil {
			side.File = edited
		}
	}
	for i := range r.IntN(3) {
		text, _ := side.Text()
		lines, comment := slices.Collect(strings.Lines(text)), fmt.Sprintf("# %s %d", author, i)
		if base.Format == JSONC {
			comment = "//" + comment
		}
		line := comment + newWriter(newSource(text, codec{})).eol
		commented, _ := side.WithText(strings.Join(slices.Insert(lines, r.IntN(len(lines)), line), ""))
		if doc, err := commented.Parse(); err == nil && commentsOf(doc)[comment] == 1 {
			side.File, side.comments = commented, append(side.comments, comment)
		}
	}
	for _, change := range DiffKeys(mustParse(t, base), mustParse(t, side.File)) {
		side.changes[change.Key] = change.New
	}
	return side
}

// compareSides says whether they give one key two values, and whether they come near each other at all:
// in one list, in one new name, or in a map from which one of them deletes.
func compareSides(f Format, mine, theirs mergeSide) (clash, near bool) {
	family := func(name string, value *string) string {
		name, _, _ = strings.Cut(name, "[")
		if value == nil && !f.Flat() {
			name, _, _ = strings.Cut(name, ".")
		}
		return name
	}
	for my, myValue := range mine.changes {
		for their, theirValue := range theirs.changes {
			clash = clash || my == their && myValue != nil && theirValue != nil && *myValue != *theirValue
			a, b := family(my, myValue), family(their, theirValue)
			near = near || strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
		}
	}
	return clash, near
}

func TestAMergeHasBothSidesChangesUnlessTheyMeetInAKey(t *testing.T) {
	t.Parallel()
	for _, format := range structuredFormats {
		t.Run(string(format), func(t *testing.T) {
			variants := savedAs(t, format, sample(t, format))
			names := slices.Sorted(maps.Keys(variants))
			for seed := range seeds(100) {
				r := rand.New(rand.NewPCG(seed, 3))
				base := variants[pick(r, names)]
				mine, theirs := randomSide(t, r, base, "mine"), randomSide(t, r, base, "theirs")
				if flaw := flawOfMerge(t, base, mine, theirs); flaw != "" {
					was, _ := base.Text()
					my, _ := mine.Text()
					their, _ := theirs.Text()
					diffs := UnifiedDiff("base", "mine", was, my) + UnifiedDiff("base", "theirs", was, their)
					t.Fatalf("seed %d: %s\n%s", seed, flaw, diffs)
				}
			}
		})
	}
}

func flawOfMerge(t *testing.T, base File, mine, theirs mergeSide) string {
	if same, conflict := Merge(base, mine.File, mine.File); string(same.Content) != string(mine.Content) {
		return "one change made twice is not that change: " + spellConflict(conflict)
	}
	clash, near := compareSides(base.Format, mine, theirs)
	merged, conflict := Merge(base, mine.File, theirs.File)
	_, swapped := Merge(base, theirs.File, mine.File)
	switch {
	case (conflict == nil) != (swapped == nil):
		return "it matters who is first: " + spellConflict(conflict) + ", or " + spellConflict(swapped)
	case conflict == nil && clash:
		return "two values of one key are merged"
	case conflict != nil && !near:
		return "different keys conflict: " + spellConflict(conflict)
	case conflict != nil:
		return ""
	}
	text, _ := merged.Text()
	for _, comment := range slices.Concat(mine.comments, theirs.comments) {
		if strings.Count(text, comment) != 1 {
			return comment + " is not there once in\n" + text
		}
	}
	doc := mustParse(t, merged)
	crossCheck(t, merged, doc)
	want, got := values(mustParse(t, base)), values(doc)
	for _, side := range []mergeSide{mine, theirs} {
		for name, value := range side.changes {
			if delete(want, name); value != nil {
				want[name] = *value
			}
		}
	}
	// One side may fill what the other empties.
	isEmptyMap := func(_, value string) bool { return near && value == "{}" }
	maps.DeleteFunc(want, isEmptyMap)
	maps.DeleteFunc(got, isEmptyMap)
	return cmp.Diff(want, got)
}
