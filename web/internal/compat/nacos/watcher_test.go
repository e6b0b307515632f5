package nacos

import (
	"log/slog"
	"net/netip"
	"path/filepath"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	changing "github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/feed"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// lagging is a replica whose hub hears of each publish at once, and whose feed looks only when it is asked to.
type lagging struct {
	t       *testing.T
	changer *changing.Changer
	server  *Server
}

func newLagging(t *testing.T) *lagging {
	l, logger := &lagging{t: t}, slog.New(slog.DiscardHandler)
	st, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), store.LatestSchema())
	l.must(err)
	t.Cleanup(func() { st.Close() })
	roll, err := fleet.New(t.Context(), st, fleet.Settings{Heartbeat: time.Minute}, logger)
	l.must(err)
	directory, hub := access.NewDirectory(st, ""), delivery.NewHub(st, logger)
	follower, err := feed.New(t.Context(), st, directory)
	l.must(err)
	follower.Listen(feed.Listener{Notice: hub.Notice})
	l.changer = changing.New(st, roll, follower.Announce, logger)
	door := compat.Door{
		Source: &compat.Source{Feed: follower, Hub: hub}, Directory: directory, Logger: logger,
		Anonymous:     access.Anonymous([]access.Pattern{access.Everywhere}),
		AnonymousFrom: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")},
	}
	l.server = New(door, roll, &delivery.Shedder{Heartbeat: time.Minute}, nil)
	return l
}

func (l *lagging) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func prodOf(app string) wire.Scope {
	return wire.Scope{App: app, Version: wire.DefaultVersion, Env: "prod"}
}

func written(name, text string) release.Change {
	return release.Change{Kind: wire.File, Name: name, Text: &text}
}

func (l *lagging) publish(app string, changes ...release.Change) {
	l.t.Helper()
	target := changing.Target{
		Scope: prodOf(app), Creation: changing.CreateIfMissing, Edits: []changing.Edit{changing.Lay{Changes: changes}},
	}
	_, err := l.changer.Submit(l.t.Context(), changing.Authority{Caller: access.Server},
		changing.Intent{Targets: []changing.Target{target}}, (*changing.Writer).Release)
	l.must(err)
}

func TestAWatcherJudgesAScopeOnlyByRoutesThatAreAsNew(t *testing.T) {
	const name = "shop.txt"
	deleted := release.Change{Kind: wire.File, Name: name, Delete: true}
	for what, test := range map[string]struct {
		moved      bool
		atOldPlace release.Change
		wantNews   bool
		wantApp    string
	}{
		"deleted after a move": {true, deleted, false, "shop"},
		"edited after a move":  {true, written(name, "2"), false, "shop"},
		"deleted with no move": {false, deleted, true, "G"},
		"edited with no move":  {false, written(name, "2"), true, "G"},
	} {
		t.Run(what, func(t *testing.T) {
			l := newLagging(t)
			l.publish("G", written(name, "1"), written("other.txt", "1"))
			l.publish("shop", written(name, "1"))
			configs := []listened{{address{DataID: name, Group: "G", Tenant: "prod"}, sumOf([]byte("1"))}}
			w := l.server.newWatcher(newClient(overHTTP, "10.0.0.1", "", "", nil))
			l.must(w.add(configs))
			w.look(t.Context(), l.server.Source.CatchUp(t.Context()))

			if test.moved {
				route := nacosroute.Route{Match: nacosroute.Match{Group: "G", DataID: name}, Target: "shop"}
				l.must(l.changer.Write(t.Context(), func(tx *store.Tx) error { return tx.SaveNacosRoutes("admin", route) }))
			}
			l.publish("G", test.atOldPlace)
			w.look(t.Context(), true)

			changed, err := w.announce(configs)
			l.must(err)
			if (changed != nil) != test.wantNews {
				t.Errorf("the news: %v", changed)
			}
			if _, listed := w.holdings[prodOf(test.wantApp)]; !listed || len(w.holdings) != 1 {
				t.Errorf("it is not in the roll call of %s alone", test.wantApp)
			}
		})
	}
}
