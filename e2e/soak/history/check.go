package history

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// Aftermath is how much longer than the clients the roll call and the tree may take:
// a lost report is made up for at the next heartbeat, and a lost ZooKeeper session after its timeout.
const Aftermath = 10 * time.Second

// Kind names a way to break a promise.
type Kind string

// The kinds of violation.
const (
	LostPublish      Kind = "lost publish"
	TwoContents      Kind = "two contents"
	Phantom          Kind = "phantom release"
	NotLinearizable  Kind = "not linearizable"
	TornFile         Kind = "torn file"
	MixedReleases    Kind = "mixed releases"
	WentBack         Kind = "went back"
	NeedlessUndo     Kind = "needless undo"
	NeedlessTurnBack Kind = "needless turn-back"
	WrongUndo        Kind = "wrong undo"
	NotConverged     Kind = "not converged"
	WrongRollCall    Kind = "wrong roll call"
	WrongTree        Kind = "wrong znode tree"
	Leak             Kind = "leak"
	WrongTime        Kind = "wrong time"
	// The rest are incidents.
	Crash        Kind = "crash"
	NoPublishing Kind = "no publishing"
	NoUndo       Kind = "no undo"
	OldSecret    Kind = "old secret accepted"
)

// Violation is a broken promise.
type Violation struct {
	Kind   Kind
	Detail string
}

func (v Violation) String() string { return string(v.Kind) + ": " + v.Detail }

const (
	clock = "15:04:05.000"
	// skew is how far a time that a replica stores may be from the true one, whatever its host's clock says.
	skew = 2 * time.Second
)

type revisionKey struct {
	scope    string
	revision int64
}

type contentKey struct{ scope, files string }

func keyOf(scope string, files Files) contentKey { return contentKey{scope, fmt.Sprint(files)} } // fmt sorts a map

type checker struct {
	// byRevision has the releases of the era that is being checked.
	byRevision map[revisionKey]Release
	// byContent has the release that a publish made, and then the undos that restored it, in any era.
	byContent map[contentKey][]Release
	found     []Violation
}

func (c *checker) flag(kind Kind, format string, args ...any) {
	c.found = append(c.found, Violation{kind, fmt.Sprintf(format, args...)})
}

// Check returns every violation in a history.
func (h History) Check() []Violation {
	c := &checker{byContent: map[contentKey][]Release{}, found: slices.Clone(h.Incidents)}
	eras := h.eras()
	releases := everMade(eras)
	for _, r := range releases {
		content := keyOf(r.Scope, r.Files)
		if twins := c.byContent[content]; len(twins) > 0 && !r.IsUndo() {
			c.flag(Phantom, "one publish to %s made both r%d and r%d", r.Scope, twins[0].Revision, r.Revision)
		}
		c.byContent[content] = append(c.byContent[content], r)
	}
	c.checkSent(h.Calls, releases)
	calls := c.callsByEra(h.Calls, eras)
	for _, e := range eras {
		c.byRevision = map[revisionKey]Release{}
		for _, r := range e.releases {
			c.byRevision[revisionKey{r.Scope, r.Revision}] = r
		}
		if e.number > 0 {
			c.checkRestore(e, calls[e.number-1])
		}
		c.checkAcknowledged(calls[e.number])
		c.checkLinearizable(calls[e.number], e)
		c.checkUndos(h, e)
		c.checkTurnBacks(h, e)
	}
	c.checkHolds(h.Holds, releases, eras)
	for _, settling := range h.Settlings {
		c.found = append(c.found, settling.Check()...)
	}
	for _, level := range h.Levels {
		if !level.Returned() {
			c.flag(Leak, "%s went from %d to %d %s", level.Process, level.Before, level.After, level.Resource)
		}
	}
	return c.found
}

// callsByEra goes by a call's start, but a publish with no answer can still arrive after a restore.
func (c *checker) callsByEra(calls []Call, eras []era) [][]Call {
	byEra := make([][]Call, len(eras))
	for _, call := range calls {
		number := slices.IndexFunc(eras, func(e era) bool { return e.spans(call.Start) })
		if made := c.byContent[keyOf(call.Scope, call.Files)]; call.Outcome == Unknown && len(made) > 0 {
			number = made[0].era
		}
		byEra[number] = append(byEra[number], call)
	}
	return byEra
}

func (c *checker) checkAcknowledged(calls []Call) {
	for _, call := range calls {
		if call.Files == nil || call.Outcome != Done {
			continue
		}
		at := call.End.Format(clock)
		switch stored, found := c.byRevision[revisionKey{call.Scope, call.Revision}]; {
		case !found:
			c.flag(LostPublish, "%s r%d was acknowledged at %s", call.Scope, call.Revision, at)
		case !maps.Equal(stored.Files, call.Files):
			c.flag(TwoContents, "%s r%d is not what was acknowledged at %s", call.Scope, call.Revision, at)
		case stored.Created.Before(call.Start.Add(-skew)) || stored.Created.After(call.End.Add(skew)):
			c.flag(WrongTime, "%s r%d was acknowledged at %s, and is dated %s",
				call.Scope, call.Revision, at, stored.Created.Format(time.DateTime))
		}
	}
}

func (c *checker) checkSent(calls []Call, releases []Release) {
	mayExist := map[contentKey]bool{}
	for _, call := range calls {
		mayExist[keyOf(call.Scope, call.Files)] = call.Outcome == Done || call.Outcome == Unknown
	}
	for _, r := range releases {
		if !mayExist[keyOf(r.Scope, r.Files)] {
			c.flag(Phantom, "%s r%d was refused, or never sent", r.Scope, r.Revision)
		}
	}
}

