package change

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Folder is the edit of an apply. Unlike a person's, it is sent again and again, and by someone who does not look at
// the scope first. So it overwrites no hotfix, and leaves out what has failed there.
type Folder struct {
	Lay
	// Overwrite lets it replace hotfixes, and Retry send what has failed.
	Overwrite, Retry bool
}

// Apply is for the planner.
func (e Folder) Apply(w *Work) error {
	h, err := readHistory(w.Queries(), w.Scope, w.Stable)
	if err != nil {
		return err
	}
	e.managed, e.prunesOverrides = h.last.Secrets, true
	if err := e.Lay.Apply(w); err != nil {
		return err
	}
	if repeated, err := w.repeatsRollout(); repeated || err != nil {
		return err
	}
	wanted := stateOf(w.Own, w.Parents)
	hotfixes, err := h.hotfixes(wanted)
	if err != nil {
		return err
	}
	record, err := e.recordOf(w, h, hotfixes)
	if err != nil {
		return err
	}
	if !e.Retry {
		withheld, err := h.withhold(wanted)
		if err != nil {
			return err
		}
		w.take(wanted, withheld)
		record.Withheld = revisionsOf(withheld)
		if len(withheld) > 0 {
			if hotfixes, err = h.hotfixes(wanted); err != nil {
				return err
			}
		}
	}
	if !reflect.DeepEqual(record, h.last) {
		w.planner.plan.applied = append(w.planner.plan.applied, applied{record, h.last.Secrets})
		w.planner.basis.restOnPast(w.Scope.Name())
	}
	repeated, err := w.repeatsRollout()
	if !repeated {
		w.noteOverwritten(hotfixes, e.Overwrite)
	}
	return err
}

// take has the work ask for what is left of a state, and report what is withheld.
func (w *Work) take(left release.Set, withheld []Withheld) {
	w.Own = left.Clone()
	delete(w.Own, parentsRef)
	for _, part := range withheld {
		if part.Ref == parentsRef {
			w.Parents = release.ParentNames(w.Stable.Ancestors)
		}
		w.remark(part.finding("is skipped: %s. To send it again, apply with --retry", part.because()))
	}
	w.planner.plan.Withheld = append(w.planner.plan.Withheld, withheld...)
}

const adviceOnSecret = ". It is a secret: to keep it, list its name under secrets in .rollcall.yaml, " +
	"and leave its value out of the folder"

func (w *Work) noteOverwritten(hotfixes []hotfix, allowed bool) {
	for _, fix := range hotfixes {
		if allowed {
			w.remark(fix.finding("is overwritten: %s", fix.because()))
			continue
		}
		found := fix.finding("%s", fix.because())
		found.Severity = release.Error
		if w.Stable.Own[fix.Ref].Secret {
			found = found.Saying("%s"+adviceOnSecret, found.Said())
		}
		w.planner.plan.hotfixes = append(w.planner.plan.hotfixes, found)
	}
}

// checkHotfixes names those of all the targets at once, since one flag overwrites them all.
func (p *Plan) checkHotfixes() error {
	refusal := problem.Final(release.Refusal(p.hotfixes))
	if refusal == nil {
		return nil
	}
	isSecret := func(found problem.Finding) bool { return strings.HasSuffix(found.Message, adviceOnSecret) }
	advice := problem.Say("Put that into the folder, or apply with --overwrite")
	switch {
	case !slices.ContainsFunc(p.hotfixes, func(found problem.Finding) bool { return !isSecret(found) }):
		advice = problem.Say("Or apply with --overwrite")
	case slices.ContainsFunc(p.hotfixes, isSecret):
		advice = problem.Say("Put all but the secrets into the folder, or apply with --overwrite")
	}
	refusal.Code = problem.Conflict
	refusal.Reword("this would overwrite what has been changed since the last apply: %s. %s", refusal, advice)
	return refusal
}

// applied is a scope's next record, and the secrets of its last.
type applied struct {
	store.Applied
	secretsBefore []string
}

