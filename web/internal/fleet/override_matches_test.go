package fleet

import (
	"fmt"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// publishFor stores a release that has an item's override for each selector.
func (r *rig) publishFor(selectors ...string) {
	entries := release.Set{}
	for _, text := range selectors {
		ref := wire.Ref{Kind: wire.Item, Name: "pool"}.For(text)
		entries[ref] = release.Entry{Ref: ref}
	}
	r.check(r.store.Write(r.t.Context(), func(tx *store.Tx) error {
		r.scope.Head, r.scope.Stable = r.scope.Head+1, r.scope.Head+1
		header := store.Release{ScopeID: r.scope.ID, Revision: r.scope.Head, UID: fmt.Sprint("r", r.scope.Head)}
		header.Selectors, header.Changed = selectors, []string{}
		packed, err := tx.NewPacker().Pack(r.scope.ID, store.Release{}, entries, entries)
		r.check(err)
		r.check(tx.InsertReleases(store.NewRelease{Header: header, Content: packed}))
		return tx.Announce(&r.scope)
	}))
}

// age moves all that is stored of matches and reports into the past.
func (r *rig) age(length time.Duration) {
	r.settleDown()
	r.check(r.NoteMatches(r.t.Context()))
	_, err := r.db.Exec("UPDATE override_matches SET since = since - ?1, matched = max(matched - ?1, 0)", length.Milliseconds())
	r.check(err)
	r.pass(length)
	r.check(r.NoteMatches(r.t.Context()))
}

func (r *rig) wantIdle(what, want string) {
	r.t.Helper()
	r.settleDown()
	list, err := r.Overrides(r.queries(), access.Server, r.scope, adminapi.OverridesQuery{})
	r.check(err)
	var idle []string
	for _, override := range list.Overrides {
		if override.Idle {
			idle = append(idle, override.For)
		}
	}
	if fmt.Sprint(idle) != want {
		r.t.Errorf("%s: %v are idle, want %s", what, idle, want)
	}
}

func TestAnOverrideIsFlaggedAfterAWeekWithNoMatch(t *testing.T) {
	const day = 24 * time.Hour
	r := newRig(t, 10)
	r.publishFor("id:job", "id:never")
	r.age(4 * day)
	r.wantIdle("before a week is over", "[]")
	r.report(1, "job", leaving)
	r.age(4 * day)
	r.wantIdle("four days after a short run", "[id:never]")
	r.age(4 * day)
	r.wantIdle("eight days after it", "[id:job id:never]")
	r.report(1, "job")
	r.wantIdle("as soon as one is back", "[id:never]")

	r.publishFor("id:job")
	r.age(time.Minute)
	r.publishFor("id:job", "id:never")
	r.age(day)
	r.wantIdle("one that is made anew", "[]")
}
