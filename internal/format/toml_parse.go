package format

import (
	"errors"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlSyntax takes expressions from the TOML library and builds the tables
// itself, because the library's check for duplicates is quadratic in a table's size.
//
// The text of a table with a header runs from there to its last statement, and
// that of a dotted table from its first statement to its last.
type tomlSyntax struct{}

func (tomlSyntax) bareType(text string) Type {
	var parsed map[string]any
	if text == "" || strings.ContainsAny(text, "#\"'[{\r\n\t") || text != strings.TrimSpace(text) || toml.Unmarshal([]byte("v="+text), &parsed) != nil {
		return String
	}
	switch parsed["v"].(type) {
	case bool:
		return Bool
	case int64, float64:
		return Number
	}
	return DateTime
}

type tomlParser struct {
	*source
	mask   mask
	byName map[tomlName]*node
}

type tomlName struct {
	table *node
	key   string
}

func (tomlSyntax) parse(src *source) ([]*node, *Problem) {
	if problem := checkMarks(src, ",[{.", ""); problem != nil {
		return nil, problem
	}
	text, m, problem := maskReferences(src.text, func(reference string) int { return len(reference) })
	if problem != nil {
		return nil, problem
	}
	p := tomlParser{source: src, mask: m, byName: make(map[tomlName]*node, min(len(src.lineStarts), len(text)/16))}
	var library unstable.Parser
	library.Reset([]byte(text))
	root := &node{typ: EmptyMap, style: block}
	table, depth := root, 1
	for problem == nil && library.NextExpression() {
		if expression := library.Expression(); expression.Kind == unstable.KeyValue {
			table.text.end, problem = p.statement(table, expression, depth, false)
		} else {
			table, depth, problem = p.header(root, expression)
		}
	}
	if err := library.Error(); err != nil {
		problem = p.libraryProblem(&library, err)
	}
	return []*node{root}, problem
}

func (p *tomlParser) libraryProblem(library *unstable.Parser, err error) *Problem {
	const generic = "the TOML is not valid"
	failure, ok := errors.AsType[*unstable.ParserError](err)
	if !ok {
		return refusal(generic).saying("%v", err)
	}
	offset := max(0, cap(library.Data())-cap(failure.Highlight))
	if strings.Contains(failure.Message, "nested more than") {
		return p.problem(offset, tooDeep)
	}
	message := ofLibrary(failure.Message)
	if strings.HasPrefix(message.Text, "expected keyword") || strings.HasSuffix(message.Text, "at start of value") {
		message = say("%s; text must be in quotes", message)
	}
	return p.problem(offset, generic).saying("%s", message)
}

func rawSpan(n *unstable.Node) span {
	return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)}
}

// content returns a key or scalar, without a copy where the file has it as it is.
func (p *tomlParser) content(n *unstable.Node) string {
	if written := strings.Trim(p.slice(rawSpan(n)), `"'`); written == string(n.Data) {
		return written
	}
	return p.mask.reveal(string(n.Data))
}

func (p *tomlParser) add(table *node, key string, child *node) *node {
	child.key = key
	table.children = append(table.children, child)
	p.byName[tomlName{table, key}] = child
	return child
}

// header opens the table that a [header] or [[header]] names, and returns it with its depth.
func (p *tomlParser) header(table *node, expression *unstable.Node) (*node, int, *Problem) {
	start := p.skip(p.lineStart(int(expression.Child().Raw.Offset)), blanks)
	depth := 1
	for keys := expression.Key(); keys.Next(); {
		key := p.content(keys.Node())
		child := p.byName[tomlName{table, key}]
		whole := span{start, p.skip(p.skip(rawSpan(keys.Node()).end, blanks), "]")}
		isArray := child != nil && child.isList() && child.style == block
		if depth++; isArray || keys.IsLast() && expression.Kind == unstable.ArrayTable {
			depth++
		}
		switch {
		case !keys.IsLast() && child == nil:
			table = p.add(table, key, &node{typ: EmptyMap, style: implied, entry: whole})
		case !keys.IsLast() && isArray:
			table = child.children[len(child.children)-1]
		case !keys.IsLast() && child.isMap() && child.style != flow:
			table = child
		case keys.IsLast() && expression.Kind == unstable.ArrayTable && (child == nil || isArray):
			if child == nil {
				child = p.add(table, key, &node{typ: EmptyList, style: block, entry: whole})
			}
			table = &node{}
			child.children = append(child.children, table)
		case keys.IsLast() && expression.Kind == unstable.Table && child == nil:
			table = p.add(table, key, &node{})
		case keys.IsLast() && expression.Kind == unstable.Table && child.style == implied:
			table = child
		default:
			return nil, 0, duplicate(p.source, start, child)
		}
		if keys.IsLast() {
			table.typ, table.style, table.entry, table.text, table.keyEnd = EmptyMap, block, whole, whole, whole.end
		}
		if child == nil || keys.IsLast() {
			if problem := p.count(start, depth); problem != nil {
				return nil, 0, problem
			}
		}
	}
	return table, depth, nil
}

