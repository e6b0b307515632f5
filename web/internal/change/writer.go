package change

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Writer holds the write lock for a plan that is authorized and still stands. The plan's new scopes have been made.
// Its holder does what was decided, and fills the rest of the result in.
type Writer struct {
	Result
	Tx     *store.Tx
	Caller *access.Principal
	// Outset is as it was read for the recheck, for the intent's user.
	Outset store.Outset

	fleet *fleet.Fleet
	// scopes are as they stand in the transaction, by the ids that the plan gave them.
	scopes map[int64]*store.Scope
	// skipped are the rollouts that end as they start.
	skipped []store.Rollout
	// inserted are the releases that have been stored.
	inserted []store.NewRelease
}

func (w *Writer) begin(tx *store.Tx) error {
	now, err := tx.OverviewAtOutset(w.Plan.basis.nodes(), w.Plan.Intent.User)
	if err != nil {
		return err
	}
	if err := w.Plan.basis.recheck(tx.Queries, now); err != nil {
		return err
	}
	w.Tx, w.Outset, w.scopes = tx, now.Outset, map[int64]*store.Scope{}
	for _, scope := range now.Scopes {
		w.scopes[scope.ID] = &scope
	}
	var records []store.AuditRecord
	for _, target := range w.Plan.Targets {
		if !target.Created {
			continue
		}
		scope, err := tx.CreateScope(target.Scope.Name(), target.Scope.Specific...)
		if err != nil {
			return err
		}
		w.scopes[target.Scope.ID] = &scope
		records = append(records, w.Caller.Did("scope.create", scope.Name().String(), ""))
	}
	if err := w.recordApplies(); err != nil {
		return err
	}
	return tx.Record(records...)
}

// ScopeOf is a target's scope as it stands in the transaction.
func (w *Writer) ScopeOf(target Edited) store.Scope { return *w.scopes[target.Scope.ID] }

// Release stores the plan's releases with all that follows from them, in a few statements however many there are.
func (w *Writer) Release() error {
	if w.Decision != Now {
		return errors.New("a plan that is not cleared to go out now cannot be released")
	}
	if err := w.EndRollouts(); err != nil {
		return err
	}
	if err := w.arrangeCatchUps(); err != nil {
		return err
	}
	if err := w.tellOfHeldBehind(); err != nil {
		return err
	}
	releases := w.settled()
	if len(releases) == 0 {
		return nil
	}
	steps := []func([]nextRelease) error{
		w.skipDesertedStages, w.insert, w.moveScopes, w.startRollouts, w.startProbations, w.tell, w.sealAliases,
		w.sealNewSecrets, w.sealPastSecrets, w.hideMovedValues, w.moveMarks,
	}
	for _, step := range steps {
		if err := step(releases); err != nil {
			return err
		}
	}
	return nil
}

// EndRollouts aborts the rollouts that the plan ends. Release does so itself.
func (w *Writer) EndRollouts() error {
	for _, ending := range w.Plan.aborts {
		staged, err := LoadStaged(w.Tx.Queries, w.scopes[ending.scopeID])
		if err != nil {
			return err
		}
		var aborted rollout.Rollout
		if author, publisher := w.Plan.Intent.Author, w.Plan.Intent.Publisher; publisher != "" && publisher != author {
			aborted = staged.Rollout.AbortByRequest(author, publisher, ending.why)
		} else {
			aborted, err = staged.Rollout.Steer("abort", author, ending.why)
		}
		if err != nil {
			return err
		}
		if err := staged.Move(w.Tx, w.Caller, aborted, "abort"); err != nil {
			return err
		}
	}
	return nil
}

