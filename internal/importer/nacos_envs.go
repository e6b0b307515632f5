package importer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// FindNacosNamespace gives the index of the namespace that has an id or, failing that, a display name.
func FindNacosNamespace(namespaces []NacosNamespace, name string) (int, error) {
	var named []int
	var known []string
	for i, namespace := range namespaces {
		if namespace.ID == name {
			return i, nil
		}
		if known = append(known, namespace.Name); namespace.Name == name {
			named = append(named, i)
		}
	}
	switch len(named) {
	case 0:
		return 0, fmt.Errorf("there is no namespace %.130q, only %.500s", name, strings.Join(known, ", "))
	case 1:
		return named[0], nil
	}
	return 0, fmt.Errorf("several namespaces are called %.130q: give an id, such as %s or %s",
		name, namespaces[named[0]].ID, namespaces[named[1]].ID)
}

// namedNamespace is a namespace that has its env.
type namedNamespace struct {
	NacosNamespace
	env string
	// chosen says that a route or a flag names the env, so that it may be shared.
	chosen bool
}

// nameEnvs gives an env to each namespace that has configs, and notes those that can have none.
// others has each env that a namespace not among those leads to, in lower case, with that namespace's id.
func (n Nacos) nameEnvs(r *Reading, namespaces []NacosNamespace) (named []namedNamespace, others map[string]string) {
	left := map[string]bool{}
	for _, route := range n.Routes.Routes() {
		if route.IsNamespace() {
			left[route.Namespace] = true
		}
	}
	var wishes []namedNamespace
	for _, namespace := range namespaces {
		if left[namespace.ID] = true; len(namespace.Configs) == 0 {
			continue
		}
		if wish, err := n.wishOf(namespace); err != nil {
			r.Note(Failed, namespace.String(), "", "%v", err)
		} else {
			wishes = append(wishes, wish)
			delete(left, namespace.ID)
		}
	}
	others = map[string]string{}
	for _, id := range slices.Sorted(maps.Keys(left)) {
		others[strings.ToLower(n.Routes.Env(id))] = id
	}
	var refused []namedNamespace
	for _, wish := range wishes {
		rival := others[strings.ToLower(wish.env)]
		for _, other := range wishes {
			if other.ID != wish.ID && strings.EqualFold(other.env, wish.env) {
				rival = other.ID
			}
		}
		if rival == "" || wish.chosen {
			named = append(named, wish)
			continue
		}
		refused = append(refused, wish)
		r.Note(Failed, wish.String(), "", "it would share the env %s with the namespace %s: name its env with "+
			"--env %s=ENV", wish.env, rival, wish.ID)
	}
	for _, wish := range refused {
		others[strings.ToLower(n.Routes.Env(wish.ID))] = wish.ID
	}
	return named, others
}

func (n Nacos) wishOf(namespace NacosNamespace) (namedNamespace, error) {
	if err := (nacosroute.Address{Namespace: namespace.ID}).Check(); err != nil {
		return namedNamespace{}, err
	}
	given, isGiven := n.Envs[namespace.ID]
	route, isRouted := n.Routes.Find(nacosroute.Match{Namespace: namespace.ID})
	switch {
	case isRouted && isGiven && !strings.EqualFold(given, route.Target):
		return namedNamespace{}, fmt.Errorf("its route leads to the env %s, not to %s: leave --env out, or remove "+
			"the route first", route.Target, given)
	case isRouted:
		return namedNamespace{namespace, n.spellEnv(route.Target), true}, nil
	case isGiven:
		return namedNamespace{namespace, n.spellEnv(given), true}, nil
	}
	if err := wire.CheckScopePart(namespace.Name); err != nil {
		return namedNamespace{}, fmt.Errorf("its name cannot be an env, as %w: name one with --env %s=ENV",
			err, namespace.ID)
	}
	return namedNamespace{namespace, n.spellEnv(namespace.Name), false}, nil
}

// spellEnv takes the letter case of an env that is there already, whose grants and default plan then apply.
func (n Nacos) spellEnv(env string) string {
	spelled := env
	for _, scope := range n.Scopes {
		if scope.Env == env {
			return env
		}
		if strings.EqualFold(scope.Env, env) {
			spelled = scope.Env
		}
	}
	return spelled
}

// routeOf is the route that a namespace lacks, if any. One that sends it to its own id is made only by an admin and
// against its display name, so that the next import knows the choice.
func (n Nacos) routeOf(namespace namedNamespace) (route nacosroute.Route, lacks bool) {
	route = nacosroute.Route{Match: nacosroute.Match{Namespace: namespace.ID}, Target: namespace.env}
	if _, exists := n.Routes.Find(route.Match); exists {
		return route, false
	}
	if strings.EqualFold(namespace.ID, namespace.env) {
		return route, n.MayRoute && !strings.EqualFold(namespace.Name, namespace.env)
	}
	return route, true
}
