package delivery

import (
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func TestTheHubForgetsIdleScopesPastItsBoundAndKeepsThoseInUse(t *testing.T) {
	st, err := store.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"), store.LatestSchema())
	if err != nil {
		t.Fatal(err)
	}
	defer st.Close()
	hub := NewHub(st, slog.Default())
	hub.bound = 20 << 10
	name := func(i int) wire.Scope { return wire.Scope{App: fmt.Sprint("app", i), Version: "1", Env: "prod"} }
	streamed := hub.join(name(0))
	for i := range 60 {
		if i < 40 {
			if err := st.Write(t.Context(), func(tx *store.Tx) error { _, err := tx.CreateScope(name(i)); return err }); err != nil {
				t.Fatal(err)
			}
		}
		c := hub.join(name(i))
		if _, err := c.current(t.Context(), wire.Cursor{}); errors.Is(err, errMissing) != (i >= 40) {
			t.Fatalf("scope %d: %v", i, err)
		}
		hub.leave(c)
	}
	if hub.size > hub.bound || len(hub.channels) > 10 || hub.channels[name(0)] != streamed || hub.channels[name(39)] == nil {
		t.Fatalf("it holds %d bytes in %v", hub.size, hub.channels)
	}
}
