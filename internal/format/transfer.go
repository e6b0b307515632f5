package format

import (
	"maps"
	"slices"
)

// Transfer gives to the value and type that from has for each of keys, and deletes those that from lacks, with any
// maps, list items and documents that this leaves empty. A new key brings its comments. Keys are named as by
// Align(from, to), and a list of [WholeLists] goes with all its keys or not at all. The error is a *Problem.
func Transfer(from, to File, keys []string) (File, error) {
	t, problem := newTransfer(from, to)
	if problem == nil {
		problem = t.choose(keys)
	}
	if problem != nil {
		return File{}, problem
	}
	result, problem := t.run()
	if problem == nil {
		result, problem = lineOrder{base: t.target, from: t.source, taken: setOf(keys)}.apply(result)
	}
	if problem == nil && len(t.source.Directives())+len(t.target.Directives()) > 0 {
		result, problem = result.withDirectives(t.source, keys)
	}
	return outcome(result, problem)
}

type transfer struct {
	editor         *editor
	source, target *Document
	pairing        pairing
	placement      placement
	// The documents of each file, by their positions, and the positions of the keys chosen in each.
	sourceParts, targetParts map[int]*part
	taken, deleted           map[int][]int
}

func newTransfer(from, to File) (*transfer, *Problem) {
	e, source, problem := combine(from, to)
	if problem != nil {
		return nil, problem
	}
	ours, theirs := source.parts(), e.doc.parts()
	t := &transfer{editor: e, source: source, target: e.doc, pairing: pair(ours, theirs, true)}
	t.pairing.guess()
	t.placement = t.pairing.place(ours, e.doc, theirs)
	t.sourceParts, t.targetParts = byPosition(ours), byPosition(theirs)
	return t, nil
}

func byPosition(parts []*part) map[int]*part {
	all := make(map[int]*part, len(parts))
	for _, p := range parts {
		all[p.document] = p
	}
	return all
}

// choose finds each key in the source, or else in the target.
func (t *transfer) choose(keys []string) *Problem {
	aligned := Align(t.source, t.target)[1]
	if problem := checkWholeLists(t.source, aligned, keys); problem != nil {
		return problem
	}
	t.taken, t.deleted = map[int][]int{}, map[int][]int{}
	inTarget := aligned.Renamer(t.target)
	for _, name := range keys {
		if i, ok := t.source.index()[name]; ok {
			document := t.source.places[i].document()
			t.taken[document] = append(t.taken[document], i)
		} else if _, ok := aligned.Lookup(name); ok {
			own, _ := inTarget(name)
			i := t.target.index()[own]
			document := t.target.places[i].document()
			t.deleted[document] = append(t.deleted[document], i)
		}
	}
	for _, d := range t.pairing.doubts {
		isChosen := func(p *part) bool { return len(t.taken[p.document]) > 0 }
		if len(t.deleted[d.part.document]) > 0 || slices.ContainsFunc(d.candidates, isChosen) {
			return d.between(say("the file that keys come from"), say("the file that takes them"))
		}
	}
	return nil
}

func checkWholeLists(from, to *Document, keys []string) *Problem {
	listed := setOf(keys)
	for _, list := range WholeLists(from, to, keys) {
		if i := slices.IndexFunc(list.Differing, func(key string) bool { return !listed[key] }); i >= 0 {
			const cause = "the items of its list are not in the same places in both files, so the list goes only whole"
			return refusal(cause).saying(cause+", with %s", excerpt(list.Differing[i])).about(list.Chosen[0])
		}
	}
	return nil
}

func setOf[T comparable](members []T) map[T]bool {
	set := make(map[T]bool, len(members))
	for _, member := range members {
		set[member] = true
	}
	return set
}

func (t *transfer) run() (File, *Problem) {
	paired := t.source.renumbered(t.placement.into)
	rename := t.source.Renamer(paired)
	var keys []string
	var additions []addition
	for _, document := range slices.Sorted(maps.Keys(t.taken)) {
		chosen := t.withLabels(document)
		if before, isNew := t.placement.before[document]; isNew {
			a, problem := t.excerpt(document, chosen, before)
			if problem != nil {
				return File{}, problem
			}
			additions = append(additions, a)
			continue
		}
		for _, i := range chosen {
			name, _ := rename(t.source.Keys[i].Name)
			keys = append(keys, name)
		}
	}
	removed := map[int]bool{}
	for _, document := range slices.Sorted(maps.Keys(t.deleted)) {
		whole, problem := t.deletesWhole(document)
		if problem != nil {
			return File{}, problem
		}
		if whole {
			removed[document] = true
			continue
		}
		for _, i := range t.deleted[document] {
			keys = append(keys, t.target.Keys[i].Name)
		}
	}
	result, problem := t.editor.takeKeys(paired, keys)
	if problem != nil {
		return File{}, problem
	}
	return result.rearrange(additions, removed)
}

