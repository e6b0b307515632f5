package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// audience is whose entries a view shows. Its zero value is an instance that no override matches.
type audience struct {
	matches release.Matcher
	// own is the selector whose overrides a view of own text shows, or empty.
	own string
}

// loadViewFor is loadView that also heeds whom the entries are for. name is that of the one to be read, or empty.
func loadViewFor(q store.Queries, scope store.Scope, user string, chosen adminapi.View, name string,
) (view, audience, error) {
	var a audience
	switch {
	case chosen.Instance != "" && (chosen.For != "" || chosen.Own):
		return view{}, a, problem.Refuse(problem.Invalid, "ask for an instance alone, with no selectors and not for own text")
	case chosen.Instance != "":
		row, err := findInstance(q, scope, chosen.Instance, chosen.Token)
		if err != nil {
			return view{}, a, err
		}
		who := offer.AbilitiesOf(row.Client).Who(&row)
		a.matches = func(s selector.Selector) bool { return s.Matches(who) }
		if chosen.Revision == 0 && !chosen.Draft {
			offered, err := offer.Load(q, scope)
			if err != nil {
				return view{}, a, err
			}
			chosen.Revision = offered.To(rollout.Key{TokenID: row.TokenID, ID: row.Name}).Revision
		}
	case chosen.For != "":
		all, err := parseFor(chosen.For)
		if err != nil {
			return view{}, a, err
		}
		if chosen.Own && len(all) > 1 {
			return view{}, a, problem.Refuse(problem.Invalid, "own text is that of the override for one selector").At("for")
		}
		if a.matches = all.Implies; chosen.Own {
			a = audience{own: all[0].String()}
		}
	}
	skips := a.skips(name)
	if chosen.Own && name == "" { // a list of own entries describes each override alone
		skips = func(ref wire.Ref) bool { return len(ref.Selectors()) > 1 }
	}
	v, err := loadView(q, scope, user, chosen, skips)
	return v, a, err
}

// skips names the variants that neither the audience gets, nor the instances that a name with selectors describes.
func (a audience) skips(name string) func(wire.Ref) bool {
	matches := a.matches
	if matches == nil {
		matches = release.SelectorsOf(wire.Ref{Name: a.name(name)}).Implies
	}
	return func(variant wire.Ref) bool {
		return slices.ContainsFunc(release.SelectorsOf(variant), func(s selector.Selector) bool { return !matches(s) })
	}
}

// findInstance takes the one that reported last, if no token is named.
func findInstance(q store.Queries, scope store.Scope, id, token string) (store.Instance, error) {
	rows, err := q.Instances(scope.ID)
	if err != nil {
		return store.Instance{}, err
	}
	var known []string
	for _, row := range rows {
		known = append(known, row.Name)
	}
	rows = slices.DeleteFunc(rows, func(row store.Instance) bool { return row.Name != id })
	if len(rows) == 0 {
		return store.Instance{}, release.Unknown("instance", id, known)
	}
	slices.SortFunc(rows, func(a, b store.Instance) int { return int(b.Seen - a.Seen) })
	if token == "" || len(rows) == 1 {
		return rows[0], nil
	}
	names, err := q.TokenNames()
	isNamed := func(row store.Instance) bool { return access.InstanceTokenName(names, row.TokenID) == token }
	return rows[max(slices.IndexFunc(rows, isNamed), 0)], err
}

// resolved is what the audience gets, by plain names. Each entry's own Ref says which variant it is.
func (a audience) resolved(v view) release.Set {
	if a.matches == nil {
		return v.Resolved.WithoutOverrides()
	}
	return v.Resolved.For(a.matches)
}

// name is that of the own entry which the audience means by a name.
func (a audience) name(name string) string {
	if a.own == "" {
		return name
	}
	return wire.Ref{Name: name}.For(a.own).Name
}

// label gives a described variant the name by which its instances get it, and says which overrides go into it.
func (a audience) label(described *adminapi.Entry, variants release.Variants) {
	if a.matches == nil || !described.IsOverride() {
		return
	}
	described.For = described.Selectors()
	if described.Kind == wire.File {
		described.For = variants.Matching(described.Base(), a.matches).Strings()
	}
	described.Ref = described.Base()
	described.Uses = slices.Clone(described.Uses)
	for i, item := range described.Uses {
		described.Uses[i] = wire.BaseName(item)
	}
}

// findFor is find for an audience.
func (v view) findFor(whose audience, kind wire.Kind, name string, own bool) (release.Entry, error) {
	if whose.matches != nil {
		return whose.resolved(v).Find(kind, name)
	}
	name = whose.name(name)
	if spelt, err := wire.OverrideName(name, ""); err == nil {
		name = spelt
	}
	if !(wire.Ref{Name: name}).IsOverride() {
		v.Resolved = v.Resolved.WithoutOverrides() // or a near miss would suggest them
	}
	return v.find(kind, name, own)
}
