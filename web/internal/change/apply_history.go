package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// history is what an apply must know of a scope's past.
type history struct {
	q     store.Queries
	scope store.Scope
	// stable is as [stateOf] gives it.
	stable release.Set
	last   store.Applied
}

func readHistory(q store.Queries, scope store.Scope, stable release.Snapshot) (h history, err error) {
	h = history{q: q, scope: scope, stable: stateOf(stable.Own, release.ParentNames(stable.Ancestors))}
	if scope.ID > 0 {
		h.last, err = q.LastApplied(scope)
	}
	return h, err
}

func (h history) stateAt(revision int64) (release.Set, error) {
	own, err := h.q.OwnEntries(h.scope.ID, revision)
	if err != nil {
		return nil, err
	}
	ancestors, err := h.q.Ancestors(h.scope.ID, revision)
	return stateOf(own, release.ParentNames(ancestors)), err
}

// since is the revision up to which a folder has seen an entry's changes.
func (h history) since(ref wire.Ref) int64 {
	if revision, unsettled := h.last.Unsettled[ref.String()]; unsettled {
		return revision
	}
	return h.last.Revision
}

// isByHand leaves out applies, undos, reverts, releases of unknown origin, and those that a parent has caused.
func isByHand(header store.Release) bool {
	return header.Cause == "" && !slices.Contains([]store.Origin{"", store.ByApply, store.ByServer}, header.Origin)
}

// byHandSince lists the releases that have led from a revision to the stable one, unless none of them is by hand.
func (h history) byHandSince(revision int64) ([]store.Release, error) {
	if revision >= h.scope.Stable {
		return nil, nil
	}
	line, err := h.q.StableSince(h.scope, revision)
	if !slices.ContainsFunc(line, isByHand) {
		return nil, err
	}
	return line, err
}

// unsettledAmong picks the entries that may have a change by hand which no folder has seen, with their [history.since].
func (h history) unsettledAmong(refs []wire.Ref) (map[string]int64, error) {
	line, err := h.byHandSince(h.last.Revision)
	then := h.stable
	if err == nil && len(line) > 0 {
		then, err = h.stateAt(h.last.Revision)
	}
	unsettled := map[string]int64{}
	for _, ref := range refs {
		if since := h.since(ref); since != h.last.Revision || release.Differs(then, h.stable, ref) {
			unsettled[ref.String()] = since
		}
	}
	return unsettled, err
}

// Part is some keys of an entry, or with none all of it. The list of parents is the entry setting:extends.
type Part struct {
	Scope wire.Scope
	wire.Ref
	Keys []string
}

func (p Part) finding(format string, args ...any) problem.Finding {
	found := release.Warn(p.Name, format, args...)
	found.Scope, found.Key = p.Scope.String(), catalog.Spell(p.Keys, len(p.Keys))
	return found
}

// hotfix is a change by hand that the stable release still has, and that an apply would take away.
type hotfix struct {
	Part
	by store.Release
}

func (f hotfix) because() string {
	text := fmt.Sprintf("%s changed it in r%d", f.by.Author, f.by.Revision)
	why := slices.DeleteFunc([]string{f.by.Emergency, f.by.Message}, func(s string) bool { return s == "" })
	if len(why) == 0 {
		return text + ", with no message"
	}
	return fmt.Sprintf("%s (%s)", text, strings.Join(why, ": "))
}

// hotfixes finds those that a state would overwrite, by entry and then newest first.
func (h history) hotfixes(wanted release.Set) ([]hotfix, error) {
	refs, oldest := release.Changed(h.stable, wanted), h.scope.Stable
	for _, ref := range refs {
		oldest = min(oldest, h.since(ref))
	}
	line, err := h.byHandSince(oldest)
	if err != nil || len(line) == 0 {
		return nil, err
	}
	traces := map[wire.Ref]*trace{}
	after := h.stable
	for _, header := range line {
		before, err := h.stateAt(header.Previous)
		if err != nil {
			return nil, err
		}
		for _, ref := range refs {
			if header.Revision <= h.since(ref) || !release.Differs(before, after, ref) {
				continue
			}
			if traces[ref] == nil {
				traces[ref] = newTrace(release.FactsOf(h.stable, ref), release.FactsOf(wanted, ref))
			}
			traces[ref].pass(header, release.FactsOf(before, ref), release.FactsOf(after, ref))
		}
		after = before
	}
	var found []hotfix
	for _, ref := range refs {
		if traces[ref] == nil {
			continue
		}
		byRevision := traces[ref].end()
		for _, header := range line {
			if facts := byRevision[header.Revision]; len(facts) > 0 {
				found = append(found, hotfix{Part{h.scope.Name(), ref, release.KeysOf(facts)}, header})
			}
		}
	}
	return found, nil
}

// trace follows the facts that an apply would change in one entry back through its releases, to who has set each.
type trace struct {
	stable release.Facts
	// open are the facts that are still followed, each with the last revision that gave it its value by hand, or 0.
	open map[release.Fact]int64
	// byHand are the facts that were changed after an apply had set them, by those revisions.
	byHand map[int64][]release.Fact
	// first is the entry before the oldest release so far.
	first release.Facts
}

func newTrace(stable, wanted release.Facts) *trace {
	t := &trace{stable: stable, open: map[release.Fact]int64{}, byHand: map[int64][]release.Fact{}}
	for _, fact := range stable.Differing(wanted) {
		t.open[fact] = 0
	}
	return t
}

func (t *trace) pass(header store.Release, before, after release.Facts) {
	t.first = before
	for _, fact := range before.Differing(after) {
		setIn, open := t.open[fact]
		stands, applied := after[fact] == t.stable[fact], header.Origin == store.ByApply
		switch {
		case !open:
		case applied && stands:
			delete(t.open, fact)
		case applied && setIn != 0:
			delete(t.open, fact)
			t.byHand[setIn] = append(t.byHand[setIn], fact)
		case isByHand(header) && stands && setIn == 0:
			t.open[fact] = header.Revision
		}
	}
}

// end lists the facts by the revisions that changed them by hand. One that is back where it began is left out.
func (t *trace) end() map[int64][]release.Fact {
	for fact, setIn := range t.open {
		if setIn != 0 && t.first[fact] != t.stable[fact] {
			t.byHand[setIn] = append(t.byHand[setIn], fact)
		}
	}
	return t.byHand
}
