package format

import (
	"hash/maphash"
	"iter"
	"strings"
)

// WholeList is a list in which an index does not mean the same item in two files, so that it can only go whole.
type WholeList struct {
	Name string
	// Chosen are the given keys that lie in it, and Differing all of its keys that differ.
	Chosen, Differing []string
}

// WholeLists returns the lists, around any of keys, whose length differs between two aligned documents or whose
// items have moved. Of nested ones it returns the outermost. Either document may be nil.
func WholeLists(from, to *Document, keys []string) []WholeList {
	wanted := map[string]bool{}
	for _, key := range keys {
		for list := range listsAround(key) {
			wanted[list] = true
		}
	}
	seed := maphash.MakeSeed()
	fromLists, toLists := itemsOf(from, wanted, seed), itemsOf(to, wanted, seed)
	reshaped := map[string]bool{}
	for list := range wanted {
		a, b := fromLists[list], toLists[list]
		if len(a) != len(b) || haveMoved(a, b) {
			reshaped[list] = true
		}
	}
	if len(reshaped) == 0 {
		return nil
	}
	var lists []WholeList
	positions := map[string]int{}
	for _, key := range keys {
		if list, found := outermost(key, reshaped); found {
			if _, listed := positions[list]; !listed {
				positions[list], lists = len(lists), append(lists, WholeList{Name: list})
			}
			lists[positions[list]].Chosen = append(lists[positions[list]].Chosen, key)
		}
	}
	for _, change := range DiffNames(to, from) {
		if list, found := outermost(change.Key, reshaped); found {
			lists[positions[list]].Differing = append(lists[positions[list]].Differing, change.Key)
		}
	}
	return lists
}

// listsAround yields each list that a name leads through, from the outermost on, with the rest of the name.
// Last comes the name itself, which may be a list in another file.
func listsAround(name string) iter.Seq2[string, string] {
	return func(yield func(list, rest string) bool) {
		for i, depth := 0, 0; i < len(name) && depth < maxDepth; i++ {
			if name[i] != '[' {
				continue
			}
			depth++
			if index, _, closed := strings.Cut(name[i+1:], "]"); closed && isDigits(index) && !yield(name[:i], name[i:]) {
				return
			}
		}
		yield(name, "")
	}
}

func outermost(name string, lists map[string]bool) (string, bool) {
	for list := range listsAround(name) {
		if lists[list] {
			return list, true
		}
	}
	return "", false
}

// listItem is what is needed to know an item again at another index.
type listItem struct {
	content uint64
	name    string
}

// itemsOf returns the items of the wanted lists, by their indexes as written.
func itemsOf(d *Document, wanted map[string]bool, seed maphash.Seed) map[string]map[string]listItem {
	lists := map[string]map[string]listItem{}
	if d == nil {
		return lists
	}
	for _, key := range d.Keys {
		for list, rest := range listsAround(key.Name) {
			if rest == "" || !wanted[list] {
				continue
			}
			if lists[list] == nil {
				lists[list] = map[string]listItem{}
			}
			index, below, _ := strings.Cut(rest, "]")
			item := lists[list][index]
			item.content += maphash.Comparable(seed, [2]string{below, key.Value})
			if below == ".name" || below == ".id" && item.name == "" {
				item.name = key.Value
			}
			lists[list][index] = item
		}
	}
	return lists
}

// haveMoved reports whether an item that differs at its index is found, by content or name, at another that differs.
func haveMoved(a, b map[string]listItem) bool {
	contents, names := map[uint64]bool{}, map[string]bool{}
	for index, item := range b {
		if a[index].content != item.content {
			contents[item.content] = true
		}
		if item.name != "" && a[index].name != item.name {
			names[item.name] = true
		}
	}
	for index, item := range a {
		other := b[index]
		if item.content != other.content && contents[item.content] || item.name != other.name && names[item.name] {
			return true
		}
	}
	return false
}
