package disconf

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// outcome is how a reported value stands to a file's.
type outcome int

const (
	same outcome = iota
	stale
	// trimmed is text without the blanks at its ends: an earlier value, or the work of a client that trims.
	trimmed
	// unconvertible is a value that the field's type does not take. The field keeps its old one through any reload.
	unconvertible
)

// compareValue tells a field's type from its JSON. The client trims and converts text for booleans, ints, longs and
// doubles. For any other type, float included, it keeps the text as it is, with the blanks at its end.
func compareValue(text string, held json.RawMessage) outcome {
	switch written := string(held); {
	case isString(held):
		var heldText string
		if json.Unmarshal(held, &heldText) != nil {
			return stale
		}
		return compareText(text, heldText)
	case written == "true", written == "false":
		return sameIf(strings.EqualFold(trim(text), "true") == (written == "true"))
	default:
		return compareNumber(trim(text), written)
	}
}

func compareText(text, held string) outcome {
	if held != text && held == trim(text) {
		return trimmed
	}
	return sameIf(held == text)
}

// compareNumber relies on Java writing every double with a point.
func compareNumber(text, held string) outcome {
	heldDouble, err := strconv.ParseFloat(held, 64)
	if err != nil { // the default of a field of some other type
		return stale
	}
	double, isDouble := parseDouble(text)
	heldLong, err := strconv.ParseInt(held, 10, 64)
	if err != nil {
		if !isDouble {
			return unconvertible
		}
		return sameIf(double == heldDouble)
	}
	if long, err := strconv.ParseInt(strings.Map(asciiDigit, text), 10, 64); err == nil {
		return sameIf(long == heldLong)
	}
	if isDouble && double == heldDouble { // 5.0 is no long, but a field that has stayed at 5 has what was meant
		return same
	}
	return unconvertible
}

// javaDouble is the decimal and the hexadecimal form that Double.valueOf takes.
var javaDouble = regexp.MustCompile(
	`(?i)^([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|0x[\da-f.]+p[-+]?\d+))[fd]?$`)

// parseDouble refuses what is not finite, which the client cannot report.
func parseDouble(text string) (float64, bool) {
	match := javaDouble.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	double, err := strconv.ParseFloat(match[1], 64)
	return double, err == nil
}

// asciiDigit translates the digits of other scripts, which Long.valueOf takes. Each script has them in a row from 0.
func asciiDigit(r rune) rune {
	for _, digits := range unicode.Nd.R16 {
		if rune(digits.Lo) <= r && r <= rune(digits.Hi) {
			return '0' + (r-rune(digits.Lo))%10
		}
	}
	return r
}

func isString(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte(`"`)) }

func sameIf(equal bool) outcome {
	if equal {
		return same
	}
	return stale
}

// trim is Java's.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }
