package release

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxRenames bounds one request, since each rename looks at every entry.
const maxRenames = 100

// renameAll makes the renames among the changes, in order, and puts each new name at its place in named.
func (l Layers) renameAll(resolved Set, changes []Change, named []wire.Ref) (own Set, err error) {
	own, count := l.Own(), 0
	for i, change := range changes {
		if change.RenameTo == nil {
			continue
		}
		if count++; count > maxRenames {
			return nil, problem.Refuse(problem.TooLarge, "one request renames at most %d entries", maxRenames)
		}
		if own, named[i], err = l.Under(own).rename(resolved, change); err != nil {
			return nil, err
		}
	}
	return own, nil
}

// rename gives an own entry another name, and an item's references too. It returns the own entries, and the new name.
// The resolved entries are the stable release's.
func (l Layers) rename(resolved Set, change Change) (Set, wire.Ref, error) {
	entry, err := l.findToRename(change)
	if err != nil {
		return nil, wire.Ref{}, err
	}
	to := wire.Ref{Kind: entry.Kind, Name: *change.RenameTo}
	if err := l.checkNewName(resolved, entry, to); err != nil {
		return nil, to, problem.At("renameTo", err)
	}
	renames := Renames{entry.Ref: to}
	own := renames.Move(l.Own())
	if to.Kind == wire.Item {
		return own, to, own.renameReferences(entry.Ref, to)
	}
	own[to], err = withFormatFor(own[to], entry.Name, change.Format)
	return own, to, problem.At("format", err)
}

func (l Layers) findToRename(change Change) (Entry, error) {
	writes := change.Delete || replacesContent(change) || len(change.Edits) > 0
	if writes || change.Charset != "" || change.Secret != nil {
		const text = "the rename of %.200q takes only a format: give the rest as a second change, to the new name"
		return Entry{}, problem.Refuse(problem.Invalid, text, change.Name)
	}
	if change.isToOverride() || (wire.Ref{Name: *change.RenameTo}).IsOverride() {
		const text = "an override follows the name of its entry, and keeps its selector: drop it, and set it anew"
		return Entry{}, problem.Refuse(problem.Invalid, text)
	}
	all := Set{}
	for _, layer := range l {
		for ref, entry := range layer.Entries {
			all[ref] = entry
		}
	}
	entry, err := all.Find(change.Kind, change.Name)
	if err != nil {
		return entry, err
	}
	ancestors := problem.Join("%s and %s", l.ancestorsWith(entry.Ref))
	switch _, isOwn := l.Own()[entry.Ref]; {
	case !isOwn:
		return entry, problem.Refuse(problem.Invalid, "%s is inherited from %s: rename it there", entry.Ref, ancestors)
	case ancestors.Text != "":
		const text = "%s overrides that of %s, and would stop doing so under another name: " +
			"add the new entry, and delete the override"
		return entry, problem.Refuse(problem.Invalid, text, entry.Ref, ancestors)
	case entry.Kind == wire.Item:
		return entry, changeItem(&entry, change)
	}
	return entry, nil
}

func (l Layers) ancestorsWith(ref wire.Ref) (scopes []string) {
	for _, layer := range l[:len(l)-1].having(ref) {
		scopes = append(scopes, layer.Scope)
	}
	return scopes
}