// withLabels returns the chosen keys of a source's document. If the target lacks it, those that activate or name it
// come too, since without them the keys would count where they were not meant to.
func (t *transfer) withLabels(document int) []int {
	p, chosen := t.sourceParts[document], slices.Clone(t.taken[document])
	if t.pairing.partners[p] == nil {
		isOneOfSeveral := len(t.sourceParts) > 1 || len(t.targetParts) > 0
		for _, i := range p.labels {
			if isOneOfSeveral || activationOf(p.keys[i].Name) != "" {
				chosen = append(chosen, p.first+i)
			}
		}
	}
	slices.Sort(chosen)
	return slices.Compact(chosen)
}

// excerpt returns a source's document with only the chosen keys.
func (t *transfer) excerpt(document int, chosen []int, before int) (addition, *Problem) {
	p := t.sourceParts[document]
	if len(chosen) == len(p.keys) {
		return addition{t.source, document, before}, nil
	}
	alone := t.source.renumbered(map[int]int{document: 0})
	keys := make([]string, len(chosen))
	for i, position := range chosen {
		keys[i] = alone.Keys[position-p.first].Name
	}
	file, problem := t.editor.blank().takeKeys(alone, keys)
	if problem != nil {
		return addition{}, problem
	}
	return file.asAddition(before)
}

// deletesWhole reports whether a document that only the target has goes with its separator. It refuses to leave one
// without what activates it.
func (t *transfer) deletesWhole(document int) (bool, *Problem) {
	p, deleted := t.targetParts[document], setOf(t.deleted[document])
	if t.pairing.partners[p] != nil {
		return false, nil
	}
	if len(deleted) == len(p.keys) {
		return len(t.target.roots) > 1 && (document > 0 || len(p.labels) > 0), nil
	}
	for _, i := range p.labels {
		if deleted[p.first+i] && (activationOf(p.keys[i].Name) != "" || len(t.targetParts) > 1) {
			const cause = "it activates or names its document, whose other keys would stay: include those too"
			return false, t.editor.refusalOf(t.target.Keys[p.first+i].Name, refusal(cause))
		}
	}
	return false, nil
}

// takeKeys transfers keys from a source whose documents are in the same positions as the editor's.
func (e *editor) takeKeys(source *Document, keys []string) (File, *Problem) {
	if len(keys) == 0 {
		return e.file, nil
	}
	known := e.doc.commentLines(false)
	remarks := slices.DeleteFunc(source.remarks(), func(r remark) bool { return e.find(e.counterpart(source, r.at)) != nil })
	aliased := e.doc.hasAliases()
	before := e.file
	result, problem := e.takeInPasses(source, keys)
	if problem == nil && aliased {
		result, problem = pinFollowers(source, before, result, keys)
	}
	if problem != nil {
		return File{}, problem
	}
	return result.withRemarks(source, remarks, known)
}

func (e *editor) takeInPasses(source *Document, keys []string) (File, *Problem) {
	return e.inPasses(func(e *editor) *Problem {
		if !e.postpone {
			return e.markTransfer(source, keys)
		}
		return e.markTransfer(source, slices.DeleteFunc(slices.Clone(keys), func(name string) bool {
			r, problem := e.locate(name, nil)
			return source.isAliased(name) || problem == nil && e.leadsThroughAlias(r)
		}))
	})
}

// pinFollowers gives its old value back to each key that has followed an anchor although it was not chosen,
// and although the source has it otherwise.
func pinFollowers(source *Document, before, result File, keys []string) (File, *Problem) {
	e, was, problem := combine(before, result)
	if problem != nil {
		return File{}, problem
	}
	listed := setOf(keys)
	var pinned []string
	for _, change := range DiffNames(was, e.doc) {
		key, inSource := source.Lookup(change.Key)
		if !listed[change.Key] && was.isAliased(change.Key) && inSource && (change.New == nil || *change.New != key.Value) {
			pinned = append(pinned, change.Key)
		}
	}
	if len(pinned) == 0 {
		return result, nil
	}
	if result, problem = e.takeInPasses(was, pinned); problem != nil {
		return File{}, problem
	}
	got, problem := result.parse()
	if problem != nil {
		return File{}, problem
	}
	for _, name := range keys {
		want, _ := source.Lookup(name)
		if key, _ := got.Lookup(name); key.Value != want.Value || key.Type != want.Type {
			return File{}, refusal(wouldNotReadBack).about(name)
		}
	}
	return result, nil
}
