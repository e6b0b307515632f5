package format

import (
	"slices"
	"strconv"
)

// Tree returns the keys as nested map[string]any and []any with Key leaves. An
// empty list or map below the root is a leaf too.
//
// Flat formats nest by their dotted and [i] names. Where a name is both a value
// and a parent, the value sits under "" in the map. Items that do not count up
// from [0] sit in a map, under "[i]". Other formats keep their own nesting, so a
// key with a dot in it stays whole. Further documents sit in the first
// one's map, under "#2", "#3" and so on.
func (d *Document) Tree() any {
	trees := d.Trees()
	if len(trees) == 0 {
		return map[string]any{}
	}
	if first, ok := trees[0].(map[string]any); ok {
		for i := 1; i < len(trees); i++ {
			if _, taken := first[documentPrefix(i)]; !taken && !isVoid(d.roots[i]) {
				first[documentPrefix(i)] = trees[i]
			}
		}
	}
	return trees[0]
}

// Trees returns the tree of each YAML document, or the one tree of any other format.
func (d *Document) Trees() []any {
	if d.format.Flat() {
		return []any{nestByName(d.Keys)}
	}
	branches := make([]branch, len(d.roots))
	made := map[*place]*branch{}
	var branchAt func(p *place) *branch
	branchAt = func(p *place) *branch {
		if p.parent == nil {
			return &branches[p.index]
		}
		if made[p] == nil {
			made[p] = branchAt(p.parent).child(step{key: p.node.key, index: p.index})
		}
		return made[p]
	}
	for i, p := range d.places {
		branchAt(p).leaf = &d.Keys[i]
	}
	trees := make([]any, len(branches))
	for i := range branches {
		trees[i] = branches[i].tree()
		if root := d.roots[i]; root.isList() && isVoid(root) {
			trees[i] = []any{}
		}
	}
	return trees
}

func nestByName(keys []Key) any {
	var root branch
	for i, key := range keys {
		steps, ok := splitSteps(asRest(key.Name))
		// A name that is not a plain path stays whole, so that no two keys meet.
		if r := (route{steps: steps}); !ok || r.name(false) != key.Name || slices.ContainsFunc(steps, func(s step) bool { return s.odd(false) }) {
			steps = []step{keyStep(key.Name)}
		}
		b := &root
		for _, s := range steps {
			b = b.child(s)
		}
		b.leaf = &keys[i]
	}
	return root.tree()
}

// branch is a tree under construction.
type branch struct {
	leaf     *Key
	children map[step]*branch
}

func (b *branch) child(s step) *branch {
	if b.children == nil {
		b.children = map[step]*branch{}
	}
	if b.children[s] == nil {
		b.children[s] = &branch{}
	}
	return b.children[s]
}

func (b *branch) tree() any {
	if b.leaf != nil && len(b.children) == 0 {
		return *b.leaf
	}
	if b.isList() {
		list := make([]any, len(b.children))
		for s, child := range b.children {
			list[s.index] = child.tree()
		}
		return list
	}
	members := make(map[string]any, len(b.children))
	for s, child := range b.children {
		if s.isIndex() {
			s.key = "[" + strconv.Itoa(s.index) + "]"
		}
		members[s.key] = child.tree()
	}
	if b.leaf != nil {
		members[""] = *b.leaf
	}
	return members
}

func (b *branch) isList() bool {
	for s := range b.children {
		if !s.isIndex() || s.index >= len(b.children) {
			return false
		}
	}
	return b.leaf == nil && len(b.children) > 0
}

// Start returns the line on which a map or list of a nested format begins. It is
// named by a key somewhere inside it and the number of levels from that key up to it.
func (d *Document) Start(inside Key, levelsUp int) int {
	i, ok := d.index()[inside.Name]
	if !ok || d.format.Flat() {
		return inside.Line
	}
	p := d.places[i]
	for ; levelsUp > 0 && p.parent != nil; levelsUp-- {
		p = p.parent
	}
	line := d.src.line(p.node.entry.start)
	for ; p != nil; p = p.parent {
		if p.node.target != nil {
			line = d.src.line(p.node.entry.start)
		}
	}
	return line
}
