package disconf

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

const byteOrderMark = "\uFEFF"

// difference is how an ephemeral node's data departs from its entry.
type difference struct {
	// names never hold a value, nor a key of a secret file.
	names []string
	// curable says that a reload may end it.
	curable bool
	// doubts name keys that the client has and the file lacks. Fields keep their default or their old value then,
	// but a client that holds a whole file drops such keys when it reloads, and the data does not say which it is.
	// They also name values that it holds trimmed.
	doubts []string
}

// readings are a properties file's keys. Either is nil if the file does not parse that way.
type readings struct {
	// meant is by the file's charset, and read is as the client has it: in UTF-8, with a BOM as part of the text.
	meant, read *format.Document
}

type readingKey compat.Version

func readingsIn(held *delivery.Held, entry wire.Entry) readings {
	both, _ := delivery.Derive(held, readingKey(compat.VersionOf(entry)), func() (readings, error) {
		meant := compat.Properties(held, entry)
		return readings{meant, asClientReads(entry, meant)}, nil
	})
	return both
}

func asClientReads(entry wire.Entry, meant *format.Document) *format.Document {
	if !slices.ContainsFunc(entry.Content, func(b byte) bool { return b == 0 || b >= utf8.RuneSelf }) {
		return meant // ASCII reads the same either way
	}
	text, _ := unicode.UTF8.NewDecoder().String(string(entry.Content)) // it replaces what does not decode
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked {
		text = `\uFEFF` + rest
	}
	document, err := format.File{Format: format.Properties, Content: []byte(text)}.Parse()
	if err != nil {
		return nil
	}
	return document.AsOne()
}

// compare asks whether a client that had just loaded the entry could report this data, and has what was meant.
// An item is reported as it was fetched, and a file as a JSON object of its keys or of the fields bound to them.
func compare(entry wire.Entry, data []byte, parse func() readings) (d difference) {
	if entry.Kind == wire.Item {
		switch compareText(string(entry.Content), string(data)) {
		case same:
		case trimmed:
			d.doubts = []string{entry.String()}
		default:
			d = difference{names: []string{entry.String()}, curable: true}
		}
		return d
	}
	var held map[string]json.RawMessage
	if json.Unmarshal(data, &held) != nil {
		return difference{names: []string{entry.Name}}
	}
	if !strings.HasSuffix(entry.Name, ".properties") { // the client takes keys from no other file
		return d
	}
	file := parse()
	if file.meant == nil || file.read == nil {
		return difference{names: []string{entry.Name}}
	}
	d = file.compare(held)
	return difference{qualify(entry, d.names), d.curable, qualify(entry, d.doubts)}
}

// compare names bare keys.
func (r readings) compare(held map[string]json.RawMessage) (d difference) {
	hasFields := false
	var lacking []string
	for _, name := range slices.Sorted(maps.Keys(held)) {
		hasFields = hasFields || !isString(held[name])
		unmarked := strings.TrimPrefix(name, byteOrderMark)
		read, isRead := r.read.Lookup(name)
		meant, isMeant := r.meant.Lookup(unmarked)
		switch {
		case !isRead && !isMeant:
			lacking = append(lacking, name)
		case !isRead: // a BOM or the charset hides the key
			d.names = append(d.names, name)
		case !isMeant && unmarked != name: // a BOM makes a key of a first line that has none
		default:
			outcome := compareValue(read.Value, held[name])
			garbled := !isMeant || unmarked != name || meant.Value != read.Value
			if outcome == trimmed && !garbled {
				d.doubts = append(d.doubts, name)
			} else if outcome != same || garbled {
				d.names = append(d.names, unmarked)
			}
			d.curable = d.curable || outcome == stale
		}
	}
	if !hasFields {
		d.doubts = append(d.doubts, lacking...)
	}
	return d
}

func qualify(entry wire.Entry, keys []string) (names []string) {
	if entry.Secret && keys != nil {
		return []string{entry.Name}
	}
	for _, key := range keys {
		names = append(names, entry.Name+"#"+key)
	}
	return names
}
