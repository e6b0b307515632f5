package format

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// mysqlINI is the option file of MySQL and MariaDB.
type mysqlINI struct{}

// The escapes of a value, in quotes or not, and what they stand for. Any other backslash is itself.
const mysqlEscapes, mysqlEscaped = `ntrb\"'s`, "\n\t\r\b\\\"' "

// mysqlLongestLine is what the reader's buffer holds with a line end. It takes the rest for the next line.
const mysqlLongestLine = 4092

func (mysqlINI) header(src *source, start int) (string, *Problem) {
	line := src.text[start:src.lineEnd(start)]
	name, _, closed := strings.Cut(line[1:], "]")
	if !closed {
		return "", src.problem(start+len(line), "expected ']' after the section's name")
	}
	if name = strings.TrimRight(name, blanks); name == "" {
		return "", src.problem(start, "the section has no name")
	}
	return name, nil
}

func (mysqlINI) isDirective(line string) bool { return line[0] == '!' }

func (mysqlINI) repeats(string) bool { return true }

func (mysqlINI) entry(src *source, start int) (*node, *Problem) {
	end := start + mysqlCommentStart(src.text[start:src.lineEnd(start)])
	sign := strings.IndexByte(src.text[start:end], '=')
	if sign < 0 {
		return keyAlone(src, span{start, src.skipBack(end, blanks)}), nil
	}
	n, problem := keyBefore(src, start, start+sign)
	if problem != nil {
		return nil, problem
	}
	n.text = valueBetween(src, start+sign+1, end)
	n.entry.end = n.text.end
	text := src.slice(n.text)
	if len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0] {
		n.style, text = quoteStyle(text[0]), text[1:len(text)-1]
	}
	n.value = unescapeMySQL(text)
	return n, nil
}

// mysqlCommentStart returns the offset of the first # outside quotes, or the line's length.
func mysqlCommentStart(line string) int {
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == 0 && c == '#':
			return i
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		}
	}
	return len(line)
}

func unescapeMySQL(text string) string {
	if !strings.Contains(text, `\`) {
		return text
	}
	var value strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if known := strings.IndexByte(mysqlEscapes, text[i+1]); known >= 0 {
				c = mysqlEscaped[known]
				i++
			}
		}
		value.WriteByte(c)
	}
	return value.String()
}

var escapeMySQL = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace

// mysqlGroupEnd passes the dot of a version, as in mariadb-11.4.
var mysqlGroupEnd = regexp.MustCompile(`\.[^0-9]`)

// split takes the first dot, since the options of components have one of their own.
func (mysqlINI) split(name string) (section, key string) {
	if dot := mysqlGroupEnd.FindStringIndex(name); dot != nil {
		return name[:dot[0]], name[dot[0]+1:]
	}
	return "", name
}

func (mysqlINI) objectToKey(section, key string) string {
	switch {
	case section == "":
		return "MySQL reads no option outside a group: name it GROUP.OPTION, such as mysqld.port"
	case !isINIKey(key, `=#"'`, "[;!"):
		return "an option's name cannot be empty, hold = # or quotes, start with [ ; or !, or have spaces at its ends"
	}
	return ""
}

// spell uses escapes last, since the programs that read these files as plain INI know none.
func (mysqlINI) spell(w iniWriter, old *node, value string) string {
	var ways []string
	// The reader trims bytes that are white space in Latin-1, which may end another character.
	needsQuotes := strings.ContainsFunc(withoutReferences(value), func(r rune) bool {
		return r >= utf8.RuneSelf || unicode.IsControl(r) || strings.ContainsRune(`#;"'\`, r)
	})
	if old.style == bare && !needsQuotes {
		ways = append(ways, value)
	}
	quotes := []string{`"`, "'"}
	if old.style == singleQuoted {
		quotes = []string{"'", `"`}
	}
	for _, quote := range quotes {
		if !strings.Contains(value, quote) && !strings.HasSuffix(value, `\`) {
			ways = append(ways, quote+value+quote)
		}
	}
	text, _ := w.firstToReadBack(old, value, append(ways, `"`+escapeMySQL(value)+`"`)...)
	before := max(old.text.start-w.lineStart(old.text.start), len(w.entryIndent(old)+old.ini.key+" = "))
	if before+len(text)+len(w.after(old)) > mysqlLongestLine {
		w.refuse(old.key, "MySQL reads no line of more than 4,092 bytes")
	}
	return text
}

func (m mysqlINI) fill(w iniWriter, n *node, _ []filled) { w.replace(n.text, m.spell(w, n, n.value)) }
