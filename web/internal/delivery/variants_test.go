package delivery

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestEachResultIsPickedAndEncodedOnce(t *testing.T) {
	const zones = 40
	pool := wire.Ref{Kind: wire.Item, Name: "pool"}
	all, texts := []wire.Entry{{Ref: pool}}, []string{}
	for zone := range zones {
		texts = append(texts, fmt.Sprintf("zone=%02d", zone))
		all = append(all, wire.Entry{Ref: pool.For(texts[zone]), Content: []byte(texts[zone])})
	}
	selectors, _ := selector.ParseAll(texts)
	v := &view{stable: &loaded{uid: "R", revision: 1}, bodies: new(sync.Map)}
	v.stable.setEntries(all, selectors)

	parcels := make([]*parcel, 1000)
	var instances sync.WaitGroup
	for i := range parcels {
		instances.Go(func() {
			who := selector.Who{ID: fmt.Sprint(i), Labels: map[string]string{"zone": fmt.Sprintf("%02d", i%zones), "pod": fmt.Sprint(i)}}
			parcels[i] = v.plainParcel(v.route(wire.Cursor{}, v.stable.resultFor(who)))
		})
	}
	instances.Wait()
	for i, p := range parcels {
		got := p.update.Entries
		if p != parcels[i%zones] || len(got) != 1 || got[0].Ref != pool || string(got[0].Content) != texts[i%zones] {
			t.Fatalf("instance %d has a parcel of its own, or gets %+v", i, got)
		}
		if i < zones && slices.ContainsFunc(parcels[:i], func(other *parcel) bool { return other.update.Release == p.update.Release }) {
			t.Fatalf("two results have the id %s", p.update.Release)
		}
	}
}
