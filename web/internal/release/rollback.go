package release

import "github.com/rollcall-config/rollcall/internal/wire"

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
