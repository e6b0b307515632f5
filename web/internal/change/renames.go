package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// allRenamed lists the renames of all the scope's releases, and those that the work makes.
func (w *Work) allRenamed() (store.Renamed, error) {
	renamings, err := w.Queries().Renamings(w.Scope.ID)
	renamed := store.RenamedBetween(w.Stable.Own, w.Own)
	for _, header := range renamings {
		renamed = append(renamed, header.Renamed...)
	}
	return renamed, err
}

// aliasesOf lists the names under which the history has these own entries too.
func (w *Work) aliasesOf(refs ...wire.Ref) (aliases []store.Alias, err error) {
	if len(refs) == 0 {
		return nil, nil
	}
	renamed, err := w.allRenamed()
	for _, ref := range refs {
		aliases = append(aliases, renamed.Aliases(w.Own[ref].Identity())...)
	}
	return slices.DeleteFunc(aliases, w.hasUnder), err
}

// aliasesOfDeleted lists the other names of the entries that had this one, and that the scope has under none.
func (w *Work) aliasesOfDeleted(ref wire.Ref) (aliases []store.Alias, err error) {
	renamed, err := w.allRenamed()
	for _, rename := range renamed {
		if rename.Kind != ref.Kind || rename.To != ref.Name {
			continue
		}
		names := renamed.Aliases(wire.Ref{Kind: ref.Kind, Name: rename.FirstName})
		if !slices.ContainsFunc(names, w.hasUnder) {
			aliases = append(aliases, names...)
		}
	}
	return aliases, err
}

func (w *Work) hasUnder(alias store.Alias) bool { return w.Own[alias.Ref].Identity() == alias.Identity }

// plainAliases keeps those that some release has in plain text.
func (w *Work) plainAliases(aliases []store.Alias) (plain []store.Alias, err error) {
	for _, alias := range aliases {
		_, wasPlain, err := w.Queries().EverOwned(w.Scope.ID, alias.Ref)
		if err != nil {
			return nil, err
		}
		if wasPlain && !slices.Contains(plain, alias) {
			plain = append(plain, alias)
		}
	}
	return plain, nil
}

// aliasesToSeal lists the other names under which the history shows these new secrets, or the deleted ones.
func (w *Work) aliasesToSeal(secrets []wire.Ref) ([]store.Alias, error) {
	aliases, err := w.aliasesOf(secrets...)
	if err != nil {
		return nil, err
	}
	for _, past := range w.pastSecrets {
		others, err := w.aliasesOfDeleted(past)
		if err != nil {
			return nil, err
		}
		aliases = append(aliases, others...)
	}
	return w.plainAliases(aliases)
}

// sealAliases encrypts the history that new secrets have under other names.
func (w *Writer) sealAliases(releases []nextRelease) error {
	for _, next := range releases {
		for _, alias := range next.secrets.aliases {
			if err := w.Tx.SealAlias(*w.scopeOf(next), alias); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveMarks lets specific marks follow the renames that are stable at once. A candidate's wait for its promotion.
func (w *Writer) moveMarks(releases []nextRelease) error {
	for _, next := range releases {
		if next.stages != nil {
			continue
		}
		if err := w.Tx.MoveMarks(w.scopeOf(next), next.Header.Renamed); err != nil {
			return err
		}
	}
	return nil
}
