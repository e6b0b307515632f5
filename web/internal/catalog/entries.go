package catalog

import (
	"bytes"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Entries lists the entries of a release, or of the user's draft.
func Entries(q store.Queries, scope store.Scope, user string, chosen adminapi.View) (adminapi.EntryList, error) {
	v, err := loadView(q, scope, user, chosen)
	if err != nil {
		return adminapi.EntryList{}, err
	}
	entries, deleted := v.Resolved, v.stable.Own
	if chosen.Own {
		entries = v.Own
	}
	list := adminapi.EntryList{Revision: v.Revision}
	for _, ref := range release.Refs(entries, deleted) {
		entry, present := entries[ref]
		if !present {
			entry = deleted[ref]
		}
		list.Entries = append(list.Entries, v.describe(entry))
	}
	return list, nil
}

func (v view) describe(entry release.Entry) adminapi.Entry {
	_, own := v.Own[entry.Ref]
	resolved := v.Resolved[entry.Ref]
	described := adminapi.Entry{
		Ref: entry.Ref, Format: string(entry.Format), Charset: entry.Charset, Secret: entry.Secret,
		HoldsSecret: entry.HoldsSecret && !entry.Secret, Own: own, Inherited: resolved.Inherited, Uses: resolved.Uses,
	}
	if !entry.Sensitive() {
		described.Size = int64(len(entry.Content))
		if entry.Kind == wire.Item {
			described.Value = new(string(entry.Content))
		}
	}
	if _, drafted := v.held(entry.Ref); drafted {
		described.Draft = release.ChangeKind(v.stable.Own, v.Own, entry.Ref)
	}
	return described
}

// Reveal says who asks to see secrets, and from where.
type Reveal struct{ Actor, Address string }

// Entry reads one entry. Secrets are masked unless reveal is given, and then only once that is recorded.
func Entry(q store.Queries, scope store.Scope, user string, query adminapi.EntryQuery, reveal *Reveal) (adminapi.EntryDetail, error) {
	v, err := loadView(q, scope, user, query.View)
	if err != nil {
		return adminapi.EntryDetail{}, err
	}
	entries := v.Resolved
	if query.Own {
		entries = v.Own
	}
	entry, err := entries.Find(wire.Kind(query.Kind), query.Name)
	if err != nil {
		return adminapi.EntryDetail{}, err
	}
	detail := adminapi.EntryDetail{Entry: v.describe(entry), Revision: v.Revision, Structured: entry.Format.Structured()}
	if held, drafted := v.held(entry.Ref); drafted {
		detail.Revision, detail.Stamp = held.Base, held.Stamp
	}
	if entry.Sensitive() && reveal != nil {
		record := store.Reveal{Actor: reveal.Actor, Address: reveal.Address, Scope: scope.Name().String(), Entry: entry.Ref.String(), Created: store.Now()}
		if !query.Draft {
			record.Revision = v.Revision
		}
		if err := q.RecordReveal(record); err != nil {
			return adminapi.EntryDetail{}, err
		}
	} else if entry.Sensitive() {
		detail.Masked = true
		if entry = v.layers.Shown(release.Set{entry.Ref: entry})[entry.Ref]; entry.Secret {
			return detail, nil
		}
	}
	detail.Content = entry.Content
	if text, readable := entry.Readable(); readable {
		detail.Text, detail.BOM = &text, entry.Kind == wire.File && hasBOM(entry.Content)
	}
	var origins map[string]string
	if len(entry.Inherited) > 0 {
		origins = v.layers.Origins(entry.Ref)
	}
	detail.Keys = describeKeys(entry.Document(), origins)
	return detail, nil
}

func hasBOM(content []byte) bool {
	return slices.ContainsFunc([]string{"\xef\xbb\xbf", "\xff\xfe", "\xfe\xff"}, func(mark string) bool { return bytes.HasPrefix(content, []byte(mark)) })
}

func describeKeys(document *format.Document, origins map[string]string) []adminapi.Key {
	if document == nil {
		return nil
	}
	keys := make([]adminapi.Key, len(document.Keys))
	for i, key := range document.Keys {
		keys[i] = adminapi.Key{Key: key.Name, Value: key.Value, Line: key.Line, From: origins[key.Name]}
	}
	return keys
}

// Usage lists the files, of the scope and of its descendants, into which the scope's items are resolved.
func Usage(q store.Queries, scope store.Scope) (adminapi.Usage, error) {
	var usage adminapi.Usage
	descendants, err := Descendants(q, scope)
	if err != nil {
		return usage, err
	}
	for _, user := range append([]store.Scope{scope}, descendants...) {
		resolved, err := q.ResolvedEntries(user.ID, user.Stable)
		if err != nil {
			return usage, err
		}
		for _, ref := range release.Refs(resolved) {
			for _, key := range resolved[ref].Uses {
				source := resolved[wire.Ref{Kind: wire.Item, Name: key}].Inherited
				if user.ID == scope.ID || slices.Contains(source, scope.Name().String()) {
					usage.Uses = append(usage.Uses, adminapi.Use{Item: key, Scope: user.Name().String(), File: ref.Name})
				}
			}
		}
	}
	return usage, nil
}
