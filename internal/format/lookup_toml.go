package format

import "github.com/pelletier/go-toml/v2/unstable"

// tomlSearch follows the library's expressions, which cost little, and builds no tables from them.
type tomlSearch struct {
	tomlParser
	search *keySearch
	// lengths has the length so far of each array of tables that leads to the key,
	// by the length of its trail's rest.
	lengths []int
	unsure  bool
}

func (s *keySearch) inTOML(src *source) bool {
	text, m, problem := maskReferences(src.text, func(reference string) int { return len(reference) })
	if problem != nil {
		return false
	}
	p := tomlSearch{tomlParser: tomlParser{source: src, mask: m}, search: s, lengths: make([]int, len(s.key)+1)}
	var library unstable.Parser
	library.Reset([]byte(text))
	table := s.root(0)
	for library.NextExpression() {
		expression := library.Expression()
		if expression.Kind == unstable.KeyValue {
			p.findInStatement(expression, table)
			continue
		}
		table = p.followHeader(expression)
		if table.arrived() { // a table is a key only if nothing in the file adds to it
			return false
		}
	}
	return library.Error() == nil && !p.unsure
}

// followHeader returns the trail of the table that a [header] or [[header]] opens.
func (p *tomlSearch) followHeader(header *unstable.Node) trail {
	t := p.search.root(0)
	for keys := header.Key(); t.leads && keys.Next(); {
		t = p.search.follow(t, keyStep(p.content(keys.Node())))
		addsTable := t.leads && keys.IsLast() && header.Kind == unstable.ArrayTable
		if !t.leads || t.odd {
			p.unsure = p.unsure || addsTable // two such arrays may have one flat name
			continue
		}
		length := &p.lengths[len(t.rest)]
		if addsTable {
			*length++
		}
		if *length > 0 {
			t = p.search.follow(t, step{index: *length - 1})
		}
	}
	return t
}

func (p *tomlSearch) findInStatement(statement *unstable.Node, t trail) {
	for keys := statement.Key(); t.leads && keys.Next(); {
		t = p.search.follow(t, keyStep(p.content(keys.Node())))
	}
	p.findInValue(statement.Value(), t)
}

func (p *tomlSearch) findInValue(v *unstable.Node, t trail) {
	if !t.leads {
		return
	}
	count := 0
	for children := v.Children(); children.Next(); count++ {
		if v.Kind == unstable.Array {
			p.findInValue(children.Node(), p.search.follow(t, step{index: count}))
		} else {
			p.findInStatement(children.Node(), t)
		}
	}
	if count > 0 || !t.arrived() {
		return
	}
	var n node
	if p.value(&n, v, rawSpan(v).start, 0) != nil {
		p.unsure = true
		return
	}
	p.search.parsed += n.text.end - n.text.start
	p.search.leaf(t, leafValue(&n))
}
