package format

import (
	"strings"
)

// yamlType resolves a plain scalar by the core schema of YAML 1.2.
func yamlType(text string) Type {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return Null
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return Bool
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return Number
	}
	if _, ok := parseDecimal(text); ok || hasRadix(text, "0x", "0123456789abcdefABCDEF") || hasRadix(text, "0o", "01234567") {
		return Number
	}
	return String
}

func hasRadix(text, prefix, digits string) bool {
	rest, ok := strings.CutPrefix(text, prefix)
	return ok && rest != "" && strings.Trim(rest, digits) == ""
}

// The ways in which YAML parsers differ over a plain scalar.
const (
	doubtBool         = "YAML 1.1 parsers read this as a boolean, and YAML 1.2 parsers as a string"
	doubtOctal        = "parsers read a number with a leading zero as octal, as decimal or as a string"
	doubtNumber       = "some YAML parsers read this as a number, and others as a string"
	doubtDate         = "some YAML parsers read this as a date, and others as a string"
	doubtTrailingZero = "parsers read this as a number and drop its last zero"
	doubtLargeNumber  = "parsers that keep numbers as floating point lose digits of this one"
)

// yamlDoubt says how parsers differ over a plain scalar, or returns "" if they agree.
func yamlDoubt(text string) string {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "n", "N", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF":
		return doubtBool
	}
	if text == "" || strings.IndexByte("+-.0123456789", text[0]) < 0 {
		return ""
	}
	if d, ok := parseDecimal(text); ok {
		return decimalDoubt(d)
	}
	joined := strings.ReplaceAll(text, "_", "")
	unsigned := strings.ToLower(strings.TrimLeft(joined, "+-"))
	if yamlType(text) == Number && !strings.HasPrefix(text, "0o") {
		return ""
	}
	if joined != "" && yamlType(joined) == Number || unsigned != "" && yamlType(unsigned) == Number || hasRadix(unsigned, "0b", "01") || isSexagesimal(unsigned) {
		return doubtNumber
	}
	if parts := strings.SplitN(text, "-", 3); len(parts) == 3 && len(parts[0]) == 4 && isDigits(parts[0]) && len(parts[1]) <= 2 && isDigits(parts[1]) {
		if day, _, _ := strings.Cut(strings.NewReplacer("T", " ", "t", " ").Replace(parts[2]), " "); len(day) <= 2 && isDigits(day) {
			return doubtDate
		}
	}
	return ""
}

func decimalDoubt(d decimal) string {
	const largestExact = "9007199254740992" // 2^53
	switch {
	case d.hasLeadingZero() && !d.point:
		return doubtOctal
	case d.exponent != "" && (!d.point || isDigits(d.exponent[1:])):
		return doubtNumber
	case len(d.fraction) > 1 && strings.HasSuffix(d.fraction, "0"):
		return doubtTrailingZero
	case !d.point && (len(d.whole) > len(largestExact) || len(d.whole) == len(largestExact) && d.whole > largestExact):
		return doubtLargeNumber
	}
	return ""
}

// isSexagesimal reports whether YAML 1.1 reads text in base 60, as it does 22:22.
func isSexagesimal(text string) bool {
	text, fraction, _ := strings.Cut(text, ".")
	first, rest, ok := strings.Cut(text, ":")
	if !ok || !isDigits(first+fraction) {
		return false
	}
	for part := range strings.SplitSeq(rest, ":") {
		if !isDigits(part) || len(part) > 2 || len(part) == 2 && part[0] > '5' {
			return false
		}
	}
	return true
}
