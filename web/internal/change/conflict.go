package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxExplained is how many of its entries, and of each one's releases, the words of a conflict tell of.
const maxExplained = 5

// TakeHeld lays held changes over the stable release, merged by key with what has been published meanwhile.
func (w *Work) TakeHeld(changes []store.Held) error {
	rebased, conflicts, err := catalog.Rebase(w.Queries(), w.Scope.ID, w.Stable, changes)
	if err != nil {
		return err
	}
	if w.Own, err = catalog.LayBlind(w.Queries(), w.Stable, changes, rebased); err != nil {
		return err
	}
	return w.refuse(conflicts)
}

// mergeSince settles edits whose author started from an earlier revision. A file that they gave whole is merged
// with what has been published since. All else was made on the stable release, and must keep clear of that.
func (w *Work) mergeSince(base int64) error {
	earlier, err := w.Queries().OwnEntries(w.Scope.ID, base)
	if err != nil {
		return err
	}
	var whole, edited []wire.Ref
	var clashes []release.Clash
	renames := release.RenamesBetween(earlier, w.Stable.Own)
	for _, ref := range release.Changed(w.Stable.Own, w.Own) {
		then, existed := earlier[ref]
		now, exists := w.Stable.Own[ref]
		// A whole file has been read in the stable release's way, and was written in the earlier one's.
		readsAnew := existed && exists && (then.Format != now.Format || then.Charset != now.Charset)
		switch {
		case !release.Differs(earlier, w.Stable.Own, ref):
		case renames.Of(ref) != ref:
			clashes = append(clashes, release.RenamedSince(ref, renames[ref]))
		case w.planner.plan.Intent.Rollback, w.givenWhole[ref] && readsAnew:
			clashes = append(clashes, release.Clash{Ref: ref})
		case w.givenWhole[ref]:
			whole = append(whole, ref)
		default:
			edited = append(edited, ref)
		}
	}
	clashes = append(clashes, release.Overlaps(earlier, w.Stable.Own, w.Own, edited)...)
	edits := w.Stable
	edits.Own = store.Overlay(w.Own, store.Freeze(w.Stable.Own, whole, base))
	own, unmerged := release.Merge(earlier, w.Own, edits, whole)
	if clashes = append(clashes, unmerged...); len(clashes) > 0 {
		slices.SortFunc(clashes, func(a, b release.Clash) int { return a.Compare(b.Ref) })
		return w.refuse(since(base, clashes))
	}
	w.Own = own
	for _, ref := range whole[:min(len(whole), catalog.MaxNamed)] {
		w.remark(release.Warn(ref.Name, "is merged with what has been published since r%d", base))
	}
	return nil
}

func since(base int64, clashes []release.Clash) []catalog.Conflict {
	conflicts := make([]catalog.Conflict, len(clashes))
	for i, clash := range clashes {
		conflicts[i] = catalog.Conflict{Clash: clash, Base: base, Published: clash.Ref}
	}
	return conflicts
}

// refuse is nil if there is no conflict. It shows what has been published in their entries, and says by whom.
func (w *Work) refuse(conflicts []catalog.Conflict) error {
	if len(conflicts) == 0 {
		return nil
	}
	q, bases := w.Queries(), map[int64]release.Set{}
	var diffs []release.EntryDiff
	for _, c := range conflicts {
		base, err := remembered(bases, c.Base, func() (release.Set, error) { return q.OwnEntries(w.Scope.ID, c.Base) })
		if err != nil {
			return err
		}
		ref := release.RenamesBetween(base, w.Stable.Own).Of(c.Published)
		if _, taken := w.Stable.Own[c.Ref]; taken {
			ref = c.Ref
		}
		diffs = append(diffs, release.DiffEntry(release.Plain(base), release.Plain(w.Stable.Own), ref))
	}
	what := problem.Say("%s has", conflicts[0].Name)
	if len(conflicts) > 1 {
		what = problem.Say("%s and %d more have", conflicts[0].Name, len(conflicts)-1)
	}
	refusal := problem.Refuse(problem.Conflict,
		"%s changed in %s since r%d, which this change started from; the stable release is now r%d",
		what, w.Scope.Name(), conflicts[len(conflicts)-1].Base, w.Scope.Stable)
	refusal.Evidence = diffs
	for _, c := range conflicts[:min(len(conflicts), maxExplained)] {
		causes, err := catalog.Causes(q, w.Scope, c)
		if err != nil {
			return err
		}
		if len(causes) > 0 || c.InKeys || c.Cause != "" {
			refusal.Reword("%s. %s", refusal, explain(c.Clash, causes))
		}
	}
	return refusal
}

func explain(clash release.Clash, causes []store.Release) problem.Phrase {
	text := problem.Say("Both change %s", clash)
	var authors []problem.Phrase
	for _, header := range causes[max(0, len(causes)-maxExplained):] {
		authors = append(authors, problem.Say("r%d by %s", header.Revision, header.Author))
	}
	if len(authors) > 0 {
		text = problem.Say("%s (%s)", text, problem.Join("%s, %s", authors))
	}
	if clash.Cause != "" {
		text = problem.Say("%s, and cannot be merged, since %s", text, clash.Why())
	}
	return text
}
