package change

import (
	"maps"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// MakeSecret moves the values of keys into new secret items, and leaves references. A key may leave its item unnamed.
// Whichever release does that takes the values out of the history too, so a change request need keep only the content.
type MakeSecret []release.SecretKey

// Apply is for the planner.
func (e MakeSecret) Apply(w *Work) error {
	layers, err := w.planner.layers(w.Stable.Ancestors, w.Own)
	if err != nil {
		return err
	}
	named := e
	e = release.WithOverridesOf(layers, e)
	for _, move := range e {
		if move.Item, err = w.nameItem(move); err != nil {
			return err
		}
		if w.Own, err = release.MakeSecret(layers.Under(w.Own), move); err != nil {
			return err
		}
		w.planner.moved = append(w.planner.moved, w.Own[move.ItemRef()])
	}
	if len(named) == 1 {
		w.offerMessage("Make %s of %s secret", e[0].Key, e[0].File)
	}
	w.offerMessage("Make %d keys secret", len(named))
	return e.warnOfCopies(w)
}

// nameItem takes a name that no release of the family has, or a reference could give some instances another value.
func (w *Work) nameItem(move release.SecretKey) (string, error) {
	given := move.Item != ""
	for attempt := 0; ; attempt++ {
		if !given {
			move.Item = move.SuggestItem(attempt)
		}
		taken, err := w.Queries().FamilyEverHad(w.Scope.ID, move.ItemRef())
		_, own := w.Own[move.ItemRef()]
		switch {
		case err != nil || !taken && !own:
			return move.Item, err
		case given:
			const text = "%s, or a scope that extends it, has or has had an item %s: name another, or none"
			return "", problem.Refuse(problem.Exists, text, w.Scope.Name(), move.Item)
		}
	}
}

// warnOfCopies names the scope's entries that go on showing a moved value, now or in their history.
func (e MakeSecret) warnOfCopies(w *Work) error {
	moved, current := w.planner.moved, w.Own
	w.remarkAll(copiesIn(current, moved))
	past := map[wire.Ref]bool{}
	isOther := func(ref wire.Ref) bool {
		hidden := slices.ContainsFunc(e, func(move release.SecretKey) bool { return move.FileRef() == ref })
		return !hidden && !past[ref]
	}
	err := w.Queries().EachPlainVersion(w.Scope.ID, isOther, func(version release.Entry) {
		isAlias := func(move release.SecretKey) bool { return current[move.FileRef()].Identity() == version.Identity() }
		past[version.Ref] = past[version.Ref] || !slices.ContainsFunc(e, isAlias) && version.Shows(moved...)
	})
	for _, ref := range slices.SortedFunc(maps.Keys(past), wire.Ref.Compare) {
		if past[ref] && !current[ref].Shows(moved...) {
			const text = "has had the same value, and its history shows it: make it secret (--mark-secret)"
			w.remark(release.Warn(ref.Name, text))
		}
	}
	return err
}

// copiesIn warns of the plain entries that have the value of a moved item.
func copiesIn(own release.Set, moved []release.Entry) (warnings []problem.Finding) {
	if len(moved) == 0 {
		return nil
	}
	for _, ref := range release.Refs(own) {
		if entry := own[ref]; !entry.Secret {
			if item, spilled := release.Spilled(release.Entry{}, entry, moved); spilled {
				const text = "still has the value of %s in plain text: make that secret too"
				warnings = append(warnings, release.Warn(ref.Name, text, item.Name))
			}
		}
	}
	return warnings
}

// hidingsOf works out what the values that a release moves into secret items leave of the files' earlier versions.
func hidingsOf(w *Work) ([]*release.Hiding, error) {
	moves := release.Moves(release.RenamesBetween(w.Stable.Own, w.Own).Move(w.Stable.Own), w.Own)
	filesOf := map[string]map[wire.Ref]bool{}
	for file, keys := range moves {
		for _, move := range keys {
			if filesOf[move.Item] == nil {
				filesOf[move.Item] = map[wire.Ref]bool{}
			}
			filesOf[move.Item][file] = true
		}
	}
	var hidings []*release.Hiding
	for _, file := range slices.SortedFunc(maps.Keys(moves), wire.Ref.Compare) {
		keys, clash := moves[file], false
		for _, move := range keys {
			taken, err := w.Queries().FamilyEverHad(w.Scope.ID, move.ItemRef())
			if err != nil {
				return nil, err
			}
			clash = clash || taken || len(filesOf[move.Item]) > 1
		}
		earlier, aliases, err := w.plainVersions(file)
		if err != nil {
			return nil, err
		}
		hiding := release.NewHiding(w.Own, keys, earlier, clash)
		hiding.Aliases = aliases
		hidings = append(hidings, hiding)
	}
	return hidings, nil
}

// plainVersions reads those of an own file, the newest first, and lists the other names that it has had.
func (w *Work) plainVersions(file wire.Ref) (versions []release.Entry, names []wire.Ref, err error) {
	aliases, err := w.aliasesOf(file)
	if err != nil {
		return nil, nil, err
	}
	for _, alias := range aliases {
		names = append(names, alias.Ref)
	}
	isFile := func(ref wire.Ref) bool { return ref == file || slices.Contains(names, ref) }
	err = w.Queries().EachPlainVersion(w.Scope.ID, isFile, func(version release.Entry) {
		if version.Ref == file || version.Identity() == w.Own[file].Identity() {
			versions = append(versions, version)
		}
	})
	return versions, names, err
}

// hideMovedValues takes the values that have moved into secret items out of all that was stored before.
func (w *Writer) hideMovedValues(releases []nextRelease) error {
	for _, next := range releases {
		scope := *w.scopeOf(next)
		for _, hiding := range next.secrets.hidings {
			if err := w.Tx.HideMoved(scope, next.Header.Revision, hiding); err != nil {
				return err
			}
			items := catalog.Spell(release.Names(release.Refs(hiding.Items), catalog.MaxNamed), len(hiding.Items))
			const detail = "the values that %s had for %s"
			err := w.Caller.Record(w.Tx.Queries, "secret.hide", scope.Name().String(), detail, hiding.File.Ref, items)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
