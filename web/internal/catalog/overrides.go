package catalog

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Overrides lists those of a release, or of the caller's draft. It says nothing of whom they match.
func Overrides(q store.Queries, caller *access.Principal, scope store.Scope, query adminapi.OverridesQuery,
) (adminapi.OverrideList, error) {
	chosen := adminapi.View{Revision: query.Revision, Draft: query.Draft}
	v, err := loadView(q, scope, caller.User, chosen, wire.Ref.IsOverride)
	if err != nil {
		return adminapi.OverrideList{}, err
	}
	written, moved := v.layers.WrittenOverrides(), v.renamed.Inverse()
	for _, held := range v.draft {
		deleted, existed := v.stable.Own[held.Ref]
		if held.Deleted && existed && held.IsOverride() && v.Own[moved.Of(held.Ref)].Kind == "" {
			alone := release.Layers{{Entries: release.Set{held.Ref: deleted}}}
			written = append(written, alone.WrittenOverrides()...)
		}
	}
	list := adminapi.OverrideList{Revision: v.Revision}
	if len(written) == 0 {
		return list, nil
	}
	ends, err := readEnds(q, scope, v.Ancestors)
	entries, all := map[string][]adminapi.OverrideEntry{}, selector.All{}
	for _, override := range written {
		chosen := release.SelectorsOf(override.Ref)[0]
		if entries[chosen.String()] == nil {
			all = append(all, chosen)
		}
		entries[chosen.String()] = append(entries[chosen.String()], v.describeOverride(override, ends[override.Scope]))
	}
	slices.SortFunc(all, func(a, b selector.Selector) int {
		if rank := b.Rank(a); rank != 0 {
			return rank
		}
		return a.Compare(b)
	})
	for _, text := range all.Strings() {
		list.Overrides = append(list.Overrides, adminapi.Override{For: text, Entries: entries[text]})
	}
	return list, err
}

func (v view) describeOverride(override release.WrittenOverride, ends []ending) adminapi.OverrideEntry {
	described := adminapi.OverrideEntry{
		Ref: override.Base(), Entry: override.Name, From: override.Scope, Secret: override.Secret,
		Whole:  override.Kind == wire.File && !override.Format.Structured(),
		Nested: override.Format.Structured() && !override.Format.Flat(),
	}
	if override.Kind == wire.Item && !override.Secret && !override.Purged {
		described.Value = new(string(override.Content))
	}
	for _, key := range override.Keys {
		described.Keys = append(described.Keys, adminapi.KeyValue{Key: key.Name, Value: key.Value})
	}
	noteEnds(&described, override, ends)
	if override.Scope != "" {
		return described
	}
	if _, renamed := v.renamed[override.Ref]; renamed {
		described.Draft = "changed"
	} else if _, drafted := v.held(override.Ref); drafted {
		described.Draft = release.ChangeKind(v.stable.Own, v.Own, override.Ref)
	}
	return described
}

// parseFor reads the selectors, joined by commas, by which a query describes an instance.
func parseFor(text string) (selector.All, error) {
	all, err := selector.ParseAll(strings.Split(text, ","))
	if err != nil {
		return nil, problem.Refuse(problem.Invalid, "%v", err).At("for")
	}
	if !all.Possible() {
		return nil, problem.Refuse(problem.Invalid, "no instance could match all of %.400s", text).At("for")
	}
	return all, nil
}
