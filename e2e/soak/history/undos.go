package history

import (
	"maps"
	"slices"
	"time"
)

// Heartbeat is the default, with which the soak runs.
const Heartbeat = 10 * time.Second

// checkUndos holds each release of the server's to what it should restore, and to having had a cause.
func (c *checker) checkUndos(h History, e era) {
	for _, undo := range e.releases {
		if !undo.IsUndo() || undo.era != e.number {
			continue
		}
		first := c.byRevision[revisionKey{undo.Scope, undo.Undoes[0]}]
		failed := c.byRevision[revisionKey{undo.Scope, undo.Undoes[len(undo.Undoes)-1]}]
		// Every publish changes the same files, so an undo has no later change to keep.
		if !maps.Equal(undo.Files, c.byRevision[revisionKey{undo.Scope, first.Previous}].Files) {
			c.flag(WrongUndo, "%s r%d undoes %v, and is not what r%d was",
				undo.Scope, undo.Revision, undo.Undoes, first.Previous)
		}
		if struck, all := h.atFault(failed, undo.Case, undo.Created); failed.good() && 2*struck < all {
			c.flag(NeedlessUndo, "%s r%d at %s, with %d of %d clients at fault themselves: %s",
				undo.Scope, undo.Revision, undo.Created.Format(clock), struck, all, undo.Message)
		}
		for _, pass := range h.Passes {
			stood := pass.Scope == undo.Scope && e.spans(pass.At) && pass.At.Before(undo.Created)
			if stood && slices.Contains(undo.Undoes, pass.Revision) {
				c.flag(NeedlessUndo, "%s r%d at %s takes back r%d, which had passed its probation by %s",
					undo.Scope, undo.Revision, undo.Created.Format(clock), pass.Revision, pass.At.Format(clock))
			}
		}
	}
}

// checkTurnBacks wants one member with a fault of its own, since the soak's rollouts tolerate none.
func (c *checker) checkTurnBacks(h History, e era) {
	for _, r := range e.releases {
		if r.TurnedBack == nil || !e.spans(*r.TurnedBack) || !r.good() {
			continue
		}
		if struck, _ := h.atFault(r, r.Case, *r.TurnedBack); struck == 0 {
			c.flag(NeedlessTurnBack, "%s r%d at %s, with no member at fault itself: %s",
				r.Scope, r.Revision, r.TurnedBack.Format(clock), r.Case.Reason)
		}
	}
}

// atFault counts a scope's clients, and those whose part in a case against a release is explained by a strike.
func (h History) atFault(r Release, against Case, ended time.Time) (struck, all int) {
	for client, scope := range h.Clients {
		if scope != r.Scope {
			continue
		}
		all++
		failure := bySignals
		if len(against.Failures) > 0 {
			at := slices.IndexFunc(against.Failures, func(f Failure) bool { return f.ID == client })
			if at < 0 {
				continue
			}
			failure = against.Failures[at].Kind
		}
		if slices.ContainsFunc(h.Strikes, func(s Strike) bool {
			return slices.Contains(s.Clients, client) && s.Start.Before(ended) && s.explains(failure, r.Created)
		}) {
			struck++
		}
	}
	return struck, all
}

// bySignals stands for the kind of failure in a case that names no instance.
const bySignals = "signals"

// explains says whether a strike can make a client fail in that way on a release. A kill or a silence can
// be put down to a release that came up to a heartbeat later, since the server learns of it only by a report.
func (s Strike) explains(failure string, published time.Time) bool {
	during, near := s.End.After(published), s.End.Add(Heartbeat).After(published)
	switch failure {
	case "rejected":
		return s.How == FullDisk && during
	case "crashed":
		return s.How == Killed && near
	case "died", "timeout":
		return s.How != FullDisk && near && s.End.Sub(s.Start) >= Heartbeat
	case bySignals:
		return s.How == Paused && during && s.End.Sub(s.Start) >= Heartbeat
	}
	return false
}
