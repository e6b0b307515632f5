package change_test

import (
	"encoding/binary"
	"log/slog"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// traffic counts what a client sends to PostgreSQL.
type traffic struct{ statements, roundTrips atomic.Int64 }

func (c *traffic) tap(data []byte, reply bool) bool {
	// A message is its type, its length and the rest.
	const simpleQuery, execute, sync = 'Q', 'E', 'S'
	// The driver pings an idle connection with a comment, and the lease's renewal does too.
	const ping = "-- ping"
	for !reply && len(data) >= 5 {
		end := min(len(data), 1+int(binary.BigEndian.Uint32(data[1:])))
		simple := data[0] == simpleQuery && string(data[5:end]) != ping+"\x00"
		if simple || data[0] == execute {
			c.statements.Add(1)
		}
		if simple || data[0] == sync {
			c.roundTrips.Add(1)
		}
		data = data[end:]
	}
	return true
}

func TestAPlainPublishTakesFewStatementsAndRoundTrips(t *testing.T) {
	address, err := url.Parse(testenv.Postgres(t))
	r := &race{t: t}
	r.must(err)
	relay := testenv.NewRelay(t, address.Host)
	address.Host = relay.Addr
	r.store, err = store.OpenPostgres(t.Context(), address.String(), "", store.LatestSchema())
	r.must(err)
	defer r.store.Close()
	logger := slog.New(slog.DiscardHandler)
	instances, err := fleet.New(t.Context(), r.store, fleet.Settings{Heartbeat: time.Minute}, logger)
	r.must(err)
	r.there = change.New(r.store, instances, func([]store.Scope) {}, logger)
	r.there.Probation = time.Minute
	// These prepare the statements.
	r.publishThere(raceIntent("shop", raceItem("pool", "1")))
	r.publishThere(raceIntent("shop", raceItem("pool", "2")))

	var sent traffic
	relay.SetTap(sent.tap)
	r.publishThere(raceIntent("shop", raceItem("pool", "3")))
	// The snapshot: its start, the overview, the stable release and its end. Under the lock: the start, the lock,
	// the overview, and then eight writes with the commit.
	const statements, roundTrips = 4 + 3 + 9, 4 + 3 + 1
	if sent.statements.Load() != statements || sent.roundTrips.Load() != roundTrips {
		t.Errorf("it took %d statements in %d round trips", sent.statements.Load(), sent.roundTrips.Load())
	}
	if got := r.delivered("shop"); got != "pool=3" {
		t.Errorf("it delivers %s", got)
	}
}
