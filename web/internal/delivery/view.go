package delivery

import (
	"slices"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxBases is how many recent releases a replica can send differences from. An instance on an older one gets the whole release.
const maxBases = 8

// loaded is a release, ready to send. It never changes.
type loaded struct {
	uid      string
	revision int64
	digest   string
	// entries are those that instances get, in the order of their refs.
	entries []wire.Entry

	// The rest is zero in what overrides have made of a release.

	// all has the variants too. overrides is nil if there are none.
	all       []wire.Entry
	overrides *overrides
	// imprints say which of the entries the next release can share.
	imprints store.Imprints
}

// view is what a scope's instances should hold at one generation. It never changes.
type view struct {
	epoch   string
	scope   store.Scope
	found   bool
	notices int64
	purges  int64
	// made is a time after the database was as the view has it.
	made time.Time
	// stable is empty before the first release, and candidate is nil outside a rollout.
	stable, candidate *loaded
	offers            offer.Offer
	// bases are recent releases, newest last, with the content of their secrets alone.
	bases  []*loaded
	masker *secrettext.Masker
	// bodies holds each update that has been asked for, encoded once.
	bodies *sync.Map
	// replaced closes when a view that differs has taken its place.
	replaced chan struct{}
}

func loadView(q store.Queries, current store.Current, old *view) (*view, error) {
	v := &view{stable: &loaded{digest: wire.ReleaseDigest(nil)}, bodies: new(sync.Map), replaced: make(chan struct{})}
	v.epoch, v.found, v.made = current.Epoch, current.Scope.ID != 0, time.Now()
	if old != nil {
		v.bases = old.bases
	}
	if v.found {
		if err := v.loadOffer(q, current, old); err != nil {
			return nil, err
		}
	}
	v.masker = secrettext.New(v.secrets())
	return v, nil
}

func (v *view) loadOffer(q store.Queries, current store.Current, old *view) (err error) {
	if v.offers, err = offer.Of(q, current); err != nil {
		return err
	}
	v.scope = v.offers.Scope
	if v.scope.Stable != 0 {
		if v.stable, err = v.loadRelease(q, v.offers.Stable, old); err != nil {
			return err
		}
	}
	if v.scope.Candidate != 0 {
		v.candidate, err = v.loadRelease(q, v.offers.Candidate, old)
	}
	return err
}

func (v *view) loadRelease(q store.Queries, header offer.Release, old *view) (*loaded, error) {
	// A candidate is made from the stable release, and so is the next stable one.
	before := v.stable
	if old != nil {
		for _, held := range []*loaded{old.stable, old.candidate} {
			if held != nil && held.uid == header.UID {
				v.remember(held)
				return held, nil
			}
		}
		if before.uid == "" {
			before = old.stable
		}
	}
	imprints, fresh, err := q.ResolvedBeyond(header.Release, before.imprints)
	if err != nil {
		return nil, err
	}
	if len(fresh.Purged()) > 0 { // so it has been replaced since the scope was read
		return nil, problem.Refuse(problem.Unavailable, "the scope has just changed: ask again")
	}
	r := &loaded{uid: header.UID, revision: header.Revision, imprints: imprints}
	all := make([]wire.Entry, 0, len(imprints))
	for _, entry := range before.all {
		if imprints[entry.Ref] == before.imprints[entry.Ref] {
			all = append(all, entry)
		}
	}
	for ref, e := range fresh {
		content := e.Content // shared with the store's cache, and never modified
		if content == nil {
			content = []byte{}
		}
		all = append(all, wire.Entry{
			Ref: ref, Format: string(e.PlainestFormat()), Charset: e.Charset, Secret: e.Sensitive(),
			Digest: imprints[ref].Digest(content), Content: content,
		})
	}
	slices.SortFunc(all, func(a, b wire.Entry) int { return a.Compare(b.Ref) })
	r.setEntries(all, header.Selectors)
	r.digest = wire.ReleaseDigest(r.entries)
	v.remember(r)
	return r, nil
}

func (v *view) remember(r *loaded) {
	if v.base(r.uid) != nil {
		return
	}
	outline, all := loaded{uid: r.uid, revision: r.revision}, slices.Clone(r.all)
	for i, entry := range all {
		if !entry.Secret {
			all[i].Content = nil
		}
	}
	outline.setEntries(all, r.selectors())
	v.bases = slices.Concat(v.bases[max(0, len(v.bases)+1-maxBases):], []*loaded{&outline})
}

// base is a recent release as an instance has it that names this id, or nil.
func (v *view) base(id string) *loaded {
	uid, variant := wire.SplitID(id)
	if at := slices.IndexFunc(v.bases, func(r *loaded) bool { return r.uid == uid }); at >= 0 {
		return v.bases[at].result(variant)
	}
	return nil
}

// secrets covers recent releases too, since a report can be about one that was turned back.
func (v *view) secrets() (secrets []wire.Entry) {
	seen := map[string]bool{}
	for _, r := range v.bases {
		for _, entry := range r.all {
			if entry.Secret && !seen[entry.Digest] {
				seen[entry.Digest], secrets = true, append(secrets, entry)
			}
		}
	}
	return secrets
}

func (v *view) sameAs(other *view) bool {
	return v.epoch == other.epoch && v.found == other.found && v.scope.Generation == other.scope.Generation &&
		v.scope.LastChange == other.scope.LastChange && v.stable.uid == other.stable.uid && v.candidate == other.candidate
}

// size estimates the view's memory, with its releases' encoded forms.
func (v *view) size() int64 {
	const perView, perEntry, copies = 2 << 10, 200, 3
	size := perView
	for _, r := range append([]*loaded{v.stable, v.candidate}, v.bases...) {
		if r != nil {
			for _, entry := range r.all {
				size += perEntry + copies*len(entry.Content)
			}
		}
	}
	return int64(size)
}

// behind says whether the caller knows of something that this view lacks.
func (v *view) behind(cursor wire.Cursor) bool {
	if cursor.Heard > v.scope.Generation {
		return true
	}
	if cursor.Epoch != v.epoch {
		return cursor.Epoch != ""
	}
	uid := wire.ReleaseOf(cursor.Release)
	unknown := uid != "" && uid != v.stable.uid && (v.candidate == nil || uid != v.candidate.uid)
	return cursor.Generation > v.scope.Generation || cursor.Generation == v.scope.Generation && unknown
}

// offer is the release that an instance should run, before any override.
func (v *view) offer(who rollout.Key) *loaded {
	if v.candidate != nil && v.offers.To(who).UID == v.candidate.uid {
		return v.candidate
	}
	return v.stable
}

// isCanary says whether a release, under whatever overrides, is the one in rollout.
func (v *view) isCanary(r *loaded) bool {
	return v.candidate != nil && r.revision == v.candidate.revision
}

func (r *loaded) find(ref wire.Ref) (wire.Entry, bool) { return findIn(r.entries, ref) }

func findIn(entries []wire.Entry, ref wire.Ref) (wire.Entry, bool) {
	at, found := slices.BinarySearchFunc(entries, ref, wire.Entry.Compare)
	if !found {
		return wire.Entry{}, false
	}
	return entries[at], true
}
