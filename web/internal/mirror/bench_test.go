package mirror

import (
	"fmt"
	"testing"

	"github.com/rollcall-config/rollcall/web/internal/mirror/mirrortest"
)

// BenchmarkPasses measures each kind of pass over 10,000 scopes of one item.
func BenchmarkPasses(b *testing.B) {
	for _, guarded := range []bool{false, true} {
		b.Run(fmt.Sprint("guarded=", guarded), func(b *testing.B) {
			site := mirrortest.New(b, guarded)
			site.AddScopes(10_000)
			counted, direct := mirrorOn(site, site.Counted, guarded), mirrorOn(site, site.Direct, guarded)
			measure := func(name string, job func(*Mirror) error) {
				b.Run(name, func(b *testing.B) {
					site.Measure(b, func() error { return job(counted) }, func() error { return job(direct) })
				})
			}
			trees := 0
			measure("rebuild", func(m *Mirror) error {
				trees++
				m.Prefix = fmt.Sprint(site.Prefix, "/", trees)
				return m.syncAll(b.Context())
			})
			if trees == 0 { // -bench has left the rebuild out, and the others need a tree
				site.Must(counted.syncAll(b.Context()))
				site.Must(direct.syncAll(b.Context()))
			}
			measure("full", func(m *Mirror) error { return m.syncAll(b.Context()) })
			measure("regular", func(m *Mirror) error { return m.pass(b.Context()) })
		})
	}
}
