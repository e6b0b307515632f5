package bench

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func numberedScope(number int) wire.Scope {
	return wire.Scope{App: fmt.Sprint("app", number), Version: "default", Env: "prod"}
}

// createScopes gives each of so many scopes, from the one numbered first, a release of one file.
func (i *installation) createScopes(first, count, size int) {
	var scopes []adminapi.ScopeEdit
	for number := first; number < first+count; number++ {
		change := adminapi.Change{Kind: wire.File, Name: fileName, Content: new(content(number, size))}
		scopes = append(scopes, adminapi.ScopeEdit{Scope: numberedScope(number).String(), Edit: adminapi.Edit{Changes: []adminapi.Change{change}}})
	}
	for chunk := range slices.Chunk(scopes, 50) {
		must(adminapi.Apply.Call(i.b.Context(), i.Admin(), adminapi.WithBody[adminapi.ApplyRequest]{Body: adminapi.ApplyRequest{Scopes: chunk}}))(i.b)
	}
}

func (i *installation) pull(from wire.Scope) error {
	if answer := rig.Get(i.server.URL+wire.ScopePath(from)+wire.PullRoute, i.ClientToken()); answer.Status != 200 {
		return fmt.Errorf("pulling %s: %d %s", from, answer.Status, answer.Body)
	}
	return nil
}

// lengthenHistory copies each scope's first release until it has %[1]d, each with content and an audit record
// of its own. Publishing them would take a quarter of an hour. It names only the columns that it changes.
const lengthenHistory = `
CREATE TEMPORARY TABLE made AS SELECT id, n, convert_to(id || ' ' || n || repeat('x', 1000), 'UTF8') AS data FROM scopes, generate_series(2, %[1]d) n;
INSERT INTO contents (address, data) SELECT encode(sha256(data), 'hex'), data FROM made;
CREATE TEMPORARY TABLE parts AS SELECT id, n, convert_to(
		regexp_replace(convert_from(m.data, 'UTF8'), '[0-9a-f]{64}', encode(sha256(made.data), 'hex')), 'UTF8') AS data
	FROM made JOIN releases r ON r.scope_id = made.id JOIN contents m ON m.address = r.own_manifest;
INSERT INTO contents (address, data) SELECT encode(sha256(data), 'hex'), data FROM parts;
INSERT INTO content_uses SELECT encode(sha256(data), 'hex'), id FROM (TABLE made UNION ALL TABLE parts) used;
INSERT INTO releases SELECT copy.* FROM parts JOIN releases r ON r.scope_id = parts.id,
	jsonb_populate_record(r, jsonb_build_object('revision', n, 'previous', n - 1, 'uid', gen_random_uuid(), 'created', r.created - %[1]d + n,
		'own_manifest', encode(sha256(data), 'hex'), 'resolved_manifest', encode(sha256(data), 'hex'))) copy;
INSERT INTO audit_records SELECT copy.* FROM made JOIN audit_records a ON a.id = (SELECT max(id) FROM audit_records),
	jsonb_populate_record(a, jsonb_build_object('id', -(made.id * %[1]d + n))) copy;
UPDATE scopes SET head = %[1]d, stable = %[1]d, generation = %[1]d;
ANALYZE`

// BenchmarkHistory compares 100 scopes of 1,000 releases each with 100 of 100.
func BenchmarkHistory(b *testing.B) {
	const scopes = 100
	var sites [2]*installation
	for at, releases := range []int{100, 1000} {
		site := install(b)
		site.createScopes(0, scopes, small)
		site.server.Stop()
		must(site.database.Pool.Exec(b.Context(), fmt.Sprintf(lengthenHistory, releases)))(b)
		must(site.database.Pool.Exec(b.Context(), "CHECKPOINT"))(b)
		site.server.Start()
		site.ClientToken()
		sites[at] = site
	}
	operations := map[string]func(*installation, wire.Scope) error{
		"publish": func(site *installation, to wire.Scope) error { return site.publish(to, content(0, small)) },
		// Each scope is pulled once, and so from the database.
		"pull": (*installation).pull,
		"list": func(site *installation, of wire.Scope) error {
			_, err := adminapi.ListReleases.Call(b.Context(), site.Admin(), adminapi.HistoryQuery{ScopePath: adminapi.ScopePath(of)})
			return err
		},
		"search": func(site *installation, _ wire.Scope) error {
			_, err := adminapi.Search.Call(b.Context(), site.Admin(), adminapi.SearchQuery{Text: "not there"})
			return err
		},
	}
	for _, name := range slices.Sorted(maps.Keys(operations)) {
		var times [2]samples
		for number := range scopes {
			for at, site := range sites {
				start := time.Now()
				if err := operations[name](site, numberedScope(number)); err != nil {
					b.Fatal(err)
				}
				times[at].addMillis(time.Since(start))
			}
		}
		result{Measure: "history_" + name, Unit: "ms", Ours: times[1].median(), Small: times[0].median(), AtMost: 1.5}.print(b)
	}
}

// BenchmarkScopes compares 10,000 scopes with 1,000.
func BenchmarkScopes(b *testing.B) {
	site := install(b)
	measure := func(have, want int) (startMillis, residentMiB float64) {
		site.createScopes(have, want-have, small)
		var starts samples
		for range 5 {
			site.server.Stop()
			start := time.Now()
			site.server.Start()
			if err := site.pull(numberedScope(0)); err != nil {
				b.Fatal(err)
			}
			starts.addMillis(time.Since(start))
		}
		return starts.median(), site.pullAll(want)
	}
	site.ClientToken()
	fewMillis, fewMiB := measure(0, 1000)
	manyMillis, manyMiB := measure(1000, 10000)
	result{Measure: "scopes_start", Unit: "ms", Ours: manyMillis, Small: fewMillis, AtMost: 10}.print(b)
	result{Measure: "scopes_memory", Unit: "MiB", Ours: manyMiB, Small: fewMiB, AtMost: 10}.print(b)
}

// BenchmarkCacheBound pulls twice as much content as before, when both amounts are more than a replica keeps.
func BenchmarkCacheBound(b *testing.B) {
	const scopes, size = 300, 1 << 20
	site := install(b)
	site.createScopes(0, 2*scopes, size)
	site.server.Stop()
	site.server.Start()
	half := site.pullAll(scopes)
	result{Measure: "cache_bound", Unit: "MiB", Ours: site.pullAll(2 * scopes), Small: half, AtMost: 1.25}.print(b)
}

// pullAll pulls the first so many scopes, and returns the server's largest resident set meanwhile, in MiB.
func (i *installation) pullAll(count int) float64 {
	var most int64
	for number := range count {
		if err := i.pull(numberedScope(number)); err != nil {
			i.b.Fatal(err)
		}
		most = max(most, i.server.Resident())
	}
	return float64(most) / (1 << 20)
}
