package format

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const contextLines = 3

// UnifiedDiff returns the lines that differ, with three lines of context, or "" if the texts are equal.
// It writes the hunks itself, because the library counts the lines before each one afresh.
func UnifiedDiff(oldName, newName, old, new string) string {
	if old == new {
		return ""
	}
	before, after := slices.Collect(strings.Lines(old)), slices.Collect(strings.Lines(new))
	var out strings.Builder
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", oldName, newName)
	for changes := changedLines(before, after); len(changes) > 0; {
		size := 1
		for size < len(changes) && changes[size].Start-changes[size-1].End <= 2*contextLines {
			size++
		}
		writeHunk(&out, before, after, changes[:size])
		changes = changes[size:]
	}
	return out.String()
}

func writeHunk(out *strings.Builder, before, after []string, changes []lcs.Diff) {
	first, last := changes[0], changes[len(changes)-1]
	above, below := min(contextLines, first.Start), min(contextLines, len(before)-last.End)
	fmt.Fprintf(out, "@@ -%s +%s @@\n", hunkRange(first.Start-above, last.End+below), hunkRange(first.ReplStart-above, last.ReplEnd+below))
	write := func(sign byte, lines []string) {
		for _, line := range lines {
			out.WriteByte(sign)
			if out.WriteString(line); !strings.HasSuffix(line, "\n") {
				out.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
	done := first.Start - above
	for _, change := range changes {
		write(' ', before[done:change.Start])
		write('-', before[change.Start:change.End])
		write('+', after[change.ReplStart:change.ReplEnd])
		done = change.End
	}
	write(' ', before[done:done+below])
}

func hunkRange(start, end int) string {
	switch end - start {
	case 0:
		return fmt.Sprintf("%d,0", start)
	case 1:
		return fmt.Sprint(end)
	}
	return fmt.Sprintf("%d,%d", start+1, end-start)
}

// changedLines gives the library only the stretches between lines that clearly match. It stops
// searching after about a hundred changes, and would show the rest of a large file as replaced.
func changedLines(before, after []string) []lcs.Diff {
	var changes []lcs.Diff
	var done match
	for _, next := range append(uniqueMatches(before, after), match{len(before), len(after)}) {
		if a, b := before[done.old:next.old], after[done.new:next.new]; !slices.Equal(a, b) {
			for _, d := range lcs.DiffLines(a, b) {
				changes = append(changes, lcs.Diff{Start: done.old + d.Start, End: done.old + d.End, ReplStart: done.new + d.ReplStart, ReplEnd: done.new + d.ReplEnd})
			}
		}
		done = match{next.old + 1, next.new + 1}
	}
	return changes
}

// match is a line that two texts share, by its index in each.
type match struct{ old, new int }

// uniqueMatches returns the longest sequence of lines that each text has once, and both in that order.
func uniqueMatches(before, after []string) []match {
	const absent, repeated = -1, -2
	firsts := make(map[string]int, len(before))
	partners := make([]int, len(before)) // each line's index in after
	for i, line := range before {
		if first, seen := firsts[line]; seen {
			partners[first], partners[i] = repeated, repeated
		} else {
			firsts[line], partners[i] = i, absent
		}
	}
	var matches []match
	next := 0
	for j, line := range after {
		i, shared := next, next < len(before) && before[next] == line // most lines keep their order
		if !shared {
			i, shared = firsts[line]
		}
		if shared && partners[i] == absent {
			partners[i], matches, next = j, append(matches, match{i, j}), i+1
		} else if shared {
			partners[i] = repeated
		}
	}
	return longestInOrder(slices.DeleteFunc(matches, func(m match) bool { return partners[m.old] == repeated }))
}

// longestInOrder finds the longest subsequence whose old lines rise, by patience sorting.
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
