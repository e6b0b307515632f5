package spring

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// sourceFiles are a scope's property sources, the highest first.
var sourceFiles = []string{"application.properties", "application.yml", "application.yaml", "application.json", "application.toml"}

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

// propertySources lists the documents of the scopes' files that the profiles activate, the highest first.
func propertySources(scopes []*delivery.Held, profiles []string) (sources []source, err error) {
	for _, held := range scopes {
		// The Java client ranks a source as profile-specific if its name has "-PROFILE".
		place := strings.TrimSuffix(held.Scope.App+"-"+held.Scope.Env, "-"+noProfile) + "/" + held.Scope.Version
		for _, name := range sourceFiles {
			entry, found := compat.Find(held.Stable(), wire.Ref{Kind: wire.File, Name: name})
			if !found {
				continue
			}
			documents, err := delivery.Derive(held, documentsKey{name, compat.VersionOf(entry)}, func() ([]properties, error) { return readDocuments(entry) })
			if err != nil { // the cause may quote a secret
				return nil, problem.Refuse(problem.Internal, "%s of %s cannot be read in the format of its name", name, held.Scope.Name())
			}
			for i, document := range slices.Backward(documents) {
				next := source{place + "/" + name, document}
				if len(documents) > 1 {
					next.Name += fmt.Sprintf(" (document #%d)", i)
				}
				if len(document) > 0 && active(document, profiles) {
					sources = append(sources, next)
				}
			}
		}
	}
	return sources, nil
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
