package store

import (
	"testing"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
)

func TestAChangeOfRoutesIsNewsOnce(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st := open.must(t)
		q := st.With(t.Context())
		write := func(work func(*Tx) error, want News) {
			t.Helper()
			before, err := q.Counters()
			check(t, err)
			check(t, st.Write(t.Context(), work))
			news, err := q.NewsSince(before.Changes)
			check(t, err)
			equal(t, "the news", news, want)
		}
		public := nacosroute.Route{Target: "dev"}
		group := nacosroute.Route{Match: nacosroute.Match{Group: "G"}, Target: "shop"}
		write(func(tx *Tx) error { return tx.SaveNacosRoutes("amy", public, group) }, News{Rerouted: true})
		write(func(*Tx) error { return nil }, News{})
		group.Target = "cart"
		write(func(tx *Tx) error { return tx.SaveNacosRoutes("bob", group) }, News{Rerouted: true})
		write(func(tx *Tx) error { return tx.DeleteNacosRoutes(public.Match) }, News{Rerouted: true})
		table, err := q.NacosTable()
		check(t, err)
		equal(t, "the routes", table.Routes(), []nacosroute.Route{group})
	})
}
