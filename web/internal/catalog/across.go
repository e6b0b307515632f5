package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Compare sets a scope beside another.
func Compare(q store.Queries, caller *access.Principal, scope store.Scope, query adminapi.CompareQuery) (adminapi.Comparison, error) {
	other, err := FindNamed(q, caller, query.With)
	if err != nil {
		return adminapi.Comparison{}, err
	}
	return compare(q, []store.Scope{scope, other}, query.Own, query.All)
}

// CompareEnvs sets all envs of one version of an app side by side.
func CompareEnvs(q store.Queries, caller *access.Principal, query adminapi.EnvsQuery) (adminapi.Comparison, error) {
	scopes, err := Seen(q, caller, "")
	if err != nil {
		return adminapi.Comparison{}, err
	}
	var envs []store.Scope
	var apps, known []string
	for _, scope := range scopes {
		if scope.Archived {
			continue
		}
		known = append(known, scope.App+"/"+scope.Version)
		apps = append(apps, scope.App)
		if scope.App == query.App && scope.Version == query.Version {
			envs = append(envs, scope)
		}
	}
	if !slices.Contains(apps, query.App) {
		return adminapi.Comparison{}, release.Unknown("app", query.App, slices.Compact(apps))
	}
	if len(envs) == 0 {
		return adminapi.Comparison{}, release.Unknown("app and version", query.App+"/"+query.Version, slices.Compact(known))
	}
	return compare(q, envs, query.Own, query.All)
}

func compare(q store.Queries, scopes []store.Scope, own, includeEqual bool) (adminapi.Comparison, error) {
	var comparison adminapi.Comparison
	var columns []release.Column
	protected, err := LoadProtected(q)
	if err != nil {
		return comparison, err
	}
	for _, scope := range scopes {
		v, err := loadRevision(q, scope, scope.Stable)
		if err != nil {
			return comparison, err
		}
		column := release.Column{Visible: v.visible(own), Specific: scope.Specific.In(v.Resolved), Layers: v.layers}
		if own {
			column.Delivered = v.Resolved
		}
		columns = append(columns, column)
		comparison.Scopes = append(comparison.Scopes, describeScope(scope, protected))
	}
	comparison.Rows = translate.Rows(release.Compare(columns, includeEqual))
	return comparison, nil
}

// Specific lists the keys and entries that promotion into a scope leaves alone.
func Specific(q store.Queries, scope store.Scope) (adminapi.SpecificList, error) {
	var resolved release.Set
	var err error
	if len(scope.Specific) > 0 {
		resolved, err = q.ResolvedEntries(scope.ID, scope.Stable)
	}
	return adminapi.SpecificList{Keys: translate.Keys(scope.Specific.In(resolved).Keys())}, err
}

// Search looks through the own entries of all stable releases. What is inherited is found where it can be edited.
func Search(q store.Queries, caller *access.Principal, query adminapi.SearchQuery) (adminapi.SearchResult, error) {
	var result adminapi.SearchResult
	pattern, err := access.ParseFilter(query.Scope)
	if err != nil {
		return result, err
	}
	scopes, err := Seen(q, caller, "")
	if err != nil {
		return result, err
	}
	scopes = slices.DeleteFunc(scopes, func(scope store.Scope) bool { return scope.Archived || !pattern.Matches(scope.Name()) })
	var finds []find
	count := 0
	err = q.EachStableEntry(scopes, func(scope store.Scope, entry release.Entry) bool {
		if matches := release.Search(entry, query.Text, query.Limit+1-count); len(matches) > 0 {
			finds, count = append(finds, find{scope, entry.Ref, entry.Format, matches}), count+len(matches)
		}
		return count <= query.Limit
	})
	if err != nil {
		return result, err
	}
	for _, found := range finds {
		if err := found.nameAsDelivered(q); err != nil {
			return result, err
		}
		for _, match := range found.matches {
			result.Matches = append(result.Matches, translate.Match(found.scope.Name().String(), match))
		}
	}
	if len(result.Matches) > query.Limit {
		result.Matches, result.More = result.Matches[:query.Limit], true
	}
	return result, nil
}

// find is what a search has found in one own entry.
type find struct {
	scope   store.Scope
	ref     wire.Ref
	format  format.Format
	matches []release.Match
}

// nameAsDelivered gives the keys the names that they have in the file which instances get, as set and blame do.
func (f find) nameAsDelivered(q store.Queries) error {
	if !f.format.HasDocuments() || f.matches[len(f.matches)-1].Key == "" {
		return nil
	}
	delivered, err := q.InPassing().ResolvedEntry(f.scope.ID, f.scope.Stable, f.ref)
	if err != nil || len(delivered[f.ref].Inherited) == 0 {
		return err
	}
	entries, err := q.InPassing().OwnEntries(f.scope.ID, f.scope.Stable)
	own := entries[f.ref].Document()
	rename := own.Renamer(release.NumberedAs(delivered[f.ref], own))
	for i, match := range f.matches {
		if match.Key != "" {
			f.matches[i].Key, _ = rename(match.Key)
		}
	}
	return err
}

// Export packs a release's own entries. Of its secrets it holds only the names.
func Export(q store.Queries, scope store.Scope, revision int64) (adminapi.Archive, error) {
	revision, err := Revision(scope, revision)
	if err != nil {
		return adminapi.Archive{}, err
	}
	snapshot, err := q.Snapshot(scope.ID, revision)
	if err != nil {
		return adminapi.Archive{}, err
	}
	var edit bundle.Scope
	for _, ref := range release.Refs(snapshot.Own) {
		if entry := snapshot.Own[ref]; entry.Secret {
			edit.Keep = append(edit.Keep, ref.String())
		} else {
			edit.Entries = append(edit.Entries, bundle.Entry{Kind: ref.Kind, Name: ref.Name, Content: entry.Content, Format: string(entry.Format), Charset: entry.Charset})
		}
	}
	if parents := release.Spell(release.ParentNames(snapshot.Ancestors)); len(parents) > 0 {
		edit.Extends = &parents
	}
	archive := adminapi.Archive{Revision: revision, Secrets: edit.Keep}
	archive.Zip, err = bundle.WriteZip(edit)
	return archive, err
}