func (c *checker) checkHolds(holds []Hold, releases []Release, eras []era) {
	type file struct{ scope, name, digest string }
	whole := map[file]bool{}
	for _, r := range releases {
		for name, digest := range r.Files {
			whole[file{r.Scope, name, digest}] = true
		}
	}
	paths := map[string]*path{}
	for _, hold := range holds {
		who := hold.Client + " at " + hold.At.Format(clock)
		torn := slices.DeleteFunc(slices.Sorted(maps.Keys(hold.Files)), func(name string) bool { return whole[file{hold.Scope, name, hold.Files[name]}] })
		matches := c.byContent[keyOf(hold.Scope, hold.Files)]
		named := slices.DeleteFunc(slices.Clone(matches), func(r Release) bool { return hold.Revision != 0 && hold.Revision != r.Revision })
		switch {
		case len(torn) > 0:
			c.flag(TornFile, "%s held %v, as no release has it", who, torn)
		case len(matches) == 0 && (!hold.Glimpse || hold.Atomic):
			c.flag(MixedReleases, "%s held %v", who, hold.Files)
		case hold.Glimpse:
		case len(named) == 0:
			c.flag(TwoContents, "%s held the files of r%d as r%d", who, matches[0].Revision, hold.Revision)
		default:
			if paths[hold.Client] == nil {
				paths[hold.Client] = new(path)
			}
			c.checkStep(who, paths[hold.Client], named, hold, restoredTo(eras, hold.Scope, hold.At))
		}
	}
}

func (c *checker) checkStep(who string, p *path, matches []Release, hold Hold, restored rank) {
	from, restarted := p.last, hold.Run != p.run
	isGone := func(r Release) bool { return !r.goneBy.IsZero() && hold.At.After(r.goneBy) }
	// An undo that a restore has taken back is made again, with the same number and files.
	remade := func(r Release) bool {
		return isGone(r) && slices.ContainsFunc(matches, func(again Release) bool {
			return again.Revision == r.Revision && again.era > r.era && !isGone(again) && !again.Created.After(hold.At)
		})
	}
	to, floor := p.step(slices.DeleteFunc(slices.Clone(matches), remade), hold.Run, restored)
	switch {
	case to.rank() < floor:
		c.flag(WentBack, "%s went from r%d to r%d", who, floor.revision(), to.Revision)
	case isGone(to) && !isGone(from) && !restarted:
		c.flag(WentBack, "%s went from r%d to an r%d that a restore has taken back", who, from.Revision, to.Revision)
	}
}

// path follows one client from release to release.
type path struct {
	run  int
	last Release
	// floor is the newest release that it has held and that was not aborted or rejected. saved is the newest that its
	// last good copy is sure to have: a kill can undo the last step, and the copy is never of a canary.
	floor, saved rank
}

// step returns the release that the client went to, and the lowest that it was allowed to.
// Of several releases with the files that it holds, it has gone to the first that is allowed.
func (p *path) step(matches []Release, run int, restored rank) (to Release, floor rank) {
	if run != p.run {
		p.run, p.floor = run, p.saved
	} else if !p.last.Staged && !p.last.Rejected {
		p.saved = max(p.saved, p.last.rank())
	}
	if restored != 0 {
		p.floor, p.saved = min(p.floor, restored), min(p.saved, restored)
	}
	to = matches[len(matches)-1]
	if at := slices.IndexFunc(matches, func(r Release) bool { return r.rank() >= p.floor }); at >= 0 {
		to = matches[at]
	}
	floor, p.last = p.floor, to
	if !to.Aborted && !to.Rejected {
		p.floor = max(p.floor, to.rank())
	}
	return to, floor
}

// Check returns the violations in one settling.
func (s Settling) Check() []Violation {
	c := new(checker)
	after := fmt.Sprintf("after %s, healed at %s,", s.Faults, s.Healed.Format(clock))
	if s.Changed.After(s.Seen.Add(skew)) {
		c.flag(WrongTime, "%s a scope's last change is dated %s", after, s.Changed.Format(time.DateTime))
	}
	for _, client := range s.Clients {
		if client.Holds != client.Wanted {
			c.flag(NotConverged, "%s %s holds r%d, not r%d (the roll call says: %s)",
				after, client.Client, client.Holds, client.Wanted, client.Said)
		} else if delay := s.Delay(client); delay > s.Within {
			c.flag(NotConverged, "%s %s took %s, more than %s", after, client.Client, delay, s.Within)
		}
		if client.Listed != client.Holds {
			c.flag(WrongRollCall, "%s %s holds r%d and is listed with r%d (%s)",
				after, client.Client, client.Holds, client.Listed, client.Said)
		}
	}
	if took := s.RollCallAt.Sub(s.Start()); took > s.Within+Aftermath {
		c.flag(WrongRollCall, "%s it was wrong for %s", after, took)
	}
	if !maps.Equal(s.Tree, s.WantedTree) {
		c.flag(WrongTree, "%s it is %v, not %v", after, s.Tree, s.WantedTree)
	} else if took := s.TreeAt.Sub(s.Start()); took > s.Within+Aftermath {
		c.flag(WrongTree, "%s it was wrong for %s", after, took)
	}
	return c.found
}
