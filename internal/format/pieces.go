package format

import (
	"maps"
	"slices"
)

// Verdict says whether a version of a file has a piece of a change.
type Verdict int

// The verdicts. Unclear is for a piece whose document or list item cannot be told from others, or stands elsewhere.
const (
	Has Verdict = iota + 1
	Lacks
	Unclear
)

// Piece is a part of a change that a third version can have or lack by itself: a key's value or its deletion,
// the new place of a document or a list item, a directive, or a comment.
type Piece struct {
	// Key names it in the changed version or, if it is deleted there, in the one before. It is empty if it is no key.
	Key string
	// At names what the third version has in its place, or is empty.
	At        string
	Verdict   Verdict
	IsComment bool

	// found is what the third version has in its place or, if that is unclear, around it.
	found *meaning
}

// Alike reports whether two third versions say the same in the place of one piece.
func (p Piece) Alike(other Piece) bool {
	return p.Verdict == other.Verdict && p.found.equals(other.found)
}

// Pieces takes the change from before to after apart, and looks for each piece in a third version, wherever its
// document or list item stands there. The pieces and their order do not depend on that version. Any may be nil.
func Pieces(before, after, third *Document) []Piece {
	var f pieceFinder
	f.documents(before, after, third)
	f.texts(before, after, third)
	return f.pieces
}

type pieceFinder struct{ pieces []Piece }

// spot is a place in one version. Its meaning is nil if the version has nothing there.
type spot struct {
	*meaning
	route route
}

func (s spot) below(next step) spot {
	return spot{s.child(next), route{s.route.document, append(slices.Clip(s.route.steps), next)}}
}

func (s spot) name() string {
	if s.meaning == nil {
		return ""
	}
	return s.route.name(false)
}

// site is one place in the three versions.
type site struct {
	before, after, third spot
	// settled is the verdict on all that is in it, or 0.
	settled Verdict
	// doubt is the list or the file in which the third version's place is unclear, or nil.
	doubt *meaning
}

func (f *pieceFinder) add(s site, has bool) {
	piece := Piece{Key: s.after.name(), At: s.third.name(), Verdict: Lacks, found: s.third.meaning}
	if s.after.meaning == nil {
		piece.Key = s.before.name()
	}
	switch {
	case s.settled != 0:
		piece.Verdict = s.settled
	case s.doubt != nil && (has || s.third.meaning == nil):
		piece.Verdict, piece.found = Unclear, s.doubt
	case has:
		piece.Verdict = Has
	}
	f.pieces = append(f.pieces, piece)
}

func (f *pieceFinder) walk(s site) {
	before, after, third := s.before.meaning, s.after.meaning, s.third.meaning
	switch {
	case before.equals(after):
		return
	case s.settled != 0 || s.doubt != nil:
	case after.equals(third):
		s.settled = Has
	case before.equals(third):
		s.settled = Lacks
	}
	shape := after
	if shape == nil {
		shape = before
	}
	if before != nil && before.typ != shape.typ {
		s.before.meaning = nil
	}
	// In a flat format, a list may have a value of its own beside its items.
	hasOwnValue := shape.value != "" || s.before.meaning != nil && before.value != ""
	switch steps := stepsOf(after, s.before.meaning); {
	case len(steps) == 0 || hasOwnValue:
		f.add(s, after.equals(third))
	case third != nil && third.typ != shape.typ && s.settled == 0:
		s.settled = Lacks
		f.walk(s)
	case shape.isList():
		f.items(s)
	default:
		for _, next := range steps {
			f.walk(site{s.before.below(next), s.after.below(next), s.third.below(next), s.settled, s.doubt})
		}
	}
}

// texts adds the directives and the comments that come or go.
func (f *pieceFinder) texts(before, after, third *Document) {
	var counts [3]map[string]int
	directives := map[string]bool{}
	for i, d := range []*Document{before, after, third} {
		counts[i] = map[string]int{}
		if d == nil {
			continue
		}
		counts[i] = commentsOf(d)
		if d.src.ini != nil && i < 2 {
			for _, directive := range d.src.ini.directives {
				directives[directive.key] = true
			}
		}
	}
	either := maps.Clone(counts[0])
	maps.Copy(either, counts[1])
	for _, text := range slices.Sorted(maps.Keys(either)) {
		was, is, found := counts[0][text], counts[1][text], counts[2][text]
		if was == is {
			continue
		}
		piece := Piece{Verdict: Lacks, IsComment: !directives[text]}
		if is > was && found >= is || is < was && found <= is {
			piece.Verdict = Has
		}
		f.pieces = append(f.pieces, piece)
	}
}
