package format

import (
	"regexp"
	"slices"
	"strings"
)

// A $NAME in a .env file, and a ${name} in php.ini, has the value of the last line above it that sets that name.
// So where lines of two files are put together, their order is part of what they mean.

var (
	envUse = regexp.MustCompile(`\\[\\$]|\$(?:\{#?)?([A-Za-z_]\w*)`)
	phpUse = regexp.MustCompile(`\\[\\$]|\$\{([^{}:"'\\\r\n]+)`)
)

// variables is the lines of a file by the names that they set and use. Duplicates count.
type variables struct {
	lines []*node
	sets  map[string][]int // positions in lines
	uses  [][]string       // by position; sorted
}

func variablesOf(d *Document) variables {
	v := variables{sets: map[string][]int{}}
	if d == nil || d.format != Env && d.format != PHPINI {
		return v
	}
	pattern := envUse
	if d.format != Env {
		pattern = phpUse
	}
	v.lines = d.roots[0].written()
	v.uses = make([][]string, len(v.lines))
	for i, n := range v.lines {
		v.sets[variableOf(n)] = append(v.sets[variableOf(n)], i)
		if n.style == singleQuoted || !strings.Contains(n.spelling, "$") {
			continue
		}
		for _, match := range pattern.FindAllStringSubmatch(withoutReferences(n.spelling), -1) {
			if match[1] != "" {
				v.uses[i] = append(v.uses[i], match[1])
			}
		}
		slices.Sort(v.uses[i])
		v.uses[i] = slices.Compact(v.uses[i])
	}
	return v
}

func variableOf(n *node) string {
	if n.ini != nil {
		return n.ini.key
	}
	return n.key
}

// above counts the lines that set name above a position.
func (v variables) above(position int, name string) int {
	count, _ := slices.BinarySearch(v.sets[name], position)
	return count
}

// seenBy is above for the last line that sets user. It is false unless that line uses name, and the file sets it.
func (v variables) seenBy(user, name string) (count int, known bool) {
	users := v.sets[user]
	if len(users) == 0 || len(v.sets[name]) == 0 {
		return 0, false
	}
	last := users[len(users)-1]
	_, known = slices.BinarySearch(v.uses[last], name)
	return v.above(last, name), known
}

// spelling is the text of the count-th line that sets name.
func (v variables) spelling(name string, count int) string {
	if count == 0 {
		return ""
	}
	return withLineEnds(v.lines[v.sets[name][count-1]].spelling, "\n")
}

// lineOrder puts the lines of a changed file in an order in which each sees the variables that it was written for.
type lineOrder struct {
	// base is the file before the change, and from, unless it is nil, the one whose order new lines follow.
	base, from *Document
	taken      map[string]bool
	// overrides says that from lies over base: all its keys are taken, and may count on base's variables.
	overrides bool

	was, theirs, result variables
	needs               [][]int // for each line of the result, those that must be above it
}

// apply moves lines of a .env file up. It refuses where no order is right, and where a line of php.ini would have to
// move, which might take it out of its section.
func (o lineOrder) apply(f File) (File, *Problem) {
	mayDepend := f.Format == Env || f.Format == PHPINI && (o.overrides || len(o.taken) > 0)
	if !mayDepend || !slices.Contains(f.Content, '$') {
		return f, nil
	}
	doc, problem := f.parse()
	if problem != nil {
		return File{}, problem
	}
	o.was, o.theirs, o.result = variablesOf(o.base), variablesOf(o.from), variablesOf(doc)
	if problem := o.findNeeds(); problem != nil {
		return File{}, problem
	}
	if f.Format == PHPINI {
		return f, o.checkInPlace()
	}
	w := newWriter(doc.src)
	if problem := o.moveUp(w); problem != nil || len(w.splices) == 0 {
		return f, problem
	}
	return f.rewrite(w, doc.roots)
}

