package spring

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// property has a string, a bool or a json.Number for its value.
type property struct {
	key   string
	value any
}

// properties is a flat JSON object that keeps its order.
type properties []property

// MarshalJSON writes the object.
func (p properties) MarshalJSON() ([]byte, error) {
	text := bytes.NewBufferString("{")
	for i, member := range p {
		key, _ := json.Marshal(member.key) // strings always encode
		value, err := json.Marshal(member.value)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text.WriteByte(',')
		}
		fmt.Fprintf(text, "%s:%s", key, value)
	}
	return append(text.Bytes(), '}'), nil
}

// distinct keeps the first place and the last value of each key.
func (p properties) distinct() (kept properties) {
	places := make(map[string]int, len(p))
	for _, member := range p {
		if at, twice := places[member.key]; twice {
			kept[at] = member
		} else {
			places[member.key], kept = len(kept), append(kept, member)
		}
	}
	return kept
}

type source struct {
	Name       string     `json:"name"`
	Properties properties `json:"source"`
}

type documentsKey struct {
	name string
	compat.Version
}

// documents reads a file. The last of its documents wins, and so comes first.
func (f file) documents(profiles []string) (documents []*document, err error) {
	entry, scope := f.entry, f.held.Scope
	entry.Name += f.readAs
	key := documentsKey{entry.Name, compat.VersionOf(entry)}
	read, err := delivery.Derive(f.held, key, func() ([]properties, error) { return readDocuments(entry) })
	if err != nil { // the cause may quote a secret
		const text = "%s of %s cannot be read in the format of its name"
		return nil, problem.Refuse(problem.Internal, text, f.entry.Name, scope.Name())
	}
	name := f.entry.Name
	if strings.EqualFold(name, sharedApp+path.Ext(name)) {
		name = strings.ToLower(name)
	}
	// The Java client ranks a source as profile-specific if its name has "-PROFILE".
	name = strings.TrimSuffix(scope.App+"-"+scope.Env, "-"+noProfile) + "/" + scope.Version + "/" + name
	for i, flat := range slices.Backward(read) {
		conditions := flat.values(activationKey)
		d := &document{
			file: f, source: source{name, flat},
			conditional: conditions != nil, active: conditions == nil || meets(profiles, conditions),
		}
		if len(read) > 1 {
			d.Name += fmt.Sprintf(" (document #%d)", i)
		}
		documents = append(documents, d)
	}
	return documents, nil
}

// sourcesOf keeps the documents that are served.
func sourcesOf(documents []*document) (sources []source) {
	for _, d := range documents {
		if d.active && len(d.Properties) > 0 {
			sources = append(sources, d.source)
		}
	}
	return sources
}

func readDocuments(entry wire.Entry) (documents []properties, err error) {
	named, _ := format.ByName(entry.Name)
	file := compat.As(entry, named)
	// For YAML this only refuses what is past the limits.
	whole, err := file.Parse()
	if err != nil {
		return nil, err
	}
	text, _ := file.Text() // it has parsed
	switch named {
	case format.YAML:
		return readYAML(text)
	case format.XML:
		return readXML(text)
	case format.Properties:
		for _, part := range format.SplitProperties(text) {
			parsed, err := format.File{Format: named, Content: []byte(part)}.Parse()
			if err != nil {
				return nil, err
			}
			documents = append(documents, typed(parsed))
		}
		return documents, nil
	}
	return []properties{typed(whole)}, nil
}

// readXML reads the XML form of Java's properties. Other XML has no document.
func readXML(text string) ([]properties, error) {
	var root struct {
		XMLName xml.Name
		Entries []struct {
			Key   string `xml:"key,attr"`
			Value string `xml:",chardata"`
		} `xml:"entry"`
	}
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(&root); root.XMLName.Local != "properties" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var flat properties
	for _, entry := range root.Entries {
		flat = append(flat, property{entry.Key, entry.Value})
	}
	return []properties{flat.distinct()}, nil
}

func typed(document *format.Document) (flat properties) {
	for _, key := range document.Keys {
		var value any = key.Value
		switch number, finite := key.Decimal(); {
		case key.Type == format.Number && finite:
			value = json.Number(number)
		case key.Type == format.Bool:
			value = key.Value == "true"
		case key.Type == format.Null || key.Type == format.EmptyList:
			value = ""
		case key.Type == format.EmptyMap:
			continue
		}
		flat = append(flat, property{key.Name, value})
	}
	return flat
}
