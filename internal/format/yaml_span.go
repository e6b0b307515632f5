package format

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// scalar gives n its value, type and style, and finds where its text ends.
func (p *yamlParser) scalar(n *node, y *yaml.Node, ctx yamlContext) *Problem {
	n.typ, n.value = String, p.reveal(y.Value)
	switch {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		n.style, n.text.end = doubleQuoted, p.quotedEnd(n.text.start, '"', '\\')
	case y.Style&yaml.SingleQuotedStyle != 0:
		n.style, n.text.end = singleQuoted, p.quotedEnd(n.text.start, '\'', '\'')
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		n.style = multiLiteral
		p.measureBlockScalar(n, ctx.indent)
	default:
		n.text.end = p.plainEnd(n.text.start, n.value)
	}
	if n.tag == "" && n.style == bare {
		n.typ = yamlType(n.value)
		p.warnOfDoubt(n)
	}
	if tagged := taggedType(n.tag); tagged != String && !isReference(n.value) {
		if n.typ = tagged; yamlType(n.value) != tagged && yamlDoubt(n.value) == "" || n.tag == "!!int" && strings.Contains(n.value, ".") {
			return p.problem(n.text.start, "the value does not fit its tag")
		}
	}
	return nil
}

func taggedType(tag string) Type {
	switch tag {
	case "!!int", "!!float":
		return Number
	case "!!bool":
		return Bool
	case "!!null":
		return Null
	}
	return String
}

func (p *yamlParser) warnOfDoubt(n *node) {
	doubt := yamlDoubt(n.value)
	// As keys, numbers and the letters y and n are usual, and are read as text.
	isKey := p.at(p.skip(n.text.end, blanks)) == ':'
	if doubt != "" && (!isKey || doubt == doubtBool && len(n.value) > 1) {
		p.warnOf(n, n.text.start, n.value, "%s; put it in quotes if it is text", fixed(doubt))
	}
}

// quotedEnd returns the offset after the quote that closes the one at start.
func (s *source) quotedEnd(start int, quote, escape byte) int {
	for i := start + 1; i < len(s.text); i++ {
		if s.text[i] == escape && (escape != quote || s.at(i+1) == quote) {
			i++
		} else if s.text[i] == quote {
			return i + 1
		}
	}
	return len(s.text)
}

// plainEnd follows value through the text, where only its white space may differ.
func (p *yamlParser) plainEnd(start int, value string) int {
	if strings.HasPrefix(p.text[start:], value) && !strings.Contains(value, "\n") {
		return start + len(value)
	}
	end := start
	for i := range len(value) {
		if strings.IndexByte(whitespace, value[i]) < 0 {
			end = min(p.skip(end, whitespace)+1, len(p.text))
		}
	}
	return end
}

// blockHeader returns the | or > at start, with its indicators.
func (s *source) blockHeader(start int) span {
	return span{start, s.skip(min(start+1, len(s.text)), "+-123456789")}
}

// measureBlockScalar finds the indentation and the last line of a | or > scalar.
func (p *yamlParser) measureBlockScalar(n *node, outerIndent int) {
	header := p.blockHeader(n.text.start)
	indicators := p.slice(header)
	indent := 0
	if i := strings.IndexAny(indicators, "123456789"); i >= 0 {
		indent = max(outerIndent, 0) + int(indicators[i]-'0')
	}
	n.text.end = header.end
	for line := p.nextLine(header.end); line < len(p.text); line = p.nextLine(line) {
		spaces, end := p.skip(line, " ")-line, p.lineEnd(line)
		blank := line+spaces == end
		if indent == 0 && !blank {
			indent = max(spaces, outerIndent+1, 1)
		}
		if !blank && spaces < indent {
			break
		}
		if !blank || indent > 0 && spaces > indent || strings.Contains(indicators, "+") {
			n.text.end = end
		}
	}
	if n.indent = int32(indent); strings.Trim(n.value, "\n") == "" {
		n.indent = int32(max(outerIndent, 0) + 2)
	}
}
