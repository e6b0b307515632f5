package bundle

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const manifestVersion = "1"

type manifest struct {
	extends *[]string // nil leaves the parents as they are
	items   []Entry
	files   map[string]fileSettings
	// These name entries, as file:NAME or item:NAME.
	secrets, plain, literal []string
}

type fileSettings struct{ format, charset string }

// parseManifest takes every value as it is written, so 0072 and NO stay text.
func parseManifest(content []byte) (manifest, error) {
	var m manifest
	document, err := format.File{Format: format.YAML, Content: content}.Parse()
	if err != nil || len(document.Keys) == 0 {
		return m, err
	}
	trees := document.Trees()
	if len(trees) > 1 {
		return m, problem.Errorf("the file must be one document, with no second '---'")
	}
	tree := trees[0]
	if top, ok := tree.(map[string]any); ok && top["version"] != nil {
		if version, _ := top["version"].(format.Key); version.Value != manifestVersion {
			return m, problem.Errorf("version %.20q is not %s, the one that this Rollcall reads",
				version.Value, manifestVersion)
		}
	}
	m.files = map[string]fileSettings{}
	err = eachField(tree, "the file", func(name string, value any) (err error) {
		switch name {
		case "version":
			return nil
		case "extends":
			return m.readExtends(value)
		case "items":
			return eachEntry(value, name, m.readItem)
		case "files":
			return eachEntry(value, name, m.readFile)
		case "secrets":
			m.secrets, err = entryNames(value, name)
		case "plain":
			m.plain, err = entryNames(value, name)
		case "literal":
			m.literal, err = entryNames(value, name)
		default:
			err = problem.Errorf("unknown setting %.80q: use version, extends, items, files, secrets, plain or literal",
				name)
		}
		return err
	})
	return m, err
}

func (m *manifest) readExtends(value any) error {
	parents, err := list(value, "extends")
	if err != nil {
		return err
	}
	for _, parent := range parents {
		if _, err := wire.ParseScope(parent); err != nil {
			return problem.Errorf("extends: %v", err)
		}
	}
	m.extends = &parents
	return nil
}

func (m *manifest) readItem(name string, value any) error {
	if err := (wire.Ref{Kind: wire.Item, Name: name}).Check(); err != nil {
		return err
	}
	text, err := scalar(value, fmt.Sprintf("item %q", name))
	if err != nil {
		return err
	}
	content := []byte(text)
	m.items = append(m.items, Entry{Kind: wire.Item, Name: name, Content: content})
	return nil
}

func (m *manifest) readFile(name string, value any) error {
	what := fmt.Sprintf("file %.200q", name)
	return eachField(value, what, func(setting string, value any) error {
		text, err := scalar(value, what+": "+setting)
		if err != nil {
			return err
		}
		file := m.files[name]
		switch setting {
		case "format":
			var parsed format.Format
			parsed, err = format.ParseFormat(text)
			file.format = string(parsed)
		case "charset":
			file.charset, err = format.ParseCharset(text)
		default:
			err = problem.Errorf("unknown setting %.80q: use format or charset", setting)
		}
		if err != nil {
			return problem.Errorf("%s: %v", what, err)
		}
		m.files[name] = file
		return nil
	})
}

func entryNames(value any, setting string) ([]string, error) {
	names, err := list(value, setting)
	for i, text := range names {
		kind, written, _ := strings.Cut(text, ":")
		name, badSelector := wire.OverrideName(written, "")
		ref := wire.Ref{Kind: wire.Kind(kind), Name: name}
		switch {
		case badSelector != nil && (ref.Kind == wire.File || ref.Kind == wire.Item):
			return nil, badSelector
		case ref.Check() != nil:
			// The message leaves the text out, since someone may have written a secret itself here.
			return nil, problem.Errorf("%s holds names only, each as file:NAME or item:NAME", setting)
		}
		names[i] = ref.String()
	}
	return names, err
}

// eachEntry is [eachField] for fields that are named after entries. It takes any spelling of a selector.
func eachEntry(value any, what string, read func(name string, value any) error) error {
	seen := map[string]bool{}
	return eachField(value, what, func(written string, value any) error {
		name, err := wire.OverrideName(written, "")
		if err != nil {
			return err
		}
		if seen[name] {
			return problem.Errorf("%.400q is named twice, with two spellings of its selector", name)
		}
		seen[name] = true
		return read(name, value)
	})
}

