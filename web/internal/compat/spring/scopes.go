package spring

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

const (
	// noProfile is the env that lies below every profile, and sharedApp the app that lies below every app.
	noProfile = "default"
	sharedApp = "application"
	// maxCombinations bounds names times profiles times labels.
	maxCombinations = 1000
)

var (
	slashes = strings.NewReplacer("(_)", "/")
	// No app or version has a slash.
	underscores = strings.NewReplacer("(_)", "_", "/", "_")
)

func lastFirst(items []string) []string {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}

func tooManyCombinations() error {
	return compat.BadRequest("the names, profiles and labels make more than %d combinations", maxCombinations)
}

// apps are those that the request names, the highest first.
func (q *request) apps() []string { return lastFirst(list(underscores.Replace(q.name))) }

// scopes lists those that apply, the highest first. The shared app and the default env count only if the caller may read them.
func (r *Routes) scopes(q *request, profiles []string) (scopes []*delivery.Held, err error) {
	apps, labels := q.apps(), []string{wire.DefaultVersion}
	if q.label != nil {
		labels = lastFirst(list(underscores.Replace(*q.label)))
	}
	if len(apps)*len(profiles)*len(labels) > maxCombinations {
		return nil, tooManyCombinations()
	}
	versions := r.versions(q, append(slices.Clone(apps), sharedApp), labels)
	if err := r.check(q, apps, versions, profiles); err != nil {
		return nil, err
	}
	if versions == nil {
		return nil, problem.Refuse(problem.NotFound, "%.200s has no version %.200s", q.name, *q.label)
	}
	var names []wire.Scope
	for _, env := range append(lastFirst(profiles), noProfile) {
		for _, app := range apps {
			for _, version := range versions {
				names = append(names, wire.Scope{App: app, Version: version, Env: env})
			}
		}
		// A version is one app's, so what all apps share is most often in the default one.
		for _, version := range append(slices.Clone(versions), wire.DefaultVersion) {
			names = append(names, wire.Scope{App: sharedApp, Version: version, Env: env})
		}
	}
	for _, name := range names {
		name, _ = r.Source.Spell(name)
		if !q.caller.Can(access.Fetch, name) || slices.ContainsFunc(scopes, func(held *delivery.Held) bool { return held.Scope.Name() == name }) {
			continue
		}
		held, err := r.Source.Held(q.Request.Context(), name)
		if err != nil {
			return nil, err
		}
		if held != nil && held.Scope.Stable != 0 {
			scopes = append(scopes, held)
		}
	}
	return scopes, nil
}

// versions leaves out the labels that none of the apps has. Git's default branches stand for the default version.
func (r *Routes) versions(q *request, apps, labels []string) (versions []string) {
	known := map[string]bool{wire.DefaultVersion: true}
	for _, app := range slices.DeleteFunc(apps, func(app string) bool { return app == "" }) {
		for _, name := range r.Source.Scopes(app) {
			if q.caller.CanWithin(access.Fetch, access.Pattern{App: name.App, Version: "*", Env: "*"}) {
				known[strings.ToLower(name.Version)] = true
			}
		}
	}
	for _, label := range labels {
		if known[strings.ToLower(label)] {
			versions = append(versions, label)
		} else if label == "main" || label == "master" {
			versions = append(versions, wire.DefaultVersion)
		}
	}
	return versions
}

// check refuses a caller who may read nothing of the apps, or not a scope that it has named: that would be left out unnoticed.
func (r *Routes) check(q *request, apps, versions, profiles []string) error {
	some := false
	for _, app := range apps {
		spelled := app
		if scopes := r.Source.Scopes(app); app != "" && scopes != nil {
			spelled = scopes[0].App
		}
		some = some || q.caller.CanWithin(access.Fetch, access.Pattern{App: spelled, Version: "*", Env: "*"})
	}
	if !some {
		return q.caller.Check(access.Fetch, wire.Scope{App: apps[0], Version: "*", Env: "*"})
	}
	for _, app := range apps {
		for _, version := range versions {
			for _, env := range profiles {
				if name, found := r.Source.Spell(wire.Scope{App: app, Version: version, Env: env}); found && env != noProfile && !q.caller.Can(access.Fetch, name) {
					return q.caller.Check(access.Fetch, name)
				}
			}
		}
	}
	return nil
}
