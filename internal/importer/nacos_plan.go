package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Nacos says how to shape what was read of Nacos, and what Rollcall has already.
type Nacos struct {
	// Envs has the envs that the user has named, by the namespaces' ids.
	Envs map[string]string
	// Split lists the groups to split into apps.
	Split []string
	// Prune says that a namespace's configs are all that it has, as a zip's need not be.
	Prune bool

	Routes *nacosroute.Table
	// Scopes are those that are not archived.
	Scopes   []wire.Scope
	MayRoute bool
	// ChangedHere lists those of the entries that Rollcall has changed. If it is nil, all may move.
	ChangedHere func(Scope) ([]string, error)
}

// NacosEnv is one env's import.
type NacosEnv struct {
	// Routes are those that its namespaces lack.
	Routes []nacosroute.Route
	// Scopes ends with those that configs have left.
	Scopes []NacosScope
}

// NacosScope is one scope's import. With no entries it is only there to be pruned.
type NacosScope struct {
	Scope
	Exists bool
	// Addresses are those of its entries, and Routes are what they lack to lead here.
	Addresses []nacosroute.Address
	Routes    []nacosroute.Route
	// Left are the addresses of its groups that are to lead elsewhere. It may be pruned only once all of them do.
	Left []nacosroute.Address
	// Shared says that configs which were not read may lead here too, and need the files of those addresses.
	Shared bool
}

// placement says where a config goes.
type placement struct {
	NacosConfig
	address nacosroute.Address
	// home is its group's scope, and routed is where the stored routes lead once its namespace has its env.
	home, routed, to wire.Scope
}

type nacosPlanner struct {
	Nacos
	*Reading
	// existing has the scopes by their folded names.
	existing map[wire.Scope]wire.Scope
	profiles []string
	taken    claims
}

// Plan shapes the namespaces into imports, and notes what cannot be imported.
func (n Nacos) Plan(r *Reading, namespaces []NacosNamespace) (envs []NacosEnv) {
	p := nacosPlanner{n, r, map[wire.Scope]wire.Scope{}, slices.Clone(usualProfiles), claims{}}
	for _, name := range n.Scopes {
		p.existing[nacosroute.Fold(name)] = name
	}
	for _, namespace := range namespaces {
		p.profiles = append(p.profiles, namespace.Name)
	}
	named, others := n.nameEnvs(r, namespaces)
	byEnv := map[string][]namedNamespace{}
	for _, namespace := range named {
		key := strings.ToLower(namespace.env)
		byEnv[key], p.profiles = append(byEnv[key], namespace), append(p.profiles, namespace.env)
	}
	for _, key := range slices.Sorted(maps.Keys(byEnv)) {
		envs = append(envs, p.env(byEnv[key], others[key] != ""))
	}
	return envs
}

// env deletes nothing if it is shared with a namespace that was not read: what that has brought would look deleted.
func (p nacosPlanner) env(namespaces []namedNamespace, shared bool) (env NacosEnv) {
	var placements []placement
	for _, namespace := range namespaces {
		namespace.env = namespaces[0].env
		placed := p.place(namespace)
		if !p.keepEdits(namespace, placed) {
			shared = true
			continue
		}
		placements = append(placements, placed...)
		if route, lacks := p.routeOf(namespace); lacks {
			env.Routes = append(env.Routes, route)
		}
	}
	env.Scopes = p.scopes(placements, shared)
	if p.Prune && !shared {
		env.Scopes = append(env.Scopes, p.emptied(namespaces, placements)...)
	}
	return env
}

func (p nacosPlanner) place(namespace namedNamespace) []placement {
	placements := make([]placement, len(namespace.Configs))
	for i, config := range namespace.Configs {
		address := config.addressIn(namespace.NacosNamespace)
		routed := p.Routes.Resolve(address)
		home := p.Routes.Resolve(nacosroute.Address{Namespace: address.Namespace, Group: address.Group})
		routed.Env, home.Env = namespace.env, namespace.env
		placements[i] = placement{config, address, home, routed, routed}
	}
	p.split(p.Reading, placements, p.profiles)
	return placements
}

// keepEdits leaves a config where it is served if it was last changed there, since its new place would give clients
// Nacos's content instead. No single config can stay in another env, so then it says that the namespace cannot move.
func (p nacosPlanner) keepEdits(namespace namedNamespace, placements []placement) bool {
	leaving := map[wire.Scope][]*placement{}
	for i, placed := range placements {
		old, exists := p.existing[nacosroute.Fold(p.Routes.Resolve(placed.address))]
		moves := exists && nacosroute.Fold(old) != nacosroute.Fold(placed.to)
		if moves && p.ChangedHere != nil && placed.ref().Check() == nil {
			leaving[old] = append(leaving[old], &placements[i])
		}
	}
	for _, old := range slices.SortedFunc(maps.Keys(leaving), compareScopes) {
		kept, err := p.ChangedHere(Scope{old, requestFor(leaving[old])})
		if !strings.EqualFold(old.Env, namespace.env) && (err != nil || len(kept) > 0) {
			p.Note(Failed, namespace.String(), "", "it leads to %s now, which may hold changes made in Rollcall that "+
				"its clients would lose in the env %s: --overwrite moves it all the same", old, namespace.env)
			return false
		}
		if err != nil {
			p.Note(Failed, old.String(), "", "it is not split: %v", err)
		}
		for _, placed := range leaving[old] {
			isKept := slices.Contains(kept, placed.ref().String())
			if isKept {
				p.Note(Skipped, old.String(), placed.ref().String(), "it does not move to %s, where clients would "+
					"lose the change made in Rollcall: --overwrite moves it", placed.to)
			}
			if isKept || err != nil {
				placed.to = placed.routed
			}
		}
	}
	return true
}

func requestFor(placements []*placement) adminapi.ImportRequest {
	request := adminapi.ImportRequest{Source: "nacos"}
	seen := map[string]bool{}
	for _, placed := range placements {
		if !seen[placed.DataID] {
			change, _ := placed.change()
			seen[placed.DataID], request.Entries = true, append(request.Entries, change)
		}
	}
	return request
}

func compareScopes(a, b wire.Scope) int { return strings.Compare(a.String(), b.String()) }