func eachField(value any, what string, read func(name string, value any) error) error {
	fields, ok := value.(map[string]any)
	if key, _ := value.(format.Key); !ok && key.Type != format.Null && key.Type != format.EmptyMap {
		return problem.Errorf("%s must be a mapping of 'name: value' lines", what)
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := read(name, fields[name]); err != nil {
			return err
		}
	}
	return nil
}

func scalar(value any, what string) (string, error) {
	key, ok := value.(format.Key)
	if !ok || key.Type == format.EmptyList || key.Type == format.EmptyMap {
		return "", problem.Errorf("%s must be one value, not a list or a mapping: put it in quotes if it is text", what)
	}
	return key.Value, nil
}

// list also takes one value without brackets.
func list(value any, what string) ([]string, error) {
	texts := []string{}
	values, ok := value.([]any)
	if key, _ := value.(format.Key); !ok && key.Type != format.Null && key.Type != format.EmptyList {
		values = []any{value}
	}
	for _, value := range values {
		text, err := scalar(value, "each of "+what)
		if err != nil {
			return nil, err
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// describe joins a scope's files with what the manifest says.
func (m manifest) describe(files []Entry) (Scope, error) {
	for i, file := range files {
		files[i].Format, files[i].Charset = m.files[file.Name].format, m.files[file.Name].charset
		delete(m.files, file.Name)
	}
	// Settings for a file that is not there may be a misspelt name, which matters only if they say something.
	for _, name := range slices.Sorted(maps.Keys(m.files)) {
		implied, _ := format.ByName(wire.BaseName(name))
		byExtension, _ := format.ByName("file" + path.Ext(wire.BaseName(name))) // such as ini for php.ini
		file := m.files[name]
		isImplied := slices.Contains([]format.Format{"", implied, byExtension}, format.Format(file.format))
		if !isImplied || file.charset != "" && file.charset != format.DefaultCharset {
			return Scope{}, problem.Errorf("files names %.200q, which is not there: correct the name or remove it", name)
		}
	}
	edit := Scope{Entries: append(files, m.items...), Extends: m.extends, Keep: m.secrets}
	secrets, plain, literal := setOf(m.secrets), setOf(m.plain), setOf(m.literal)
	for i, change := range edit.Entries {
		ref := wire.Ref{Kind: change.Kind, Name: change.Name}
		edit.Entries[i].Plain, edit.Entries[i].Literal = plain[ref.String()], literal[ref.String()]
		if secrets[ref.String()] {
			return Scope{}, problem.Errorf("%.200q is listed under secrets, but its content is here too: "+
				"remove the content, and publish it as a secret", ref)
		}
	}
	return edit, nil
}

func setOf(names []string) map[string]bool {
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// formatManifest quotes every name and value. Go's escapes are a subset of YAML's.
func formatManifest(edit Scope) ([]byte, error) {
	var items, files, extends, secrets bytes.Buffer
	for _, change := range edit.Entries {
		if change.Kind == wire.Item {
			if !utf8.Valid(change.Content) {
				return nil, invalid("item %q is not UTF-8", change.Name)
			}
			fmt.Fprintf(&items, "  %q: %q\n", change.Name, change.Content)
			continue
		}
		var settings []string
		if change.Format != "" {
			settings = append(settings, "format: "+change.Format)
		}
		if change.Charset != "" {
			settings = append(settings, "charset: "+change.Charset)
		}
		if settings != nil {
			fmt.Fprintf(&files, "  %q: {%s}\n", change.Name, strings.Join(settings, ", "))
		}
	}
	text := []byte("version: " + manifestVersion + "\n")
	if edit.Extends != nil {
		if len(*edit.Extends) == 0 {
			text = append(text, "extends: []\n"...)
		}
		for _, parent := range *edit.Extends {
			fmt.Fprintf(&extends, "  - %q\n", parent)
		}
	}
	for _, secret := range edit.Keep {
		fmt.Fprintf(&secrets, "  - %q\n", secret)
	}
	section := func(name string, lines *bytes.Buffer) {
		if lines.Len() > 0 {
			text = fmt.Appendf(text, "%s:\n%s", name, lines)
		}
	}
	section("extends", &extends)
	section("items", &items)
	section("files", &files)
	section("secrets", &secrets)
	return text, nil
}
