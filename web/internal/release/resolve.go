package release

import (
	"maps"
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Layer is one ancestor's own entries or, with no name, those of the scope itself.
type Layer struct {
	Scope   string
	Entries Set
	// For is the selector of an override that has been made a layer of its own, or empty.
	For string

	// fault says why such a layer could not be made.
	fault error
}

// Layers are a scope's ancestors from the farthest on, and then the scope.
type Layers []Layer

// LayersOf lays own over the ancestors' own entries, which read gives by a scope's id and a revision.
func LayersOf(ancestors []Ancestor, own Set, read func(scopeID, revision int64) (Set, error)) (Layers, error) {
	var layers Layers
	for _, ancestor := range ancestors {
		entries, err := read(ancestor.ScopeID, ancestor.Revision)
		if err != nil {
			return nil, err
		}
		layers = append(layers, Layer{Scope: ancestor.Scope.String(), Entries: entries})
	}
	return append(layers, Layer{Entries: own}), nil
}

// Shortcuts say what need not be resolved. With the zero value, all is.
type Shortcuts struct {
	// Settled files, which an earlier release has resolved, are taken as they are.
	Settled Set
	// Untouched is what [Layers.Unchanged] picks of the release before. A variant is taken from it if its file comes
	// out as it is there, and so is resolved by the same rules as then.
	Untouched Set
	// Skips, unless nil, names the variants of files to leave out.
	Skips func(wire.Ref) bool
}

// Resolve makes what instances get: later layers over earlier ones, and references replaced by items' values.
// A file with an error is left as its last layer has it.
func (l Layers) Resolve(spare Shortcuts) (Set, []problem.Finding, error) {
	resolved := l.items()
	maps.DeleteFunc(resolved, func(ref wire.Ref, _ Entry) bool { return ref.IsOverride() })
	sets := make([]Set, len(l))
	for i, layer := range l {
		sets[i] = layer.Entries
	}
	refs := slices.DeleteFunc(Refs(sets...), wire.Ref.IsOverride)
	if len(refs) > wire.MaxEntries {
		return nil, nil, tooManyEntries()
	}
	var findings []problem.Finding
	size := 0
	for _, ref := range refs {
		if entry, isSettled := spare.Settled[ref]; isSettled {
			resolved[ref] = entry
		} else if ref.Kind == wire.File {
			entry, found := l.file(ref, resolved, false)
			resolved[ref], findings = entry, append(findings, found...)
		}
		// References multiply content, so stop as soon as the limit is passed.
		if size += len(resolved[ref].Content); size > wire.MaxReleaseSize {
			return nil, nil, releaseTooLarge()
		}
	}
	ofVariants, err := l.selected().addVariants(resolved, spare, findings)
	if err != nil {
		return nil, nil, err
	}
	return resolved, append(findings, ofVariants...), CheckShape(resolved)
}

// ResolveFile is Resolve for one file.
func (l Layers) ResolveFile(ref wire.Ref) (Entry, []problem.Finding) {
	if ref.IsOverride() {
		return l.selected().file(ref, false)
	}
	return l.file(ref, l.items(), false)
}

// Shown is what people may see of resolved entries: where a file holds secrets, it has the references to them.
// Such a file is Secret if it cannot be made that way.
func (l Layers) Shown(resolved Set) Set {
	shown, items, overrides := resolved.Clone(), l.items(), sync.OnceValue(l.selected)
	mask := func(ref wire.Ref) (Entry, []problem.Finding) {
		if ref.IsOverride() {
			return overrides().file(ref, true)
		}
		return l.file(ref, items, true)
	}
	for ref, entry := range resolved {
		if entry.HoldsSecret && !entry.Secret && !entry.Purged {
			masked, findings := mask(entry.Ref)
			entry.File, entry.Secret = masked.File, masked.Secret || len(findings) > 0
			entry.Purged = masked.Purged
			shown[ref] = entry
		}
	}
	return shown
}

// Visible picks some of the resolved entries, with the form in which people may see them.
func (l Layers) Visible(resolved Set, refs []wire.Ref) Visible {
	picked, filled := Set{}, resolved.Filled(slices.Values(refs))
	for _, ref := range refs {
		if entry, present := filled[ref]; present {
			picked[ref] = entry
		}
	}
	return Delivered(picked, l.Shown(picked))
}

// Origins says, for each key of a file that an ancestor gives its value, which one.
func (l Layers) Origins(ref wire.Ref) map[string]string {
	stack := l.stack(ref)
	documents := make([]*format.Document, len(stack))
	for i, layer := range stack {
		documents[i] = layer.Entries[ref].Document()
	}
	if len(stack) > 1 && stack[0].Entries[ref].Format.HasDocuments() {
		documents = format.AlignLayers(l.Written(ref).Document(), documents...)
	}
	origins := map[string]string{}
	for i, layer := range stack {
		for _, key := range keysOf(documents[i]) {
			origins[key.Name] = layer.Scope
		}
	}
	return origins
}

func (l Layers) items() Set {
	items := Set{}
	for _, layer := range l {
		for ref, entry := range layer.Entries {
			if ref.Kind == wire.Item {
				if layer.Scope != "" {
					entry.Inherited = []string{layer.Scope}
				}
				items[ref] = entry
			}
		}
	}
	return items
}

// stack is the layers that a file is made of. One without keys, or of another format, hides all below it.
func (l Layers) stack(ref wire.Ref) Layers {
	if ref.IsOverride() {
		l = l.Having(ref)
	}
	return l.stackAsIs(ref)
}

// stackAsIs looks the name up in each layer, whether or not it has selectors.
func (l Layers) stackAsIs(ref wire.Ref) Layers {
	var stack Layers
	for _, layer := range l {
		entry, found := layer.Entries[ref]
		if !found {
			continue
		}
		if len(stack) > 0 && !laysOver(entry.Format, stack[0].Entries[ref].Format) {
			stack = nil
		}
		stack = append(stack, layer)
	}
	return stack.inOneDialect(ref)
}

func (l Layers) file(ref wire.Ref, items Set, maskSecrets bool) (Entry, []problem.Finding) {
	return l.fileBy(format.Overlay, ref, items, maskSecrets)
}

func (l Layers) fileBy(overlay func(parent, child format.File) (format.File, error), ref wire.Ref, items Set,
	maskSecrets bool,
) (Entry, []problem.Finding) {
	stack := l.stack(ref)
	result := Entry{Ref: ref}
	if len(stack) > 0 {
		result.FirstName = stack[0].Entries[ref].FirstName
	}
	for _, layer := range stack {
		result.Secret = result.Secret || layer.Entries[ref].Secret
		result.Blind = result.Blind || layer.Entries[ref].Blind
		result.Purged = result.Purged || layer.Entries[ref].Purged
		if layer.Scope != "" && !slices.Contains(result.Inherited, layer.Scope) {
			result.Inherited = append(result.Inherited, layer.Scope)
		}
	}
	for i, layer := range stack {
		file, findings := result.substitute(layer.Entries[ref], items, maskSecrets)
		if layer.fault != nil {
			findings = append(findings, failure(result, layer.fault))
		}
		if len(findings) == 0 && i > 0 {
			var err error
			if file, err = overlay(result.File, file); err != nil {
				findings = append(findings, failure(result, err))
			}
		}
		if len(findings) > 0 {
			result.File = stack[len(stack)-1].Entries[ref].File
			return result, findings
		}
		result.File = file
	}
	result.Format = l.declaredFormat(result)
	slices.Sort(result.Uses)
	result.Uses = slices.Compact(result.Uses)
	return result, nil
}

// substitute resolves the references of one layer of e, and notes in e what they use.
func (e *Entry) substitute(source Entry, items Set, maskSecrets bool) (format.File, []problem.Finding) {
	references, err := source.References()
	if err != nil {
		return source.File, []problem.Finding{failure(source, err)}
	}
	if len(references) == 0 {
		return source.File, nil
	}
	var findings []problem.Finding
	for _, reference := range references {
		if item, found := items[wire.Ref{Kind: wire.Item, Name: reference.Key}]; found {
			e.Uses = append(e.Uses, item.Name)
			e.HoldsSecret = e.HoldsSecret || item.Secret
			e.Blind = e.Blind || item.Blind
			e.Purged = e.Purged || item.Purged
		} else if len(findings) < maxFindings {
			// Items' names are no secret, so neither is a reference.
			missing := Fault(e.Name, "%s", NamesNoItem(reference.Key))
			missing.Line, missing.Column = reference.Line, reference.Column
			findings = append(findings, missing)
		}
	}
	if len(findings) > 0 {
		return source.File, findings
	}
	file, err := source.Resolve(func(key string) (string, bool) {
		item := items[wire.Ref{Kind: wire.Item, Name: key}]
		return string(item.Content), !maskSecrets || !item.Secret
	})
	if err != nil {
		return source.File, []problem.Finding{failure(*e, err)}
	}
	return file, nil
}

// NamesNoItem is the message of the finding about a reference to a missing item.
func NamesNoItem(key string) problem.Phrase {
	return problem.Say("${rollcall:%s} names no item of this scope or of those that it extends", key)
}
