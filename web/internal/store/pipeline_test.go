package store

import (
	"errors"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

func TestPipelinedWritesStandOrFallWithTheirTransaction(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st := open.must(t)
		actions := func(q Queries) (found []string) {
			check(t, q.db.Table("audit_records").Order("id").Pluck("action", &found).Error)
			return found
		}
		refused := errors.New("refused")
		orphan := []Probation{{ScopeID: 7, Revision: 7}}
		for name, then := range map[string]func(*Tx) error{
			"the work fails":              func(*Tx) error { return refused },
			"a write fails at the commit": func(tx *Tx) error { return tx.InsertProbations(orphan) },
			"a write fails before a read": func(tx *Tx) error {
				if err := tx.InsertProbations(orphan); err != nil {
					return err
				}
				_, err := tx.Counters()
				return err
			},
		} {
			err := st.Write(t.Context(), func(tx *Tx) error {
				check(t, tx.Record(AuditRecord{Action: name}))
				return then(tx)
			})
			if err == nil {
				t.Errorf("%s, and it commits", name)
			}
		}
		check(t, st.Write(t.Context(), func(tx *Tx) error {
			check(t, tx.Record(AuditRecord{Action: "first"}))
			equal(t, "what the transaction sees", actions(tx.Queries), []string{"first"})
			check(t, tx.Record(AuditRecord{Action: "large", Detail: strings.Repeat("x", maxQueuedBytes)}))
			return tx.Record(AuditRecord{Action: "last"})
		}))
		equal(t, "what is stored", actions(st.With(t.Context())), []string{"first", "large", "last"})
	})
}

func TestOnlyEntriesThatDifferAreReadForDelivery(t *testing.T) {
	eachDatabase(t, func(t *testing.T, open opener) {
		st := open.must(t)
		scope, q := newScope(t, st), st.With(t.Context())
		same, changed := binaryFile("same", "1", false), binaryFile("changed", "3", false)
		sealed := binaryFile("sealed", "2", true)
		storeRelease(t, st, scope, 1, setOf(same, binaryFile("changed", "2", false), binaryFile("sealed", "2", false)))
		storeRelease(t, st, scope, 2, setOf(same, changed, sealed))
		var known Imprints
		var fresh release.Set
		for revision := range int64(2) {
			header, err := q.Release(scope.ID, revision+1)
			check(t, err)
			known, fresh, err = q.ResolvedBeyond(header, known)
			check(t, err)
		}
		equal(t, "what is read", release.Refs(fresh), []wire.Ref{changed.Ref, sealed.Ref})
		for _, entry := range []release.Entry{same, changed, sealed} {
			equal(t, "a digest", known[entry.Ref].Digest(entry.Content), wire.Digest(entry.Content))
		}
	})
}
