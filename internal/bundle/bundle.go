// Package bundle reads and writes a scope as a folder or a zip: its own files under their
// names, and an optional manifest with its parents, items, formats and the names of its secrets.
// Overrides of files are in a folder of their own, and among the entries under their full names.
// A tree is a folder or zip of such scopes, each at app/version/env.
//
// Every error about what is read is an [*problem.Error].
package bundle

import (
	"io"
	"path"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Manifest is the name of the file that holds what a scope has besides its files.
const Manifest = ".rollcall.yaml"

const (
	// MaxZipSize leaves room for the headers of a release that does not compress.
	MaxZipSize = wire.MaxReleaseSize + 8<<20
	// maxTreeFiles bounds all scopes of a tree together.
	maxTreeFiles = 20000
)

// Scope is what a folder or a zip holds of one scope.
type Scope struct {
	Entries []Entry
	// Extends is nil if the manifest says nothing of parents.
	Extends *[]string
	// Keep names the secrets that were left out, as file:NAME or item:NAME.
	Keep []string
}

// Entry is a file or an item. Format and Charset are empty unless the manifest declares them.
type Entry struct {
	Kind            wire.Kind
	Name            string
	Content         []byte
	Format, Charset string
	// Plain says that it is no secret, whatever it holds. Literal lets it have text in place of a reference.
	Plain, Literal bool
}

// NamedScope is one scope of a tree.
type NamedScope struct {
	Name string
	Scope
}

// A member is a file of a folder or zip that has not been read yet.
type member struct {
	name    string // a slash path below the folder
	size    uint64
	regular bool
	open    func() (io.ReadCloser, error)
}

// isLitter reports whether a file or folder is one that a desktop or a version control system leaves behind.
func isLitter(base string) bool {
	switch strings.ToLower(base) {
	case ".git", ".gitkeep", ".hg", ".svn", ".ds_store", "__macosx", "thumbs.db":
		return true
	}
	return strings.HasPrefix(base, "._")
}

func invalid(format string, args ...any) error {
	return problem.Refuse(problem.Invalid, format, args...)
}

func tooLarge(format string, args ...any) error {
	return problem.Refuse(problem.TooLarge, format, args...)
}

// checkMembers refuses whatever can be refused before a byte of content is read.
func checkMembers(members []member) error {
	var total uint64
	for _, m := range members {
		limit := uint64(wire.MaxFileSize)
		if path.Base(m.name) == Manifest {
			limit = wire.MaxReleaseSize
		}
		switch total += m.size; {
		case !m.regular:
			return invalid("%.200q is a link or a special file: only plain files can be published", m.name)
		case m.size > limit:
			return tooLarge("%.200q is larger than the limit of %d MiB for a file", m.name, limit>>20)
		case total > wire.MaxReleaseSize:
			return tooLarge("the files together are larger than the limit of %d MiB", wire.MaxReleaseSize>>20)
		}
	}
	return nil
}

func (m member) read() ([]byte, error) {
	file, err := m.open()
	if err != nil {
		return nil, invalid("cannot read %.200q: %v", m.name, err)
	}
	defer file.Close()
	// Asking for one byte more makes a zip compare its checksum, and shows a size that was not true.
	content, err := io.ReadAll(io.LimitReader(file, int64(m.size)+1))
	if err != nil {
		return nil, invalid("cannot read %.200q: %v", m.name, err)
	}
	if uint64(len(content)) != m.size {
		return nil, invalid("%.200q changed while it was read", m.name)
	}
	return content, nil
}

// readScope reads the members of one scope, all of which are below folder ("" or a path that ends in '/').
func readScope(folder string, members []member) (Scope, error) {
	var settings manifest
	at := slices.IndexFunc(members, func(m member) bool { return m.name == folder+Manifest })
	if at >= 0 {
		content, err := members[at].read()
		if err != nil {
			return Scope{}, err
		}
		if settings, err = parseManifest(content); err != nil {
			return Scope{}, invalid("%s%s: %v", folder, Manifest, err)
		}
		members = slices.Concat(members[:at], members[at+1:])
	}
	if len(members)+len(settings.items) > wire.MaxEntries {
		return Scope{}, tooLarge("a scope has at most %d entries", wire.MaxEntries)
	}
	files, err := readFiles(folder, members)
	if err != nil {
		return Scope{}, err
	}
	edit, err := settings.describe(files)
	if err != nil {
		return Scope{}, invalid("%s%s: %v", folder, Manifest, err)
	}
	return edit, nil
}

// readFiles puts overrides after the files that they override.
func readFiles(folder string, members []member) ([]Entry, error) {
	var files, overrides []Entry
	readFrom := map[string]string{}
	for _, m := range members {
		name, err := nameAt(folder, m.name)
		if err != nil {
			return nil, err
		}
		ref := wire.Ref{Kind: wire.File, Name: name}
		if path.Base(name) == Manifest {
			return nil, invalid("%.200q describes a scope inside a scope: "+
				"import that folder alone, or apply a tree of app/version/env folders", m.name)
		}
		if strings.EqualFold(name, Manifest) || strings.EqualFold(name, ".rollcall.yml") {
			return nil, invalid("%.200q must be named %s", m.name, Manifest)
		}
		if err := ref.Check(); err != nil {
			return nil, invalid("%v", err)
		}
		if first, twice := readFrom[name]; twice {
			return nil, invalid("%.200q and %.200q are both the override %.400q: keep one", first, m.name, name)
		}
		readFrom[name] = m.name
		file := Entry{Kind: wire.File, Name: name}
		if file.Content, err = m.read(); err != nil {
			return nil, err
		}
		if ref.IsOverride() {
			overrides = append(overrides, file)
		} else {
			files = append(files, file)
		}
	}
	return append(files, overrides...), nil
}

func readOne(folder string, members []member) (Scope, error) {
	if len(members) == 0 {
		return Scope{}, invalid("there is no file to publish")
	}
	if err := checkMembers(members); err != nil {
		return Scope{}, err
	}
	return readScope(folder, members)
}

// outsideTree reports whether a path belongs to the repository around the scopes:
// anything hidden above a scope's folder, a file at the top, or a README.
func outsideTree(parts []string, folder bool) bool {
	// A manifest or overrides that stand too high are refused, since skipping them would hide the mistake.
	isHidden := func(part string) bool {
		return strings.HasPrefix(part, ".") && part != Manifest && !isOverridesFolder(part)
	}
	if slices.ContainsFunc(parts[:min(len(parts), 3)], isHidden) {
		return true
	}
	base := parts[len(parts)-1]
	return !folder && base != Manifest && (len(parts) == 1 || len(parts) <= 3 && strings.HasPrefix(strings.ToLower(base), "readme"))
}

// readTree reads members, sorted by name, that are all below wrapper.
func readTree(wrapper string, members []member) ([]NamedScope, error) {
	var scopes []string
	var used []member
	byScope := map[string][]member{}
	for _, m := range members {
		parts := strings.Split(strings.TrimPrefix(m.name, wrapper), "/")
		if outsideTree(parts, false) {
			continue
		}
		if used = append(used, m); !m.regular {
			break
		}
		if len(parts) <= 3 || overridesAt(parts[:3]) >= 0 {
			return nil, invalid("%.200q is not inside an app/version/env folder: the scope shop/prod goes in shop/default/prod/", m.name)
		}
		scope := strings.Join(parts[:3], "/")
		if byScope[scope] == nil {
			if _, err := wire.ParseScope(scope); err != nil {
				return nil, invalid("a folder does not name a scope: %v", err)
			}
			scopes = append(scopes, scope)
		}
		byScope[scope] = append(byScope[scope], m)
	}
	if err := checkMembers(used); err != nil {
		return nil, err
	}
	if len(scopes) == 0 {
		return nil, invalid("there is no app/version/env folder with a file in it, such as shop/default/prod/app.properties")
	}
	edits := make([]NamedScope, len(scopes))
	for i, scope := range scopes {
		edit, err := readScope(wrapper+scope+"/", byScope[scope])
		if err != nil {
			return nil, err
		}
		edits[i] = NamedScope{Name: scope, Scope: edit}
	}
	return edits, nil
}

// contents returns the files that stand for edit, the manifest first.
func contents(edit Scope) ([]Entry, error) {
	text, err := formatManifest(edit)
	if err != nil {
		return nil, err
	}
	files := []Entry{{Name: Manifest, Content: text}}
	for _, change := range edit.Entries {
		if err := (wire.Ref{Kind: change.Kind, Name: change.Name}).Check(); err != nil {
			return nil, invalid("%v", err)
		}
		if change.Kind == wire.File {
			files = append(files, Entry{Name: pathOf(change.Name), Content: change.Content})
		}
	}
	return files, nil
}
