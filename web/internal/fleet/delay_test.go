package fleet

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func TestReportsWaitLongerInALargerFleet(t *testing.T) {
	st, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), store.LatestSchema())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	f, err := New(t.Context(), st, Settings{Heartbeat: 10 * time.Second, MaxPerToken: 20000}, slog.Default())
	if err != nil {
		t.Fatal(err)
	}
	for count, want := range map[int64]time.Duration{0: 0, 1000: 150 * time.Millisecond, 10000: time.Second} {
		for i := range count {
			// A slow test may be told that the database is out of reach, and the instance counts all the same.
			_ = f.Record(Origin{ScopeID: count}, wire.Report{Instance: fmt.Sprint(i), State: wire.Applied})
		}
		if err := f.wind(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := f.ReportDelay(count); got != want {
			t.Errorf("%d instances wait %s, want %s", count, got, want)
		}
	}
}
