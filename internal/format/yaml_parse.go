package format

import (
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// yamlSyntax takes structure and values from the YAML library, which gives only
// where each node starts, and finds in the text where each one ends.
type yamlSyntax struct{}

func (yamlSyntax) bareType(text string) Type { return yamlType(text) }

type yamlParser struct {
	*source
	mask    mask
	hasOdd  bool
	anchors map[*yaml.Node]anchored
	// total counts all values so far, and aliased those that aliases brought in.
	total, aliased weight
	deepest        int
	// The last position turned into an offset. The next is nearly always just after it.
	cursor struct{ line, column, offset int }
}

type weight struct{ values, bytes int }

func (w *weight) add(more weight) { w.values += more.values; w.bytes += more.bytes }

type anchored struct {
	node   *node
	weight weight
	height int
}

// The library takes these for line ends, or skips them, and YAML 1.2 does not. It gets private-use characters instead.
const yamlOddCharacters, yamlOddStandIns = "\u0085\u2028\u2029\uFEFF", "\U0010FFF0\U0010FFF1\U0010FFF2\U0010FFF3"

func swapCharacters(text, from, to string) string {
	replacements := []rune(to)
	for i, r := range []rune(from) {
		text = strings.ReplaceAll(text, string(r), string(replacements[i]))
	}
	return text
}

func (yamlSyntax) parse(src *source) ([]*node, *Problem) {
	p := yamlParser{source: src, anchors: map[*yaml.Node]anchored{}}
	text, problem := p.libraryText()
	if problem != nil {
		return nil, problem
	}
	loader, err := yaml.NewLoader(strings.NewReader(text), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(checkYAMLDepth))))
	if err != nil {
		return nil, p.libraryProblem(err)
	}
	var roots []*node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, p.libraryProblem(err)
		}
		root, problem := p.root(document.Content[0])
		if problem != nil {
			return nil, problem
		}
		roots = append(roots, root)
	}
	if len(roots) == 0 {
		roots = append(roots, emptyYAMLDocument(len(src.text)))
	}
	return roots, nil
}

func checkYAMLDepth(depth int, _ *yaml.DepthContext) error {
	if depth > maxDepth {
		return errors.New(tooDeep)
	}
	return nil
}

// libraryText returns the text as the library needs it, with every character at its own line and column.
func (p *yamlParser) libraryText() (string, *Problem) {
	problem := checkMarks(p.source, ",[{", ":-?")
	if problem != nil {
		return "", problem
	}
	for i, r := range p.text {
		if r < ' ' && !strings.ContainsRune(whitespace, r) || r >= 0x7F && r < 0xA0 && r != 0x85 || r == 0xFFFE || r == 0xFFFF {
			return "", p.problem(i, "YAML allows a control character only as an escape in double quotes")
		}
	}
	var text string
	if text, p.mask, problem = maskReferences(p.text, utf8.RuneCountInString); problem != nil {
		return "", problem
	}
	if p.hasOdd = !isASCII(text) && strings.ContainsAny(text, yamlOddCharacters); p.hasOdd {
		text = swapCharacters(text, yamlOddCharacters, yamlOddStandIns)
	}
	// The library reads YAML 1.2, but refuses its directive.
	return strings.ReplaceAll("\n"+text, "\n%YAML 1.2", "\n%YAML 1.1")[1:], nil
}

func (p *yamlParser) reveal(value string) string {
	if p.hasOdd {
		value = swapCharacters(value, yamlOddStandIns, yamlOddCharacters)
	}
	return p.mask.reveal(value)
}

func (p *yamlParser) libraryProblem(err error) *Problem {
	const generic = "the YAML is not valid"
	failure, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return refusal(generic).saying("%v", err)
	}
	mark, cause := failure.Mark, failure.Message
	if strings.Contains(cause, tooDeep) {
		return p.problem(p.offset(mark.Line, mark.Column), tooDeep)
	}
	// These are noticed far from the mistake, which is where the key or string starts.
	if strings.Contains(failure.ContextMsg, "simple key") || strings.HasPrefix(cause, "found unexpected") && failure.ContextMark.Line > 0 {
		mark = failure.ContextMark
	}
	offset := p.offset(mark.Line, mark.Column)
	said := ofLibrary(cause)
	if failure.ContextMsg != "" {
		said = say("%s %s", said, fixed(failure.ContextMsg))
	}
	if p.at(offset) == '\t' {
		said = say("%s; YAML is indented with spaces, not tabs", said)
	}
	// The scanner's and parser's messages are fixed, but for the one that quotes a character.
	if (failure.Stage == yaml.ScannerStage || failure.Stage == yaml.ParserStage) && !strings.Contains(cause, "character '") {
		return p.problem(offset, "%s", said)
	}
	return p.problem(offset, generic).saying("%.300s", said)
}

