package history

import (
	"maps"
	"slices"
	"time"
)

// Restore is a return of the database to a backup, which was taken after the restore before.
// It may take back what was acknowledged after the backup began, and nothing else.
type Restore struct {
	// Backup is when the backup began, At when the database was replaced, and Settled when everyone had followed it.
	Backup, At, Settled time.Time
	// Head and Stable are each scope's revisions in the restored database.
	Head, Stable map[string]int64
	// Replaced are the releases of the database that it replaced, from those stable revisions on.
	Replaced []Release
}

// era is the life of one database, from a restore to the next.
type era struct {
	number int
	// opening is zero for the first era, and closing for the last.
	opening, closing Restore
	// releases are all that the database had at the end, the inherited ones too.
	releases []Release
}

func (e era) spans(at time.Time) bool {
	return !at.Before(e.opening.At) && (e.closing.At.IsZero() || at.Before(e.closing.At))
}

func (h History) eras() []era {
	eras, releases := make([]era, len(h.Restores)+1), h.Releases
	for number := len(h.Restores); number >= 0; number-- {
		e := era{number: number}
		if number > 0 {
			e.opening = h.Restores[number-1]
		}
		if number < len(h.Restores) {
			e.closing = h.Restores[number]
			replaced := func(r Release) bool { return r.Revision >= e.closing.Stable[r.Scope] }
			releases = append(slices.DeleteFunc(slices.Clone(releases), replaced), e.closing.Replaced...)
		}
		for _, r := range releases {
			r.era, r.goneBy = 0, time.Time{}
			for r.era < number && r.Revision > h.Restores[r.era].Head[r.Scope] {
				r.era++
			}
			if r.Revision > e.closing.Head[r.Scope] {
				r.goneBy = e.closing.Settled
			}
			e.releases = append(e.releases, r)
		}
		eras[number] = e
	}
	return eras
}

// rank orders releases by the era that made them, and then by revision, which a restore gives out again.
type rank int64

func (r Release) rank() rank { return rank(int64(r.era)<<32 | r.Revision) }

func (r rank) revision() int64 { return int64(uint32(r)) }

// everMade has each release once, in the order of their ranks within a scope.
// A rollout can end differently before a restore and after it, and counts as aborted if it was in either.
func everMade(eras []era) (all []Release) {
	type key struct {
		scope string
		rank  rank
	}
	places := map[key]int{}
	for _, e := range eras {
		for _, r := range e.releases {
			if at, found := places[key{r.Scope, r.rank()}]; found {
				all[at].Aborted = all[at].Aborted || r.Aborted
			} else {
				places[key{r.Scope, r.rank()}], all = len(all), append(all, r)
			}
		}
	}
	return all
}

// checkRestore holds an era's database against the one that it replaced, and the calls to that one.
func (c *checker) checkRestore(e era, calls []Call) {
	restore := e.opening
	at := restore.At.Format(clock)
	for _, call := range calls {
		wasBackedUp := call.Files != nil && call.Outcome == Done && call.End.Before(restore.Backup)
		if wasBackedUp && call.Revision > restore.Head[call.Scope] {
			c.flag(LostPublish, "the restore at %s lacks %s r%d, which was acknowledged before the backup",
				at, call.Scope, call.Revision)
		}
	}
	for _, r := range restore.Replaced {
		if r.Revision <= restore.Head[r.Scope] && !maps.Equal(c.byRevision[revisionKey{r.Scope, r.Revision}].Files, r.Files) {
			c.flag(TwoContents, "the restore at %s changed %s r%d", at, r.Scope, r.Revision)
		}
	}
}

// restoredTo gives the stable release of a restore that clients are still following, and is 0 at other times.
// Until then a replica that has not noticed can serve what was taken back, so a client may go back more than once.
func restoredTo(eras []era, scope string, at time.Time) rank {
	for _, e := range eras[1:] {
		if at.Before(e.opening.At) || at.After(e.opening.Settled) {
			continue
		}
		for _, r := range e.releases {
			if r.Scope == scope && r.Revision == e.opening.Stable[scope] {
				return r.rank()
			}
		}
	}
	return 0
}
