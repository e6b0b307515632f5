package format

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// maxWordMerge is the longest stretch of text that is merged word by word.
const maxWordMerge = 64 << 10

var (
	wordOrSign  = regexp.MustCompile(`(?s)[\pL\pN_]+|.`)
	commentLine = regexp.MustCompile(`^[ \t]*(#|;|//|\r?\n)`)
)

// mergeText makes both sides' changes to base: by lines, and by words where they change the same lines. What both
// insert at one place comes in the order of the arguments. It knows no syntax, so its result is only a proposal.
func mergeText(base, first, second string) (string, bool) {
	lines := func(text string) []string { return slices.Collect(strings.Lines(text)) }
	return mergePieces(lines(base), lines(first), lines(second), mergeLines)
}

func mergeLines(base, first, second []string) (string, bool) {
	hasKeys := slices.ContainsFunc(slices.Concat(base, first, second), func(line string) bool {
		return !commentLine.MatchString(line)
	})
	if len(base) == 0 || !hasKeys {
		return strings.Join(slices.Concat(first, second[sharedHeading(first, second):]), ""), true
	}
	if text, merged := mergeWords(base, first, second); merged {
		return text, true
	}
	// Comments between lines that the other side has deleted or rewritten go above what is left.
	if comments, only := addedComments(base, first); only {
		return strings.Join(slices.Concat(comments, second), ""), true
	}
	comments, only := addedComments(base, second)
	return strings.Join(slices.Concat(comments, first), ""), only
}

func mergeWords(base, first, second []string) (string, bool) {
	var words [3][]string
	for i, lines := range [][]string{base, first, second} {
		text := strings.Join(lines, "")
		if len(text) > maxWordMerge {
			return "", false
		}
		words[i] = wordOrSign.FindAllString(text, -1)
	}
	return mergePieces(words[0], words[1], words[2], func(base, first, second []string) (string, bool) {
		return strings.Join(slices.Concat(first, second), ""), len(base) == 0
	})
}

// addedComments also reports whether changed is base with nothing but these lines added.
func addedComments(base, changed []string) (comments []string, only bool) {
	for _, line := range changed {
		switch {
		case len(base) > 0 && line == base[0]:
			base = base[1:]
		case commentLine.MatchString(line):
			comments = append(comments, line)
		default:
			return nil, false
		}
	}
	return comments, len(base) == 0
}

// sharedHeading counts the lines that both start with, such as those that open a section which both add.
func sharedHeading(first, second []string) int {
	shared := 0
	for i := 0; i < min(len(first), len(second)) && first[i] == second[i]; i++ {
		if strings.TrimSpace(first[i]) != "" {
			shared = i + 1
		}
	}
	return shared
}

// hunk is one side's change to a stretch of the base.
type hunk struct {
	lcs.Diff
	side int
}

type settler func(base, first, second []string) (text string, settled bool)

// mergePieces leaves to settle each stretch that the sides change in different ways.
func mergePieces(base, first, second []string, settle settler) (string, bool) {
	sides := [2][]string{first, second}
	var hunks []hunk
	for side, pieces := range sides {
		for _, change := range changedLines(base, pieces) {
			hunks = append(hunks, hunk{change, side})
		}
	}
	slices.SortStableFunc(hunks, func(a, b hunk) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var out strings.Builder
	done := 0
	for len(hunks) > 0 {
		start, end, count := hunks[0].Start, hunks[0].End, 1
		for ; count < len(hunks) && (hunks[count].Start < end || hunks[count].End == start); count++ {
			end = max(end, hunks[count].End)
		}
		var versions [2][]string
		for side, pieces := range sides {
			versions[side] = patched(base, pieces, hunks[:count], side, span{start, end})
		}
		text, settled := strings.Join(versions[0], ""), true
		switch was := base[start:end]; {
		case slices.Equal(versions[0], was):
			text = strings.Join(versions[1], "")
		case !slices.Equal(versions[1], was) && !slices.Equal(versions[0], versions[1]):
			text, settled = settle(was, versions[0], versions[1])
		}
		if !settled {
			return "", false
		}
		out.WriteString(strings.Join(base[done:start], ""))
		out.WriteString(text)
		done, hunks = end, hunks[count:]
	}
	out.WriteString(strings.Join(base[done:], ""))
	return out.String(), true
}

// patched is a stretch of the base as one side has it.
func patched(base, pieces []string, hunks []hunk, side int, stretch span) []string {
	var result []string
	for _, h := range hunks {
		if h.side == side {
			result = append(append(result, base[stretch.start:h.Start]...), pieces[h.ReplStart:h.ReplEnd]...)
			stretch.start = h.End
		}
	}
	return append(result, base[stretch.start:stretch.end]...)
}

var (
	comment     = regexp.MustCompile(`(#|;|//)[^\r\n]*|(?s:/\*.*?\*/)`)
	flatComment = regexp.MustCompile(`[#;!][^\r\n]*`)
)

// commentsOf counts a structured file's comments and directives by their text.
func commentsOf(d *Document) map[string]int {
	counts := map[string]int{}
	for _, found := range d.Comments() {
		counts[found.Text]++
	}
	return counts
}

// Comment is a comment with its marker, or an INI file's directive.
type Comment struct {
	Text string
	Line int
}

// Comments lists the directives, and then the comments in the file's order.
func (d *Document) Comments() (comments []Comment) {
	var taken []span
	eachWritten(d.roots, func(n *node) {
		if n.keyEnd > n.entry.start {
			taken = append(taken, span{n.entry.start, n.keyEnd})
		}
		if !n.isCollection() {
			taken = append(taken, n.text)
		}
	})
	if d.src.ini != nil {
		for _, directive := range d.src.ini.directives {
			taken = append(taken, directive.entry)
			comments = append(comments, Comment{directive.key, d.src.line(directive.entry.start)})
		}
	}
	slices.SortFunc(taken, func(a, b span) int { return a.start - b.start })
	pattern := comment
	if d.format.Flat() {
		pattern = flatComment
	}
	done := 0
	for _, next := range append(taken, span{start: len(d.src.text)}) {
		if next.start > done {
			for _, at := range pattern.FindAllStringIndex(d.src.text[done:next.start], -1) {
				text := strings.TrimRight(d.src.text[done+at[0]:done+at[1]], blanks)
				comments = append(comments, Comment{text, d.src.line(done + at[0])})
			}
		}
		done = max(done, next.end)
	}
	return comments
}

// eachWritten visits these nodes and all below them that stand in the text, hidden ones too.
func eachWritten(nodes []*node, visit func(*node)) {
	for _, n := range nodes {
		if !n.merged {
			visit(n)
			eachWritten(n.children, visit)
		}
	}
}
