package format

import (
	"strings"
	"unicode"
)

// envSyntax is the part of the .env dialects on which shells, Compose and the dotenv libraries mostly agree. Nothing is expanded.
type envSyntax struct{}

func (envSyntax) bareType(string) Type { return String }

func (envSyntax) parse(src *source) ([]*node, *Problem) {
	root := &node{typ: EmptyMap, style: block}
	for offset := src.skipFiller(0); offset < len(src.text); {
		if end, ok := bareExport(src, offset); ok {
			offset = src.skipFiller(end)
			continue
		}
		n, problem := parseAssignment(src, offset)
		if problem != nil {
			return nil, problem
		}
		root.children = append(root.children, n)
		offset = src.skipFiller(n.entry.end)
	}
	hideDuplicates(src, root)
	return []*node{root}, nil
}

func isEnvNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.-[]:/@", r)
}

func envNameLength(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, isEnvNameRune))
}

// afterExport passes the word export, unless it is the name.
func afterExport(src *source, offset int) int {
	const word = "export"
	if strings.HasPrefix(src.text[offset:], word) && isBlank(src.at(offset+len(word))) {
		if name := src.skip(offset+len(word), blanks); src.at(name) != '=' {
			return name
		}
	}
	return offset
}

// bareExport returns the end of a shell's "export NAME", which sets no value.
func bareExport(src *source, offset int) (end int, ok bool) {
	name := afterExport(src, offset)
	end = name + envNameLength(src.text[name:])
	return end, name > offset && end > name && src.endsLine(end)
}

func parseAssignment(src *source, start int) (*node, *Problem) {
	if problem := src.count(start, 1); problem != nil {
		return nil, problem
	}
	name := afterExport(src, start)
	n := &node{typ: String, exported: name > start, keyEnd: name + envNameLength(src.text[name:])}
	n.key = src.text[name:n.keyEnd]
	equals := src.skip(n.keyEnd, blanks)
	if n.key == "" || src.at(equals) != '=' {
		return nil, src.problem(equals, "expected NAME=value")
	}
	n.text.start = src.skip(equals+1, blanks)
	if quote := src.at(n.text.start); quote == '"' || quote == '\'' {
		if problem := parseEnvQuoted(src, n, quote); problem != nil {
			return nil, problem
		}
	} else {
		n.text = bareValue(src, equals+1, "#")
		n.value = src.slice(n.text)
	}
	n.entry, n.spelling = span{start, n.text.end}, src.slice(n.text)
	return n, nil
}

// bareValue returns the text from offset up to the line's end, or to one of the comment markers after a blank, without outer blanks.
func bareValue(src *source, offset int, markers string) span {
	start, end := src.skip(offset, blanks), src.lineEnd(offset)
	for i := start; i < end; i++ {
		if strings.IndexByte(markers, src.text[i]) >= 0 && isBlank(src.at(i-1)) {
			end = i
		}
	}
	if end <= start {
		return span{offset, offset}
	}
	return span{start, src.skipBack(end, blanks)}
}

// The escapes between double quotes, and what they stand for. Any other backslash is itself.
const envEscapes, envEscaped = "nrt\"\\$`", "\n\r\t\"\\$`"

func parseEnvQuoted(src *source, n *node, quote byte) *Problem {
	if n.style = singleQuoted; quote == '"' {
		n.style = doubleQuoted
	}
	var value strings.Builder
	i := n.text.start + 1
	for ; src.at(i) != quote; i++ {
		switch c, known := src.at(i), strings.IndexByte(envEscapes, src.at(i+1)); {
		case c == 0:
			return src.problem(n.text.start, "the quote is never closed")
		case c == '\\' && quote == '"' && known >= 0:
			value.WriteByte(envEscaped[known])
			i++
		case c != '\r':
			value.WriteByte(c)
		case src.at(i+1) != '\n':
			value.WriteByte('\n')
		}
	}
	if n.value, n.text.end = value.String(), i+1; !src.endsLine(n.text.end) {
		return src.problem(src.skip(n.text.end, blanks), "only a comment may follow the closing quote")
	}
	return nil
}