func (l Layers) checkNewName(resolved Set, entry Entry, to wire.Ref) error {
	if err := to.Check(); err != nil {
		return problem.Refuse(problem.Invalid, "%v", err)
	}
	_, isOwn := l.Own()[to]
	published, isPublished := resolved[to]
	switch ancestors := l.ancestorsWith(to); {
	case to == entry.Ref:
		return problem.Refuse(problem.Invalid, "%s has that name already", to)
	case isOwn, len(l.selectedFrom(to.Name).byBase[to]) > 0:
		return problem.Refuse(problem.Exists, "%s exists already: choose another name, or delete it first", to)
	case len(ancestors) > 0:
		const text = "%s is inherited from %s, and %s would override it: choose another name"
		return problem.Refuse(problem.Exists, text, to, problem.Join("%s and %s", ancestors), entry.Name)
	case isPublished && published.Identity() != entry.Identity():
		const text = "%s is another entry in the stable release: publish its deletion or its rename first"
		return problem.Refuse(problem.Exists, text, to)
	case to.Kind == wire.Item:
		return nil
	}
	// An instance has the published files when the new one arrives, this one's among them.
	for _, other := range Refs(resolved, Renames{entry.Ref: to}.Move(l.Own())) {
		if other.Kind == wire.File && other != to && strings.EqualFold(other.Name, to.Name) {
			const text = "%s differs from %s only in letter case, so some file systems take them for one file: " +
				"choose another name, or publish a rename to a third one first"
			return problem.Refuse(problem.Exists, text, to.Name, other.Name)
		}
	}
	return nil
}

// withFormatFor keeps a renamed file's format unless one is given, and refuses a name that promises readers another.
func withFormatFor(entry Entry, oldName, given string) (Entry, error) {
	if given != "" {
		var err error
		if entry.Format, err = format.ParseFormat(given); err != nil {
			return entry, problem.Refuse(problem.Invalid, "%s: %v", entry.Name, err)
		}
		return entry, nil
	}
	was, _ := format.ByName(oldName)
	implied, _ := format.ByName(entry.Name)
	promises := implied.Structured() || implied == format.XML
	fits := implied == entry.Format || implied == entry.Format.Family()
	fits = fits || implied == format.JSONC && entry.Format == format.JSON
	if !promises || fits || implied == was {
		return entry, nil
	}
	const text = "%s has the format %s, and the name %s implies %s. A rename converts nothing: " +
		"say in which of the two its text is to be read (--format)"
	return entry, problem.Refuse(problem.Invalid, text, oldName, entry.Format, entry.Name, implied)
}

func (s Set) renameReferences(from, to wire.Ref) error {
	var findings []problem.Finding
	for _, ref := range Refs(s) {
		if ref.Kind != wire.File {
			continue
		}
		entry := s[ref]
		file, err := entry.RenameReferences(map[string]string{from.Name: to.Name})
		if err != nil {
			findings = append(findings, failure(entry, err))
			continue
		}
		entry.File = file
		s[ref] = entry
	}
	if refusal := problem.Final(Refusal(findings)); refusal != nil {
		const text = "the references to %s cannot follow it to %s: %s"
		return problem.Refuse(problem.Invalid, text, from.Name, to.Name, refusal)
	}
	return nil
}

// Of is the entries of one layer, or nil.
func (l Layers) Of(scope string) Set {
	if at := slices.IndexFunc(l, func(layer Layer) bool { return layer.Scope == scope }); at >= 0 {
		return l[at].Entries
	}
	return nil
}

func (l Layer) spell() problem.Phrase {
	if l.Scope == "" {
		return problem.Say("this scope")
	}
	return problem.Verbatim(l.Scope)
}

func (e Entry) usesItem(key string) bool {
	if e.Kind != wire.File {
		return false
	}
	references, _ := e.References() // its own publish has refused a file in which they cannot be read
	return slices.ContainsFunc(references, func(reference format.Reference) bool { return reference.Key == key })
}

// checkRenamed refuses to bring an entry in under a new name, and with it the source's values for what is specific
// to the target under the old one.
func (p *promotion) checkRenamed(chosen []KeyRef) error {
	sources, marked := RenamesBetween(p.target.Own, p.source.Own).Inverse(), map[wire.Ref]bool{}
	for key := range p.specific {
		marked[key.Ref] = true
	}
	for _, choice := range chosen {
		if from, renamed := sources[choice.Ref]; renamed && marked[from] {
			const text = "%s is called %s in the target, which has specific values in it: rename it there first"
			return problem.Refuse(problem.Invalid, text, choice.Ref, from.Name)
		}
	}
	return nil
}
