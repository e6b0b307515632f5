package format

import (
	"slices"
	"sort"
	"strings"

	udiff "github.com/aymanbagabas/go-udiff"
)

// UnifiedDiff returns the lines that differ, with three lines of context, or "" if the texts are equal.
func UnifiedDiff(oldName, newName, old, new string) string {
	if old == new {
		return ""
	}
	// The library stops searching after about a hundred changes, and would show the rest of
	// a large file as replaced. So it gets only the stretches between lines that clearly match.
	var edits []udiff.Edit
	var done match
	for _, next := range append(uniqueMatches(old, new), match{old: len(old), new: len(new)}) {
		if before, after := old[done.old:next.old], new[done.new:next.new]; before != after {
			for _, edit := range udiff.Lines(before, after) {
				edits = append(edits, udiff.Edit{Start: done.old + edit.Start, End: done.old + edit.End, New: edit.New})
			}
		}
		done = match{old: next.old + next.length, new: next.new + next.length}
	}
	diff, err := udiff.ToUnified(oldName, newName, old, edits, udiff.DefaultContextLines)
	if err != nil { // only for edits that overlap or lie outside the text
		panic(err)
	}
	return diff
}

// match is a line that two texts share, by its offset in each.
type match struct{ old, new, length int }

// uniqueMatches returns the longest sequence of lines that each text has once, and both in that order.
func uniqueMatches(old, new string) []match {
	const absent, repeated = -1, -2
	type offsets struct{ old, new int }
	lines := make(map[string]offsets, strings.Count(old, "\n"))
	offset := 0
	for line := range strings.Lines(old) {
		at := offsets{offset, absent}
		if _, seen := lines[line]; seen {
			at.new = repeated
		}
		lines[line], offset = at, offset+len(line)
	}
	offset = 0
	for line := range strings.Lines(new) {
		if at, shared := lines[line]; shared && at.new == absent {
			lines[line] = offsets{at.old, offset}
		} else if shared {
			lines[line] = offsets{at.old, repeated}
		}
		offset += len(line)
	}
	var matches []match
	for line := range strings.Lines(new) {
		if at, shared := lines[line]; shared && at.new >= 0 {
			matches = append(matches, match{at.old, at.new, len(line)})
		}
	}
	return longestInOrder(matches)
}

// longestInOrder finds the longest subsequence whose old offsets rise, by patience sorting.
func longestInOrder(matches []match) []match {
	if len(matches) == 0 {
		return nil
	}
	var tops []int
	previous := make([]int, len(matches))
	for i, m := range matches {
		pile := sort.Search(len(tops), func(p int) bool { return matches[tops[p]].old > m.old })
		if previous[i] = -1; pile > 0 {
			previous[i] = tops[pile-1]
		}
		if pile == len(tops) {
			tops = append(tops, i)
		}
		tops[pile] = i
	}
	longest := make([]match, 0, len(tops)+1)
	for i := tops[len(tops)-1]; i >= 0; i = previous[i] {
		longest = append(longest, matches[i])
	}
	slices.Reverse(longest)
	return longest
}
