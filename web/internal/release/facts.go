package release

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Fact is a part of an entry that can change by itself: a key or, in a file without keys, two lines in a row.
// The zero Fact is all the rest of the entry.
type Fact struct {
	Key   string
	lines [2]string
}

// Facts is what one version of an entry says. Comments and layout in a file with keys say nothing.
// An entry that is missing has none.
type Facts map[Fact]string

// FactsOf takes one entry of a set apart. A secret stays whole, so that no key of it is ever named.
func FactsOf(set Set, ref wire.Ref) Facts {
	entry, present := set[ref]
	if !present {
		return nil
	}
	facts := Facts{{}: fmt.Sprintln(entry.Format, entry.Charset, entry.Secret)}
	if document := entry.Document(); document != nil && !entry.Secret {
		for _, key := range document.Keys {
			facts[Fact{Key: key.Name}] += fmt.Sprintln(key.Type, key.Value)
		}
		return facts
	}
	text, readable := entry.Readable()
	if !readable || entry.Secret || ref.Kind != wire.File {
		facts[Fact{}] += string(entry.Content)
		return facts
	}
	counts, previous := map[Fact]int{}, ""
	for line := range strings.Lines(text) {
		counts[Fact{lines: [2]string{previous, line}}]++
		previous = line
	}
	if previous != "" {
		counts[Fact{lines: [2]string{previous, ""}}]++
	}
	for fact, count := range counts {
		facts[fact] = strconv.Itoa(count)
	}
	return facts
}

// Differing lists the facts in which two versions differ, in no order.
func (f Facts) Differing(other Facts) []Fact {
	var differing []Fact
	for fact, value := range f {
		if other[fact] != value {
			differing = append(differing, fact)
		}
	}
	for fact := range other {
		if f[fact] == "" {
			differing = append(differing, fact)
		}
	}
	return differing
}

// Agree says whether two versions say the same of all these facts.
func (f Facts) Agree(other Facts, facts []Fact) bool {
	return !slices.ContainsFunc(facts, func(fact Fact) bool { return f[fact] != other[fact] })
}

// KeysOf names facts as keys, in order. It is nil if one of them is no key, so that they stand for the whole entry.
func KeysOf(facts []Fact) []string {
	keys := map[string]bool{}
	for _, fact := range facts {
		if fact.Key == "" {
			return nil
		}
		keys[fact.Key] = true
	}
	return slices.Sorted(maps.Keys(keys))
}
