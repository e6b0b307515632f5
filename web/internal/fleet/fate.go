package fleet

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/verdict"
)

// fate is what has been stored of a release's rollout and probation. Each is zero if there is none.
type fate struct {
	header  store.Release
	rollout store.Rollout
	watch   store.Probation
}

func readFate(q store.Queries, header store.Release, described adminapi.Release) (f fate, err error) {
	f.header = header
	if described.Rollout != nil {
		if f.rollout, _, err = q.Rollout(header.ScopeID, header.Revision); err != nil {
			return f, err
		}
	}
	if described.Probation != nil {
		f.watch, _, err = q.Probation(header.ScopeID, header.Revision)
	}
	return f, err
}

// withdrawn describes a release that has been turned back or undone. Its instances have answered again since,
// so only its rollout or its probation still knows why.
func withdrawn(tallied adminapi.Progress, of fate, standings []standing, reached store.Reached) adminapi.Progress {
	progress := adminapi.Progress{Release: tallied.Release, State: "aborted", Live: tallied.Live, Offered: of.rollout.Members}
	failures := of.rollout.Failures
	if of.watch.State == probation.Undone {
		progress.State, progress.Offered, failures = "undone", tallied.Live, of.watch.Failures
	}
	progress.Rejected, progress.Rejections = rejections(failures)
	for _, s := range standings {
		switch {
		case !s.live(), isReader(s.Instance) && s.Revision < of.header.Revision: // as in tally
		case wire.ReleaseOf(s.Running) == of.header.UID && reached.Has(s.Instance) || s.state == wire.Rejected:
			progress.Stranded++
			progress.StrandedIDs = append(progress.StrandedIDs, s.Name)
		case s.state != wire.Pending:
			progress.Returned++
		}
	}
	progress.StrandedIDs = firstNames(progress.StrandedIDs)
	return progress
}

// verdictOf is the one that ended a release, else how its signals stand while they can still be told from later ones'.
func (f *Fleet) verdictOf(q store.Queries, scope store.Scope, of fate, standings []standing) (*verdict.Verdict, error) {
	signals := slices.ContainsFunc(standings, func(s standing) bool { return s.HasSignals })
	turnedBack := of.rollout.Phase == rollout.Aborted
	switch {
	case of.watch.Verdict != nil:
		return of.watch.Verdict, nil
	case signals && of.watch.State != "" && (of.watch.Ended == 0 || of.watch.UndoneBy == scope.Head):
		return f.Verdict(q, of.header, of.watch.Published, true)
	case of.rollout.Verdict != nil:
		return of.rollout.Verdict, nil
	case signals && (of.header.Revision == scope.Candidate || turnedBack && of.header.Revision == scope.Head):
		return f.Verdict(q, of.header, of.rollout.Published, false)
	}
	return nil, nil
}

// failsNow says whether the server is about to undo a release, or raise its alarm.
func (f *Fleet) failsNow(q store.Queries, scope store.Scope, of fate) (bool, error) {
	if of.watch.State != probation.Watching || scope.Archived {
		return false, nil
	}
	open, err := q.OpenProbations(scope.ID)
	if err != nil {
		return false, err
	}
	findings, err := f.Assess(q, scope, open)
	return slices.ContainsFunc(findings, func(finding probation.Finding) bool { return finding.Revision == of.header.Revision }), err
}
