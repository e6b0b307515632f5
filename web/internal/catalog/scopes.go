// Package catalog holds the use cases that only read config: scopes, entries, history, diffs,
// comparisons, search, export and the audit log. What it returns is limited to what the caller may read,
// and has its secrets masked unless it records a reveal.
package catalog

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// ParseScope checks a scope's name as a caller gave it.
func ParseScope(text string) (wire.Scope, error) {
	name, err := wire.ParseScope(text)
	if err != nil {
		return name, problem.Refuse(problem.Invalid, "%v", err)
	}
	return name, nil
}

// Find reads a scope for a caller who may view it, or refuses its name with the near misses.
func Find(q store.Queries, caller *access.Principal, name wire.Scope) (store.Scope, error) {
	return FindTo(q, caller, access.View, name)
}

// FindTo is Find for a caller who needs another right. One who lacks it is refused whether or not the scope exists.
func FindTo(q store.Queries, caller *access.Principal, right access.Right, name wire.Scope) (store.Scope, error) {
	if err := caller.Check(right, name); err != nil {
		return store.Scope{}, err
	}
	scope, found, err := q.Scope(name)
	if err != nil || found {
		return scope, err
	}
	return store.Scope{}, Missing(q, caller, name)
}

// FindNamed is Find for a name as a caller gave it.
func FindNamed(q store.Queries, caller *access.Principal, text string) (store.Scope, error) {
	name, err := ParseScope(text)
	if err != nil {
		return store.Scope{}, err
	}
	return Find(q, caller, name)
}

// Missing refuses the name of a scope that does not exist, with the near misses among those that the caller sees.
func Missing(q store.Queries, caller *access.Principal, name wire.Scope) error {
	scopes, err := q.Scopes("")
	if err != nil {
		return err
	}
	return MissingAmong(slices.Collect(maps.Values(Names(scopes))), caller, name)
}

// MissingAmong is Missing where the scopes that could have been meant are known.
func MissingAmong(candidates []wire.Scope, caller *access.Principal, name wire.Scope) error {
	seen := slices.DeleteFunc(candidates, func(candidate wire.Scope) bool { return !caller.Sees(candidate) })
	return release.Unknown("scope", name.String(), slices.Compact(slices.Sorted(slices.Values(release.Spell(seen)))))
}

// Seen lists those of an app's scopes, or with no app of all, that the caller sees.
func Seen(q store.Queries, caller *access.Principal, app string) ([]store.Scope, error) {
	scopes, err := q.Scopes(app)
	return slices.DeleteFunc(scopes, func(scope store.Scope) bool { return !caller.Sees(scope.Name()) }), err
}

// CheckActive refuses a scope that is archived.
func CheckActive(scope store.Scope) error {
	if scope.Archived {
		return problem.Refuse(problem.Archived, "scope %s is archived; its history can be read, and it can be unarchived", scope.Name())
	}
	return nil
}

// Revision is the given revision if the scope has it, or for 0 the stable one.
func Revision(scope store.Scope, given int64) (int64, error) {
	if given < 0 || given > scope.Head {
		return 0, problem.Refuse(problem.NotFound, "%s has no revision %d; its newest is %d", scope.Name(), given, scope.Head)
	}
	if given == 0 {
		return scope.Stable, nil
	}
	return given, nil
}

// Scopes lists scopes.
func Scopes(q store.Queries, caller *access.Principal, query adminapi.ScopeQuery) (list adminapi.ScopeList, err error) {
	protected, err := LoadProtected(q)
	if err != nil {
		return list, err
	}
	scopes, err := Seen(q, caller, query.App)
	for _, scope := range scopes {
		if query.Archived || !scope.Archived {
			list.Scopes = append(list.Scopes, describeScope(scope, protected))
		}
	}
	return list, err
}

func describeScope(s store.Scope, protected Protected) adminapi.Scope {
	return adminapi.Scope{
		Name: s.Name().String(), App: s.App, Version: s.Version, Env: s.Env,
		Revision: s.Stable, Candidate: s.Candidate, Archived: s.Archived, Protected: protected.Covers(s.Name()), UpdatedAt: s.Updated.Time(),
	}
}

// Detail describes a scope with its relations.
func Detail(q store.Queries, caller *access.Principal, scope store.Scope) (detail adminapi.ScopeDetail, err error) {
	protected, err := LoadProtected(q)
	if err != nil {
		return detail, err
	}
	detail = adminapi.ScopeDetail{Scope: describeScope(scope, protected), Role: caller.RoleOn(scope.Name()), MayReveal: caller.Can(access.Reveal, scope.Name())}
	ancestors, err := q.Ancestors(scope.ID, scope.Stable)
	if err != nil {
		return detail, err
	}
	for _, pinned := range release.Parents(ancestors) {
		parent, err := q.ScopeByID(pinned.ScopeID)
		if err != nil {
			return detail, err
		}
		detail.Parents = append(detail.Parents, adminapi.Parent{Scope: pinned.Scope.String(), Revision: pinned.Revision, Behind: pinned.Revision < parent.Stable})
	}
	children, err := q.Children(scope)
	if err != nil {
		return detail, err
	}
	for _, child := range children {
		if caller.Sees(child.Name()) {
			detail.Children = append(detail.Children, child.Name().String())
		}
	}
	detail.HiddenChildren = len(children) - len(detail.Children)
	plan, err := q.DefaultPlan(scope.Env)
	detail.DefaultPlan = translate.Plan(plan)
	return detail, err
}

// Descendants lists the scopes that extend this one, directly or not, each once.
func Descendants(q store.Queries, scope store.Scope) ([]store.Scope, error) {
	family := []store.Scope{scope}
	listed := map[int64]bool{scope.ID: true}
	for i := 0; i < len(family); i++ {
		children, err := q.Children(family[i])
		if err != nil {
			return nil, err
		}
		for _, child := range children {
			if !listed[child.ID] {
				listed[child.ID] = true
				family = append(family, child)
			}
		}
	}
	return family[1:], nil
}
