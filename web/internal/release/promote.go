package release

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Promote takes the chosen differences from source's own entries into target's, and names those that it skipped.
// With none chosen it takes all that the source has, except secrets. Keys are named as [Compare] names them.
func Promote(source, target Snapshot, chosen []KeyRef, specific Specific) (Set, []KeyRef, error) {
	p := promotion{source: source, target: target, specific: specific, result: target.Own.Clone()}
	if len(chosen) == 0 {
		chosen = p.differences()
	}
	if err := p.checkRenamed(chosen); err != nil {
		return nil, nil, err
	}
	keys := map[wire.Ref][]string{}
	for _, choice := range chosen {
		_, inSource := source.Own[choice.Ref]
		if _, inTarget := target.Own[choice.Ref]; !inSource && !inTarget {
			return nil, nil, problem.Refuse(problem.NotFound, "neither scope has %.200q as its own", choice.Ref)
		}
		switch {
		case source.Own[choice.Ref].Purged:
			return nil, nil, NeedsPurged(choice.Ref)
		case choice.Key != "":
			keys[choice.Ref] = append(keys[choice.Ref], choice.Key)
		case specific.covers(choice):
			p.skipped = append(p.skipped, choice)
		default:
			if err := p.takeEntry(choice.Ref); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, ref := range Refs(source.Own, target.Own) {
		if len(keys[ref]) > 0 {
			if err := p.takeKeys(ref, keys[ref]); err != nil {
				return nil, nil, err
			}
		}
	}
	return p.result, p.skipped, nil
}

type promotion struct {
	source, target Snapshot
	specific       Specific
	result         Set
	skipped        []KeyRef
}

// differences chooses all that the source has otherwise, and skips its secrets.
func (p *promotion) differences() (chosen []KeyRef) {
	columns := []Column{
		{Visible: Plain(p.source.Own), Delivered: p.source.Resolved},
		{Visible: Plain(p.target.Own), Delivered: p.target.Resolved},
	}
	lists := map[wire.Ref]map[string]bool{}
	for _, row := range Compare(columns, false) {
		_, inTarget := p.target.Own[row.Ref]
		switch {
		case row.IsOverride():
			if entry := (KeyRef{Ref: row.Ref}); p.source.Own[row.Ref].Kind != "" && !slices.Contains(p.skipped, entry) {
				p.skipped = append(p.skipped, entry)
			}
		case row.Cells[0].Secret:
			p.skipped = append(p.skipped, row.KeyRef)
		case !inTarget: // a new file comes whole, with its comments
			chosen = append(chosen, KeyRef{Ref: row.Ref})
		case row.Cells[0].Present:
			chosen = append(chosen, row.KeyRef)
		default: // a list is one value, so the tail that the source's lacks goes
			if lists[row.Ref] == nil {
				lists[row.Ref] = listsOf(NumberedAs(p.source.Resolved[row.Ref], p.source.Own[row.Ref].Document()))
			}
			if list, _, inList := strings.Cut(row.Key, "["); inList && lists[row.Ref][list] {
				chosen = append(chosen, row.KeyRef)
			}
		}
	}
	return slices.Compact(chosen)
}

// takeEntry copies or deletes a whole entry, and then gives the specific keys in it their values back.
func (p *promotion) takeEntry(ref wire.Ref) error {
	entry, inSource := p.source.Own[ref]
	old := p.result[ref]
	kept := p.specificChanges(old, entry)
	switch {
	case len(kept) > 0 && (!inSource || old.Secret || entry.Secret):
		p.skipped = append(p.skipped, KeyRef{Ref: ref})
		return nil
	case !inSource:
		delete(p.result, ref)
		return nil
	}
	entry.Secret = entry.Secret || old.Secret || ref.IsOverride() && p.target.Resolved.At(ref).Secret
	if old.Kind != "" {
		entry.FirstName = old.FirstName
	}
	return p.keep(old, entry, kept)
}

// takeKeys transfers keys. A list that goes only whole is skipped if a specific key in it would change.
func (p *promotion) takeKeys(ref wire.Ref, keys []string) error {
	from, to := p.source.Own[ref], p.result[ref]
	if p.specific.covers(KeyRef{Ref: ref}) {
		p.skip(ref, keys...)
		return nil
	}
	overSecret := ref.IsOverride() && p.target.Resolved.At(ref).Secret
	if ref.Kind != wire.File || from.Secret || to.Secret || overSecret {
		return problem.Refuse(problem.Invalid, "%s is promoted whole, not by key", ref)
	}
	pair := pairVersions(from, to, p.source.Resolved[ref], p.target.Resolved[ref])
	keys, err := p.expand(ref, pair, keys)
	if err != nil {
		return err
	}
	isSpecific := p.specific.inFile(ref, pair.to, pair.toAlone)
	var free []string
	for _, key := range keys {
		if isSpecific(key) {
			p.skip(ref, key)
		} else {
			free = append(free, key)
		}
	}
	blocked := map[string]bool{}
	for _, list := range format.WholeLists(pair.from, pair.to, free) {
		if !slices.ContainsFunc(list.Differing, isSpecific) {
			free = append(free, list.Differing...)
			continue
		}
		p.skip(ref, list.Chosen...)
		for _, key := range list.Chosen {
			blocked[key] = true
		}
	}
	if free = slices.DeleteFunc(free, func(key string) bool { return blocked[key] }); len(free) == 0 {
		return nil
	}
	next, err := pair.transfer(free)
	if err != nil {
		return err
	}
	sources := func() []*format.Document { return []*format.Document{pair.to, pair.from} }
	clashes := errorsOf(next, format.CheckSpelling(next.Document(), problem.Say("the target"), sources))
	for i, clash := range clashes {
		clashes[i] = clash.Saying("%s; to change the spelling, promote both names", clash.Said())
	}
	if err := Refusal(clashes); err != nil {
		return err
	}
	return p.keep(to, next, p.specificChanges(to, next)) // those would have followed a YAML anchor
}

// expand replaces the name of a map or list by the keys in it that differ, and refuses a name that neither file has.
func (p *promotion) expand(ref wire.Ref, pair versions, names []string) ([]string, error) {
	if pair.from == nil && pair.to == nil { // the transfer says why
		return names, nil
	}
	known := map[string]bool{}
	for _, document := range []*format.Document{pair.from, pair.to} {
		for _, key := range keysOf(document) {
			known[key.Name] = true
		}
		for _, directive := range directivesOf(document) {
			known[directive] = true
		}
	}
	var keys []string
	above := Specific{} // which finds what lies below a name
	for _, name := range names {
		if known[name] {
			keys = append(keys, name)
		} else {
			above[KeyRef{Ref: ref, Key: name}] = true
		}
	}
	if len(above) == 0 {
		return keys, nil
	}
	for _, change := range format.DiffNames(pair.to, pair.from) {
		if above.covers(KeyRef{Ref: ref, Key: change.Key}) {
			keys = append(keys, change.Key)
		}
	}
	for name := range known {
		for ; name != ""; name = parentOf(name) {
			delete(above, KeyRef{Ref: ref, Key: name})
		}
	}
	if len(above) > 0 {
		what := problem.Say("key of either scope's own %s called", ref.Name)
		return nil, Unknown(what, above.Keys()[0].Key, slices.Collect(maps.Keys(known)))
	}
	return keys, nil
}

// CheckPromotion refuses a promotion that takes from the target's instances what those of the source have,
// only because the source inherits it. l are the target's layers with the promoted entries.
func (l Layers) CheckPromotion(source, target Snapshot) error {
	for _, ref := range Changed(target.Own, l.Own()) {
		theirs := source.Resolved[ref]
		if len(theirs.Inherited) == 0 || ref.IsOverride() {
			continue
		}
		if lost, found := l.lostFrom(target.Resolved[ref], theirs); found {
			from := problem.Join("%s and %s", theirs.Inherited)
			return problem.Refuse(problem.Invalid, "the source inherits %s from %s, and promotion takes only a scope's own "+
				"text, so this would delete it: promote it from there, or name only what the source has itself", lost, from)
		}
	}
	return nil
}

// lostFrom names an entry, or a key of it, that both before and theirs have and the layers lack.
func (l Layers) lostFrom(before, theirs Entry) (string, bool) {
	if theirs.Kind == wire.Item {
		_, kept := l.Item(theirs.Name)
		return theirs.String(), !kept
	}
	after := l.Written(theirs.Ref)
	if after.Kind == "" {
		return theirs.String(), true
	}
	if before.Secret || theirs.Secret || after.Secret { // their keys are not to be told
		return "", false
	}
	aligned := format.Align(theirs.Document(), before.Document(), after.Document())
	for _, key := range keysOf(aligned[0]) {
		if has(aligned[1], key.Name) && !has(aligned[2], key.Name) {
			return theirs.Name + "#" + key.Name, true
		}
	}
	return "", false
}

func (p *promotion) skip(ref wire.Ref, keys ...string) {
	for _, key := range keys {
		p.skipped = append(p.skipped, KeyRef{Ref: ref, Key: key})
	}
}

// specificChanges names, as the target does, the specific keys that differ between its entry and the next one.
func (p *promotion) specificChanges(old, next Entry) []string {
	ref := old.Ref
	if old.Kind == "" {
		ref = next.Ref
	}
	if len(p.specific) == 0 {
		return nil
	}
	pair := pairVersions(old, next, p.target.Resolved[ref], Entry{})
	var keys []string
	for _, change := range format.DiffNames(pair.from, pair.to) {
		if p.specific.covers(KeyRef{Ref: ref, Key: change.Key}) {
			keys = append(keys, change.Key)
		}
	}
	return keys
}

// keep takes next into the result, with some keys, and the lists that go whole with them, as old has them.
func (p *promotion) keep(old, next Entry, keys []string) (err error) {
	ref := next.Ref
	if len(keys) > 0 {
		p.skip(ref, keys...)
		pair := pairVersions(old, next, p.target.Resolved[ref], Entry{})
		for _, list := range format.WholeLists(pair.from, pair.to, keys) {
			keys = append(keys, list.Differing...)
		}
		next, err = pair.transfer(keys)
	}
	p.result[ref] = next
	return err
}

// versions are two entries of one name, either of which may be zero, with their documents paired.
type versions struct {
	source, target Entry
	// from and to are numbered alike, and as the source's instances get them. toAlone is as the target's do.
	from, to, toAlone *format.Document
	parsed            [2]*format.Document
}

func pairVersions(source, target, sourceDelivered, targetDelivered Entry) versions {
	source.File, target.File = source.AsNamed(source.Name), target.AsNamed(target.Name)
	v := versions{source: source, target: target, parsed: [2]*format.Document{source.Document(), target.Document()}}
	v.toAlone = NumberedAs(targetDelivered, v.parsed[1])
	aligned := format.Align(NumberedAs(sourceDelivered, v.parsed[0]), v.toAlone)
	v.from, v.to = aligned[0], aligned[1]
	return v
}

// transfer returns the target with the source's values for keys.
func (v versions) transfer(keys []string) (Entry, error) {
	from, to := v.source, v.target
	if from.Kind == "" {
		from.File = format.File{Format: to.Format, Charset: to.Charset}
	}
	if to.Kind == "" {
		to = Entry{Ref: from.Ref, File: format.File{Format: from.Format, Charset: from.Charset}, FirstName: from.FirstName}
	}
	plain := format.Align(v.parsed[0], v.parsed[1])
	inSource, inTarget := v.from.Renamer(plain[0]), v.to.Renamer(plain[1])
	var names []string
	for _, key := range keys {
		if name, found := inSource(key); found {
			names = append(names, name)
		} else if name, found := inTarget(key); found {
			names = append(names, name)
		} else if to.Format.Family() == format.INI { // a directive, in files without keys
			names = append(names, key)
		}
	}
	var err error
	if to.File, err = format.Transfer(from.File, to.File, names); err != nil {
		return to, Refusal([]problem.Finding{failure(to, err)})
	}
	return to, nil
}