func (p *yamlParser) offset(line, column int) int {
	if line > len(p.lineStarts) {
		return len(p.text)
	}
	c := &p.cursor
	if line = max(line, 1); c.line != line {
		c.line, c.column, c.offset = line, 1, p.lineStarts[line-1]
	}
	for ; c.column < column && c.offset < len(p.text); c.column++ {
		_, size := utf8.DecodeRuneInString(p.text[c.offset:])
		c.offset += size
	}
	for ; c.column > max(column, 1); c.column-- {
		_, size := utf8.DecodeLastRuneInString(p.text[:c.offset])
		c.offset -= size
	}
	return c.offset
}

// emptyYAMLDocument is a map to which keys can be added at offset.
func emptyYAMLDocument(offset int) *node {
	at := span{offset, offset}
	return &node{typ: EmptyMap, style: block, entry: at, text: at, props: at}
}

func (p *yamlParser) root(y *yaml.Node) (*node, *Problem) {
	start := p.offset(y.Line, y.Column)
	if isEmptyScalar(y) && y.Anchor == "" && !isTagged(y) {
		return emptyYAMLDocument(start), p.count(start, 0)
	}
	root := &node{entry: span{start: start}}
	return root, p.value(root, y, yamlContext{lead: start, indent: -1})
}

func isEmptyScalar(y *yaml.Node) bool {
	return y.Kind == yaml.ScalarNode && y.Value == "" && y.Style&^yaml.TaggedStyle == 0
}

func isTagged(y *yaml.Node) bool { return y.Style&yaml.TaggedStyle != 0 || y.Tag == "!" }

// yamlContext is what a value needs to know of its surroundings.
type yamlContext struct {
	lead   int // the offset after the ':' or '-' that introduces it
	indent int // of the block that it is in
	depth  int
	inFlow bool
}

// value fills n from y.
func (p *yamlParser) value(n *node, y *yaml.Node, ctx yamlContext) *Problem {
	start, outside := p.properties(n, y, ctx), ctx.depth
	if y.Kind == yaml.MappingNode || y.Kind == yaml.SequenceNode {
		ctx.depth++
	}
	problem := p.count(start, ctx.depth)
	if problem != nil {
		return problem
	}
	before, deepestBefore := p.total, p.deepest
	p.total.add(weight{1, len(y.Value)})
	p.deepest = ctx.depth
	n.inFlow, n.text = ctx.inFlow, span{start, start}
	switch y.Kind {
	case yaml.AliasNode:
		n.text.end = min(start+len("*")+len(p.reveal(y.Value)), len(p.text))
		problem = p.alias(n, y, ctx.depth)
	case yaml.ScalarNode:
		problem = p.scalar(n, y, ctx)
	default:
		problem = p.collection(n, y, ctx)
	}
	n.entry.end = n.text.end
	if y.Anchor != "" {
		p.anchors[y] = anchored{n, weight{p.total.values - before.values, p.total.bytes - before.bytes}, p.deepest - outside}
	}
	p.deepest = max(p.deepest, deepestBefore)
	return problem
}

// properties notes y's anchor and tag, and returns where the value itself starts.
func (p *yamlParser) properties(n *node, y *yaml.Node, ctx yamlContext) int {
	n.props = span{ctx.lead, ctx.lead}
	anchor, tag := y.Anchor != "", isTagged(y)
	if tag {
		n.tag = p.reveal(y.Tag)
	}
	if !anchor && !tag && isEmptyScalar(y) {
		return ctx.lead
	}
	offset := p.offset(y.Line, y.Column)
	if anchor || tag {
		n.props.start = offset
	}
	for anchor || tag {
		if anchor && p.at(offset) == '&' || !tag {
			offset, anchor = min(offset+len("&")+len(p.reveal(y.Anchor)), len(p.text)), false
		} else {
			offset, tag = p.tagEnd(offset), false
		}
		n.props.end = offset
		offset = p.skipFiller(offset)
	}
	if isEmptyScalar(y) {
		return n.props.end
	}
	return offset
}

func (s *source) tagEnd(offset int) int {
	stop := ",[]{}"
	if s.at(offset+1) == '<' {
		stop = ""
	}
	for s.at(offset) > ' ' && strings.IndexByte(stop, s.text[offset]) < 0 {
		offset += max(1, referenceLength(s.text[offset:]))
	}
	return offset
}

func (p *yamlParser) alias(n *node, y *yaml.Node, depth int) *Problem {
	a, complete := p.anchors[y.Alias]
	if !complete {
		return p.problem(n.text.start, "this alias stands inside the value that it refers to")
	}
	n.target = a.node
	p.total.add(a.weight)
	if p.aliased.add(a.weight); p.aliased.values > maxAliased || p.aliased.bytes > maxAliasedBytes {
		return p.problem(n.text.start, tooAliased)
	}
	if p.deepest = depth + a.height; p.deepest > maxDepth {
		return p.problem(n.text.start, tooDeep)
	}
	return nil
}

