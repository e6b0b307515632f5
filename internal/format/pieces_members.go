package format

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// member is a document or a list item, which may stand elsewhere in another version.
type member struct {
	spot
	// marks are what another member must share one of, to be possibly the same.
	marks []string
}

// partners leads from the positions of one version's members to those of another's.
type partners map[int]int

func (p partners) reversed() partners {
	back := make(partners, len(p))
	for from, to := range p {
		back[to] = from
	}
	return back
}

// displaced holds the members that have changed sides with another one.
func (p partners) displaced() map[int]bool {
	positions, displaced := slices.Sorted(maps.Keys(p)), map[int]bool{}
	highest, lowest := -1, math.MaxInt
	for _, from := range positions {
		displaced[from], highest = p[from] < highest, max(highest, p[from])
	}
	for _, from := range slices.Backward(positions) {
		displaced[from], lowest = displaced[from] || p[from] > lowest, min(lowest, p[from])
	}
	return displaced
}

// members are those of one list, or of the file, in the three versions.
type members struct {
	before, after, third                       []member
	afterToBefore, afterToThird, beforeToThird partners
}

func (f *pieceFinder) members(around site, m members) {
	claimed, strays := m.afterToThird.reversed(), map[string]bool{}
	for k, one := range m.third {
		if _, taken := claimed[k]; !taken {
			for _, mark := range one.marks {
				strays[mark] = true
			}
		}
	}
	// siteOf takes -1 for the position of a member that a version lacks.
	siteOf := func(i, j int) site {
		s := site{settled: around.settled, doubt: around.doubt}
		var marks []string
		if i >= 0 {
			s.before, marks = m.before[i].spot, m.before[i].marks
		}
		if j >= 0 {
			s.after, marks = m.after[j].spot, slices.Concat(marks, m.after[j].marks)
		}
		asAfter, hasAfter := m.afterToThird[j]
		asBefore, hasBefore := m.beforeToThird[i]
		_, taken := claimed[asBefore]
		switch hasBefore = hasBefore && !taken; {
		case hasAfter && hasBefore: // it is there both as it was and as it has become
			s.third, s.doubt = m.third[asAfter].spot, around.third.meaning
		case hasAfter:
			s.third = m.third[asAfter].spot
		case hasBefore:
			s.third = m.third[asBefore].spot
		case slices.ContainsFunc(marks, func(mark string) bool { return strays[mark] }):
			s.doubt = around.third.meaning
		}
		return s
	}
	moved, elsewhere := m.afterToBefore.displaced(), m.afterToThird.displaced()
	for j := range m.after {
		i, existed := m.afterToBefore[j]
		if !existed {
			i = -1
		}
		s := siteOf(i, j)
		if !existed && elsewhere[j] {
			s.doubt = around.third.meaning
		}
		if moved[j] {
			_, found := m.afterToThird[j]
			f.add(s, found && !elsewhere[j])
		}
		f.walk(s)
	}
	kept := m.afterToBefore.reversed()
	for i := range m.before {
		if _, stays := kept[i]; !stays {
			f.walk(siteOf(i, -1))
		}
	}
}

func (f *pieceFinder) documents(before, after, third *Document) {
	var parts [3][]*part
	var all [3][]member
	for i, d := range []*Document{before, after, third} {
		if d != nil {
			parts[i] = d.parts()
		}
		for _, p := range parts[i] {
			root := spot{meaningAt(d.format, d.roots[p.document]), route{document: p.document}}
			all[i] = append(all[i], member{root, p.marks()})
		}
	}
	file := &meaning{typ: EmptyList}
	for k, document := range all[2] {
		file.put(step{index: k}, document.meaning)
	}
	f.members(site{third: spot{meaning: file}}, members{all[0], all[1], all[2],
		pairDocuments(parts[1], parts[0]), pairDocuments(parts[1], parts[2]), pairDocuments(parts[0], parts[2])})
}

func (p *part) marks() []string {
	switch {
	case p.when != "":
		return strings.Split(p.when, ", ")
	case p.isNamed():
		return kindAndName(p)
	}
	return keyNames(p)
}

// pairDocuments goes by the order of documents that nothing else tells apart only if none has come or gone.
func pairDocuments(ours, theirs []*part) partners {
	p := pair(ours, theirs, true)
	if len(ours) == len(theirs) {
		p.guess()
	}
	positions, found := map[*part]int{}, partners{}
	for k, their := range theirs {
		positions[their] = k
	}
	for i, our := range ours {
		if their := p.partners[our]; their != nil {
			found[i] = positions[their]
		}
	}
	return found
}

func (f *pieceFinder) items(s site) {
	var keys [3][][]Key
	var all [3][]member
	for i, list := range []spot{s.before, s.after, s.third} {
		if !list.isList() {
			continue
		}
		byIndex := func(a, b step) int { return a.index - b.index }
		for _, index := range slices.SortedFunc(slices.Values(list.steps), byIndex) {
			item := list.below(index)
			own := item.leaves(nil, nil)
			marks := valuesOf(own, ".name")
			if len(marks) == 0 {
				marks = valuesOf(own, "")
			}
			keys[i], all[i] = append(keys[i], own), append(all[i], member{item, marks})
		}
	}
	f.members(s, members{all[0], all[1], all[2],
		pairItems(keys[1], keys[0]), pairItems(keys[1], keys[2]), pairItems(keys[0], keys[2])})
}

// leaves appends the keys at and below m, named as by splitItems.
func (m *meaning) leaves(keys []Key, name []byte) []Key {
	if len(m.steps) == 0 {
		return append(keys, Key{Name: string(name), Value: m.value})
	}
	for _, s := range m.steps {
		keys = m.children[s].leaves(keys, appendStep(name, s, false, true))
	}
	return keys
}

// pairItems is matchItems, but an item that has another name, or is only another value, is another item.
// Where items have come or gone, those that repeat are told apart by their order.
func pairItems(ours, theirs [][]Key) partners {
	found := partners{}
	if len(ours) != len(theirs) {
		found = commonItems(ours, theirs)
	}
	left := func(items [][]Key, paired partners) map[string][]Key {
		rest := map[string][]Key{}
		for i, keys := range items {
			if _, done := paired[i]; !done {
				rest[strconv.Itoa(i)] = keys
			}
		}
		return rest
	}
	for our, their := range matchItems(left(ours, found), left(theirs, found.reversed())) {
		i, _ := strconv.Atoi(our)
		k, _ := strconv.Atoi(their)
		isValue := ours[i][0].Name == "" || theirs[k][0].Name == ""
		if isValue && ours[i][0] == theirs[k][0] || !isValue && !haveOtherNames(ours[i], theirs[k]) {
			found[i] = k
		}
	}
	return found
}

// commonItems pairs a longest sequence of equal items.
func commonItems(ours, theirs [][]Key) partners {
	var contents [2][]string
	for side, items := range [][][]Key{ours, theirs} {
		for _, keys := range items {
			contents[side] = append(contents[side], contentOf(keys))
		}
	}
	found, i, k := partners{}, 0, 0
	pairUpTo := func(end int) {
		for ; i < end; i, k = i+1, k+1 {
			found[i] = k
		}
	}
	for _, change := range changedLines(contents[0], contents[1]) {
		pairUpTo(change.Start)
		i, k = change.End, change.ReplEnd
	}
	pairUpTo(len(ours))
	return found
}
