package format

import (
	"regexp"
	"strings"
)

// yamlSearch follows the block maps and lists of a valid file by their indentation. An entry that
// leads to the key and holds anything else, such as a scalar or a flow collection, is parsed on its own.
//
// Each method that returns a bool returns false for text that it is not sure of.
type yamlSearch struct {
	yamlScanner // over the text with its references masked, byte for byte
	search      *keySearch
	original    string
	masked      bool // the file has references
	merges      bool // a map that leads to the key has a merge key
}

func (s *keySearch) inYAML(text string) bool {
	if strings.Count(text, "\r") != strings.Count(text, "\r\n") {
		return false
	}
	for _, odd := range yamlOddCharacters { // one anywhere changes how the parser reads every value
		if strings.ContainsRune(text, odd) {
			return false
		}
	}
	masked, m, problem := maskReferences(text, func(reference string) int { return len(reference) })
	if problem != nil {
		return false
	}
	y := yamlSearch{search: s, original: text, masked: len(m.hidden) > 0}
	y.source = &source{text: masked}
	if !y.documents() {
		return false
	}
	// A map's own keys override merged ones, and a path with no odd key always keeps its name.
	return !y.merges || s.matches == 1 && !s.odd
}

func (y *yamlSearch) documents() bool {
	y.moveToToken(0)
	if y.atMarker("---") && !y.passMarker() {
		return false
	}
	for document := 0; ; document++ {
		if y.column >= 0 && !y.block(y.search.root(document), 1) {
			return false
		}
		if y.offset == len(y.text) {
			return true
		}
		if !y.atMarker("---") || !y.passMarker() {
			return false
		}
	}
}

// block searches the map or list whose first entry is at the offset, and moves to the token after it.
func (y *yamlSearch) block(t trail, depth int) bool {
	if depth > maxDepth {
		return false
	}
	indent, isList := y.column, y.atDash()
	for index := 0; y.column == indent && y.atDash() == isList; index++ {
		entry := yamlEntry{start: y.offset, indent: indent, isItem: isList, depth: depth}
		if isList {
			y.offset += len("-")
			entry.trail = y.search.follow(t, step{index: index})
		} else if !y.followKey(&entry, t) {
			return false
		}
		if !y.value(entry) {
			return false
		}
	}
	// A list may have its key's indentation, and then ends at the next key.
	return y.column < indent || y.column == indent && isList
}

// yamlEntry is an entry of a block map or list.
type yamlEntry struct {
	trail
	start, indent, depth int
	isItem               bool
}

// followKey moves past the entry's key and colon, and sets its trail from that of its map.
func (y *yamlSearch) followKey(entry *yamlEntry, t trail) bool {
	colon, isKey := y.keyColon()
	if !isKey {
		return false
	}
	y.offset = colon + 1
	if !t.leads {
		return true
	}
	key := y.original[entry.start:y.skipBack(colon, blanks)]
	if key == "<<" {
		y.merges = true
		return true
	}
	if isQuote(key[0]) {
		key = key[1 : len(key)-1]
		if strings.Contains(key, `\`) || strings.Contains(key, "''") {
			return false
		}
	}
	entry.trail = y.search.follow(t, keyStep(key))
	return true
}

// value searches what follows an entry's colon or dash, and moves to the token after it.
func (y *yamlSearch) value(entry yamlEntry) bool {
	y.passBlanks()
	mayBeBlock := entry.isItem && !y.atProperty() // as in "- a: 1"
	y.column = entry.indent + y.offset - entry.start
	if !y.passProperties() {
		return false
	}
	if y.atLineEnd() {
		y.moveToToken(y.lineAfter(y.offset))
		isListAtKey := y.column == entry.indent && !entry.isItem && y.atDash()
		if y.column <= entry.indent && !isListAtKey {
			return y.parseAlone(entry)
		}
		mayBeBlock = true
	}
	if mayBeBlock && y.atEntry() {
		return y.block(entry.trail, entry.depth+1)
	}
	return y.passValue(entry.indent) && y.parseAlone(entry)
}

// yamlDigitEscape finds the escapes that could spell a mask's marker, which differs between a file and a part of it.
var yamlDigitEscape = regexp.MustCompile(`\\([xuU]0*3[0-9]|[\r\n])`)

// parseAlone searches the entry that was just passed, if it leads to the key.
func (y *yamlSearch) parseAlone(entry yamlEntry) bool {
	if !entry.leads {
		return true
	}
	// The blank lines after an entry may belong to it, but the next token's indentation does not.
	text := strings.Repeat(" ", entry.indent) + y.original[entry.start:y.offset-max(y.column, 0)]
	if y.masked && yamlDigitEscape.MatchString(text) {
		return false
	}
	y.search.parsed += len(text)
	roots, problem := yamlSyntax{}.parse(newSource(text, codec{}))
	if problem != nil { // as for an alias whose anchor is in another entry
		return false
	}
	if len(roots) != 1 || len(roots[0].children) != 1 {
		return false
	}
	y.search.inTree(roots[0].children[0], entry.trail)
	return true
}