func (p *yamlParser) collection(n *node, y *yaml.Node, ctx yamlContext) *Problem {
	n.style = flow
	next := n.text.start
	// A single pair in a flow list, as in [a: 1], has no brackets.
	bracketed := y.Style&yaml.FlowStyle != 0 && (y.Kind == yaml.SequenceNode || p.at(next) == '{')
	if ctx.inFlow = y.Style&yaml.FlowStyle != 0; bracketed {
		next++
	} else if !ctx.inFlow {
		n.style, ctx.indent = block, next-p.lineStart(next)
		n.indent = int32(ctx.indent)
	}
	var problem *Problem
	if y.Kind == yaml.SequenceNode {
		next, problem = p.items(n, y, next, ctx)
	} else {
		next, problem = p.pairs(n, y, next, ctx)
	}
	if bracketed {
		next = min(p.nextEntry(next)+1, len(p.text))
	}
	n.text.end = next
	return problem
}

func (p *yamlParser) items(n *node, y *yaml.Node, next int, ctx yamlContext) (int, *Problem) {
	n.typ, n.children = EmptyList, make([]*node, len(y.Content))
	for i, item := range y.Content {
		child := &node{entry: span{start: p.nextEntry(next)}}
		if ctx.lead = child.entry.start; !ctx.inFlow {
			ctx.lead = min(ctx.lead+len("-"), len(p.text))
		}
		if problem := p.value(child, item, ctx); problem != nil {
			return 0, problem
		}
		n.children[i], next = child, child.entry.end
	}
	return next, nil
}

func (p *yamlParser) pairs(n *node, y *yaml.Node, next int, ctx yamlContext) (int, *Problem) {
	n.typ, n.children = EmptyMap, make([]*node, 0, len(y.Content)/2)
	seen := make(map[string]*node, len(y.Content)/2)
	merges := false
	for i := 0; i < len(y.Content); i += 2 {
		child, problem := p.key(y.Content[i], p.nextEntry(next), ctx)
		if problem != nil {
			return 0, problem
		}
		if first := seen[child.key]; first != nil {
			return 0, duplicate(p.source, child.entry.start, first)
		}
		seen[child.key] = child
		inner := ctx
		if inner.lead = child.keyEnd; p.at(p.skipFiller(child.keyEnd)) == ':' {
			inner.lead = p.skipFiller(child.keyEnd) + 1
		}
		if problem := p.value(child, y.Content[i+1], inner); problem != nil {
			return 0, problem
		}
		y.Content[i], y.Content[i+1] = nil, nil // lets a large file's two trees share their memory
		n.children, next, merges = append(n.children, child), child.entry.end, merges || child.hidden
	}
	if merges {
		return next, p.merge(n, seen)
	}
	return next, nil
}

// key returns a node with the key of the entry that starts at offset.
func (p *yamlParser) key(y *yaml.Node, offset int, ctx yamlContext) (*node, *Problem) {
	if ctx.lead = offset; p.at(offset) == '?' && p.at(offset+1) <= ' ' {
		ctx.lead++
	}
	key := &node{}
	p.values-- // a key is not a value
	if problem := p.value(key, y, ctx); problem != nil {
		return nil, problem
	}
	if key.original().isCollection() {
		return nil, p.problem(offset, "a list or map as a key is not supported; if this is a {{template}}, put it in quotes")
	}
	name := key.original().value
	isMerge := name == "<<" && key.target == nil && (key.style == bare && key.tag == "" || key.tag == "!!merge")
	return &node{key: name, entry: span{start: offset}, keyEnd: key.text.end, hidden: isMerge}, nil
}

// merge puts after n's merge key the keys that it brings in and that n lacks.
func (p *yamlParser) merge(n *node, seen map[string]*node) *Problem {
	var children []*node
	for _, child := range n.children {
		if children = append(children, child); !child.hidden {
			continue
		}
		sources := []*node{child}
		if child.original().isList() {
			sources = child.original().children
		}
		for _, source := range sources {
			if !source.original().isMap() {
				return p.problem(child.entry.start, "a merge key takes a map or a list of maps")
			}
			for inherited := range source.original().parsed() {
				if seen[inherited.key] == nil {
					// Merges written inside merges copy keys with no alias in sight.
					if source.target == nil {
						if p.aliased.values++; p.aliased.values > maxAliased {
							return p.problem(child.entry.start, tooAliased)
						}
					}
					seen[inherited.key] = inherited
					children = append(children, &node{key: inherited.key, target: inherited.original(), merged: true, entry: child.entry, inFlow: child.inFlow})
				}
			}
		}
	}
	n.children = children
	return nil
}
