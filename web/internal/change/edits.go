package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const maxParents = 20

// Lay lays changes over the stable release.
type Lay struct {
	Changes []release.Change
	// Extends, unless it is nil, replaces the list of parents.
	Extends *[]string
	// Prune deletes the own entries that Changes does not name, but for those that Keep spells out, and secrets.
	Prune bool
	Keep  []string
	// OneOfMany starts every refusal with the scope's name.
	OneOfMany bool

	// managed are the secrets that Prune may delete, in order.
	managed []string
	// prunesOverrides lets Prune take overrides for selectors although Changes names none. Otherwise such changes
	// say nothing of them.
	prunesOverrides bool
}

// Apply is for the planner.
func (e Lay) Apply(w *Work) error {
	err := e.lay(w)
	if refusal := problem.Final(err); refusal != nil && (e.OneOfMany || refusal.Code == problem.NotFound) {
		name := w.Scope.Name().String()
		refusal.Reword("%s: %s", name, refusal)
		for i := range refusal.Findings {
			refusal.Findings[i].Scope = name
		}
	}
	return err
}

func (e Lay) lay(w *Work) error {
	changes, err := w.takePastMarks(e.Changes)
	if err != nil {
		return err
	}
	if err := w.extend(e.Extends); err != nil {
		return err
	}
	if w.newParents() != nil {
		layers, err := w.layersOfNewParents()
		if err != nil {
			return err
		}
		changes = layers.InHabit(changes)
	}
	own, named, err := w.Changed(changes)
	if err != nil {
		return err
	}
	if e.Prune {
		w.remarkOnSpared(e.prune(own, named))
	}
	if len(changes) == 1 && changes[0].RenameTo != nil {
		w.offerMessage("Rename %s to %s", changes[0].Name, named[0].Name)
	}
	w.Own, w.givenWhole = own, map[wire.Ref]bool{}
	for i, change := range changes {
		w.givenWhole[named[i]] = change.Content != nil || change.Text != nil
	}
	for _, name := range e.Keep[:min(len(e.Keep), catalog.MaxNamed)] {
		kind, entry, _ := strings.Cut(name, ":")
		if _, present := own[wire.Ref{Kind: wire.Kind(kind), Name: entry}]; !present {
			missing := release.Warn(name, "is a secret that exports leave out, and this scope lacks it: publish its value")
			missing.Scope = w.Scope.Name().String()
			w.remark(missing)
		}
	}
	return w.Admit(changes, named)
}

func (w *Work) extend(names *[]string) error {
	if names == nil {
		return nil
	}
	if len(*names) > maxParents {
		return problem.Refuse(problem.TooLarge, "a scope extends at most %d others", maxParents)
	}
	w.Parents = nil
	for _, text := range *names {
		parent, err := catalog.ParseScope(text)
		if err != nil {
			return err
		}
		if slices.Contains(w.Parents, parent) {
			return problem.Refuse(problem.Invalid, "%s is extended twice", parent)
		}
		w.Parents = append(w.Parents, parent)
	}
	return nil
}

// Thaw takes the changes that a change request or a schedule has frozen.
type Thaw struct {
	Holder  store.Holder
	Extends *[]string
	// RollbackOf is set if they are a rollback, which was asked for while RollbackFrom was stable.
	RollbackOf, RollbackFrom int64
	// Pins and Follows are as in [Edited].
	Pins    map[string]int64
	Follows []string
}

// Apply is for the planner.
func (e Thaw) Apply(w *Work) error {
	if err := e.checkRollbackStands(w); err != nil {
		return err
	}
	w.rollbackOf, w.held, w.follows = e.RollbackOf, maps.Clone(e.Pins), e.Follows
	if err := w.extend(e.Extends); err != nil {
		return err
	}
	changes, err := w.Queries().HeldChanges(w.Scope.ID, e.Holder)
	if err != nil {
		return err
	}
	if err := w.TakeHeld(changes); err != nil {
		return err
	}
	return w.thawPastMarks(changes)
}

// checkRollbackStands refuses a rollback that would keep what has been published since it was asked for, and so be none.
func (e Thaw) checkRollbackStands(w *Work) error {
	if e.RollbackOf == 0 || e.RollbackFrom == w.Scope.Stable {
		return nil
	}
	then, err := w.Queries().Snapshot(w.Scope.ID, e.RollbackFrom)
	losesInherited := len(e.Pins) > 0 && !slices.Equal(then.Ancestors, w.Stable.Ancestors)
	if err != nil || w.matches(then) && !losesInherited {
		return err
	}
	return problem.Refuse(problem.Conflict,
		"%s has changed since r%d, from which it was to roll back: ask for the rollback again, with --amend",
		w.Scope.Name(), e.RollbackFrom)
}

// Promote takes differences from another scope's own entries.
type Promote struct {
	From wire.Scope
	// Revision is the source's, or 0 for its stable one.
	Revision int64
	// Keys may be empty, for all that the source has but its secrets.
	Keys []release.KeyRef
}

// Apply is for the planner.
func (e Promote) Apply(w *Work) error {
	p := w.planner
	source, err := p.find(e.From)
	if err != nil {
		return err
	}
	revision, err := catalog.Revision(source, e.Revision)
	if err != nil {
		return err
	}
	from, err := p.q.Snapshot(source.ID, revision)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(e.Keys, func(key release.KeyRef) bool { return from.Own[key.Ref].Secret }) {
		if err := p.needsReveal(source, revision, "promoting a secret"); err != nil {
			return err
		}
	}
	w.offerMessage("Promote from %s r%d", source.Name(), revision)
	w.Own, p.plan.Skipped, err = release.Promote(from, w.Stable, e.Keys, w.Scope.Specific.In(w.Stable.Resolved))
	if err != nil {
		return err
	}
	layers, err := p.layers(w.Stable.Ancestors, w.Own)
	if err != nil {
		return err
	}
	return layers.CheckPromotion(from, w.Stable)
}

// Copy gives a new scope the own entries, the parents and the specific keys of another.
type Copy struct{ From wire.Scope }

// Apply is for the planner.
func (e Copy) Apply(w *Work) error {
	p := w.planner
	source, err := p.find(e.From)
	if err != nil {
		return err
	}
	original, err := p.load(p.q, source)
	if err != nil {
		return err
	}
	if original.Own.HoldsSecrets() || len(original.Parents) > 0 {
		if err := p.needsReveal(source, source.Stable, "copying a scope that has secrets or parents"); err != nil {
			return err
		}
	}
	w.Own, w.Parents, w.Scope.Specific = original.Own, original.Parents, source.Specific
	if !source.Archived { // only then are its parents sure to be live
		w.pins = original.pins
	}
	w.offerMessage("Copy of %s r%d", source.Name(), source.Stable)
	return nil
}
