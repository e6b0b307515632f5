package format

import (
	"regexp"
	"strings"
)

// plainINI is INI for a reader that is not known. It has no escapes. It drops quotes and comments after a value, as
// many readers do and Python's configparser does not, so it writes only what both kinds read alike.
type plainINI struct{}

func (plainINI) header(src *source, start int) (string, *Problem) {
	header := bareValue(src, start, iniComments)
	text := src.slice(header)
	end := strings.LastIndexByte(text, ']')
	if end < 0 {
		return "", src.problem(header.end, "expected ']' after the section's name")
	}
	if end+1 < len(text) && strings.IndexByte(iniComments, text[end+1]) < 0 {
		return "", src.problem(header.start+end+1, "only a comment may follow a section's name")
	}
	name := strings.Trim(text[1:end], blanks)
	if name == "" {
		return "", src.problem(header.start, "the section has no name")
	}
	return name, nil
}

// includeLine is how MySQL, Mercurial, systemd and others take in another file.
var includeLine = regexp.MustCompile(`^[!%.@]include(dir)?[ \t]+[^ \t=:]`)

func (plainINI) isDirective(line string) bool {
	return strings.IndexByte("!%.@", line[0]) >= 0 && includeLine.MatchString(line)
}

func (plainINI) repeats(string) bool { return true }

func (plainINI) entry(src *source, start int) (*node, *Problem) {
	line := bareValue(src, start, iniComments)
	sign := strings.IndexAny(src.slice(line), "=:")
	if sign < 0 {
		return keyAlone(src, line), nil
	}
	n, problem := keyBefore(src, start, start+sign)
	if problem != nil {
		return nil, problem
	}
	parseINIValue(src, n, start+sign+1)
	if n.style == bare {
		continueINIValue(src, n)
	}
	n.entry.end = n.text.end
	return n, nil
}

func parseINIValue(src *source, n *node, offset int) {
	start, end := src.skip(offset, blanks), src.lineEnd(offset)
	if quote := src.at(start); quote == '"' || quote == '\'' {
		for i := start + 1; i < end; i++ {
			if src.text[i] != quote {
				continue
			}
			if next := src.skip(i+1, blanks); next == end || next > i+1 && strings.IndexByte(iniComments, src.text[next]) >= 0 {
				n.style, n.text, n.value = singleQuoted, span{start, i + 1}, src.text[start+1:i]
				if quote == '"' {
					n.style = doubleQuoted
				}
				return
			}
		}
	}
	n.text = bareValue(src, offset, iniComments)
	if src.at(start) == '#' && src.at(start+1) > ' ' { // a colour, not a comment
		n.text = span{start, bareValue(src, start+1, iniComments).end}
	}
	if n.text.start == n.text.end && start == end {
		n.text = span{end, end}
	}
	n.value = src.slice(n.text)
}

// continueINIValue takes in the deeper-indented lines after a key, as Python's
// configparser does. After a value, a line with '=' is the next key all the same.
func continueINIValue(src *source, n *node) {
	indent := len(src.indent(n.entry.start))
	lines := []string{n.value}
	for line := src.nextLine(n.entry.start); line < len(src.text); line = src.nextLine(line) {
		start := src.skip(line, blanks)
		if start-line <= indent {
			break
		}
		if strings.IndexByte(iniComments, src.at(start)) >= 0 {
			continue
		}
		more := bareValue(src, start, iniComments)
		if text := src.slice(more); text == "" || text[0] == '[' || n.value != "" && strings.Contains(text, "=") {
			break
		}
		lines, n.text.end = append(lines, src.slice(more)), more.end
	}
	n.value = strings.Join(lines, "\n")
}

func (plainINI) split(name string) (section, key string) {
	if last := strings.LastIndexByte(name, '.'); last > 0 {
		return name[:last], name[last+1:]
	}
	return "", name
}

func (plainINI) objectToKey(_, key string) string {
	if !isINIKey(key, "=:", "[;#") {
		return "a key in an INI file cannot be empty, hold = or :, start with [ ; or #, or have spaces at its ends"
	}
	return ""
}

// isINIKey reports whether a key fits on a line, with none of the given characters anywhere, or at its start.
func isINIKey(key, nowhere, notFirst string) bool {
	return key != "" && key == strings.TrimSpace(key) &&
		!strings.ContainsAny(key, nowhere+"\r\n") && strings.IndexAny(key, notFirst) != 0
}

const (
	nameTheDialect = "give the file its reader's format, which is mysql-ini, php-ini, python-ini or raw-ini " +
		"(--format), or put the key's value in quotes in the text if the reader drops them"
	doubtOfQuotes = "some INI readers need this value in quotes, and Python's configparser would keep those: " +
		nameTheDialect
	doubtOfPercent = "Python's configparser needs a % doubled, and other INI readers would keep both: " + nameTheDialect
)

func (p plainINI) spell(w iniWriter, old *node, value string) string {
	return p.spellWith(w, old, value, withoutReferences(value), percentTokens(old.spelling))
}

func (p plainINI) fill(w iniWriter, n *node, fills []filled) {
	var items strings.Builder
	for _, f := range fills {
		items.WriteString(f.value)
	}
	w.replace(n.text, p.spellWith(w, n, n.value, items.String(), nil))
}

// spellWith keeps old's quotes. brought is the new part of the value, in which only the known tokens may have a %.
func (plainINI) spellWith(w iniWriter, old *node, value, brought string, known map[string]bool) string {
	plain, double, single := w.continued(old, value), `"`+value+`"`, "'"+value+"'"
	ways := []string{plain, double, single}
	if old.style == doubleQuoted || old.style == bare && w.wantsINIQuotes(old, value) {
		ways = []string{double, single, plain}
	} else if old.style == singleQuoted {
		ways = []string{single, double, plain}
	}
	text, ok := w.firstToReadBack(old, value, ways...)
	switch {
	case !ok:
		w.refuse(old.key, "INI has no escapes, and no way to write this value so that it reads back: "+nameTheDialect)
	case text != plain && old.style != bare: // the author's quotes show that the reader knows them
	case text != plain || !(iniWriter{w.writer, RawINI.syntax().(iniSyntax)}).readsBack(old, text, "", value):
		w.doubt(old.key, doubtOfQuotes)
	case !hasLonePercent(old.spelling) && doublePercents(brought, known) != brought:
		w.doubt(old.key, doubtOfPercent)
	}
	return text
}

// wantsINIQuotes reports whether value has a comment marker that the file's own value does not, in a file that
// shows that its reader may know quotes. PHP would end the bare a;b at its marker, and MySQL a#b.
func (w *writer) wantsINIQuotes(old *node, value string) bool {
	return w.ini.hasQuotedValue && strings.ContainsAny(withoutReferences(value), iniComments) &&
		!strings.ContainsAny(old.spelling, iniComments)
}
