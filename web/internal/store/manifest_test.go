package store

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// randomHistory grows and shrinks across the sizes at which parts split. Its index is the revision.
func randomHistory(seed uint64) []release.Set {
	random := rand.New(rand.NewPCG(seed, 0))
	history := []release.Set{{}}
	for _, size := range []int{0, 1, maxPartEntries, maxPartEntries + 1, 700, 700, 700, maxPartEntries, 0, 40} {
		set := history[len(history)-1].Clone()
		for _, ref := range release.Refs(set)[min(size, len(set)):] {
			delete(set, ref)
		}
		for changes := 0; size > 0 && (changes < 3 || len(set) < size); changes++ {
			entry := binaryFile(fmt.Sprintf("%04d", random.IntN(size)), fmt.Sprint("text ", random.Uint64()), false)
			set[entry.Ref] = entry
		}
		history = append(history, set)
	}
	return history
}

func storeHistory(t *testing.T, st *Store, history []release.Set) Scope {
	scope := newScope(t, st)
	for revision := 1; revision < len(history); revision++ {
		storeRelease(t, st, scope, int64(revision), history[revision])
	}
	return scope
}

func checkHistory(t *testing.T, q Queries, scope Scope, history []release.Set) {
	t.Helper()
	for revision, want := range history {
		got, err := q.Snapshot(scope.ID, int64(revision))
		check(t, err)
		equal(t, fmt.Sprint("what differs in r", revision), len(release.Changed(got.Own, want))+len(release.Changed(got.Resolved, want)), 0)
	}
}

// checkUses holds the record of what is in use against the manifests, and the contents against both.
func checkUses(t *testing.T, st *Store, scope Scope) {
	t.Helper()
	q := st.With(t.Context())
	headers, err := q.manifestHeaders(scope.ID)
	check(t, err)
	parts, err := q.readManifests(slices.Concat(manifestsOf(headers, Own), manifestsOf(headers, Resolved))...)
	check(t, err)
	for _, table := range []string{"content_uses", "contents"} {
		var addresses []string
		check(t, st.db.Table(table).Pluck("address", &addresses).Error)
		stored := map[string]bool{}
		for _, address := range addresses {
			stored[address] = true
		}
		equal(t, table, stored, parts.addresses())
	}
}

func TestEveryRevisionOfARandomHistoryComesBack(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st, history := open.must(t), randomHistory(1)
		scope := storeHistory(t, st, history)
		q := open.must(t).With(t.Context())
		checkHistory(t, q, scope, history)
		checkUses(t, st, scope)

		for _, name := range []string{"0000", "0031", "0500", "none"} {
			ref := wire.Ref{Kind: wire.File, Name: name}
			var want, got []int64
			for revision := len(history) - 1; revision > 0; revision-- {
				if release.Differs(history[revision-1], history[revision], ref) {
					want = append(want, int64(revision))
				}
				one, err := q.ResolvedEntry(scope.ID, int64(revision), ref)
				check(t, err)
				equal(t, "whether one entry differs", release.Differs(one, history[revision], ref), false)
			}
			past, err := q.EntryHistory(scope.ID, Resolved, ref, math.MaxInt64, 100)
			check(t, err)
			for _, header := range past.Changes {
				got = append(got, header.Revision)
			}
			equal(t, "the history of "+name, got, want)
		}
		changed, err := q.ChangedBetween(scope.ID, 4, 7)
		check(t, err)
		equal(t, "what changed", changed, release.Changed(history[4], history[7]))
	})
}

func TestSealingLeavesNoPlainCopyAndNoPartThatNamesOne(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st, history := open.must(t), randomHistory(2)
		scope := storeHistory(t, st, history)
		refs := []wire.Ref{{Kind: wire.File, Name: "0000"}, {Kind: wire.File, Name: "0020"}}
		q := st.With(t.Context())
		plain, err := q.WasEverPlain(scope.ID, refs)
		equal(t, "before", []any{plain, err}, []any{true, nil})
		check(t, st.Write(t.Context(), func(tx *Tx) error { return tx.SealHistory(scope, math.MaxInt64, refs) }))
		plain, err = q.WasEverPlain(scope.ID, refs)
		equal(t, "afterwards", []any{plain, err}, []any{false, nil})

		rows, err := all[content](st.db)
		check(t, err)
		var dump strings.Builder
		for _, row := range rows {
			dump.WriteString(row.Address + string(row.Data))
		}
		for _, set := range history {
			for _, ref := range refs {
				if entry, present := set[ref]; present {
					found := strings.Contains(dump.String(), string(entry.Content)) || strings.Contains(dump.String(), wire.Digest(entry.Content))
					equal(t, "a trace of "+ref.Name, found, false)
					entry.Secret = true
					set[ref] = entry
				}
			}
		}
		checkHistory(t, open.must(t).With(t.Context()), scope, history)
		checkUses(t, st, scope)
	})
}

func TestAMissingRevisionOrPartIsAnErrorAndNoEmptySet(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st := open.must(t)
		scope := storeHistory(t, st, randomHistory(3)[:6])
		fails := func(revision int64, want string) {
			t.Helper()
			q := open.must(t).With(t.Context())
			_, own := q.OwnEntries(scope.ID, revision)
			_, resolved := q.ResolvedEntries(scope.ID, revision)
			_, whole := q.Snapshot(scope.ID, revision)
			for _, err := range []error{own, resolved, whole} {
				if err == nil || !strings.Contains(err.Error(), want) {
					t.Fatalf("r%d: got %v, want %q", revision, err, want)
				}
			}
		}
		fails(6, "revision 6")

		q := st.With(t.Context())
		header, err := q.Release(scope.ID, 5)
		check(t, err)
		parts, err := q.readManifests(header.OwnManifest)
		check(t, err)
		check(t, st.db.Exec("DELETE FROM contents WHERE address = ?", parts[header.OwnManifest].Branches[3]).Error)
		fails(5, "missing")
		check(t, st.db.Exec("UPDATE releases SET own_manifest = '', resolved_manifest = '' WHERE revision = 2").Error)
		fails(2, "no manifest")
	})
}

// Stored manifests must stay readable, and a release shares parts only with those that were written alike.
func TestAManifestKeepsItsStoredForm(t *testing.T) {
	file := EntryColumns{Kind: wire.File, Name: "a.yaml", Format: "yaml", Charset: "utf-8", Secret: true, Address: "hmac:1"}
	_, data := part{Entries: []record{{file, true, []string{"base/1/prod"}, []string{"key"}}}}.encode()
	equal(t, "a part", string(data), `{"entries":[{"kind":"file","name":"a.yaml","format":"yaml","charset":"utf-8",`+
		`"secret":true,"address":"hmac:1","holdsSecret":true,"inherited":["base/1/prod"],"uses":["key"]}]}`)
	equal(t, "its branches", []int{branchOf(file.ref(), 0), branchOf(file.ref(), 1)}, []int{14, 3})
}
