package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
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
		column := release.Column{Visible: v.comparable(own), Specific: scope.Specific.In(v.Resolved), Layers: v.layers}
		if own {
			column.Delivered = v.Resolved
		}
		columns = append(columns, column)
		comparison.Scopes = append(comparison.Scopes, describeScope(scope, protected))
	}
	comparison.Rows = translate.Rows(release.Compare(columns, includeEqual))
	return comparison, nil
}

// comparable has the scope's own overrides as they are written, in place of variants, which would repeat every key.
func (v view) comparable(own bool) release.Visible {
	if own {
		return v.visible(true)
	}
	v.Resolved = v.Resolved.WithoutOverrides()
	visible := v.visible(false)
	for ref, entry := range v.Own {
		if ref.IsOverride() {
			visible.Exact[ref], visible.Shown[ref] = entry, entry
		}
	}
	return visible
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

// Export packs a release's own entries. Of its secrets and of what was purged it holds only the names.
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
	archive := adminapi.Archive{Revision: revision}
	for _, ref := range release.Refs(snapshot.Own) {
		switch entry := snapshot.Own[ref]; {
		case entry.Purged:
			archive.Purged = append(archive.Purged, ref.String())
		case entry.Secret:
			archive.Secrets = append(archive.Secrets, ref.String())
		default:
			edit.Entries = append(edit.Entries, bundle.Entry{Kind: ref.Kind, Name: ref.Name, Content: entry.Content, Format: string(entry.Format), Charset: entry.Charset})
		}
	}
	if parents := release.Spell(release.ParentNames(snapshot.Ancestors)); len(parents) > 0 {
		edit.Extends = &parents
	}
	edit.Keep = slices.Concat(archive.Secrets, archive.Purged)
	archive.Zip, err = bundle.WriteZip(edit)
	return archive, err
}
