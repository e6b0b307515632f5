package format

import (
	"bytes"
	"iter"
	"slices"
)

// proposals yields texts that may be the merged one, those that keep most of both sides' bytes first.
func (m *merger) proposals() iter.Seq[File] {
	ways := []func(kept, other version) (File, bool){m.byText, m.withoutShared, m.byKeysAlone, m.layoutFirst, m.byKeys}
	return func(yield func(File) bool) {
		for _, way := range ways {
			for _, sides := range [][2]version{{m.theirs, m.mine}, {m.mine, m.theirs}} {
				if proposal, made := way(sides[0], sides[1]); made && !yield(proposal) {
					return
				}
			}
		}
	}
}

func (m *merger) byText(kept, other version) (File, bool) {
	text, merged := mergeText(string(m.base.Content), string(kept.Content), string(other.Content))
	return File{Format: kept.Format, Content: []byte(text)}, merged
}

// withoutShared is byText for sides that have made the same change at different places.
func (m *merger) withoutShared(kept, other version) (_ File, made bool) {
	apart := map[string]bool{}
	for _, name := range differing(other, kept) {
		apart[name] = true
	}
	shared := slices.DeleteFunc(differing(other, m.base), func(name string) bool { return apart[name] })
	if other.File, made = withKeys(m.base.File, other.File, shared); !made || len(shared) == 0 {
		return File{}, false
	}
	return m.byText(kept, other)
}

// byKeysAlone is byKeys for a side that has changed nothing but keys, and so loses nothing by it.
func (m *merger) byKeysAlone(kept, other version) (File, bool) {
	if replayed, made := m.byKeys(m.base, other); !made || !bytes.Equal(replayed.Content, other.Content) {
		return File{}, false
	}
	return m.byKeys(kept, other)
}

// layoutFirst merges what the other side has changed beside its keys, and then brings those.
func (m *merger) layoutFirst(kept, other version) (_ File, made bool) {
	layout := other
	if layout.File, made = withKeys(m.base.File, other.File, differing(other, m.base)); !made {
		return File{}, false
	}
	if kept.File, made = m.byText(kept, layout); !made {
		return File{}, false
	}
	return m.byKeys(kept, other)
}

func (m *merger) byKeys(kept, other version) (File, bool) {
	return withKeys(other.File, kept.File, differing(m.base, other))
}

func differing(old, new version) (names []string) {
	for _, change := range DiffKeys(old.doc, new.doc) {
		names = append(names, change.Key)
	}
	return names
}

func withKeys(from, to File, keys []string) (File, bool) {
	if len(keys) == 0 {
		return to, true
	}
	result, err := Transfer(from, to, keys)
	return result, err == nil
}