func (o *lineOrder) findNeeds() *Problem {
	o.needs = make([][]int, len(o.result.lines))
	for i, n := range o.result.lines {
		own := variableOf(n)
		if count := o.result.above(i, own); count > 0 {
			o.needs[i] = append(o.needs[i], o.result.sets[own][count-1])
		}
		for _, name := range o.result.uses[i] {
			count, problem := o.wanted(i, name)
			if problem != nil {
				return problem.about(n.key)
			}
			setters := o.result.sets[name]
			if name != own && count > 0 {
				o.needs[i] = append(o.needs[i], setters[count-1])
			}
			if name != own && count < len(setters) {
				o.needs[setters[count]] = append(o.needs[setters[count]], i)
			}
		}
	}
	return nil
}

// wanted says how many of the lines that set name belong above the line at a position, which uses it.
func (o *lineOrder) wanted(position int, name string) (int, *Problem) {
	n := o.result.lines[position]
	user, now, all := variableOf(n), o.result.above(position, name), len(o.result.sets[name])
	before, wasKnown := o.was.seenBy(user, name)
	theirs, theyKnow := o.theirs.seenBy(user, name)
	isTaken := o.taken[n.key] || o.overrides && len(o.theirs.sets[user]) > 0
	switch {
	case n.hidden || n.ini != nil && !isTaken && !wasKnown:
		return now, nil
	case wasKnown && (!isTaken || !theyKnow):
		if before == len(o.was.sets[name]) { // PHP's lines change places when they change sections
			return all, nil
		}
		return now, nil
	case !theyKnow || theirs == len(o.theirs.sets[name]):
		return all, nil
	case theirs > 0:
		if isTaken && (now == 0 || o.result.spelling(name, now) != o.theirs.spelling(name, theirs)) {
			return 0, aboutVariable("it uses an earlier line of %s, and only a key's last line is taken: "+
				"give that line a name of its own", name)
		}
		return now, nil
	case !o.overrides || user == name || len(o.was.sets[name]) == 0:
		return 0, nil
	case now > 0 && (!wasKnown || before == 0):
		return 0, aboutVariable("it uses %s above the line that overrides that, and the inherited value "+
			"does not arrive: put it below that line, or write the value out", name)
	}
	return now, nil
}

func aboutVariable(cause, name string) *Problem {
	return refusal(cause, say("a variable")).saying(cause, excerpt(name))
}

func (o *lineOrder) checkInPlace() *Problem {
	for i, needs := range o.needs {
		if at := slices.IndexFunc(needs, func(needed int) bool { return needed > i }); at >= 0 {
			const cause = "it would arrive above %s, which changes what a ${…} in one of them stands for: " +
				"give the two the same order in both files"
			return aboutVariable(cause, o.result.lines[needs[at]].key).about(o.result.lines[i].key)
		}
	}
	return nil
}

// moveUp puts each line, with its comments, directly above the first that needs it, if it is below that.
func (o *lineOrder) moveUp(w *writer) *Problem {
	lines := o.result.lines
	block := func(i int) span {
		sp := span{w.aboveComments(lines[i].entry.start, "#"), w.nextLine(lines[i].entry.end)}
		if i > 0 { // a value's last line may look like a comment
			sp.start = max(sp.start, w.nextLine(lines[i-1].entry.end))
		}
		return sp
	}
	started, placed := make([]bool, len(lines)), make([]bool, len(lines))
	var place func(i, first int) *Problem
	place = func(i, first int) *Problem {
		started[i] = true
		slices.Sort(o.needs[i])
		for _, needed := range o.needs[i] {
			if placed[needed] {
				continue
			}
			if started[needed] {
				const cause = "it and %s would each have to stand above the other, for the variables that they use: " +
					"write one of the values out"
				return aboutVariable(cause, lines[needed].key).about(lines[i].key)
			}
			if problem := place(needed, first); problem != nil {
				return problem
			}
		}
		if placed[i] = true; i != first {
			w.remove(block(i))
			w.insertLines(block(first).start, strings.TrimRight(w.slice(block(i)), "\r\n"))
		}
		return nil
	}
	for i := range lines {
		if !placed[i] {
			if problem := place(i, i); problem != nil {
				return problem
			}
		}
	}
	return nil
}
