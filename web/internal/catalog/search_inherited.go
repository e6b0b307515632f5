package catalog

import (
	"slices"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxHeldLayers bounds the ancestors' releases that one search keeps in memory.
const maxHeldLayers = 64

// layerID is one release of an ancestor.
type layerID struct{ scopeID, revision int64 }

// leads are the entries of one layer that hold the text, and those that are secret.
type leads struct{ matching, secret []wire.Ref }

// place is a match by where it is written, whichever scope it shows in.
type place struct {
	scope string
	release.KeyRef
	value string
}

// listing is a match that other scopes do not repeat: its position in the result, and the last scope that had it.
type listing struct {
	at   int
	last string
}

// inheritance is the part of a search that follows ancestors: those that are hidden from the caller or left out by
// the filter, and earlier releases of those that a scope is behind. Each is searched once, and a scope's layers are
// put together only for the entries that this has led to.
type inheritance struct {
	*search
	ancestors map[int64][]release.Ancestor
	leads     map[layerID]leads
	layers    *simplelru.LRU[layerID, release.Set]
	listed    map[place]listing
}

func (s *search) inInherited() (err error) {
	in := inheritance{search: s, leads: map[layerID]leads{}, listed: map[place]listing{}}
	in.layers, _ = simplelru.NewLRU[layerID, release.Set](maxHeldLayers, nil) // only a size below 1 is an error
	if in.ancestors, err = s.q.StableAncestors(); err != nil {
		return err
	}
	for _, scope := range s.searched {
		in.leads[layerID{scope.ID, scope.Stable}] = leads{}
	}
	for at, match := range s.result.Matches {
		in.listed[place{match.Scope, release.KeyRef(match.KeyRef), match.Value}] = listing{at: at}
	}
	var heirs []store.Scope
	for _, scope := range s.searched {
		if err := in.findLeads(scope); err != nil {
			return err
		}
		if len(in.worthALook(scope)) > 0 {
			heirs = append(heirs, scope)
		}
	}
	return s.q.EachStable(heirs, in.inHeir)
}

func (in inheritance) layer(scopeID, revision int64) (release.Set, error) {
	if entries, held := in.layers.Get(layerID{scopeID, revision}); held {
		return entries, nil
	}
	entries, err := in.q.OwnEntries(scopeID, revision)
	if err == nil {
		in.layers.Add(layerID{scopeID, revision}, entries)
	}
	return entries, err
}

// findLeads searches those of a scope's ancestors that have not been searched.
func (in inheritance) findLeads(scope store.Scope) error {
	for _, ancestor := range in.ancestors[scope.ID] {
		id := layerID{ancestor.ScopeID, ancestor.Revision}
		if _, known := in.leads[id]; known {
			continue
		}
		entries, err := in.layer(id.scopeID, id.revision)
		if err != nil {
			return err
		}
		var found leads
		for ref, entry := range entries {
			if len(release.Search(entry, in.Text, 1)) > 0 {
				found.matching = append(found.matching, ref)
			}
			if entry.Secret {
				found.secret = append(found.secret, ref)
			}
		}
		in.leads[id] = found
	}
	return nil
}

// worthALook lists the entries that the scope may inherit a match in or, until one has been met, a secret.
func (in inheritance) worthALook(scope store.Scope) (refs []wire.Ref) {
	for _, ancestor := range in.ancestors[scope.ID] {
		found := in.leads[layerID{ancestor.ScopeID, ancestor.Revision}]
		refs = append(refs, found.matching...)
		if !in.result.SecretsSkipped {
			refs = append(refs, found.secret...)
		}
	}
	slices.SortFunc(refs, wire.Ref.Compare)
	return slices.Compact(refs)
}

func (in inheritance) inHeir(scope store.Scope, own release.Set) (more bool, err error) {
	ancestors := in.ancestors[scope.ID]
	for i, ancestor := range ancestors {
		ancestors[i].Scope = in.scopes[ancestor.ScopeID].Name()
	}
	layers, err := release.LayersOf(ancestors, own, in.layer)
	if err != nil {
		return false, err
	}
	for _, ref := range in.worthALook(scope) {
		matches, secret := layers.SearchInherited(ref, in.Text)
		in.result.SecretsSkipped = in.result.SecretsSkipped || secret
		for _, match := range matches {
			in.list(scope, match)
		}
		if !in.hasRoom() {
			return false, nil
		}
	}
	return true, nil
}

// list adds a match once if the caller can see where it is written, and else for each scope that gets it.
func (in inheritance) list(scope store.Scope, match release.Match) {
	written := place{match.From, match.KeyRef, match.Value}
	name := scope.Name().String()
	earlier, listed := in.listed[written]
	if !listed && in.caller.Sees(access.Split(match.From)) {
		in.listed[written] = listing{at: len(in.result.Matches)}
	}
	if !listed || in.result.Matches[earlier.at].Scope == name { // a file may have the same line twice
		in.add(scope, match)
		return
	}
	if first := &in.result.Matches[earlier.at]; first.InheritedFrom != "" && earlier.last != name {
		first.AlsoIn++
		in.listed[written] = listing{earlier.at, name}
	}
}
