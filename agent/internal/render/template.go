package render

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/agent/internal/discovery"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// lookup gives templates their values, and only through functions: a map would let `index` turn a missing key into nothing.
type lookup struct {
	release   *client.Release
	labels    map[string]string
	providers Providers
	documents map[string]*format.Document
	// secret says that a secret was read.
	secret bool
}

type pair struct{ Name, Value string }

func newLookup(release *client.Release, labels map[string]string) *lookup {
	return &lookup{release: release, labels: labels, documents: map[string]*format.Document{}}
}

func parseTemplate(path string) (*template.Template, error) {
	content, err := config.ReadLimited(path)
	if err != nil {
		return nil, err
	}
	return template.New(filepath.Base(path)).Funcs((&lookup{}).functions()).Parse(strings.TrimPrefix(string(content), "\ufeff"))
}

func (r *Renderer) execute(path string, release *client.Release, providers Providers) (content []byte, secret bool, err error) {
	l := newLookup(release, r.host.Labels)
	l.providers = providers
	var output boundedBuffer
	data := struct {
		Scope    wire.Scope
		Instance string
	}{r.scope.Scope, r.host.Instance}
	err = r.templates[path].Funcs(l.functions()).Execute(&output, data)
	return output.content, l.secret, err
}

func (l *lookup) functions() template.FuncMap {
	return template.FuncMap{
		"item": l.item, "hasItem": l.hasItem, "items": l.items,
		"key": l.key, "hasKey": l.hasKey, "keys": l.keys,
		"file": l.file, "hasFile": l.hasFile, "label": l.label,
		"providers": l.listProviders,

		"upper": strings.ToUpper, "lower": strings.ToLower, "trim": strings.TrimSpace,
		"split":      split,
		"join":       func(separator string, parts []string) string { return strings.Join(parts, separator) },
		"replace":    func(from, to, text string) string { return strings.ReplaceAll(text, from, to) },
		"trimPrefix": func(prefix, text string) string { return strings.TrimPrefix(text, prefix) },
		"base64":     func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"json":       toJSON,
	}
}

// listProviders takes conditions such as "version=1.0.0" and "group=a,b".
func (l *lookup) listProviders(service string, conditions ...string) ([]discovery.Provider, error) {
	query := recipe.Query{Service: service}
	for _, condition := range conditions {
		switch name, value, _ := strings.Cut(condition, "="); {
		case name == "version" && value != "" && query.Version == "":
			query.Version = value
		case name == "group" && value != "" && query.Group == "":
			query.Group = value
		default:
			return nil, errors.New(`after the service, give "version=VERSION" or "group=GROUP", each at most once`)
		}
	}
	return l.providers(query)
}

func (l *lookup) hasItem(name string) bool {
	_, found := l.release.Entry(wire.Ref{Kind: wire.Item, Name: name})
	return found
}

func (l *lookup) hasFile(name string) bool {
	_, err := findFile(l.release, name)
	return err == nil
}

func (l *lookup) item(name string) (string, error) {
	entry, found := l.release.Entry(wire.Ref{Kind: wire.Item, Name: name})
	if !found {
		return "", fmt.Errorf("the release has no item %q", name)
	}
	l.secret = l.secret || entry.Secret
	return string(entry.Content), nil
}

func (l *lookup) items(prefix string) []pair {
	var items []wire.Entry
	for _, entry := range l.release.Entries {
		if entry.Kind == wire.Item {
			items = append(items, entry)
		}
	}
	var pairs []pair
	for _, entry := range withPrefix(items, prefix, func(e wire.Entry) string { return e.Name }) {
		l.secret = l.secret || entry.Secret
		pairs = append(pairs, pair{entry.Name, string(entry.Content)})
	}
	return pairs
}

func (l *lookup) file(name string) (string, error) {
	entry, err := findFile(l.release, name)
	if err != nil {
		return "", err
	}
	l.secret = l.secret || entry.Secret
	if entry.Format == string(format.Binary) {
		return string(entry.Content), nil
	}
	text, err := fileOf(entry).Text()
	if err != nil {
		return "", withoutContent(name, err)
	}
	return text, nil
}

func (l *lookup) document(name string) (*format.Document, error) {
	if document, ok := l.documents[name]; ok {
		return document, nil
	}
	entry, err := findFile(l.release, name)
	if err != nil {
		return nil, err
	}
	l.secret = l.secret || entry.Secret
	document, err := parseEntry(entry)
	if err == nil {
		l.documents[name] = document
	}
	return document, err
}

func (l *lookup) key(file, name string) (string, error) {
	document, err := l.document(file)
	if err != nil {
		return "", err
	}
	key, found := document.Effective(name)
	if !found {
		return "", fmt.Errorf("%s has no key %q", file, name)
	}
	return key.Value, nil
}

func (l *lookup) hasKey(file, name string) (bool, error) {
	document, err := l.document(file)
	if err != nil {
		return false, err
	}
	_, found := document.Effective(name)
	return found, nil
}

func (l *lookup) keys(file, prefix string) ([]pair, error) {
	document, err := l.document(file)
	if err != nil {
		return nil, err
	}
	var pairs []pair
	for _, key := range withPrefix(document.Keys, prefix, func(k format.Key) string { return k.Name }) {
		if key.Type != format.EmptyList && key.Type != format.EmptyMap {
			pairs = append(pairs, pair{key.Name, key.Value})
		}
	}
	return pairs, nil
}

// withPrefix selects by name. A prefix that is a whole name takes only that name and those below it:
// "hosts" takes "hosts[0]" and "hosts.a", and then not "hosts_old". Any other takes all that start with it.
func withPrefix[T any](all []T, prefix string, nameOf func(T) string) []T {
	var below, starting []T
	for _, one := range all {
		rest, starts := strings.CutPrefix(nameOf(one), prefix)
		if !starts {
			continue
		}
		starting = append(starting, one)
		if rest == "" || strings.ContainsAny(rest[:1], separators) {
			below = append(below, one)
		}
	}
	// A prefix such as "" or "hosts." is no name, whatever follows it.
	isName := prefix != "" && !strings.ContainsAny(prefix[len(prefix)-1:], separators)
	if isName && len(below) > 0 {
		return below
	}
	return starting
}

// separators start the next part of a name. Spring writes '.' and '[', .NET ':', and etcd and Consul '/'.
const separators = ".[:/"

func (l *lookup) label(name string) (string, error) {
	value, found := l.labels[name]
	if !found {
		return "", fmt.Errorf("this instance has no label %q", name)
	}
	return value, nil
}

func split(separator, text string) []string {
	if text == "" {
		return []string{}
	}
	return strings.Split(text, separator)
}

func toJSON(value any) (string, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

type boundedBuffer struct{ content []byte }

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if len(b.content)+len(data) > wire.MaxFileSize {
		return 0, fmt.Errorf("a template's output is larger than %d MiB", wire.MaxFileSize>>20)
	}
	b.content = append(b.content, data...)
	return len(data), nil
}
