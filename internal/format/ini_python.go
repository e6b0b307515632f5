package format

import (
	"regexp"
	"strings"
	"unicode"
)

// pythonINI is what Python's configparser reads. Quotes and comment markers in a value are part of it.
type pythonINI struct {
	plainINI
	// interpolates tells ConfigParser, in which %% is a % and %(name)s another key's value, from RawConfigParser.
	interpolates bool
}

func isPythonSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

func (pythonINI) header(src *source, start int) (string, *Problem) {
	line := src.text[start:src.lineEnd(start)]
	switch end := strings.LastIndexByte(line, ']'); end {
	case -1:
		return "", src.problem(start+len(line), "expected ']' after the section's name")
	case 1:
		return "", src.problem(start, "the section has no name")
	default:
		return line[1:end], nil
	}
}

func (pythonINI) repeats(string) bool { return false }

func (p pythonINI) entry(src *source, start int) (*node, *Problem) {
	end := src.lineEnd(start)
	sign := strings.IndexAny(src.text[start:end], "=:")
	if sign < 0 {
		return keyAlone(src, span{start, src.skipBack(end, blanks)}), nil
	}
	n, problem := keyBefore(src, start, start+sign)
	if problem != nil {
		return nil, problem
	}
	n.text = valueBetween(src, start+sign+1, end)
	lines := []string{strings.TrimFunc(src.slice(n.text), isPythonSpace)}
	indent := len(src.indent(start))
	for line := src.nextLine(start); line < len(src.text); line = src.nextLine(line) {
		text := strings.TrimFunc(src.text[line:src.lineEnd(line)], isPythonSpace)
		if text != "" && strings.IndexByte(iniComments, text[0]) >= 0 {
			continue
		}
		if text != "" && len(src.indent(line)) <= indent {
			break
		}
		if lines = append(lines, text); text != "" {
			n.text.end = src.skipBack(src.lineEnd(line), blanks)
		}
	}
	n.value, n.entry.end = strings.TrimRight(strings.Join(lines, "\n"), "\n"), n.text.end
	if p.doubles(n.value) {
		n.value = strings.ReplaceAll(n.value, "%%", "%")
	}
	return n, nil
}

// doubles reports whether a % is doubled in a value with this text. One that ConfigParser would refuse,
// such as a date format for logging, is meant to be read raw.
func (p pythonINI) doubles(text string) bool { return p.interpolates && !hasLonePercent(text) }

var percent = regexp.MustCompile(`%%|%\([^)]+\)s|%`)

// percentTokens returns each %%, %(name)s and lone % of a text.
func percentTokens(text string) map[string]bool { return tokens(percent, text) }

func hasLonePercent(text string) bool { return strings.Contains(text, "%") && percentTokens(text)["%"] }

// doublePercents escapes all but the known tokens.
func doublePercents(text string, known map[string]bool) string {
	return percent.ReplaceAllStringFunc(text, func(token string) string {
		if known[token] {
			return token
		}
		return strings.ReplaceAll(token, "%", "%%")
	})
}

// tokens returns the set of a pattern's matches.
func tokens(pattern *regexp.Regexp, text string) map[string]bool {
	found := map[string]bool{}
	for _, token := range pattern.FindAllString(text, -1) {
		found[token] = true
	}
	return found
}

func (p pythonINI) objectToKey(section, key string) string {
	if section == "" {
		return "Python's configparser reads no key outside a section: name it SECTION.KEY"
	}
	return p.plainINI.objectToKey(section, key)
}

// spell leaves a %(name)s open only if old has it.
func (p pythonINI) spell(w iniWriter, old *node, value string) string {
	known := percentTokens(old.spelling)
	delete(known, "%%")
	delete(known, "%")
	ways := []string{w.continued(old, value), w.continued(old, doublePercents(value, known))}
	if p.doubles(old.spelling) {
		ways = ways[1:]
	}
	return p.first(w, old, value, ways...)
}

func (p pythonINI) fill(w iniWriter, n *node, fills []filled) {
	doubles := p.doubles(w.slice(n.text))
	text := w.withFills(n.text, fills, func(f filled) string {
		if doubles {
			return w.continued(n, doublePercents(f.value, nil))
		}
		return w.continued(n, f.value)
	})
	w.replace(n.text, p.first(w, n, n.value, text))
}

func (pythonINI) first(w iniWriter, old *node, value string, ways ...string) string {
	text, ok := w.firstToReadBack(old, value, ways...)
	if !ok {
		w.refuse(old.key, "Python's configparser cannot read a value with white space at its end or at those of its "+
			"lines, with a carriage return, or with a line that starts with ; or #")
	}
	return text
}
