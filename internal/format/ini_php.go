package format

import (
	"regexp"
	"slices"
	"strings"
)

// phpINI is what PHP reads as php.ini, and in parse_ini_file. A value is a row of pieces, each bare or in quotes.
// What PHP works out for itself (On, E_ALL & ~E_NOTICE, ${HOME}) is listed as written.
type phpINI struct{ mysqlINI }

func (phpINI) isDirective(string) bool { return false }

func (phpINI) repeats(key string) bool {
	return slices.Contains([]string{"extension", "zend_extension", "include"}, key)
}

func (phpINI) entry(src *source, start int) (*node, *Problem) {
	end := src.lineEnd(start)
	sign := strings.IndexAny(src.text[start:end], "=;")
	if sign < 0 || src.text[start+sign] == ';' {
		if sign >= 0 {
			end = start + sign
		}
		return keyAlone(src, span{start, src.skipBack(end, blanks)}), nil
	}
	n, problem := keyBefore(src, start, start+sign)
	if problem != nil {
		return nil, problem
	}
	pieces, end, problem := phpPieces(src, start+sign+1)
	if problem != nil {
		return nil, problem
	}
	n.text = valueBetween(src, start+sign+1, end)
	n.entry.end = n.text.end
	var value strings.Builder
	for _, piece := range pieces {
		value.WriteString(piece.value)
	}
	if n.value = value.String(); len(pieces) == 1 {
		n.style = pieces[0].style
	}
	return n, nil
}

type phpPiece struct {
	span
	style style
	value string
}

// phpPieces reads the value after a sign, up to the comment or line end that it returns.
func phpPieces(src *source, offset int) (pieces []phpPiece, end int, problem *Problem) {
	for offset = src.skip(offset, blanks); !endsPHPValue(src.at(offset)); {
		piece := phpPiece{span: span{offset, offset}}
		switch quote := src.at(offset); quote {
		case '"':
			piece.style = doubleQuoted
			piece.value, piece.end = unquotePHP(src, offset+1)
		case '\'':
			if value, _, closed := strings.Cut(src.text[offset+1:], "'"); closed {
				piece.style, piece.value, piece.end = singleQuoted, value, offset+len(value)+len("''")
			}
		default:
			for c := quote; !endsPHPValue(c) && c != '"' && c != '\''; c = src.at(piece.end) {
				piece.end += max(1, referenceLength(src.text[piece.end:]))
			}
			piece.value = src.slice(piece.span)
			if src.at(piece.end) != '\'' {
				piece.value = strings.TrimRight(piece.value, blanks)
			}
		}
		if piece.end <= offset {
			return nil, 0, src.problem(offset, "the quote is never closed")
		}
		if piece.style != bare || piece.value != "" {
			pieces = append(pieces, piece)
		}
		if offset = piece.end; piece.style == doubleQuoted { // PHP drops the blanks around double quotes
			offset = src.skip(offset, blanks)
		}
	}
	return pieces, offset, nil
}

func endsPHPValue(c byte) bool { return c == 0 || c == ';' || isBreak(c) }

// unquotePHP reads from after a double quote to the offset after the closing one, which is 0 if there is none.
func unquotePHP(src *source, offset int) (string, int) {
	var value strings.Builder
	for i := offset; i < len(src.text); i++ {
		c, next := src.text[i], src.at(i+1)
		closesPath := next == '"' && (src.at(i+2) == 0 || isBreak(src.at(i+2))) // as in "C:\"
		switch {
		case c == '"':
			return value.String(), i + 1
		case c == '\\' && strings.IndexByte(`\"$`, next) >= 0 && !closesPath:
			c = next
			i++
		}
		value.WriteByte(c)
	}
	return "", 0
}

