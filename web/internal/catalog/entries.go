package catalog

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Entries lists the entries of a release, or of the caller's draft.
func Entries(q store.Queries, caller *access.Principal, scope store.Scope, chosen adminapi.View,
) (adminapi.EntryList, error) {
	v, whose, err := loadViewFor(q, scope, caller.User, chosen, "")
	if err != nil {
		return adminapi.EntryList{}, err
	}
	entries, deleted := v.Own, v.renamed.Inverse().Move(v.stable.Own)
	if !chosen.Own {
		entries, deleted = whose.resolved(v), deleted.WithoutOverrides()
	}
	list, variants := adminapi.EntryList{Revision: v.Revision}, v.Resolved.Variants()
	for _, ref := range release.Refs(entries, deleted) {
		if whose.name(ref.Name) != ref.Name {
			continue
		}
		entry, present := entries[ref]
		if !present {
			entry = deleted[ref]
		}
		described := v.describe(caller, entry)
		whose.label(&described, variants)
		list.Entries = append(list.Entries, described)
	}
	return list, nil
}

func (v view) describe(caller *access.Principal, entry release.Entry) adminapi.Entry {
	_, own := v.Own[entry.Ref]
	if entry.Kind == wire.File && entry.IsOverride() && !own {
		own = slices.ContainsFunc(v.layers.Having(entry.Ref), func(layer release.Layer) bool { return layer.Scope == "" })
	}
	resolved := v.Resolved[entry.Ref]
	described := adminapi.Entry{
		Ref: entry.Ref, Format: string(entry.Format), Charset: entry.Charset, Secret: entry.Secret,
		HoldsSecret: entry.HoldsSecret && !entry.Secret, Own: own, Inherited: resolved.Inherited, Uses: resolved.Uses,
		Purged: entry.Purged,
	}
	if !entry.Sensitive() && !entry.Purged {
		described.Size = int64(len(entry.Content))
		if entry.Kind == wire.Item {
			described.Value = new(string(entry.Content))
		}
	}
	described.Overrides = describeOverridden(caller, v.layers.Overrides(entry.Ref), own)
	described.Exposed = string(v.exposed(entry))
	if _, drafted := v.held(entry.Ref); drafted {
		described.Draft = release.ChangeKind(v.stable.Own, v.Own, entry.Ref)
	}
	if from, renamed := v.renamed[entry.Ref]; renamed {
		described.Draft, described.RenamedFrom = release.Renamed, from.Name
	}
	return described
}

// exposed looks at a file that holds a secret as it is written, or the answer would tell of that secret.
func (v view) exposed(entry release.Entry) secrettext.Material {
	if entry.Secret || entry.Purged {
		return ""
	}
	if entry.HoldsSecret {
		entry = v.layers.Written(entry.Ref)
	}
	return entry.Material()
}

// Entry reads one entry. Secrets are masked unless reveal is set, and then only once that is recorded.
func Entry(q store.Queries, caller *access.Principal, query adminapi.EntryQuery, reveal bool) (adminapi.EntryDetail, error) {
	scope, err := findForEntry(q, caller, query, reveal)
	if err != nil {
		return adminapi.EntryDetail{}, err
	}
	v, whose, err := loadViewFor(q, scope, caller.User, query.View, query.Name)
	if err != nil {
		return adminapi.EntryDetail{}, err
	}
	entry, err := v.findFor(whose, wire.Kind(query.Kind), query.Name, query.Own)
	if err != nil {
		return adminapi.EntryDetail{}, err
	}
	if entry.Purged {
		return adminapi.EntryDetail{}, wasPurged(entry.Ref)
	}
	detail := adminapi.EntryDetail{
		Entry: v.describe(caller, entry), Revision: v.Revision, Structured: entry.Format.Structured(),
	}
	whose.label(&detail.Entry, v.Resolved.Variants())
	if held, drafted := v.held(entry.Ref); drafted {
		detail.Revision, detail.Stamp = held.Base, held.Stamp
	}
	if entry.Sensitive() && reveal {
		if err := v.admitReveal(q, caller, scope, entry, query.Draft); err != nil {
			return adminapi.EntryDetail{}, err
		}
	} else if entry.Sensitive() {
		detail.Masked = true
		if entry = v.layers.Shown(release.Set{entry.Ref: entry})[entry.Ref]; entry.Secret {
			return detail, nil
		}
		if entry.Purged {
			return adminapi.EntryDetail{}, wasPurged(entry.Ref)
		}
	}
	detail.Content = entry.Content
	if text, readable := entry.Readable(); readable {
		detail.Text, detail.BOM = &text, entry.Kind == wire.File && hasBOM(entry.Content)
	}
	document := entry.Document()
	if query.Own {
		document = release.NumberedAs(v.Resolved[entry.Ref], document)
	}
	if document != nil {
		detail.Keys = describeKeys(document.Keys)
	}
	isLayered := len(entry.Inherited)+len(entry.Uses) > 0 || entry.IsOverride() && !query.Own
	if isLayered && len(detail.Keys) > 0 {
		addOrigins(caller, detail.Keys, v.layers.KeyOrigins(entry.Ref))
	}
	if entry.Sensitive() && !detail.Masked {
		for i := range detail.Keys {
			detail.Keys[i].Exposed = false
		}
	}
	return detail, nil
}

