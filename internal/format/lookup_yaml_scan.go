package format

import "strings"

// yamlScanner finds where keys and values end in valid YAML whose lines end in LF or CRLF.
// It knows only the usual ways to write them. Its source has no table of lines.
type yamlScanner struct {
	*source
	offset int
	column int // of the token at the offset, from 0; -1 at a document marker and at the end of the text
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// spaceAt reports whether white space or the end of the text is at offset. YAML allows no other byte below a space.
func (y *yamlScanner) spaceAt(offset int) bool { return y.at(offset) <= ' ' }

func (y *yamlScanner) atDash() bool { return y.at(y.offset) == '-' && y.spaceAt(y.offset+1) }

func (y *yamlScanner) atProperty() bool { return y.at(y.offset) == '&' || y.at(y.offset) == '!' }

func (y *yamlScanner) atLineEnd() bool {
	c := y.at(y.offset)
	return c == 0 || c == '#' || isBreak(c)
}

func (y *yamlScanner) atMarker(marker string) bool {
	startsLine := y.offset == 0 || y.at(y.offset-1) == '\n'
	return startsLine && strings.HasPrefix(y.text[y.offset:], marker) && y.spaceAt(y.offset+len(marker))
}

// atPlain reports whether a scalar without quotes starts at the offset.
func (y *yamlScanner) atPlain() bool {
	switch y.at(y.offset) {
	case '-', '?', ':':
		return !y.spaceAt(y.offset + 1)
	case ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return false
	}
	return !y.spaceAt(y.offset)
}

// atEntry reports whether an entry of a block map or list starts at the offset.
func (y *yamlScanner) atEntry() bool {
	_, isKey := y.keyColon()
	return isKey || y.atDash()
}

// keyColon returns the offset of the colon that makes the scalar at the offset a key.
func (y *yamlScanner) keyColon() (int, bool) {
	if isQuote(y.at(y.offset)) {
		end := y.quoteEnd()
		colon := y.skip(end, blanks)
		return colon, y.at(colon) == ':' && y.spaceAt(colon+1) && !strings.Contains(y.text[y.offset:end], "\n")
	}
	if !y.atPlain() {
		return 0, false
	}
	for i := y.offset; i < len(y.text); i++ {
		switch c := y.text[i]; {
		case c == ':' && y.spaceAt(i+1):
			return i, true
		case c == '\n', c == '#' && y.spaceAt(i-1):
			return 0, false
		}
	}
	return 0, false
}

// quoteEnd returns the end of the quoted scalar at the offset.
func (y *yamlScanner) quoteEnd() int {
	if y.at(y.offset) == '"' {
		return y.quotedEnd(y.offset, '"', '\\')
	}
	return y.quotedEnd(y.offset, '\'', '\'')
}

func (y *yamlScanner) lineAfter(offset int) int {
	length := strings.IndexByte(y.text[offset:], '\n')
	if length < 0 {
		return len(y.text)
	}
	return offset + length + 1
}

func (y *yamlScanner) passBlanks() {
	for isBlank(y.at(y.offset)) {
		y.offset++
	}
}

// moveToToken moves to the first text that is not a comment, from the line that starts at the given offset on.
// A tab before that text counts as the token, which is then no entry and no value.
func (y *yamlScanner) moveToToken(line int) {
	for ; line < len(y.text); line = y.lineAfter(y.offset) {
		token := line
		for y.at(token) == ' ' {
			token++
		}
		y.offset = token
		y.passBlanks()
		if y.atLineEnd() {
			continue
		}
		y.offset, y.column = token, token-line
		if y.column == 0 && (y.atMarker("---") || y.atMarker("...")) {
			y.column = -1
		}
		return
	}
	y.offset, y.column = len(y.text), -1
}

// finishLine moves to the next line's token, and reports whether only a comment was left on this line.
func (y *yamlScanner) finishLine() bool {
	y.passBlanks()
	ended := y.atLineEnd()
	y.moveToToken(y.lineAfter(y.offset))
	return ended
}

func (y *yamlScanner) passMarker() bool {
	y.offset += len("---")
	return y.finishLine()
}

// passName passes an anchor, alias or tag as far as it has letters, digits and the like.
func (y *yamlScanner) passName() {
	const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./!"
	y.offset = y.skip(y.offset+1, nameBytes)
}

// passProperties passes any anchor and tag, and reports whether it saw where they end.
func (y *yamlScanner) passProperties() bool {
	for y.atProperty() {
		y.passName()
		if !y.spaceAt(y.offset) {
			return false
		}
		y.passBlanks()
	}
	return true
}

// passValue moves to the token after a scalar, alias or flow collection in a block with the given indentation.
// It reports whether it saw where the value ends.
func (y *yamlScanner) passValue(indent int) bool {
	switch c := y.at(y.offset); {
	case isQuote(c):
		y.offset = y.quoteEnd()
		return y.finishLine()
	case c == '*':
		y.passName()
		return y.finishLine()
	case c == '[' || c == '{':
		return y.passFlow() && y.finishLine()
	case c == '|' || c == '>' || y.atPlain():
		// Every deeper line is more of the scalar, whatever it looks like.
		y.moveToToken(y.lineAfter(y.offset))
		for y.column > indent {
			y.moveToToken(y.lineAfter(y.offset))
		}
		return true
	}
	return false
}

// passFlow passes a flow collection, whose lines may have any indentation, and reports whether it saw the end.
func (y *yamlScanner) passFlow() bool {
	depth := 0
	for y.offset < len(y.text) {
		switch c := y.text[y.offset]; {
		case c == '[' || c == '{':
			depth++
			y.offset++
		case c == ']' || c == '}':
			depth--
			y.offset++
			if depth == 0 {
				return true
			}
		case c <= ' ', c == ',', c == ':' && y.spaceAt(y.offset+1):
			y.offset++
		case c == '#':
			y.offset = y.lineAfter(y.offset)
		case isQuote(c):
			y.offset = y.quoteEnd()
			if y.at(y.offset) == ':' { // as in JSON, it needs no space after it
				y.offset++
			}
		case c == '*':
			y.passName()
			if strings.IndexByte(",]}"+whitespace, y.at(y.offset)) < 0 {
				return false
			}
		case c != ':' && y.atPlain():
			y.passFlowPlain()
		default:
			return false
		}
	}
	return false
}

// passFlowPlain passes a scalar without quotes in a flow collection. A quote within it opens nothing.
func (y *yamlScanner) passFlowPlain() {
	for ; y.offset < len(y.text); y.offset++ {
		switch y.text[y.offset] {
		case ',', '[', ']', '{', '}':
			return
		case ':':
			if y.spaceAt(y.offset + 1) {
				return
			}
		case '#':
			if y.spaceAt(y.offset - 1) {
				return
			}
		}
	}
}
