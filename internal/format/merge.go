package format

import (
	"iter"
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
	noKeys        = "the file has no keys to merge by"
	otherFormat   = "its format has changed"
	otherCharset  = "the two do not fit one charset"
	doesNotParse  = "one version of it has errors"
	tangledLayout = "both change the same comment or layout"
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
	yielding, err := withKeys(was.File, loser, conflict.Covered(DiffKeys(lost.doc, was.doc)))
	if err != nil {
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
	encoded := theirs
	switch was, my, their := m.base.codec, m.mine.codec, m.theirs.codec; {
	case my == was:
	case their == was:
		encoded = mine
	case my != their:
		return File{}, &Conflict{Cause: otherCharset}
	}
	merged, problem := encoded.withText(text)
	if problem != nil {
		return File{}, &Conflict{Cause: otherCharset}
	}
	return merged, nil
}

// version is one text of the file that is merged. Its File is in UTF-8, so that any key fits into it.
type version struct {
	File
	// codec is the charset and the BOM that it came with.
	codec   [2]string
	doc     *Document
	meaning *meaning
}

func versionOf(f File) (version, bool) {
	doc, problem := f.parseOrEmpty()
	if problem != nil {
		return version{}, false
	}
	plain := File{Format: f.Format, Content: []byte(doc.src.text)}
	return version{plain, [2]string{doc.src.codec.name, doc.src.codec.bom}, doc, meaningOf(doc)}, true
}

func (v version) duplicates() (count int) {
	eachWritten(v.doc.roots, func(n *node) {
		if n.hidden {
			count++
		}
	})
	return count
}

type merger struct {
	base, mine, theirs version
	want               *meaning
}

func newMerger(base, mine, theirs File) (*merger, *Conflict) {
	if mine.Format != base.Format || theirs.Format != base.Format {
		return nil, &Conflict{Cause: otherFormat}
	}
	if !base.Format.Structured() {
		return nil, &Conflict{Cause: noKeys}
	}
	var versions [3]version
	for i, f := range []File{base, mine, theirs} {
		var parses bool
		if versions[i], parses = versionOf(f); !parses {
			return nil, &Conflict{Cause: doesNotParse}
		}
	}
	return &merger{base: versions[0], mine: versions[1], theirs: versions[2]}, nil
}

func (m *merger) mergeKeys(k *keyMerger) *Conflict {
	var keys []string
	m.want, keys = k.run(m.base.meaning, m.mine.meaning, m.theirs.meaning)
	switch {
	case len(keys) == 0:
		return nil
	case slices.Contains(keys, ""):
		return &Conflict{Cause: "the whole of it is one list or value"}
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
	case rightKeys == nil && misread != nil: // such as a new alias of an anchor that the other side changes
		return "", &Conflict{Keys: misread}
	}
	return "", &Conflict{Cause: tangledLayout}
}

func (m *merger) wrongKeys(got version) (names []string) {
	eachDifference(m.want, got.meaning, nil, func(path []step, _, _ *meaning) {
		names = append(names, flatName(path, got.meaning, m.theirs.meaning, m.mine.meaning))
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

// proposals yields texts that may be the merged one, those that keep most of both sides' bytes first.
func (m *merger) proposals() iter.Seq[File] {
	return func(yield func(File) bool) {
		// offer merges the text of kept with that of other, which goes without some of its changes until afterwards.
		offer := func(kept, other version, without, afterwards []string) bool {
			reduced, err := withKeys(m.base.File, other.File, without)
			if err != nil {
				return true
			}
			texts := [2]string{string(kept.Content), string(reduced.Content)}
			for first := range texts {
				text, merged := mergeText(m.base.doc.src.text, texts[first], texts[1-first])
				if !merged {
					return true
				}
				proposal, err := withKeys(other.File, File{Format: kept.Format, Content: []byte(text)}, afterwards)
				if err == nil && !yield(proposal) {
					return false
				}
			}
			return true
		}
		if !offer(m.theirs, m.mine, nil, nil) {
			return
		}
		if shared := m.sharedChanges(); len(shared) > 0 && !offer(m.theirs, m.mine, shared, nil) {
			return
		}
		sides := [][2]version{{m.theirs, m.mine}, {m.mine, m.theirs}}
		for _, side := range sides {
			if kept, other := side[0], side[1]; !offer(kept, other, differing(other, m.base), differing(m.base, other)) {
				return
			}
		}
		for _, side := range sides {
			kept, other := side[0], side[1]
			if proposal, err := withKeys(other.File, kept.File, differing(m.base, other)); err == nil && !yield(proposal) {
				return
			}
		}
	}
}

// sharedChanges names the keys that both sides have changed alike.
func (m *merger) sharedChanges() []string {
	apart := map[string]bool{}
	for _, name := range differing(m.mine, m.theirs) {
		apart[name] = true
	}
	return slices.DeleteFunc(differing(m.mine, m.base), func(name string) bool { return apart[name] })
}

func differing(old, new version) (names []string) {
	for _, change := range DiffKeys(old.doc, new.doc) {
		names = append(names, change.Key)
	}
	return names
}

func withKeys(from, to File, keys []string) (File, error) {
	if len(keys) == 0 {
		return to, nil
	}
	return Transfer(from, to, keys)
}