// settled gives the releases their time, and the ids of the scopes that have just been made.
func (w *Writer) settled() []nextRelease {
	now := store.Now()
	releases := slices.Clone(w.Plan.releases)
	for i := range releases {
		next := &releases[i]
		scope := w.scopes[next.Header.ScopeID]
		w.scopes[scope.ID] = scope
		next.Header.ScopeID, next.Header.Created = scope.ID, cmp.Or(next.Header.Created, now)
		next.Ancestors = slices.Clone(next.Ancestors)
		for layer, ancestor := range next.Ancestors {
			next.Ancestors[layer].ScopeID = w.scopes[ancestor.ScopeID].ID
		}
	}
	return releases
}

func (w *Writer) insert(releases []nextRelease) error {
	rows := make([]store.NewRelease, len(releases))
	for i, next := range releases {
		rows[i] = next.NewRelease
		w.Made = append(w.Made, store.Made{Scope: w.scopeOf(next).Name().String(), Revision: next.Header.Revision})
	}
	w.inserted = rows
	return w.Tx.InsertReleases(rows...)
}

// soleRelease is how the transaction leaves a scope, if it has given just that one a new stable release.
func (w *Writer) soleRelease() (store.Current, bool) {
	announced := w.Tx.Announced()
	if len(w.inserted) != 1 || len(announced) != 1 {
		return store.Current{}, false
	}
	scope, header := announced[0], w.inserted[0].Stored()
	return store.Current{Epoch: w.Tx.Locked().Epoch, Scope: scope, Stable: header}, scope.Stable == header.Revision
}

func (w *Writer) scopeOf(next nextRelease) *store.Scope { return w.scopes[next.Header.ScopeID] }

// moveScopes makes each release its scope's stable one, or its candidate.
func (w *Writer) moveScopes(releases []nextRelease) error {
	var moved []*store.Scope
	for _, next := range releases {
		scope := w.scopeOf(next)
		scope.Head = next.Header.Revision
		if next.stages == nil {
			scope.Stable = scope.Head
		} else {
			scope.Candidate = scope.Head
		}
		moved = append(moved, scope)
	}
	// An imported history has several releases of one scope, in a row. For each entry, the last of them counts.
	if err := w.Tx.Announce(slices.Compact(moved)...); err != nil {
		return err
	}
	type entryID struct {
		scopeID int64
		ref     wire.Ref
	}
	nodes := map[entryID]store.EntryNode{}
	for _, next := range releases {
		if next.stages != nil {
			continue
		}
		for _, ref := range next.changed {
			node := store.NodeOf(*w.scopeOf(next), next.Header.Revision, ref)
			nodes[entryID{node.ScopeID, node.Ref()}] = node
		}
	}
	return w.Tx.TouchEntries(slices.Collect(maps.Values(nodes)))
}

// sealNewSecrets encrypts the past and the unpublished copies of each entry that has become secret.
func (w *Writer) sealNewSecrets(releases []nextRelease) error {
	for _, next := range releases {
		secrets, scope := next.secrets, *w.scopeOf(next)
		if len(secrets.refs) == 0 {
			continue
		}
		if err := w.Tx.SealUnpublished(scope.ID, secrets.refs, secrets.identities...); err != nil {
			return err
		}
		if secrets.inHistory {
			if err := w.Tx.SealHistory(scope, next.Header.Revision, secrets.refs); err != nil {
				return err
			}
		}
	}
	// Only now, since one of these scopes may have held another's plain copy.
	for _, next := range releases {
		if err := w.warnOfPlainCopies(w.scopeOf(next).Name(), next.secrets.werePlain); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) warnOfPlainCopies(scope wire.Scope, secrets []release.Entry) error {
	// The warning tells of other scopes' content.
	if !w.Caller.Can(access.View, wire.Scope(access.Everywhere)) {
		return nil
	}
	for _, entry := range secrets {
		copied, err := w.Tx.HoldsPlainCopy(entry)
		if err != nil {
			return err
		}
		if copied {
			warning := release.Warn(entry.Name,
				"is now encrypted, but another entry or scope has the same content in plain text: give the secret a new value")
			w.Warnings = append(w.Warnings, w.Plan.placed(scope, []problem.Finding{warning})...)
		}
	}
	return nil
}
