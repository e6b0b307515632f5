package release

import (
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Restore is the own entries of a rollback from stable to chosen. Unless withSecrets is set, secrets stay
// as they are now, present or deleted, since the old ones may be revoked; kept names those that differ.
// A secret's name goes back in any case.
func Restore(stable, chosen Set, withSecrets bool) (own Set, kept []wire.Ref) {
	own = chosen.Clone()
	if withSecrets {
		return own, nil
	}
	stable = RenamesBetween(stable, chosen).Follow(stable)
	for _, ref := range Changed(stable, chosen) {
		current, exists := stable[ref]
		if !current.Secret && !chosen[ref].Secret {
			continue
		}
		kept = append(kept, ref)
		if exists {
			own[ref] = current
		} else {
			delete(own, ref)
		}
	}
	return own, kept
}

// Revert takes the change from before to temporary out of current. In a file that has changed again
// it undoes only that change's keys. It lists where a later change is in the way.
// It follows an entry that has been renamed since.
func Revert(before, temporary, current Set) (own Set, clashes []Clash) {
	crossing := Cross(temporary, before, current)
	if len(crossing.Clashes) > 0 {
		return current.Clone(), crossing.Clashes
	}
	before, temporary = crossing.Theirs.Follow(before), crossing.Both.Follow(temporary)
	current = crossing.Mine.Follow(current)
	own = current.Clone()
	for _, ref := range Changed(before, temporary) {
		entry, keep := before[ref]
		if Differs(temporary, current, ref) && Differs(before, current, ref) {
			var clash *Clash
			if entry, keep, clash = takeBack(sidesOf(ref, temporary, before, current)); clash != nil {
				clashes = append(clashes, *clash)
				continue
			}
		}
		if own[ref] = entry; !keep {
			delete(own, ref)
		}
	}
	return own, clashes
}

func takeBack(s sides) (entry Entry, keep bool, clash *Clash) {
	if isSecret(s.mine) != isSecret(s.theirs) {
		return entry, false, &Clash{Ref: s.ref}
	}
	return s.merge(func(temporary, before, current format.File) (format.File, *format.Conflict) {
		return format.TakeBack(before, temporary, current)
	}, true, false)
}
