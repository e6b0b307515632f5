package release

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Delta is a change from one set of resolved entries to another.
type Delta struct{ Before, After Set }

// Keys lists what changes: single keys where a file has them on both sides, and otherwise whole entries.
// A comment is no key, so it can be empty though the sets differ.
func (d Delta) Keys() map[KeyRef]bool {
	keys := map[KeyRef]bool{}
	for _, ref := range Changed(d.Before, d.After) {
		before, existed := d.Before[ref]
		after, exists := d.After[ref]
		was, now := before.Document(), after.Document()
		if existed && was == nil || exists && now == nil {
			keys[KeyRef{Ref: ref}] = true
			continue
		}
		changes := format.DiffKeys(was, now)
		for _, change := range changes {
			keys[KeyRef{Ref: ref, Key: change.Key}] = true
		}
		for _, directive := range directiveRows(ref, []*format.Document{was, now}) {
			keys[directive.KeyRef] = true
		}
		if len(changes) == 0 && existed != exists {
			keys[KeyRef{Ref: ref}] = true
		}
	}
	return keys
}

// Within says whether d changes some keys, and other changes each of them too, to the same value.
func (d Delta) Within(other Delta) bool {
	keys, others := d.Keys(), other.Keys()
	differing := Delta{other.After, d.After}.Keys()
	for key := range keys {
		if !others[key] || differing[key] || differing[KeyRef{Ref: key.Ref}] {
			return false
		}
	}
	return len(keys) > 0
}

// Secrets lists the entries that change and are secret on either side.
func (d Delta) Secrets() []wire.Ref {
	return slices.DeleteFunc(Changed(d.Before, d.After), func(ref wire.Ref) bool {
		return !d.Before[ref].Secret && !d.After[ref].Secret
	})
}

// ChangesSecret says whether a secret changes, or which secrets a file refers to.
func (d Delta) ChangesSecret() bool {
	return slices.ContainsFunc(Changed(d.Before, d.After), func(ref wire.Ref) bool {
		secret := d.Before[ref].Secret || d.After[ref].Secret
		return secret || !slices.Equal(d.Before.secretsIn(ref), d.After.secretsIn(ref))
	})
}

// secretsIn names the secret items that are resolved into a file.
func (s Set) secretsIn(ref wire.Ref) []string {
	return slices.DeleteFunc(slices.Clone(s[ref].Uses), func(key string) bool {
		return !s[wire.Ref{Kind: wire.Item, Name: key}].Secret
	})
}
