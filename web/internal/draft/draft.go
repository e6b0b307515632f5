// Package draft keeps each user's unpublished changes to a scope. Saving one takes no write lock and leaves
// no audit record, since an editor does so at every pause in typing.
package draft

import (
	"context"
	"errors"
	"maps"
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
	renames := release.RenamesBetween(stable.Own, own)
	sources, before := renames.Inverse(), renames.Move(stable.Own)
	for i, held := range changes {
		rebased[i].Base = held.Base
	}
	slices.SortFunc(rebased, func(a, b store.Held) int { return a.Compare(b.Ref) })
	for _, held := range rebased {
		described := adminapi.DraftChange{
			Ref: held.Ref, Change: release.ChangeKind(before, own, held.Ref), Base: held.Base, Stamp: held.Stamp,
		}
		if from, renamed := sources[held.Ref]; renamed {
			described.Change, described.From = release.Renamed, from.Name
		}
		if held.Deleted {
			described.Change, described.Inherits = "deleted", layers.Giver(held.Ref)
		}
		if len(conflicts) > 0 && conflicts[0].Ref == held.Ref {
			if err := describeConflict(q, scope, conflicts[0], &described); err != nil {
				return adminapi.Draft{}, err
			}
			conflicts = conflicts[1:]
		}
		if _, renamed := renames[held.Ref]; !renamed || !held.Deleted || described.Conflict {
			draft.Changes = append(draft.Changes, described)
		}
	}
	head, err := q.DraftHead(scope.ID, user)
	if err != nil {
		return adminapi.Draft{}, err
	}
	draft.ID = head.DraftID
	draft.Source, err = describeSources(q, head.Sources)
	return draft, err
}

func describeConflict(q store.Queries, scope store.Scope, conflict catalog.Conflict, into *adminapi.DraftChange) error {
	into.Conflict, into.Keys, into.InKeys = true, conflict.Keys, conflict.InKeys
	if conflict.Published != conflict.Ref {
		into.Change, into.From = release.Renamed, conflict.Published.Name
	}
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
			draft.Warnings, draft.Followed = translate.Findings(next.warnings), next.followed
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
	kept        map[wire.Ref]store.Held
	warnings    []problem.Finding
	followed    []wire.Ref
}

func (s *save) keep(held store.Held) { s.kept[held.Ref] = held }

func (s *save) drop(ref wire.Ref) {
	s.dropped = append(s.dropped, ref)
	delete(s.kept, ref)
}

func prepare(q store.Queries, scope store.Scope, caller *access.Principal, request adminapi.DraftRequest) (save, error) {
	starts, err := startsOf(scope, request)
	if err != nil {
		return save{}, err
	}
	d, err := open(q, scope, caller.User)
	if err != nil {
		return save{}, err
	}
	changes, stable, rebased := d.stored, d.stable, d.rebased
	intake := change.Intake{Queries: q, Writer: caller, Scope: scope, Before: store.Overlay(stable.Own, rebased)}
	written, err := translate.ChangesIn(request.Changes)
	if err != nil {
		return save{}, err
	}
	followed, err := d.followPublished(written, starts)
	if err != nil {
		return save{}, err
	}
	taken, err := intake.Apply(stable, written)
	if err != nil {
		return save{}, err
	}
	own := taken.Own
	if err := intake.MarkBlind(stable, own, written, taken.Named); err != nil {
		return save{}, err
	}
	earlier, renames, next := d.places(), release.RenamesBetween(stable.Own, intake.Before), d.newSave()
	next.warnings, next.followed = taken.Warnings, followed
	if err := d.keepRenames(&next, intake, taken, written); err != nil {
		return save{}, err
	}
	for i, held := range store.Freeze(own, taken.Named, scope.Stable) {
		if written[i].RenameTo != nil {
			continue
		}
		at, drafted := earlier[held.Ref]
		start := starts[i]
		// The old name of a renamed entry is not listed, so no one has its stamp.
		listed := drafted && (!rebased[at].Deleted || renames.Of(held.Ref) == held.Ref)
		if listed && start.Stamp != nil && *start.Stamp != changes[at].Stamp {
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
			next.keep(held)
		} else {
			next.drop(held.Ref)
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
	// A collection may have taken a revision that a change starts from.
	if stamp != s.stamp || scope.Head != s.scope.Head || scope.Prunings != s.scope.Prunings {
		return errOvertaken
	}
	if err := drafts.Drop(s.user, s.dropped); err != nil {
		return err
	}
	if err := drafts.Save(s.user, slices.Collect(maps.Values(s.kept))); err != nil {
		return err
	}
	switch {
	case len(s.kept) == 0:
		return drafts.EndIfEmpty(s.user)
	case stamp == store.StampOf(nil):
		return drafts.Begin(s.user)
	}
	return nil
}

// Discard forgets one change of the caller's draft, or with no name all.
func Discard(ctx context.Context, st *store.Store, caller *access.Principal, query adminapi.DiscardQuery) (adminapi.Draft, error) {
	q := st.With(ctx)
	scope, err := catalog.FindTo(q, caller, access.Draft, query.Scope())
	if err != nil {
		return adminapi.Draft{}, err
	}
	for { // as in update
		err = discard(ctx, st, caller, scope, query)
		if !errors.Is(err, errOvertaken) {
			break
		}
		if scope, err = q.ScopeByID(scope.ID); err != nil {
			break
		}
	}
	if err != nil {
		return adminapi.Draft{}, err
	}
	return Describe(q, scope, caller.User)
}

func discard(ctx context.Context, st *store.Store, caller *access.Principal, scope store.Scope,
	query adminapi.DiscardQuery,
) error {
	drop, what := func(drafts store.Drafts) error { return drafts.DropAll(caller.User) }, "all"
	if query.Name != "" {
		d, err := open(st.With(ctx), scope, caller.User)
		if err != nil {
			return err
		}
		ref, err := findIn(d.rebased, wire.Kind(query.Kind), query.Name)
		if err != nil {
			return err
		}
		next, err := d.discard(ref)
		if err != nil {
			return err
		}
		drop, what = next.write, ref.String()
	}
	return st.WriteDrafts(ctx, scope.ID, func(drafts store.Drafts) error {
		if err := drop(drafts); err != nil {
			return err
		}
		return caller.Record(drafts.Queries, "draft.discard", scope.Name().String(), "%s", what)
	})
}

func findIn(changes []store.Held, kind wire.Kind, name string) (wire.Ref, error) {
	drafted := release.Set{}
	for _, held := range changes {
		drafted[held.Ref] = held.Entry
	}
	entry, err := drafted.Find(kind, name)
	return entry.Ref, err
}
