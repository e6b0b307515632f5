package format

import (
	"slices"
	"strings"
)

// placeOf spells a path so that each step follows a NUL.
func placeOf(path []step) string {
	var place strings.Builder
	for i := range path {
		place.WriteString("\x00" + route{steps: path[i : i+1]}.name(true))
	}
	return place.String()
}

func parentOf(place string) string { return place[:max(0, strings.LastIndexByte(place, 0))] }

// noteOrigins gives each key of a file that has its value through an alias the place of that value.
func noteOrigins(file *meaning) {
	written := map[*node]string{}
	var aliased []*meaning
	var walk func(m *meaning, path []step, inAlias bool)
	walk = func(m *meaning, path []step, inAlias bool) {
		inAlias = inAlias || m.node != nil && m.node.target != nil
		if inAlias {
			aliased = append(aliased, m)
		} else {
			written[m.node] = placeOf(path)
		}
		for _, s := range m.steps {
			walk(m.children[s], append(path, s), inAlias)
		}
	}
	walk(file, nil, false)
	for _, m := range aliased {
		m.origin = written[m.node.original()]
	}
}

// followsAnchor reports whether two files differ at a path only because both follow one anchor there.
// What the anchor says is compared where it is written.
func followsAnchor(a, b *meaning, path []step) bool {
	for _, s := range path {
		inA, inB := a.child(s), b.child(s)
		switch {
		case inA == nil:
			return inB != nil && a.takesFrom(parentOf(inB.origin))
		case inB == nil:
			return b.takesFrom(parentOf(inA.origin))
		}
		a, b = inA, inB
	}
	return a.origin != "" && a.origin == b.origin
}

// takesFrom reports whether a collection is an alias of the one at a place, or has a merged key of it.
func (m *meaning) takesFrom(place string) bool {
	isMerged := func(s step) bool {
		child := m.children[s]
		return child.node != nil && child.node.merged && parentOf(child.origin) == place
	}
	return place != "" && (m.origin == place || slices.ContainsFunc(m.steps, isMerged))
}