// recordOf notes how far the folder has seen the scope's changes. That holds whatever becomes of the apply's release:
// a hotfix that the folder contradicts, or an entry that it does not name, stays unsettled.
func (e Folder) recordOf(w *Work, h history, hotfixes []hotfix) (store.Applied, error) {
	named := e.names(w.Stable.Own)
	unnamed := slices.DeleteFunc(release.Refs(h.stable), func(ref wire.Ref) bool {
		_, stays := w.Own[ref]
		return named[ref.String()] || !stays && ref != parentsRef
	})
	unsettled, err := h.unsettledAmong(unnamed)
	if err != nil {
		return store.Applied{}, err
	}
	for _, fix := range hotfixes {
		unsettled[fix.String()] = h.since(fix.Ref)
	}
	next := store.Applied{ScopeID: w.Scope.ID, Revision: w.Scope.Stable, Unsettled: unsettled, Secrets: []string{}}
	for _, name := range h.last.Secrets {
		named[name] = true
	}
	for _, ref := range release.Refs(w.Stable.Own, w.Own) {
		if named[ref.String()] && (w.Stable.Own[ref].Secret || w.Own[ref].Secret) {
			next.Secrets = append(next.Secrets, ref.String())
		}
	}
	// The list may name a secret before its value is published.
	next.Secrets = slices.Compact(slices.Sorted(slices.Values(append(next.Secrets, e.Keep...))))
	next.Withheld = h.last.Withheld
	return next, nil
}

// revisionsOf lists those in which the parts have failed, in order. It is never nil.
func revisionsOf(withheld []Withheld) []int64 {
	revisions := make([]int64, len(withheld))
	for i, part := range withheld {
		revisions[i] = part.Revision
	}
	slices.Sort(revisions)
	return slices.Compact(revisions)
}

// names spells out what the folder says something of.
func (e Folder) names(own release.Set) map[string]bool {
	named := map[string]bool{parentsRef.String(): e.Extends != nil}
	for _, name := range e.Keep {
		named[name] = true
	}
	for _, change := range e.Changes {
		ref := wire.Ref{Kind: change.Kind, Name: change.Name}
		if ref.Kind == "" {
			entry, _ := own.Find("", change.Name)
			ref = entry.Ref
		}
		named[ref.String()] = true
	}
	return named
}

// recordApplies stores the records, also of an apply that changes nothing or becomes a change request.
func (w *Writer) recordApplies() error {
	rows := make([]store.Applied, len(w.Plan.applied))
	for i, record := range w.Plan.applied {
		scope := w.scopes[record.ScopeID]
		rows[i], rows[i].ScopeID = record.Applied, scope.ID
		if !w.Caller.Can(access.Publish, scope.Name()) { // or an editor could have the next apply delete a secret
			rows[i].Secrets = record.secretsBefore
		}
	}
	return w.Tx.SaveApplied(rows)
}

// prune deletes the entries that the edit does not name. It lists the secrets that stay although it does not name them.
func (e Lay) prune(own release.Set, named []wire.Ref) (spared []wire.Ref) {
	before := maps.Clone(own)
	if !e.prunesOverrides && !slices.ContainsFunc(named, wire.Ref.IsOverride) {
		named = append(slices.Clone(named), e.overridesThatStay(own, named)...)
	}
	release.Prune(own, named, e.Keep)
	for _, ref := range release.Changed(before, own) {
		if _, managed := slices.BinarySearch(e.managed, ref.String()); before[ref].Secret && !managed {
			own[ref], spared = before[ref], append(spared, ref)
		}
	}
	return spared
}

// overridesThatStay are all but those of the own entries that are pruned.
func (e Lay) overridesThatStay(own release.Set, named []wire.Ref) []wire.Ref {
	left := own.Clone()
	release.Prune(left, named, e.Keep)
	return slices.DeleteFunc(release.Refs(own), func(ref wire.Ref) bool {
		base, isOwn := own[ref.Base()]
		return !ref.IsOverride() || isOwn && !base.Secret && left[ref.Base()].Kind == ""
	})
}

func (w *Work) remarkOnSpared(secrets []wire.Ref) {
	if len(secrets) > 0 {
		found := release.Warn("", "pruning leaves the secrets that no folder has named (%s): "+
			"list them under secrets in .rollcall.yaml, or delete them with publish --delete", spell(secrets))
		found.Scope = w.Scope.Name().String()
		w.remark(found)
	}
}

// parentsRef names the list of parents where it is treated as one more entry.
var parentsRef = store.ParentsRef

// stateOf is all that a folder can say of a scope.
func stateOf(own release.Set, parents []wire.Scope) release.Set {
	state, list := own.Clone(), release.Entry{Ref: parentsRef}
	list.Content = []byte(strings.Join(release.Spell(parents), ","))
	state[parentsRef] = list
	return state
}
