package disconf

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// difference is how an ephemeral node's data departs from its entry.
type difference struct {
	// names never hold a value, nor a key of a secret file.
	names []string
	// curable says that a reload may end it. None ends that of a key which the file lacks: its field keeps the old value.
	curable bool
}

// compare follows disconf's rules. parse gives a file as Java properties, or nil.
func compare(entry wire.Entry, data []byte, parse func() *format.Document) (d difference) {
	if entry.Kind == wire.Item {
		if trim(string(data)) != trim(string(entry.Content)) {
			d = difference{[]string{entry.String()}, true}
		}
		return d
	}
	var held map[string]json.RawMessage
	if json.Unmarshal(data, &held) != nil {
		return difference{names: []string{entry.Name}}
	}
	if len(held) == 0 && !strings.HasSuffix(entry.Name, ".properties") {
		return d
	}
	document := parse()
	if document == nil {
		return difference{names: []string{entry.Name}}
	}
	for _, name := range slices.Sorted(maps.Keys(held)) {
		key, found := document.Lookup(name)
		if !found || !same(key.Value, plain(held[name])) {
			d.names, d.curable = append(d.names, entry.Name+"#"+name), d.curable || found
		}
	}
	if entry.Secret && d.names != nil {
		d.names = []string{entry.Name}
	}
	return d
}

// plain is a JSON string's text, and any other value as it is written.
func plain(value json.RawMessage) string {
	var text string
	if !bytes.HasPrefix(value, []byte(`"`)) || json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// javaDouble is the decimal form that Double.parseDouble takes.
var javaDouble = regexp.MustCompile(`^([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[fFdD]?$`)

func same(stored, held string) bool {
	if stored, held = trim(stored), trim(held); stored == held {
		return true
	}
	var numbers [2]float64
	for i, text := range []string{stored, held} {
		match := javaDouble.FindStringSubmatch(text)
		if match == nil {
			return false
		}
		numbers[i], _ = strconv.ParseFloat(match[1], 64) // one out of range is infinite, as in Java
	}
	return math.Abs(numbers[0]-numbers[1]) <= 0.001
}

// trim is Java's.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }
