package format

import (
	"cmp"
	"strconv"
	"strings"
)

// decimal is a number in base ten, taken apart.
type decimal struct {
	sign, whole, fraction, exponent string // the exponent with its letter
	point                           bool
}

// parseDecimal accepts the widest usual spelling: +1, 007, .5, 5., 1e3.
func parseDecimal(text string) (d decimal, ok bool) {
	if text == "" || strings.IndexByte("+-.0123456789", text[0]) < 0 {
		return d, false
	}
	if text[0] == '+' || text[0] == '-' {
		d.sign, text = text[:1], text[1:]
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		text, d.exponent = text[:i], text[i:]
		digits := d.exponent[1:]
		if digits != "" && (digits[0] == '+' || digits[0] == '-') {
			digits = digits[1:]
		}
		if !isDigits(digits) {
			return d, false
		}
	}
	d.whole, d.fraction, d.point = strings.Cut(text, ".")
	return d, isDigits(d.whole + d.fraction)
}

func (d decimal) hasLeadingZero() bool { return len(d.whole) > 1 && d.whole[0] == '0' }

func normalDecimal(text string) (string, bool) {
	d, ok := parseDecimal(text)
	if !ok {
		return "", false
	}
	normal := strings.TrimPrefix(d.sign, "+") + cmp.Or(strings.TrimLeft(d.whole, "0"), "0")
	if d.fraction != "" {
		normal += "." + d.fraction
	}
	return normal + d.exponent, true
}

func isJSONNumber(text string) bool {
	d, ok := parseDecimal(text)
	return ok && d.sign != "+" && d.whole != "" && !d.hasLeadingZero() && d.point == (d.fraction != "")
}

// evidentType is the type of a value that comes with none: a Number or Bool only
// if any parser would print it again as it is written, so not 0072, 1.10 or 1e3.
func evidentType(value string) Type {
	if value == "true" || value == "false" {
		return Bool
	}
	if !isJSONNumber(value) {
		return String
	}
	if n, err := strconv.ParseInt(value, 10, 64); err == nil && strconv.FormatInt(n, 10) == value {
		return Number
	}
	if x, err := strconv.ParseFloat(value, 64); err == nil && strings.Contains(value, ".") {
		if shortest := strconv.FormatFloat(x, 'f', -1, 64); shortest == value || shortest+".0" == value {
			return Number
		}
	}
	return String
}
