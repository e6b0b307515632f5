package format

import (
	"cmp"
	"math/big"
	"slices"
	"strings"
	"sync"
)

// Type is the kind of a key's value.
type Type string

// The types. In flat formats every value is a String, unless it is a Flag.
const (
	String    Type = "string"
	Number    Type = "number"
	Bool      Type = "bool"
	Null      Type = "null"
	DateTime  Type = "datetime" // TOML
	Flag      Type = "flag"     // an INI key with no sign and no value, such as skip-name-resolve
	EmptyList Type = "list"     // with the value []
	EmptyMap  Type = "map"      // with the value {}
)

// Key is one row of the flat view.
type Key struct {
	// Name is like a.b or list[0].c.
	Name string
	// Value is as written, but unquoted and unescaped.
	Value string
	Type  Type
	Line  int
	// Repeated marks an item of the list that an INI file makes by writing one key several times.
	Repeated bool
}

// Decimal returns the value as a JSON number, without loss, if it is a finite
// number. A Number may be spelled in any way that its format has (0x1F, 1_000).
// A String must be decimal. Leading zeros never mean octal.
func (k Key) Decimal() (string, bool) {
	text := k.Value
	if k.Type == Number {
		text = strings.ReplaceAll(text, "_", "")
		if digits := strings.TrimLeft(text, "+-"); len(digits) > 2 && strings.IndexByte("xob", digits[1]) >= 0 {
			const longest = 1024 // conversion between bases is not linear
			if len(digits) > longest {
				return "", false
			}
			n, ok := new(big.Int).SetString(text, 0)
			return n.String(), ok
		}
	}
	return normalDecimal(text)
}

// Document is a parsed file. It is safe for concurrent use.
type Document struct {
	// Keys are in file order, one per name. Unstructured formats have none.
	Keys     []Key
	Warnings []Problem

	format Format
	src    *source
	roots  []*node
	places []*place // of each key

	indexOnce sync.Once
	byName    map[string]int // read it through index
}

// place is a node together with the way to it, since aliases give one node several.
type place struct {
	parent *place
	node   *node
	index  int // in a list; -1 in a map; for a root, its document
}

func (p *place) route() route {
	var steps []step
	for ; p.parent != nil; p = p.parent {
		steps = append(steps, step{key: p.node.key, index: p.index})
	}
	slices.Reverse(steps)
	return route{document: p.index, steps: steps}
}

func (p *place) document() int {
	for p.parent != nil {
		p = p.parent
	}
	return p.index
}

// Lookup returns the key with the given flat name.
func (d *Document) Lookup(name string) (Key, bool) {
	if i, ok := d.index()[name]; ok {
		return d.Keys[i], true
	}
	return Key{}, false
}

// isVoid reports whether a root stands for a document with nothing in it.
func isVoid(root *node) bool {
	return root.isCollection() && len(root.children) == 0 || root.typ == Null && root.value == ""
}

// flatten fills in the keys.
func (d *Document) flatten() *Problem { return d.flattenWithin(maxNameBytes) }

func (d *Document) flattenWithin(nameLimit int) *Problem {
	d.places = make([]*place, 0, d.src.values)
	d.Keys = make([]Key, 0, d.src.values)
	f := flattener{doc: d, nameLimit: nameLimit, sawOddKey: d.format.Flat() && len(d.roots) > 1}
	for i, root := range d.roots {
		if isVoid(root) {
			continue
		}
		if problem := f.visit(&place{node: root, index: i}, []byte(documentPrefix(i)), i == 0, 0); problem != nil {
			return problem
		}
	}
	if d.format == TOML { // the only format in which a map's entries need not be together
		d.sortByLine()
	}
	if f.sawOddKey { // only then can two keys share a name, which must be settled before anyone reads them
		d.index()
	}
	return nil
}

// index maps each name to its position. It is made at the first use, since many readers only walk the keys.
func (d *Document) index() map[string]int {
	d.indexOnce.Do(func() {
		d.byName = make(map[string]int, len(d.Keys))
		for i, key := range d.Keys {
			if holder, taken := d.byName[key.Name]; taken {
				d.separate(holder, i)
			} else {
				d.byName[key.Name] = i
			}
		}
	})
	return d.byName
}

type flattener struct {
	doc       *Document
	nameBytes int
	nameLimit int
	sawOddKey bool
	lastLine  int
}

// line is source.line without the search, for a key on the line after the last one's.
func (f *flattener) line(offset int) int {
	if starts, next := f.doc.src.lineStarts, f.lastLine; next+1 < len(starts) && starts[next] <= offset && offset < starts[next+1] {
		f.lastLine++
	} else {
		f.lastLine = f.doc.src.line(offset)
	}
	return f.lastLine
}

// visit gathers the keys at and below p. Keys that an alias brings in take its line.
func (f *flattener) visit(p *place, name []byte, first bool, aliasLine int) *Problem {
	d, value := f.doc, p.node.original()
	if aliasLine == 0 && p.node.target != nil {
		aliasLine = d.src.line(p.node.entry.start)
	}
	if i, ok := d.src.warned[p.node]; ok {
		d.src.warnings[i].Key = string(name)
		delete(d.src.warned, p.node)
	}
	count := 0
	for child := range value.parsed() {
		below := &place{parent: p, node: child, index: -1}
		if value.isList() {
			below.index = count
		}
		count++
		longer := name
		if d.format.Flat() {
			if p.parent == nil && !first {
				longer = append(longer, '.')
			}
			longer = append(longer, child.key...)
		} else {
			s := step{key: child.key, index: below.index}
			longer, f.sawOddKey = appendStep(name, s, first, false), f.sawOddKey || s.odd(first)
		}
		if problem := f.visit(below, longer, false, aliasLine); problem != nil {
			return problem
		}
		name = longer[:len(name)] // keeps the grown buffer
	}
	if count > 0 {
		return nil
	}
	if f.nameBytes += len(name); f.nameBytes > f.nameLimit {
		return d.src.problem(p.node.entry.start, namesTooLong)
	}
	d.Keys = append(d.Keys, Key{Name: string(name), Value: leafValue(value), Type: value.typ, Line: cmp.Or(aliasLine, f.line(p.node.entry.start))})
	d.Keys[len(d.Keys)-1].Repeated = value.ini != nil && value.ini.repeated
	d.places = append(d.places, p)
	return nil
}

func leafValue(n *node) string {
	switch n.typ {
	case EmptyMap:
		return "{}"
	case EmptyList:
		return "[]"
	}
	return n.value
}

func (d *Document) sortByLine() {
	if slices.IsSortedFunc(d.Keys, func(a, b Key) int { return a.Line - b.Line }) {
		return
	}
	order := make([]int, len(d.Keys))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return d.Keys[a].Line - d.Keys[b].Line })
	keys, places := slices.Clone(d.Keys), slices.Clone(d.places)
	for to, from := range order {
		d.Keys[to], d.places[to] = keys[from], places[from]
	}
}

// separate gives one of two keys with the same name its exact name. A path with no odd key keeps the short one.
func (d *Document) separate(holder, newcomer int) {
	short, renamed := d.Keys[holder].Name, newcomer
	if !d.places[newcomer].route().odd() {
		d.byName[short], renamed = newcomer, holder
	}
	exact := d.places[renamed].route().name(true)
	d.Keys[renamed].Name, d.byName[exact] = exact, renamed
	d.src.warn(d.places[renamed].node.entry.start, exact, sameFlatName)
}

const sameFlatName = "another key has the same flat name, so this one is listed with brackets"
