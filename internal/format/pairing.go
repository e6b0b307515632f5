package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// pairing says which documents of two files are versions of each other. Documents pair only if the same
// thing activates them, and then by their names, their content and the keys that they share.
type pairing struct {
	// partners leads from a document of either file to the other's.
	partners map[*part]*part
	// doubts are the documents of the second file that could belong to several of the first's.
	doubts []doubt
	// siblings is set for files of equal rank, such as those of two envs, in which an object may go by another
	// name or namespace. It is not set for a child's file over its parent's.
	siblings bool
	lone     bool // each file has one document
}

type doubt struct {
	part       *part
	candidates []*part
}

func pair(ours, theirs []*part, siblings bool) pairing {
	p := pairing{partners: map[*part]*part{}, siblings: siblings, lone: len(ours) == 1 && len(theirs) == 1}
	ourGroups, theirGroups := byActivation(ours), byActivation(theirs)
	for _, their := range theirs {
		if group := theirGroups[their.when]; group[0] == their {
			p.pairGroup(ourGroups[their.when], group)
		}
	}
	return p
}

func byActivation(parts []*part) map[string][]*part {
	groups := map[string][]*part{}
	for _, p := range parts {
		groups[p.when] = append(groups[p.when], p)
	}
	return groups
}

func (p *pairing) join(our, their *part) { p.partners[our], p.partners[their] = their, our }

func (p *pairing) unpaired(parts []*part) []*part {
	return slices.DeleteFunc(slices.Clone(parts), func(one *part) bool { return p.partners[one] != nil })
}

// pairGroup pairs documents that one thing activates.
func (p *pairing) pairGroup(ours, theirs []*part) {
	if len(ours) == 0 {
		return
	}
	if len(ours) == 1 && len(theirs) == 1 {
		if !p.areOtherObjects(ours[0], theirs[0]) {
			p.join(ours[0], theirs[0])
		}
		return
	}
	p.pairBy(ours, theirs, fullName)
	p.pairTwins(ours, theirs)
	p.pairBy(ours, theirs, kindAndName)
	p.pairBy(ours, theirs, nameAlone)
	p.pairBy(ours, theirs, kindAlone)
	p.pairBy(ours, theirs, keyNames)
	// A file's first document, if nothing names it, is its main one.
	our, their := ours[0], theirs[0]
	if p.partners[our] == nil && p.partners[their] == nil && !our.isNamed() && !their.isNamed() {
		p.join(our, their)
		p.pairBy(ours, theirs, keyNames)
	}
	p.noteDoubts(ours, theirs)
}

// areOtherObjects reports whether two documents, each the only one of its kind of activation, name two things.
func (p *pairing) areOtherObjects(a, b *part) bool {
	switch {
	case !a.isObject || !b.isObject:
		return false
	case a.kind != b.kind:
		return true
	case p.siblings:
		return false
	}
	return differ(a.objectName, b.objectName) || !p.lone && differ(a.namespace, b.namespace)
}

// agree reports whether nothing that both documents say of themselves differs.
func (p *pairing) agree(a, b *part) bool {
	return !differ(a.kind, b.kind) && !differ(a.name, b.name) && (p.siblings || !differ(a.namespace, b.namespace))
}

func differ(a, b string) bool { return a != "" && b != "" && a != b }

// The kinds of evidence that two documents belong together, each as the marks that a document bears.

func fullName(p *part) []string { return markIf(p.isNamed(), p.kind, p.name, p.namespace) }

func kindAndName(p *part) []string { return markIf(p.isNamed(), p.kind, p.name) }

func nameAlone(p *part) []string { return markIf(p.name != "", p.name) }

func kindAlone(p *part) []string { return markIf(p.kind != "", p.kind) }

func markIf(given bool, fields ...string) []string {
	if !given {
		return nil
	}
	return []string{strings.Join(fields, "\x00")}
}

func keyNames(p *part) []string {
	names := make([]string, 0, len(p.keys))
	for i, key := range p.keys {
		if _, isLabel := slices.BinarySearch(p.labels, i); !isLabel {
			names = append(names, key.Name)
		}
	}
	return names
}

