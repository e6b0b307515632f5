package format

import (
	"slices"
	"strings"
)

// foldSpelling gives one spelling to names that Spring, .NET, Viper or MySQL take for one: those that differ only
// in letter case, dashes and underscores. Between digits those count, since v1_10 is not v11_0.
func foldSpelling(name string) string {
	name = strings.ToLower(name)
	if !strings.ContainsAny(name, "-_") {
		return name
	}
	folded := make([]byte, 0, len(name))
	for i := range len(name) {
		betweenDigits := i > 0 && i+1 < len(name) && isDigits(name[i-1:i]) && isDigits(name[i+1:i+2])
		switch {
		case name[i] != '-' && name[i] != '_':
			folded = append(folded, name[i])
		case betweenDigits:
			folded = append(folded, '-')
		}
	}
	return string(folded)
}

// Respellings finds the keys that many readers take for the one with this name. A .env file has none.
func (d *Document) Respellings(name string) []Key {
	if d.format == Env {
		return nil
	}
	var keys []Key
	folded := foldSpelling(name)
	for _, key := range d.Keys {
		if key.Name != name && foldSpelling(key.Name) == folded {
			keys = append(keys, key)
		}
	}
	return keys
}

// spelling is one way in which a document writes a name.
type spelling struct {
	path string // the name, from the document's root
	key  Key    // the first key at or below it, named from the root too
	id   int
}

// spellings returns, for each name that one of d's documents writes in several ways, those ways.
func (d *Document) spellings() [][]spelling {
	type sibling struct {
		parent int
		folded string
	}
	var several [][]spelling
	for _, p := range d.parts() {
		ways, count := map[sibling][]spelling{}, 0
		var order []sibling
		for _, key := range p.keys {
			parent, start := 0, 0
			for depth := 0; start < len(key.Name) && depth < maxDepth; depth++ {
				end := len(key.Name)
				if i := strings.IndexAny(key.Name[start+1:], ".["); i >= 0 {
					end = start + 1 + i
				}
				at, segment := sibling{parent, foldSpelling(key.Name[start:end])}, key.Name[start:end]
				known := ways[at]
				i := slices.IndexFunc(known, func(s spelling) bool { return s.path[start:] == segment })
				if i < 0 && len(known) == mostSpellings {
					break
				}
				if i < 0 {
					count++
					i, ways[at] = len(known), append(known, spelling{key.Name[:end], key, count})
					if i == 1 {
						order = append(order, at)
					}
				}
				parent, start = ways[at][i].id, end
			}
		}
		for _, at := range order {
			several = append(several, ways[at])
		}
	}
	return several
}

// mostSpellings bounds the search among the ways to write one name.
const mostSpellings = 16

// CheckSpelling finds the names that result, which is made of other files, writes in two ways, such as max-pool
// and maxPool. Many readers take those for one key, so it is in doubt which value counts. Two ways are meant
// if one of sources has both. The first source is the one whose spelling to advise, and is called as given.
// sources is called only if there is something to look up, and may return nil documents.
//
// In a .env file every spelling is a variable of its own, as HTTP_PROXY and http_proxy are.
func CheckSpelling(result *Document, called phrase, sources func() []*Document) []Problem {
	if result == nil || result.format == Env {
		return nil
	}
	several := result.spellings()
	if len(several) == 0 {
		return nil
	}
	meant, inBase := map[[2]string]bool{}, map[string]bool{}
	for i, source := range sources() {
		if source == nil {
			continue
		}
		for _, ways := range source.spellings() {
			for _, a := range ways {
				for _, b := range ways {
					meant[[2]string{a.path, b.path}] = true
				}
			}
		}
		if i == 0 {
			inBase = source.localNames()
		}
	}
	var problems []Problem
	for _, ways := range several {
		base := ways[max(0, slices.IndexFunc(ways, func(s spelling) bool { return inBase[s.key.Name] }))]
		for _, other := range ways {
			if other.id != base.id && !meant[[2]string{base.path, other.path}] && len(problems) < maxWarnings {
				problems = append(problems, spellingProblem(base, other, called))
			}
		}
	}
	return problems
}

func (d *Document) localNames() map[string]bool {
	names := make(map[string]bool, len(d.Keys))
	for _, p := range d.parts() {
		for _, key := range p.keys {
			names[key.Name] = true
		}
	}
	return names
}

func spellingProblem(base, other spelling, called phrase) Problem {
	const advice = "and both would arrive: use one spelling or, if they are two keys, write both in one file"
	clash := refusal("a key has another letter case, dash or underscore in %s, "+advice, called)
	clash.Key = other.key.Name
	return *clash.saying("%s is spelled %s in %s, "+advice, excerpt(other.path), excerpt(base.path), called)
}