// statement adds key = value to a table, and returns where it ends.
func (p *tomlParser) statement(table *node, expression *unstable.Node, depth int, inFlow bool) (int, *Problem) {
	whole := rawSpan(expression)
	for keys := expression.Key(); keys.Next(); {
		key := p.content(keys.Node())
		child := p.byName[tomlName{table, key}]
		switch {
		case child == nil && keys.IsLast():
			child = p.add(table, key, &node{entry: whole, keyEnd: rawSpan(keys.Node()).end, inFlow: inFlow})
			return whole.end, p.value(child, expression.Value(), p.skip(child.keyEnd, blanks+"="), depth)
		case child == nil:
			child = p.add(table, key, &node{typ: EmptyMap, style: dotted, entry: whole, text: whole})
			if problem := p.count(whole.start, depth+1); problem != nil {
				return 0, problem
			}
		case keys.IsLast() || child.style != dotted:
			return 0, duplicate(p.source, whole.start, child)
		}
		child.text.end = whole.end
		table = child
		depth++
	}
	return whole.end, nil
}

// value fills n from the value that starts at the given offset.
func (p *tomlParser) value(n *node, v *unstable.Node, start, depth int) *Problem {
	if v.Kind == unstable.Array || v.Kind == unstable.InlineTable {
		return p.collection(n, v, start, depth+1)
	}
	n.text = span{start, start + max(int(v.Raw.Length), len(v.Data))}
	if v.Kind == unstable.String {
		n.text = rawSpan(v)
	}
	n.value = p.content(v)
	switch raw := p.slice(n.text); {
	case v.Kind == unstable.String:
		n.typ, n.style = String, tomlStringStyle(raw)
		if strings.Contains(raw, "\r") {
			n.value = tomlStringWithLF(raw)
		}
	case isReference(raw):
		n.typ = String
	case v.Kind == unstable.Bool:
		n.typ = Bool
	case v.Kind == unstable.Integer && len(raw) < len("0x7FFFFFFFFFFFFFFF") && !strings.Contains(raw, "$"):
		n.typ = Number
	default:
		if n.typ = (tomlSyntax{}).bareType(raw); n.typ == String {
			return p.problem(start, "this is not a number, date or time that TOML can hold; text must be in quotes")
		}
	}
	return p.count(start, depth)
}

func tomlStringStyle(raw string) style {
	switch {
	case strings.HasPrefix(raw, `"""`):
		return multiBasic
	case strings.HasPrefix(raw, `'''`):
		return multiLiteral
	case raw[0] == '\'':
		return singleQuoted
	}
	return doubleQuoted
}

// tomlStringWithLF reads a valid multi-line string as if the file's line ends were LF, as the specification allows.
func tomlStringWithLF(raw string) string {
	var library unstable.Parser
	library.Reset([]byte("v=" + strings.ReplaceAll(raw, "\r\n", "\n")))
	if !library.NextExpression() { // a reference in it holds a control character
		return raw
	}
	return string(library.Expression().Value().Data)
}

func (p *tomlParser) collection(n *node, v *unstable.Node, start, depth int) *Problem {
	problem := p.count(start, depth)
	if n.typ, n.style = EmptyMap, flow; v.Kind == unstable.Array {
		n.typ = EmptyList
	}
	next := p.skipFiller(start + 1)
	for children := v.Children(); problem == nil && children.Next(); {
		if n.isMap() {
			next, problem = p.statement(n, children.Node(), depth, true)
		} else {
			item := &node{inFlow: true}
			problem = p.value(item, children.Node(), next, depth)
			item.entry, next = item.text, item.text.end
			n.children = append(n.children, item)
		}
		next = p.nextEntry(next)
	}
	n.text = span{start, next + 1}
	return problem
}
