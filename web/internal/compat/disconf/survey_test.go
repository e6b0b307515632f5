package disconf

import (
	"testing"

	"github.com/rollcall-config/rollcall/web/internal/mirror/mirrortest"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func surveyOn(site *mirrortest.Site, link mirrortest.Link) *Survey {
	return &Survey{Store: link.Store, Conn: link.Conn, Prefix: site.Prefix}
}

func TestSearchesTakeUpListedClientsAtOnceAndFindOthersAShareAtATime(t *testing.T) {
	// Each scope counts twice, with its item.
	const inShare = searchShare / 2
	const unlisted, listed, left, archived = 3 * inShare, 3*inShare - 1, 3*inShare - 2, 3*inShare - 3
	site := mirrortest.New(t, false)
	site.AddScopes(3 * inShare)
	site.Exec("UPDATE scopes SET archived = true WHERE id = $1", archived)
	for _, id := range []int{unlisted, archived} {
		site.Must(site.Direct.Conn.Create(t.Context(), site.ItemNode(id)+"/web1_0_uuid", nil))
	}
	site.Must(site.Direct.Store.With(t.Context()).SaveInstances([]store.Instance{
		{ScopeID: listed, Name: "listed", Client: offer.Disconf},
		{ScopeID: archived, Name: "archived", Client: offer.Disconf},
		{ScopeID: left, Name: "left", Client: offer.Disconf, Leaving: true},
		{ScopeID: left, Name: "other", Client: "agent"},
	}))

	s := surveyOn(site, site.Counted)
	search := func(wantKnown ...int) {
		t.Helper()
		cost := site.Count(func() error { return s.search(t.Context()) })
		if cost.Requests > inShare || cost.Queries > 5 {
			t.Errorf("a search cost %+v, want at most %d requests and 5 queries", cost, inShare)
		}
		if len(s.scopes) != len(wantKnown) {
			t.Errorf("the survey has %v, want the scopes %v", s.scopes, wantKnown)
		}
		for _, id := range wantKnown {
			if !s.knows(mirrortest.Scope(id)) {
				t.Errorf("the survey lacks scope %d", id)
			}
		}
	}
	search(listed)
	search(listed)
	search(listed, unlisted)

	site.Must(site.Direct.Conn.Create(t.Context(), site.ItemNode(1)+"/web2_0_uuid", nil))
	search(listed, unlisted, 1)
}

// BenchmarkSearch measures the regular search among 10,000 scopes of one item.
func BenchmarkSearch(b *testing.B) {
	site := mirrortest.New(b, false)
	site.AddScopes(10_000)
	counted, direct := surveyOn(site, site.Counted), surveyOn(site, site.Direct)
	ctx := b.Context()
	site.Measure(b, func() error { return counted.search(ctx) }, func() error { return direct.search(ctx) })
}
