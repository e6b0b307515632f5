package store

import (
	"errors"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/vault"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type opener func() (*Store, error)

// eachDatabase is the one suite's way to both databases, and through a pooler. Each call of open is another replica.
func eachDatabase(t *testing.T, test func(*testing.T, opener)) {
	t.Run("sqlite", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "a b?#.db")
		test(t, func() (*Store, error) { return OpenSQLite(t.Context(), path, LatestSchema()) })
	})
	t.Run("postgres", func(t *testing.T) {
		address := testenv.Postgres(t)
		test(t, func() (*Store, error) { return OpenPostgres(t.Context(), address, "", LatestSchema()) })
	})
	t.Run("pgbouncer", func(t *testing.T) {
		address := testenv.Pooled(t, testenv.Postgres(t), "pool_size=2")
		test(t, func() (*Store, error) { return OpenPostgres(t.Context(), address, "", LatestSchema()) })
	})
}

var masterKey, _ = vault.ParseMasterKey(vault.NewMasterKeyText())

func (open opener) must(t *testing.T) *Store {
	t.Helper()
	st, err := open()
	check(t, err)
	t.Cleanup(func() { st.Close() })
	check(t, st.Unlock(t.Context(), masterKey))
	return st
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func newScope(t *testing.T, st *Store) (scope Scope) {
	check(t, st.Write(t.Context(), func(tx *Tx) (err error) {
		scope, err = tx.CreateScope(wire.Scope{App: "shop", Version: "1", Env: "prod"})
		return err
	}))
	return scope
}

func setOf(entries ...release.Entry) release.Set {
	set := release.Set{}
	for _, entry := range entries {
		set[entry.Ref] = entry
	}
	return set
}

func binaryFile(name, content string, secret bool) release.Entry {
	return release.Entry{Ref: wire.Ref{Kind: wire.File, Name: name}, File: format.File{Format: format.Binary, Content: []byte(content)}, Secret: secret}
}

func storeRelease(t *testing.T, st *Store, scope Scope, revision int64, set release.Set) {
	t.Helper()
	q := st.With(t.Context())
	previous, err := q.ReleaseOrNone(scope.ID, revision-1)
	check(t, err)
	packed, err := q.NewPacker().Pack(scope.ID, previous, set, set)
	check(t, err)
	// A count above that of the names says that they are not all there.
	header := Release{ScopeID: scope.ID, Revision: revision, Previous: revision - 1, Changed: []string{}, ChangedCount: 1}
	check(t, st.Write(t.Context(), func(tx *Tx) error { return tx.InsertReleases(NewRelease{Header: header, Content: packed}) }))
}

func rowsOf(t *testing.T, st *Store, table string) (count int64) {
	check(t, st.db.Table(table).Count(&count).Error)
	return count
}

func TestReplicasThatStartTogetherMigrateOnceAndRefuseANewerSchema(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		var starts sync.WaitGroup
		for range 3 {
			starts.Go(func() {
				if st, err := open(); err != nil {
					t.Error(err)
				} else {
					st.Close()
				}
			})
		}
		starts.Wait()
		check(t, open.must(t).db.Exec("INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)").Error)
		if _, err := open(); err == nil || !strings.Contains(err.Error(), "newer Rollcall") {
			t.Fatalf("got %v", err)
		}
	})
}

func TestContentIsStoredOnceAndComesBackExactly(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st := open.must(t)
		scope := newScope(t, st)
		set := setOf(binaryFile("a", "\x00\xff'\r\n", false), binaryFile("copy", "\x00\xff'\r\n", false), binaryFile("secret", "\x00\xff'\r\n", true))
		for revision := range int64(2) {
			storeRelease(t, st, scope, revision+1, set)
		}
		equal(t, "contents, with the one part of all four manifests", rowsOf(t, st, "contents"), 3)
		snapshot, err := open.must(t).With(t.Context()).Snapshot(scope.ID, 2)
		check(t, err)
		equal(t, "entries", snapshot.Resolved, set)

		check(t, st.db.Exec("UPDATE contents SET data = ? WHERE key_id IS NULL", []byte("x")).Error)
		if _, err := open.must(t).With(t.Context()).Snapshot(scope.ID, 2); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Fatalf("got %v", err)
		}
	})
}