// pairBy pairs the documents that share a mark with each other and with no third.
func (p *pairing) pairBy(ours, theirs []*part, marks func(*part) []string) {
	ours, theirs = p.unpaired(ours), p.unpaired(theirs)
	if len(ours) == 0 || len(theirs) == 0 {
		return
	}
	ourBearers, theirBearers := bearersOf(ours, marks), bearersOf(theirs, marks)
	for _, their := range theirs {
		found := ourBearers.sharing(their)
		if len(found) == 1 && len(theirBearers.sharing(found[0])) == 1 && p.agree(found[0], their) {
			p.join(found[0], their)
		}
	}
}

// bearers finds documents by their marks. Two for each mark are enough to tell one from several.
type bearers struct {
	marks  func(*part) []string
	byMark map[string][]*part
}

func bearersOf(parts []*part, marks func(*part) []string) bearers {
	b := bearers{marks: marks, byMark: map[string][]*part{}}
	for _, p := range parts {
		for _, mark := range marks(p) {
			if len(b.byMark[mark]) < 2 {
				b.byMark[mark] = append(b.byMark[mark], p)
			}
		}
	}
	return b
}

// sharing returns at most two of the documents that share a mark with p.
func (b bearers) sharing(p *part) []*part {
	var found []*part
	for _, mark := range b.marks(p) {
		for _, bearer := range b.byMark[mark] {
			if !slices.Contains(found, bearer) {
				found = append(found, bearer)
			}
			if len(found) == 2 {
				return found
			}
		}
	}
	return found
}

// pairTwins pairs documents with the same keys and values: those at one place, and then the others in their order.
func (p *pairing) pairTwins(ours, theirs []*part) {
	for i, our := range ours {
		free := len(ours) == len(theirs) && p.partners[our] == nil && p.partners[theirs[i]] == nil
		if free && contentOf(our.keys) == contentOf(theirs[i].keys) {
			p.join(our, theirs[i])
		}
	}
	ours, theirs = p.unpaired(ours), p.unpaired(theirs)
	if len(ours) == 0 || len(theirs) == 0 {
		return
	}
	waiting := map[string][]*part{}
	for _, our := range ours {
		content := contentOf(our.keys)
		waiting[content] = append(waiting[content], our)
	}
	for _, their := range theirs {
		content := contentOf(their.keys)
		if twins := waiting[content]; len(twins) > 0 {
			p.join(twins[0], their)
			waiting[content] = twins[1:]
		}
	}
}

// contentOf spells out keys with their values.
func contentOf(keys []Key) string {
	var content strings.Builder
	for _, key := range keys {
		fmt.Fprintf(&content, "%q%q", key.Name, key.Value)
	}
	return content.String()
}

// noteDoubts finds the documents that are left over though nothing shows them to be new.
func (p *pairing) noteDoubts(ours, theirs []*part) {
	ours, theirs = p.unpaired(ours), p.unpaired(theirs)
	if len(ours) == 0 {
		return
	}
	byName, byKind, byKeys := bearersOf(ours, nameAlone), bearersOf(ours, kindAlone), bearersOf(ours, keyNames)
	objects := slices.DeleteFunc(slices.Clone(ours), func(our *part) bool { return !our.isObject })
	for _, their := range theirs {
		var candidates []*part
		switch {
		case their.name != "":
			candidates = byName.sharing(their)
		case their.kind != "":
			candidates = byKind.sharing(their)
		default:
			if candidates = byKeys.sharing(their); len(candidates) == 0 {
				candidates = slices.Clone(objects[:min(len(objects), 2)])
			}
		}
		candidates = slices.DeleteFunc(candidates, func(our *part) bool { return !p.agree(our, their) })
		if len(candidates) > 0 {
			p.doubts = append(p.doubts, doubt{their, candidates})
		}
	}
}

// between names both sides of a doubt. The two files are called as given.
func (d doubt) between(ours, theirs phrase) *Problem {
	const advice = "give it the keys that name or activate the one that is meant, " +
		"such as kind and metadata.name, or spring.config.activate.on-profile"
	names := make([]phrase, len(d.candidates))
	for i, candidate := range d.candidates {
		names[i] = candidate.described()
	}
	unclear := refusal("it is not clear which document of %s is meant by document %d of %s: "+advice,
		ours, d.part.document+1, theirs)
	unclear.Line = d.part.keys[0].Line
	return unclear.saying("it is not clear whether %s of %s means %s of %s, or is a new one: "+advice,
		d.part.described(), theirs, problem.Join("%s or %s", names), ours)
}
