package format

import (
	"slices"
	"strings"
)

// Conflict is why two changes to a file cannot both be made. It holds no value of the file.
type Conflict struct {
	// Keys are those that both change. A list or a map stands for all that is in it.
	Keys []string
	// Cause, if there are no keys, completes "they cannot be merged, since".
	Cause string
}

// Covered names those of the changes that are to its keys, or to keys within them.
func (c Conflict) Covered(changes []KeyChange) (names []string) {
	conflicts := map[string]bool{}
	for _, key := range c.Keys {
		conflicts[key] = true
	}
	for _, change := range changes {
		above := change.Key
		for above != "" && !conflicts[above] {
			above = above[:max(0, strings.LastIndexAny(above, ".["))]
		}
		if above != "" {
			names = append(names, change.Key)
		}
	}
	return names
}

const (
	noKeys           = "the file has no keys to merge by"
	otherFormat      = "its format has changed"
	otherCharset     = "the two do not fit one charset"
	doesNotParse     = "one version of it has errors"
	unclearDocuments = "it is not clear which of its documents belong together"
	tangledLayout    = "both change the same comment or layout"
)

// Merge makes the changes that mine and theirs have each made to base. Those to different keys are all kept, with
// both sides' comments and layout, and those to one key conflict unless they are the same.
//
// The keys settle what the result must say. Its text is the first of several proposals that reads back so.
func Merge(base, mine, theirs File) (File, *Conflict) {
	return merge(base, mine, theirs, false)
}

// TakeBack is the Merge that takes the change from before to changed out of current. Keys that have been added
// since stay, also in a map that the change brought, and no comment stands in its way.
func TakeBack(before, changed, current File) (File, *Conflict) {
	return merge(changed, before, current, true)
}

// Settle is the Merge in which the keys that conflict take the winner's values.
func Settle(base, winner, loser File) (File, *Conflict) {
	merged, conflict := Merge(base, winner, loser)
	if conflict == nil || len(conflict.Keys) == 0 {
		return merged, conflict
	}
	was, _ := versionOf(base)
	lost, _ := versionOf(loser)
	yielding, made := withKeys(was.File, loser, conflict.Covered(DiffKeys(lost.doc, was.doc)))
	if !made {
		return File{}, conflict
	}
	return Merge(base, winner, yielding)
}

// Overlap is the conflict of a change from current to next with what has changed from earlier to current, or nil.
// It is for a change that is made on current by someone who has only seen earlier.
func Overlap(earlier, current, next File) *Conflict {
	m, conflict := newMerger(current, next, earlier)
	if conflict != nil {
		return conflict
	}
	return m.mergeKeys(&keyMerger{piecemeal: true, exclusive: true})
}

func merge(base, mine, theirs File, takesBack bool) (File, *Conflict) {
	m, conflict := newMerger(base, mine, theirs)
	if conflict != nil {
		return File{}, conflict
	}
	if conflict := m.mergeKeys(&keyMerger{piecemeal: takesBack}); conflict != nil {
		return File{}, conflict
	}
	text, conflict := m.chooseText(takesBack)
	if conflict != nil {
		return File{}, conflict
	}
	codec, agreed := newer(m.base.codec, m.mine.codec, m.theirs.codec)
	encoded := theirs
	if codec != m.theirs.codec {
		encoded = mine
	}
	encoded.Format = m.base.Format
	merged, problem := encoded.withText(text)
	if problem != nil || !agreed {
		return File{}, &Conflict{Cause: otherCharset}
	}
	return merged, nil
}

func (m *merger) mergeKeys(k *keyMerger) *Conflict {
	var keys []string
	m.want, keys = k.run(m.base.meaning, m.mine.meaning, m.theirs.meaning)
	switch {
	case len(keys) == 0:
		return nil
	case slices.Contains(keys, ""):
		return &Conflict{Cause: "one of them replaces or deletes a whole document"}
	}
	return &Conflict{Keys: keys}
}

// chooseText takes the first proposal that has the wanted keys and both sides' comments.
// If comments may be lost, and none has them all, it takes the first that has the keys.
func (m *merger) chooseText(mayLoseComments bool) (string, *Conflict) {
	mine, theirs := m.mine.duplicates(), m.theirs.duplicates()
	duplicates := max(mine, theirs, mine+theirs-m.base.duplicates())
	var rightKeys *version
	var misread []string
	for proposal := range m.proposals() {
		got, parses := versionOf(proposal)
		if !parses || got.duplicates() > duplicates {
			continue
		}
		got.meaning = m.meaningOfProposal(got.doc)
		wrong := m.wrongKeys(got)
		switch {
		case len(wrong) > 0 && misread == nil:
			misread = wrong
		case len(wrong) > 0:
		case m.keepsComments(got):
			return got.doc.src.text, nil
		case rightKeys == nil:
			rightKeys = &got
		}
	}
	switch {
	case rightKeys != nil && mayLoseComments:
		return rightKeys.doc.src.text, nil
	case rightKeys == nil && misread != nil: // such as a new alias of an anchor that the other side moves
		return "", &Conflict{Keys: misread}
	}
	return "", &Conflict{Cause: tangledLayout}
}

func (m *merger) wrongKeys(got version) (names []string) {
	eachDifference(m.want, got.meaning, nil, func(path []step, _, _ *meaning) {
		if !followsAnchor(m.want, got.meaning, path) {
			names = append(names, flatName(path, got.meaning, m.theirs.meaning, m.mine.meaning))
		}
	})
	return names
}

func (m *merger) keepsComments(got version) bool {
	base, mine, theirs := commentsOf(m.base.doc), commentsOf(m.mine.doc), commentsOf(m.theirs.doc)
	merged := commentsOf(got.doc)
	for _, comments := range []map[string]int{base, mine, theirs, merged} {
		for text := range comments {
			my, their, made := mine[text]-base[text], theirs[text]-base[text], merged[text]-base[text]
			least, most := my+their, my+their
			switch { // where both add it or both delete it, that may be one and the same change
			case my > 0 && their > 0:
				least = max(my, their)
			case my < 0 && their < 0:
				most = min(my, their)
			}
			if made < least || made > most {
				return false
			}
		}
	}
	return true
}