var (
	// escapePHP closes and reopens the quotes where a \" would end its line, and so the value.
	escapePHP = strings.NewReplacer(`\`, `\\`, "\"\n", "\\\"\"\"\n", "\"\r", "\\\"\"\"\r", `"`, `\"`, "$", `\$`).Replace

	phpWord     = regexp.MustCompile(`^[\w./:@,+%*-]*$`)
	phpConstant = regexp.MustCompile(`^[A-Z_]\w*$`)
	phpKeyword  = regexp.MustCompile(`^(?i:true|on|yes|false|off|no|none|null)$`)
	phpVariable = regexp.MustCompile(`\$\{[^{}"'\\\r\n]+\}`) // which a reference looks like
	phpKey      = regexp.MustCompile(`^[^\s=;&|^$~(){}!"\[#][^\t\r\n=;&|^$~(){}!"\[]*(\[[\w.-]*\])?$`)

	phpErrorLevel = `[ ~(]*(E_[A-Z_]+|-?\d+)[ )]*`
	phpErrorMask  = regexp.MustCompile(`^` + phpErrorLevel + `([|&^]` + phpErrorLevel + `)*$`)
)

// split knows a section by its spelling, since PHP's own keys have dots and need none: Date.date.timezone and
// opcache.opcache.jit have one, and opcache.jit does not.
func (phpINI) split(name string) (section, key string) {
	section, key, dotted := strings.Cut(name, ".")
	isTitle := section != strings.ToLower(section) || strings.Contains(section, " ")
	if dotted && (isTitle || strings.HasPrefix(key, section+".")) {
		return section, key
	}
	return "", name
}

func (phpINI) objectToKey(_, key string) string {
	if !phpKey.MatchString(key) || key != strings.TrimSpace(key) || phpKeyword.MatchString(key) {
		return `PHP reads no key that is empty, is a word such as yes or null, or holds one of = ; & | ^ $ ~ ( ) { } ! "`
	}
	return ""
}

// isPHPLiteral reports whether PHP reads bare text as it stands.
func isPHPLiteral(text string) bool {
	return phpWord.MatchString(text) && !phpConstant.MatchString(text) && !phpKeyword.MatchString(text)
}

// isErrorMask reports whether a value is error levels, which in quotes would count as 0.
func isErrorMask(key, value string) bool {
	return strings.Contains(key, "error_reporting") && phpErrorMask.MatchString(value) &&
		strings.Count(value, "(") == strings.Count(value, ")")
}

// spell leaves On and Off to PHP only in the place of such a word, and a ${NAME} only if old has it.
func (p phpINI) spell(w iniWriter, old *node, value string) string {
	isSwitch := old.style == bare && phpKeyword.MatchString(old.value) && phpKeyword.MatchString(value)
	if (isSwitch || isErrorMask(old.ini.key, value)) && w.readsBack(old, value, w.after(old), value) {
		return value
	}
	open := openPHPVariables(old)
	var text strings.Builder
	expands, done := false, 0
	for _, at := range phpVariable.FindAllStringIndex(value, -1) {
		if variable := value[at[0]:at[1]]; open[variable] || isReference(variable) {
			text.WriteString(escapePHP(value[done:at[0]]) + variable)
			expands, done = expands || open[variable], at[1]
		}
	}
	escaped := `"` + text.String() + escapePHP(value[done:]) + `"`
	if expands {
		return escaped
	}
	return p.literal(w, old, value, escaped)
}

// openPHPVariables returns each ${NAME} that PHP expands in n.
func openPHPVariables(n *node) map[string]bool {
	if n.style == singleQuoted {
		return nil
	}
	return tokens(phpVariable, strings.NewReplacer(`\\`, "", `\$`, "").Replace(withoutReferences(n.spelling)))
}

// literal spells a value of which PHP works nothing out. It uses escapes last, since only PHP knows them.
func (phpINI) literal(w iniWriter, old *node, value, escaped string) string {
	own := withoutReferences(value)
	fitsSingle := value != "" && !strings.Contains(value, "'")
	switch {
	case old.style == bare && isPHPLiteral(own) && w.readsBack(old, value, w.after(old), value):
		return value
	case old.style == singleQuoted && fitsSingle:
		return "'" + value + "'"
	case !strings.ContainsAny(own, `"\`) && !strings.Contains(own, "${"):
		return `"` + value + `"`
	case fitsSingle:
		return "'" + value + "'"
	}
	return escaped
}

func (p phpINI) fill(w iniWriter, n *node, fills []filled) {
	pieces, _, _ := phpPieces(w.source, n.text.start) // it has been parsed
	own := withoutReferences(w.slice(n.text))
	computes := n.style == bare && strings.ContainsAny(own, "|&^~!()")
	switch {
	case n.style == bare && len(pieces) == 1 && isErrorMask(n.ini.key, n.value):
		w.replace(n.text, n.value)
	case len(pieces) == 1 && !computes && len(openPHPVariables(n)) == 0:
		w.replace(n.text, p.literal(w, n, n.value, `"`+escapePHP(n.value)+`"`))
	default: // the author's constants and variables stay as they are
		for _, f := range fills {
			for pieces[0].end < f.end {
				pieces = pieces[1:]
			}
			p.fillPiece(w, n, pieces[0], f)
		}
	}
}

func (phpINI) fillPiece(w iniWriter, n *node, piece phpPiece, f filled) {
	before := w.at(f.start - 1)
	switch {
	case piece.style == singleQuoted && (f.value == "" || strings.Contains(f.value, "'")),
		piece.style != singleQuoted && (before == '$' || before == '\\'):
		w.refuse(n.key, "the item's value cannot be joined safely with what is around it: put all of it in double quotes")
	case piece.style == singleQuoted || piece.style == bare && isDigits(f.value):
		w.replace(f.span, f.value)
	case piece.style == doubleQuoted && isBreak(w.at(f.end)) && strings.HasSuffix(f.value, `"`):
		w.replace(f.span, escapePHP(f.value)+`""`)
	case piece.style == doubleQuoted:
		w.replace(f.span, escapePHP(f.value))
	default:
		w.replace(f.span, `"`+escapePHP(f.value)+`"`)
	}
}

// isPHPMain reports whether a section is php.ini's general one. PHP itself reads past all sections but those
// for a path or host, so a key there and the same key in another section are one setting.
func isPHPMain(section string) bool { return section == "" || section == "PHP" }

func isPHPScoped(section string) bool {
	upper := strings.ToUpper(section)
	return strings.HasPrefix(upper, "PATH=") || strings.HasPrefix(upper, "HOST=")
}
