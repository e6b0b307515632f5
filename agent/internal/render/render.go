// Package render turns a release into what the host's settings ask for: files, and a child's environment.
package render

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/agent/internal/discovery"
	"github.com/rollcall-config/rollcall/agent/internal/folder"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Renderer makes the files of one scope.
type Renderer struct {
	scope     *config.Scope
	host      Host
	templates map[string]*template.Template
}

// Host is what templates know of the instance.
type Host struct {
	Instance string
	Labels   map[string]string
}

// New reads and parses the scope's templates.
func New(scope *config.Scope, host Host) (*Renderer, error) {
	r := &Renderer{scope: scope, host: host, templates: map[string]*template.Template{}}
	for _, rule := range scope.Rules {
		if rule.Template != "" {
			parsed, err := parseTemplate(rule.Template)
			if err != nil {
				return nil, err
			}
			r.templates[rule.Template] = parsed
		}
	}
	return r, nil
}

// Providers lists a service's providers.
type Providers func(recipe.Query) ([]discovery.Provider, error)

// Files lists all that the release should leave on disk, and names those that depend on providers.
// read gives the files that it is merged into.
func (r *Renderer) Files(release *client.Release, read func(dest string) ([]byte, error), providers Providers) (files []folder.File, live []string, err error) {
	listed := map[string]bool{}
	merger := merger{read: read}
	for _, rule := range r.scope.Rules {
		listed[rule.Name] = true
		entry, found := release.Entry(wire.Ref{Kind: wire.File, Name: rule.Name})
		file := newFile(rule, entry)
		switch {
		case rule.Template != "":
			noting := func(service recipe.Query) ([]discovery.Provider, error) {
				live = append(live, file.Name)
				return providers(service)
			}
			file.Content, file.Secret, err = r.execute(rule.Template, release, noting)
		case rule.Merge:
			file.Borrowed = true
			file.Content, err = merger.merge(rule, entry, found)
		case !found:
			continue
		}
		if err != nil {
			return nil, nil, err
		}
		files = append(files, file)
	}
	for _, entry := range release.Entries {
		if entry.Kind == wire.File && !listed[entry.Name] && !r.scope.ListedOnly {
			files = append(files, newFile(config.Rule{Dest: entry.Name, Placement: r.scope.Placement}, entry))
		}
	}
	notes, err := merger.notes()
	return append(files, notes...), live, err
}

// Mark adds the scope's marker file, if it has one, and returns the marker. That is a digest of the other files, so a release
// that changes none reloads nothing. It is keyed with the token, since a short secret can be guessed from a plain digest.
func (r *Renderer) Mark(files []folder.File) (marked []folder.File, marker string) {
	if r.scope.Marker.Name == "" {
		return files, ""
	}
	digest := hmac.New(sha256.New, []byte(r.scope.Token))
	for _, file := range files {
		fmt.Fprintf(digest, "%q %d\n", file.Dest, len(file.Content))
		digest.Write(file.Content)
	}
	marker = hex.EncodeToString(digest.Sum(nil)[:8])
	content := strings.ReplaceAll(r.scope.Marker.Text, config.MarkerPlace, marker) + "\n"
	rule := config.Rule{Dest: r.scope.Marker.Name, Placement: r.scope.Placement}
	return append(files, newFile(rule, wire.Entry{Content: []byte(content)})), marker
}

func newFile(rule config.Rule, entry wire.Entry) folder.File {
	name := rule.Dest
	if filepath.IsAbs(name) {
		name = rule.Name
	}
	if name == "" {
		name = filepath.Base(rule.Dest)
	}
	return folder.File{
		Name: name, Dest: rule.Dest, Content: entry.Content, Secret: entry.Secret,
		Mode: rule.Mode, Owner: rule.Owner, InPlace: rule.InPlace,
	}
}

func fileOf(entry wire.Entry) format.File {
	return format.File{Format: format.Format(entry.Format), Charset: entry.Charset, Content: entry.Content}
}

func findFile(release *client.Release, name string) (wire.Entry, error) {
	entry, found := release.Entry(wire.Ref{Kind: wire.File, Name: name})
	if !found {
		return entry, fmt.Errorf("the release has no file %q", name)
	}
	return entry, nil
}

func parseEntry(entry wire.Entry) (*format.Document, error) {
	file := fileOf(entry)
	if !file.Format.Structured() {
		return nil, fmt.Errorf("%s has no keys: its format is %s", entry.Name, entry.Format)
	}
	document, err := file.Parse()
	if err != nil {
		return nil, withoutContent(entry.Name, err)
	}
	return document, nil
}

// withoutContent describes a fault in a file that may hold secrets.
func withoutContent(name string, err error) error {
	if problem, ok := errors.AsType[*format.Problem](err); ok {
		return fmt.Errorf("%s, line %d: %s", name, problem.Line, problem.Safe)
	}
	return fmt.Errorf("%s: %w", name, err)
}
