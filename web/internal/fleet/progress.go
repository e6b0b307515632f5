package fleet

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Progress says how far a revision, or for 0 the newest, has spread.
func (f *Fleet) Progress(q store.Queries, scope store.Scope, revision int64) (adminapi.Progress, error) {
	var progress adminapi.Progress
	revision, err := catalog.Revision(scope, cmp.Or(revision, scope.Head))
	if err != nil {
		return progress, err
	}
	if revision == 0 {
		return progress, problem.Refuse(problem.NotFound, "%s has no release yet", scope.Name())
	}
	header, err := q.Release(scope.ID, revision)
	if err != nil {
		return progress, err
	}
	described, err := catalog.DescribeReleases(q, []store.Release{header}, scope)
	if err != nil {
		return progress, err
	}
	progress.Release = described[0]
	memory := rolls.Get().(*roll)
	defer rolls.Put(memory)
	standings, err := f.standings(q, scope, memory)
	if err != nil {
		return progress, err
	}
	of, err := readFate(q, header, progress.Release)
	if err != nil {
		return progress, err
	}
	progress.Rejected, progress.Rejections = rejections(tally(&progress, header, standings))
	if of.rollout.Phase == rollout.Aborted || of.watch.State == probation.Undone {
		reached, err := reachedIn(q, scope.ID, revision, header.Partial)
		if err != nil {
			return progress, err
		}
		progress = withdrawn(progress, of, standings, reached)
	}
	progress.Outdated, progress.OutdatedIDs = outdated(standings)
	progress.CutOffs = f.cutOffs(standings)
	for _, group := range progress.CutOffs {
		progress.CutOff += group.Count
	}
	unlisted, err := f.unlistedRows(q, scope.ID)
	if err != nil {
		return progress, err
	}
	progress.Unlisted = len(unlisted)
	if progress.State == "" {
		progress.State = stateOf(progress, scope, of.rollout)
	}
	fine := progress.State == "applied" || progress.State == "unheard"
	if fine && slices.ContainsFunc(unlisted, f.hasEnded) { // its first knock will list it as cut off
		progress.State = "spreading"
	}
	if progress.State == "rejected" { // which is final, and so must wait for what the server makes of it
		if fails, err := f.failsNow(q, scope, of); err != nil {
			return progress, err
		} else if fails {
			progress.State = "spreading"
		}
	}
	judged, err := f.verdictOf(q, scope, of, standings)
	progress.Verdict = translate.Verdict(judged)
	return progress, err
}

func stateOf(progress adminapi.Progress, scope store.Scope, staged store.Rollout) string {
	stuck := slices.ContainsFunc(progress.CutOffs, func(group adminapi.CutOff) bool { return !group.Awaited })
	switch revision := progress.Release.Revision; {
	case revision == scope.Candidate && stuck && staged.Phase == rollout.Waiting && !staged.Passed:
		return "cut_off"
	case revision == scope.Candidate:
		return "spreading"
	case revision != scope.Stable:
		return "superseded"
	case stuck && progress.Applied+progress.Fetched == progress.Live:
		return "cut_off"
	case progress.CutOff > 0 && progress.Applied+progress.Fetched == progress.Live:
		return "spreading"
	case progress.Live == 0:
		return "unheard"
	case progress.Applied+progress.Fetched == progress.Live:
		return "applied"
	case progress.Applied+progress.Fetched+progress.Rejected == progress.Live:
		return "rejected"
	}
	return "spreading"
}

// tally counts the live instances' answers to a release, and returns their rejections.
func tally(progress *adminapi.Progress, header store.Release, standings []standing) (rejected []rollout.Failure) {
	for _, s := range standings {
		if !s.live() || isReader(s.Instance) && s.Revision < header.Revision { // a reader is in no rollout
			continue
		}
		if progress.Live++; s.target < header.Revision {
			continue
		}
		progress.Offered++
		switch state := s.answer(header.UID); {
		case state == wire.Rejected:
			rejected = append(rejected, rollout.Failure{Key: key(s.Instance), Kind: rollout.Rejection, Reason: s.Reason})
		case s.state == wire.Fetched:
			progress.Fetched++
		case state == wire.Applied && s.able.Confirms:
			progress.Applied++
			if s.Started <= header.Created && wire.ReleaseOf(s.Offered) == header.UID {
				progress.AppliedMillis = append(progress.AppliedMillis, max(int64(s.Answered-header.Created), 0))
			}
		case s.target > header.Revision && s.state == wire.Applied: // it has moved on to a later release
			progress.Applied++
		default:
			progress.Stragglers = append(progress.Stragglers, s.Name)
		}
	}
	progress.Stragglers = firstNames(progress.Stragglers)
	if progress.AppliedMillis = quantiles(progress.AppliedMillis, 100); len(progress.AppliedMillis) > 0 {
		progress.ElapsedMillis = slices.Max(progress.AppliedMillis)
	}
	return rejected
}

// outdated counts the readers that are behind, and names the first.
func outdated(standings []standing) (count int, ids []string) {
	for _, s := range standings {
		if s.outdated {
			ids = append(ids, s.Name)
		}
	}
	return len(ids), firstNames(ids)
}

// quantiles sorts values, and keeps at most limit of them: evenly spaced, and ending with the largest.
func quantiles(values []int64, limit int) []int64 {
	slices.Sort(values)
	kept := make([]int64, min(len(values), limit))
	for i := range kept {
		kept[i] = values[(i+1)*len(values)/len(kept)-1]
	}
	return kept
}

// rejections counts those that rejected, and groups them by reason, the most common first.
func rejections(failures []rollout.Failure) (rejected int, groups []adminapi.Rejection) {
	byReason := map[string][]string{}
	for _, failure := range failures {
		if failure.Kind == rollout.Rejection {
			byReason[failure.Reason] = append(byReason[failure.Reason], failure.ID)
			rejected++
		}
	}
	for reason, ids := range byReason {
		groups = append(groups, adminapi.Rejection{Reason: reason, Count: len(ids), Instances: firstNames(ids)})
	}
	slices.SortFunc(groups, func(a, b adminapi.Rejection) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Reason, b.Reason)) })
	return rejected, groups[:min(len(groups), catalog.MaxNamed)]
}

func firstNames(names []string) []string {
	slices.Sort(names)
	return names[:min(len(names), catalog.MaxNamed)]
}