func wasPurged(ref wire.Ref) error {
	return problem.Refuse(problem.Purged, "this content of %s was purged, and cannot be read", ref)
}

// find looks up an entry as instances get it, or as it is written. A file without keys is overridden whole, so
// the text to start from, where the scope has none of its own, is the inherited one with its references.
func (v view) find(kind wire.Kind, name string, own bool) (release.Entry, error) {
	delivered, err := v.Resolved.Find(kind, name)
	if !own {
		return delivered, err
	}
	_, isOwn := v.Own[delivered.Ref]
	if err != nil || isOwn || delivered.Kind != wire.File || delivered.Format.Structured() {
		return v.Own.Find(kind, name)
	}
	written := v.layers.Written(delivered.Ref)
	written.Inherited = delivered.Inherited
	return written, nil
}

// findForEntry also admits a client token, to the stable release as instances get it.
func findForEntry(q store.Queries, caller *access.Principal, query adminapi.EntryQuery, reveal bool) (store.Scope, error) {
	if reveal {
		return FindTo(q, caller, access.Reveal, query.Scope())
	}
	if caller.Member() {
		return Find(q, caller, query.Scope())
	}
	scope, err := FindTo(q, caller, access.Fetch, query.Scope())
	if err != nil {
		return scope, err
	}
	if query.View != (adminapi.View{For: query.For}) {
		return scope, problem.Refuse(problem.Forbidden, "a client token reads only the stable release, as instances get it")
	}
	return scope, CheckActive(scope)
}

// admitReveal records a reveal, unless the entry holds the secret of an ancestor on which the caller lacks the right.
func (v view) admitReveal(q store.Queries, caller *access.Principal, scope store.Scope, entry release.Entry, draft bool) error {
	parts := []release.Entry{entry}
	for _, key := range entry.Uses {
		// Not among the resolved entries, which lack the item where a value was moved into it later.
		item, _ := v.layers.Item(key)
		parts = append(parts, item)
	}
	for _, part := range parts {
		for _, layer := range v.layers.Having(part.Ref) {
			if layer.Entries[part.Ref].Secret && slices.Contains(part.Inherited, layer.Scope) {
				if err := caller.Check(access.Reveal, access.Split(layer.Scope)); err != nil {
					return err
				}
			}
		}
	}
	where := fmt.Sprintf("r%d", v.Revision)
	if draft {
		where = "the draft"
	}
	err := caller.Record(q, "secret.reveal", scope.Name().String(), "%s in %s", entry.Ref, where)
	if state := store.StateOf(err); state.StoresNothing() {
		return problem.Refuse(problem.Unavailable,
			"a secret is revealed only once the audit log has that on record: %s", state.Refusal())
	}
	return err
}

func hasBOM(content []byte) bool {
	return slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) })
}

func describeKeys(parsed []format.Key) []adminapi.Key {
	keys := make([]adminapi.Key, len(parsed))
	for i, key := range parsed {
		keys[i] = adminapi.Key{Key: key.Name, Value: key.Value, Line: key.Line}
		keys[i].Exposed = secrettext.LooksLikePassword(key.Name, key.Value)
	}
	return keys
}

// Usage lists the files, of the scope and of its descendants, into which the scope's items are resolved.
func Usage(q store.Queries, caller *access.Principal, scope store.Scope) (adminapi.Usage, error) {
	var usage adminapi.Usage
	descendants, err := Descendants(q, scope)
	if err != nil {
		return usage, err
	}
	for _, user := range append([]store.Scope{scope}, descendants...) {
		if !caller.Sees(user.Name()) {
			continue
		}
		resolved, err := q.ResolvedEntries(user.ID, user.Stable)
		if err != nil {
			return usage, err
		}
		listed := map[adminapi.Use]bool{}
		for _, ref := range release.Refs(resolved) {
			for _, key := range resolved[ref].Uses {
				source := resolved[wire.Ref{Kind: wire.Item, Name: key}].Inherited
				use := adminapi.Use{Item: wire.BaseName(key), Scope: user.Name().String(), File: ref.Base().Name}
				if !listed[use] && (user.ID == scope.ID || slices.Contains(source, scope.Name().String())) {
					listed[use], usage.Uses = true, append(usage.Uses, use)
				}
			}
		}
	}
	return usage, nil
}
