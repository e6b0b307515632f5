// Package draft keeps each user's unpublished changes to a scope. Saving one takes no write lock and leaves
// no audit record, since an editor does so at every pause in typing.
package draft

import (
	"context"
	"errors"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Describe describes a user's draft.
func Describe(q store.Queries, scope store.Scope, user string) (adminapi.Draft, error) {
	changes, err := q.Draft(scope.ID, user)
	if err != nil || len(changes) == 0 {
		return adminapi.Draft{}, err
	}
	stable, err := q.Snapshot(scope.ID, scope.Stable)
	if err != nil {
		return adminapi.Draft{}, err
	}
	rebased, conflicts, err := catalog.Rebase(q, scope.ID, stable, changes)
	if err != nil {
		return adminapi.Draft{}, err
	}
	var layers release.Layers
	if slices.ContainsFunc(rebased, func(held store.Held) bool { return held.Deleted }) {
		if layers, err = q.Layers(stable.Ancestors, stable.Own); err != nil {
			return adminapi.Draft{}, err
		}
	}
	draft, own := adminapi.Draft{Stamp: store.StampOf(changes)}, store.Overlay(stable.Own, rebased)
	for i, held := range changes {
		described := adminapi.DraftChange{
			Ref: held.Ref, Change: release.ChangeKind(stable.Own, own, held.Ref), Base: held.Base, Stamp: held.Stamp,
		}
		if rebased[i].Deleted {
			described.Change, described.Inherits = "deleted", layers.Giver(held.Ref)
		}
		if len(conflicts) > 0 && conflicts[0].Ref == held.Ref {
			if err := describeConflict(q, scope, conflicts[0], &described); err != nil {
				return adminapi.Draft{}, err
			}
			conflicts = conflicts[1:]
		}
		draft.Changes = append(draft.Changes, described)
	}
	return draft, nil
}

func describeConflict(q store.Queries, scope store.Scope, conflict catalog.Conflict, into *adminapi.DraftChange) error {
	into.Conflict, into.Keys, into.InKeys = true, conflict.Keys, conflict.InKeys
	causes, err := catalog.Causes(q, scope, conflict)
	for _, header := range causes {
		if !slices.Contains(into.Authors, header.Author) {
			into.Authors = append(into.Authors, header.Author)
		}
	}
	return err
}

// errOvertaken says that the draft, or the scope, changed while a save was being worked out.
var errOvertaken = errors.New("the draft has changed under a save")

// Save adds changes to the caller's draft. One that leaves an entry as the stable release has it drops out.
func Save(ctx context.Context, st *store.Store, caller *access.Principal, name wire.Scope,
	request adminapi.DraftRequest,
) (adminapi.Draft, error) {
	return update(ctx, st, caller, name, func(q store.Queries, scope store.Scope) (save, error) {
		return prepare(q, scope, caller, request)
	})
}

func update(ctx context.Context, st *store.Store, caller *access.Principal, name wire.Scope,
	workOut func(store.Queries, store.Scope) (save, error),
) (adminapi.Draft, error) {
	q := st.With(ctx)
	for { // each round that fails has lost to another save or to a publish
		scope, err := catalog.FindTo(q, caller, access.Draft, name)
		if err != nil {
			return adminapi.Draft{}, err
		}
		if err := catalog.CheckActive(scope); err != nil {
			return adminapi.Draft{}, err
		}
		next, err := workOut(q, scope)
		if err != nil {
			return adminapi.Draft{}, err
		}
		err = st.WriteDrafts(ctx, scope.ID, next.write)
		if err == nil {
			draft, err := Describe(q, scope, caller.User)
			draft.Warnings = translate.Findings(next.warnings)
			return draft, err
		}
		if !errors.Is(err, errOvertaken) {
			return adminapi.Draft{}, err
		}
	}
}

// save is a change to a draft, worked out from the scope and from the draft with this stamp.
type save struct {
	scope       store.Scope
	user, stamp string
	dropped     []wire.Ref
	kept        []store.Held
	warnings    []problem.Finding
}

func prepare(q store.Queries, scope store.Scope, caller *access.Principal, request adminapi.DraftRequest) (save, error) {
	user := caller.User
	starts, err := startsOf(scope, request)
	if err != nil {
		return save{}, err
	}
	changes, err := q.Draft(scope.ID, user)
	if err != nil {
		return save{}, err
	}
	stable, err := q.Snapshot(scope.ID, scope.Stable)
	if err != nil {
		return save{}, err
	}
	rebased, _, err := catalog.Rebase(q, scope.ID, stable, changes)
	if err != nil {
		return save{}, err
	}
	intake := change.Intake{Queries: q, Writer: caller, Scope: scope, Before: store.Overlay(stable.Own, rebased)}
	written := translate.ChangesIn(request.Changes)
	taken, err := intake.Apply(stable, written)
	if err != nil {
		return save{}, err
	}
	own := taken.Own
	if err := intake.MarkBlind(stable, own, written, taken.Named); err != nil {
		return save{}, err
	}
	earlier := map[wire.Ref]int{}
	for i, held := range changes {
		earlier[held.Ref] = i
	}
	next := save{scope: scope, user: user, stamp: store.StampOf(changes), warnings: taken.Warnings}
	for i, held := range store.Freeze(own, taken.Named, scope.Stable) {
		at, drafted := earlier[held.Ref]
		start := starts[i]
		if drafted && start.Stamp != nil && *start.Stamp != changes[at].Stamp {
			return save{}, problem.Refuse(problem.DraftChanged,
				"your draft of %s has been saved from somewhere else since this editor read it", held.Name)
		}
		switch given := request.Changes[i]; {
		case start.Base != nil:
			held.Base = *start.Base
		case !drafted:
		case given.Content != nil || given.Text != nil || given.Delete: // it may lack what was published meanwhile
			held.Base = changes[at].Base
		default:
			held.Base = rebased[at].Base
		}
		if own[held.Ref].Blind {
			if err := checkBlindBase(q, scope, stable, held); err != nil {
				return save{}, err
			}
		}
		if release.Differs(stable.Own, own, held.Ref) {
			next.kept = append(next.kept, held)
		} else {
			next.dropped = append(next.dropped, held.Ref)
		}
	}
	return next, release.CheckShape(own)
}

// startsOf says where each change of a request has started from.
func startsOf(scope store.Scope, request adminapi.DraftRequest) ([]adminapi.Start, error) {
	starts := request.Starts
	switch {
	case len(starts) == 0:
		starts = slices.Repeat([]adminapi.Start{{Base: request.Base, Stamp: request.Stamp}}, len(request.Changes))
	case len(starts) != len(request.Changes) || request.Base != nil || request.Stamp != nil:
		return nil, problem.Refuse(problem.Invalid, "give either base and stamp, or one of starts for each change")
	}
	for _, start := range starts {
		if start.Base != nil {
			if _, err := catalog.Revision(scope, *start.Base); err != nil {
				return nil, err
			}
		}
	}
	return starts, nil
}

// checkBlindBase refuses what would have to be merged with a secret, since a clean merge would confirm a guess.
func checkBlindBase(q store.Queries, scope store.Scope, stable release.Snapshot, held store.Held) error {
	if held.Base == stable.Revision {
		return nil
	}
	base, err := q.OwnEntries(scope.ID, held.Base)
	isSecret := base[held.Ref].Secret || stable.Own[held.Ref].Secret
	if err != nil || !isSecret || !release.Differs(base, stable.Own, held.Ref) {
		return err
	}
	const text = "the secret %s has changed since r%d, which this change started from: " +
		"discard it from your draft if it is there, and save it again on r%d"
	return problem.Refuse(problem.Conflict, text, held.Name, held.Base, stable.Revision)
}

func (s save) write(drafts store.Drafts) error {
	// A release since may have made an entry secret, which must then not be stored in plain text.
	scope, err := drafts.ScopeByID(s.scope.ID)
	if err != nil {
		return err
	}
	stamp, err := drafts.DraftStamp(s.scope.ID, s.user)
	if err != nil {
		return err
	}
	if stamp != s.stamp || scope.Head != s.scope.Head {
		return errOvertaken
	}
	if err := drafts.Drop(s.user, s.dropped); err != nil {
		return err
	}
	return drafts.Save(s.user, s.kept)
}

// Discard forgets one change of the caller's draft, or with no name all.
func Discard(ctx context.Context, st *store.Store, caller *access.Principal, query adminapi.DiscardQuery) (adminapi.Draft, error) {
	q := st.With(ctx)
	scope, err := catalog.FindTo(q, caller, access.Draft, query.Scope())
	if err != nil {
		return adminapi.Draft{}, err
	}
	drop, what := func(drafts store.Drafts) error { return drafts.DropAll(caller.User) }, "all"
	if query.Name != "" {
		ref, err := find(q, scope, caller.User, query)
		if err != nil {
			return adminapi.Draft{}, err
		}
		drop, what = func(drafts store.Drafts) error { return drafts.Drop(caller.User, []wire.Ref{ref}) }, ref.String()
	}
	err = st.WriteDrafts(ctx, scope.ID, func(drafts store.Drafts) error {
		if err := drop(drafts); err != nil {
			return err
		}
		return caller.Record(drafts.Queries, "draft.discard", scope.Name().String(), "%s", what)
	})
	if err != nil {
		return adminapi.Draft{}, err
	}
	return Describe(q, scope, caller.User)
}

func find(q store.Queries, scope store.Scope, user string, query adminapi.DiscardQuery) (wire.Ref, error) {
	changes, err := q.Draft(scope.ID, user)
	if err != nil {
		return wire.Ref{}, err
	}
	return findIn(changes, wire.Kind(query.Kind), query.Name)
}

func findIn(changes []store.Held, kind wire.Kind, name string) (wire.Ref, error) {
	drafted := release.Set{}
	for _, held := range changes {
		drafted[held.Ref] = held.Entry
	}
	entry, err := drafted.Find(kind, name)
	return entry.Ref, err
}
