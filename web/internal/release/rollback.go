package release

import (
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Restore is the own entries of a rollback from stable to chosen. Unless withSecrets is set, secrets stay
// as they are now, present or deleted, since the old ones may be revoked; kept names those that differ.
func Restore(stable, chosen Set, withSecrets bool) (own Set, kept []wire.Ref) {
	own = chosen.Clone()
	if withSecrets {
		return own, nil
	}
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
// it undoes only that change's keys. It names the entries in which a later change is in the way.
func Revert(before, temporary, current Set) (own Set, clashes []wire.Ref) {
	own = current.Clone()
	for _, ref := range Changed(before, temporary) {
		entry, keep := before[ref]
		if Differs(temporary, current, ref) && Differs(before, current, ref) {
			if entry, keep = revertKeys(entry, temporary[ref], current[ref]); !keep {
				clashes = append(clashes, ref)
				continue
			}
		}
		if own[ref] = entry; !keep {
			delete(own, ref)
		}
	}
	return own, clashes
}

func revertKeys(before, temporary, current Entry) (Entry, bool) {
	was, then, now := before.Document(), temporary.Document(), current.Document()
	if was == nil || then == nil || now == nil || before.Secret != current.Secret {
		return current, false
	}
	movedOn, notBack := changedKeys(then, now), changedKeys(was, now)
	var keys []string
	for _, change := range format.DiffKeys(was, then) {
		if movedOn[change.Key] && notBack[change.Key] {
			return current, false
		}
		if notBack[change.Key] {
			keys = append(keys, change.Key)
		}
	}
	var err error
	current.File, err = format.Transfer(before.File, current.File, keys)
	return current, err == nil
}

func changedKeys(a, b *format.Document) map[string]bool {
	keys := map[string]bool{}
	for _, change := range format.DiffKeys(a, b) {
		keys[change.Key] = true
	}
	return keys
}
