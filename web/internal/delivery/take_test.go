package delivery

import (
	"context"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func TestTheHubTakesOnlyTheNextReleaseAndSharesWhatIsUnchanged(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	st, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), store.LatestSchema())
	must(err)
	defer st.Close()
	var scope store.Scope
	must(st.Write(t.Context(), func(tx *store.Tx) (err error) {
		scope, err = tx.CreateScope(wire.Scope{App: "shop", Version: "1", Env: "prod"})
		return err
	}))
	publish := func(uid string) (made store.Current) {
		set := release.Set{}
		for name, value := range map[string]string{"a": "always the same", "b": uid} {
			entry := release.Entry{Ref: wire.Ref{Kind: wire.Item, Name: name}}
			entry.Content = []byte(value)
			set[entry.Ref] = entry
		}
		scope.Stable++
		header := store.Release{ScopeID: scope.ID, Revision: scope.Stable, UID: uid, Changed: []string{}}
		next := store.NewRelease{Header: header}
		next.Content, err = st.With(t.Context()).NewPacker().Pack(scope.ID, store.Release{}, set, set)
		must(err)
		must(st.Write(t.Context(), func(tx *store.Tx) error {
			made.Epoch = tx.Locked().Epoch
			must(tx.InsertReleases(next))
			return tx.Announce(&scope)
		}))
		made.Scope, made.Stable = scope, next.Stored()
		return made
	}
	hub := NewHub(st, slog.Default())
	c := hub.join(scope.Name())
	holds := func(when, uid string) *loaded {
		t.Helper()
		stable := c.view.Load().stable
		if stable.uid != uid || stable.entries[1].Digest != wire.Digest([]byte(uid)) {
			t.Fatalf("%s: it holds %+v", when, stable)
		}
		return stable
	}
	longAgo, later := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	publish("first")
	must(hub.read(t.Context(), c))
	first := holds("at the start", "first")

	st.Forget() // so that unchanged content can come only from the view
	second, third := publish("second"), publish("third")
	hub.Take(t.Context(), third, later)
	holds("after a release out of turn", "first")
	hub.Take(t.Context(), second, longAgo)
	holds("after a release that is older than the view", "first")
	ended, end := context.WithCancel(t.Context())
	end()
	hub.Take(ended, second, later) // no query can succeed
	if shared := holds("after the next release", "second"); &shared.entries[0].Content[0] != &first.entries[0].Content[0] {
		t.Error("the unchanged entry has been copied")
	}
	hub.Doubt()
	hub.Take(t.Context(), third, later)
	if !c.stale(c.view.Load()) {
		t.Error("a release that was taken has settled a doubt")
	}
}