func TestAFailedWriteLeavesNothingAndChangesCountWithoutGaps(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		replicas := []*Store{open.must(t), open.must(t)}
		id := newScope(t, replicas[0]).ID
		failure := errors.New("changed its mind")
		var writers sync.WaitGroup
		for i := range 30 {
			writers.Go(func() {
				err := replicas[i%2].Write(t.Context(), func(tx *Tx) error {
					scope, err := tx.ScopeByID(id)
					if err = errors.Join(err, tx.Announce(&scope)); err == nil && i%3 == 0 {
						return failure
					}
					return err
				})
				if err != nil && !errors.Is(err, failure) {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		changed, err := replicas[1].With(t.Context()).ScopesChangedSince(20)
		check(t, err)
		equal(t, "generation and change", []int64{changed[0].Generation, changed[0].LastChange}, []int64{20, 21})
	})
}

func TestADiscardedDraftLeavesNoContent(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st := open.must(t)
		scope := newScope(t, st)
		q := st.With(t.Context())
		for _, content := range []string{"first", "", "third"} {
			check(t, st.WriteDrafts(t.Context(), scope.ID, func(drafts Drafts) error {
				return drafts.Save("ann", []Held{{Entry: binaryFile("a", content, false)}})
			}))
			saved, err := q.Draft(scope.ID, "ann")
			check(t, err)
			equal(t, "the content", string(saved[0].Content), content)
			equal(t, "copies", rowsOf(t, st, "draft_changes")+rowsOf(t, st, "contents"), 1)
		}
		others, err := q.Draft(scope.ID, "bob")
		check(t, err)
		equal(t, "another user's changes", len(others), 0)
		check(t, st.WriteDrafts(t.Context(), scope.ID, func(drafts Drafts) error { return drafts.DropAll("ann") }))
		equal(t, "copies", rowsOf(t, st, "draft_changes")+rowsOf(t, st, "contents"), 0)
	})
}

func TestALateReportNeverReplacesANewerOneAndOldOnesAreSwept(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		q := open.must(t).With(t.Context())
		for _, row := range []struct {
			run      string
			sequence int64
			seen     Millis
			wins     bool
		}{{"a", 5, 100, true}, {"a", 4, 200, false}, {"b", 1, 300, true}, {"a", 6, 250, false}} {
			check(t, q.SaveInstances([]Instance{{ScopeID: 1, Name: "h1", Run: row.run, Sequence: row.sequence, Seen: row.seen, Heard: 1000}}))
			stored, err := q.Instances(1)
			check(t, err)
			equal(t, "replaced", stored[0].Seen == row.seen, row.wins)
		}
		check(t, q.SweepInstances(time.Second, 0, []string{"reader"}))
		equal(t, "kept", rowsOf(t, q.store, "instances"), 1)
		check(t, q.SweepInstances(2*time.Second, 0, []string{"reader"}))
		equal(t, "kept", rowsOf(t, q.store, "instances"), 0)
	})
}

func TestAnyNumberOfReportsIsStored(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		q := open.must(t).With(t.Context())
		instances := make([]Instance, 523)
		for i := range instances {
			instances[i] = Instance{ScopeID: 1, TokenID: int64(i)}
		}
		check(t, q.SaveInstances(instances))
		equal(t, "stored", rowsOf(t, q.store, "instances"), 523)
	})
}

func TestTheUptimeClockStopsWhileNobodyWindsIt(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		q := open.must(t).With(t.Context())
		before, err := q.WindUptime()
		check(t, err)
		check(t, q.db.Exec("UPDATE uptime SET wound = wound - 3600000").Error)
		after, err := q.WindUptime()
		check(t, err)
		equal(t, "an hour's outage", after-before, MaxUptimeStep)
	})
}

func TestABackupHoldsEveryTableButThePassingOnes(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		tables, err := open.must(t).db.Migrator().GetTables()
		check(t, err)
		passing := strings.Fields("unlisted_instances goose_db_version sqlite_sequence sessions login_failures replicas receipts")
		tables = slices.DeleteFunc(tables, func(name string) bool { return slices.Contains(passing, name) })
		former := []string{"release_entries", "rollouts"}
		tables = append(tables, former...)
		equal(t, "the tables", slices.Sorted(slices.Values(backedUp)), slices.Sorted(slices.Values(tables)))
	})
}
