// Package offer holds the one rule for which release an instance should run, and what each kind of client can do.
// Delivery, the protocols of other systems and the roll call all ask it, so they cannot disagree.
package offer

import (
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Offer is what a scope holds out to its instances at one generation.
type Offer struct {
	Scope store.Scope
	// Stable is zero before the first release, and Candidate outside a rollout.
	Stable, Candidate Release
	Members           store.Members
}

// Release is a header with its selectors read.
type Release struct {
	store.Release
	Selectors selector.All
}

// ReleaseOf reads a header's selectors.
func ReleaseOf(header store.Release) Release {
	read := Release{Release: header}
	for _, text := range header.Selectors {
		parsed, _ := selector.Parse(text) // a publish has checked it
		read.Selectors = append(read.Selectors, parsed)
	}
	return read
}

// IDFor is the id by which an instance knows the release with its overrides.
func (r Release) IDFor(who selector.Who) string {
	return wire.VariantID(r.UID, r.Selectors.Variant(who))
}

// To is the release that an instance should run.
func (o Offer) To(who rollout.Key) Release {
	if _, member := o.Members[who]; member {
		return o.Candidate
	}
	return o.Stable
}

// Load reads a scope's offer. If its rollout has ended since the scope was read, it is that of the scope as it is now.
func Load(q store.Queries, scope store.Scope) (o Offer, err error) {
	if o.Scope, o.Members, err = withMembers(q, scope); err != nil {
		return o, err
	}
	stable, err := q.ReleaseOrNone(scope.ID, o.Scope.Stable)
	if err != nil {
		return o, err
	}
	candidate, err := q.ReleaseOrNone(scope.ID, o.Scope.Candidate)
	o.Stable, o.Candidate = ReleaseOf(stable), ReleaseOf(candidate)
	return o, err
}

// Of is Load for a scope that has been read with its stable release. Outside a rollout it takes no query.
func Of(q store.Queries, current store.Current) (Offer, error) {
	if current.Scope.Candidate != 0 {
		return Load(q, current.Scope)
	}
	return Offer{Scope: current.Scope, Stable: ReleaseOf(current.Stable)}, nil
}

// withMembers counts members only if their rollout outlasted the reading. Its end deletes
// them, and a canary that was taken for no member would flap back to the old release.
func withMembers(q store.Queries, scope store.Scope) (store.Scope, store.Members, error) {
	for scope.Candidate != 0 {
		members, err := q.Members(scope)
		if err != nil {
			return scope, nil, err
		}
		now, err := q.ScopeByID(scope.ID)
		if err != nil || now.Candidate == scope.Candidate {
			return scope, members, err
		}
		scope = now
	}
	return scope, nil, nil
}

// LoadAll reads, in three queries, the offers of those of the scopes that are not archived. They are by the scopes' ids.
func LoadAll(q store.Queries, scopes []store.Scope) (map[int64]Offer, error) {
	stable, err := byScope(q.StableReleases())
	if err != nil {
		return nil, err
	}
	candidates, err := byScope(q.CandidateReleases())
	if err != nil {
		return nil, err
	}
	members, err := q.AllMembers()
	if err != nil {
		return nil, err
	}
	offers := map[int64]Offer{}
	for _, scope := range scopes {
		if !scope.Archived {
			offers[scope.ID] = Offer{scope, stable[scope.ID], candidates[scope.ID], members[scope.ID]}
		}
	}
	return offers, nil
}

func byScope(headers []store.Release, err error) (map[int64]Release, error) {
	found := make(map[int64]Release, len(headers))
	for _, header := range headers {
		found[header.ScopeID] = ReleaseOf(header)
	}
	return found, err
}
