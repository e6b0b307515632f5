package format

import (
	"maps"
	"slices"
	"strings"
)

// Follower returns a function that gives, for a name in d, the name of the same place in another version of the file,
// in which its document or its list item may stand elsewhere. That place need not have a value. The function fails
// where the other version lacks the document or the item, or where nothing tells which item it is.
// Either version may be nil. The function is not safe for concurrent use.
func (d *Document) Follower(other *Document) func(name string) (string, bool) {
	aligned := Align(d, other)[1]
	inOther := aligned.Renamer(other)
	f := follower{ours: d, theirs: aligned, moves: map[string]map[string]string{}}
	return func(name string) (string, bool) {
		if d == nil || other == nil {
			return name, false
		}
		moved, found := f.follow(name)
		if !found {
			return name, false
		}
		return inOther(moved)
	}
}

type follower struct {
	ours, theirs *Document
	// The keys of each version, by the lists around them. They are gathered at the first need.
	ourLists, theirLists map[string][]Key
	// moves has, for each of our lists, the index that each of its items has in theirs, both as "[1]".
	moves map[string]map[string]string
}

func (f *follower) follow(name string) (string, bool) {
	moved, done := "", 0
	for list, rest := range listsAround(name) {
		moved += name[done:len(list)]
		if rest == "" {
			break
		}
		index := rest[:strings.IndexByte(rest, ']')+1]
		theirs, found := f.movesOf(list, moved)[index]
		if !found {
			return "", false
		}
		moved, done = moved+theirs, len(list)+len(index)
	}
	return moved, true
}

func (f *follower) movesOf(ourList, theirList string) map[string]string {
	if f.ourLists == nil {
		f.ourLists, f.theirLists = keysByList(f.ours), keysByList(f.theirs)
	}
	if f.moves[ourList] == nil {
		f.moves[ourList] = matchItems(splitItems(ourList, f.ourLists[ourList]), splitItems(theirList, f.theirLists[theirList]))
	}
	return f.moves[ourList]
}

func keysByList(d *Document) map[string][]Key {
	lists := map[string][]Key{}
	for _, key := range d.Keys {
		for list, rest := range listsAround(key.Name) {
			if rest != "" {
				lists[list] = append(lists[list], key)
			}
		}
	}
	return lists
}

// splitItems groups a list's keys by their index, and names them from the item on.
func splitItems(list string, keys []Key) map[string][]Key {
	items := map[string][]Key{}
	for _, key := range keys {
		rest := key.Name[len(list):]
		end := strings.IndexByte(rest, ']') + 1
		key.Name = rest[end:]
		items[rest[:end]] = append(items[rest[:end]], key)
	}
	return items
}

// matchItems pairs the items of two versions of a list: equal ones in one place, then those that alone share a name,
// all their content or some value, and last those that are left in one place, if the list has kept its shape.
func matchItems(ours, theirs map[string][]Key) map[string]string {
	m := itemMatcher{ours: maps.Clone(ours), theirs: maps.Clone(theirs), moves: map[string]string{}}
	for index, keys := range ours {
		if contentOf(keys) == contentOf(theirs[index]) {
			m.join(index, index)
		}
	}
	m.matchBy(func(keys []Key) []string { return valuesOf(keys, ".name") })
	m.matchBy(func(keys []Key) []string { return valuesOf(keys, ".id") })
	m.matchBy(func(keys []Key) []string { return []string{contentOf(keys)} })
	m.matchBy(func(keys []Key) []string { return valuesOf(keys, "") })
	if len(ours) == len(theirs) && !m.anyMoved {
		for index := range m.ours {
			if m.theirs[index] != nil {
				m.join(index, index)
			}
		}
	}
	return m.moves
}

// valuesOf spells out each key with its value, or only the one of the given name.
func valuesOf(keys []Key, only string) []string {
	var marks []string
	for _, key := range keys {
		if only == "" || key.Name == only {
			marks = append(marks, key.Name+"\x00"+key.Value)
		}
	}
	return marks
}

// itemMatcher holds the items that have no partner yet, by their indexes.
type itemMatcher struct {
	ours, theirs map[string][]Key
	moves        map[string]string
	anyMoved     bool
}

func (m *itemMatcher) join(our, their string) {
	m.moves[our], m.anyMoved = their, m.anyMoved || our != their
	delete(m.ours, our)
	delete(m.theirs, their)
}

// matchBy pairs items that share a mark which no third has, unless their names differ or such marks disagree.
func (m *itemMatcher) matchBy(marks func([]Key) []string) {
	ourBearers, theirBearers := soleBearers(m.ours, marks), soleBearers(m.theirs, marks)
	partners, claims := map[string][]string{}, map[string]int{}
	for mark, our := range ourBearers {
		their := theirBearers[mark]
		if our != "" && their != "" && !slices.Contains(partners[our], their) {
			partners[our] = append(partners[our], their)
			claims[their]++
		}
	}
	for our, found := range partners {
		if len(found) == 1 && claims[found[0]] == 1 && !haveOtherNames(m.ours[our], m.theirs[found[0]]) {
			m.join(our, found[0])
		}
	}
}

// soleBearers returns the item that has each mark, or "" if several do.
func soleBearers(items map[string][]Key, marks func([]Key) []string) map[string]string {
	bearers := map[string]string{}
	for index, keys := range items {
		for _, mark := range marks(keys) {
			if _, seen := bearers[mark]; seen {
				bearers[mark] = ""
			} else {
				bearers[mark] = index
			}
		}
	}
	return bearers
}

func haveOtherNames(a, b []Key) bool {
	return differ(strings.Join(valuesOf(a, ".name"), ""), strings.Join(valuesOf(b, ".name"), ""))
}
