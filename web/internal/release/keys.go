package release

import (
	"bytes"
	"slices"
	"sync"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Delta is a change from one set of resolved entries to another.
type Delta struct{ Before, After Set }

// Keys lists what changes: single keys where a file has them on both sides, and otherwise whole entries.
// A comment is no key, so it can be empty though the sets differ.
func (d Delta) Keys() map[KeyRef]bool {
	keys := map[KeyRef]bool{}
	d = d.Filled()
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

// Secrets lists the entries that change in more than their names, and are secret on either side.
func (d Delta) Secrets() []wire.Ref {
	d = d.aligned()
	return slices.DeleteFunc(Changed(d.Before, d.After), func(ref wire.Ref) bool {
		return !d.Before[ref].Secret && !d.After[ref].Secret
	})
}

// ChangesSecret says whether a secret changes, or which secrets a file refers to. then and now are the layers of the
// two sides. A file's variant is secret if one of its layers is, but a change to its others changes no secret.
func (d Delta) ChangesSecret(then, now Layers) bool {
	d = d.aligned()
	earlier, later := sync.OnceValue(then.selected), sync.OnceValue(now.selected)
	secretLayers := func(s selected, ref wire.Ref) Layers {
		return slices.DeleteFunc(s.having(ref), func(layer Layer) bool { return !layer.Entries[ref].Secret })
	}
	return slices.ContainsFunc(Changed(d.Before, d.After), func(ref wire.Ref) bool {
		secret := d.Before[ref].Secret || d.After[ref].Secret
		if secret && ref.Kind == wire.File && ref.IsOverride() {
			secret = !slices.EqualFunc(secretLayers(earlier(), ref), secretLayers(later(), ref), Layer.sameAs)
		}
		return secret || !slices.Equal(d.Before.secretsIn(ref), d.After.secretsIn(ref))
	})
}

// OnlyHides says whether instances get the same values, and all that changes is that some of those become secret.
func (d Delta) OnlyHides() bool {
	used := map[string]bool{}
	var added []string
	d = d.Filled()
	for _, ref := range Changed(d.Before, d.After) {
		before, existed := d.Before[ref]
		after := d.After[ref]
		switch {
		case !after.Sensitive(), after.Blind, before.Secret && !after.Secret:
			return false
		case !existed && ref.Kind == wire.Item:
			added = append(added, ref.Name)
		case !existed, !d.keepsValues(before, after):
			return false
		}
	}
	for _, entry := range d.After {
		for _, item := range entry.Uses {
			used[item] = true
		}
	}
	return !slices.ContainsFunc(added, func(item string) bool { return !used[item] })
}

// keepsValues lets a file's bytes change only where it takes a new item, whose value may be quoted otherwise.
func (d Delta) keepsValues(before, after Entry) bool {
	if before.Format != after.Format || before.Charset != after.Charset {
		return false
	}
	if bytes.Equal(before.Content, after.Content) {
		return true
	}
	takesNew := slices.ContainsFunc(after.Uses, func(item string) bool {
		_, existed := d.Before[wire.Ref{Kind: wire.Item, Name: item}]
		return !existed
	})
	return takesNew && len(Delta{Set{before.Ref: before}, Set{after.Ref: after}}.Keys()) == 0
}

// secretsIn names the secret items that are resolved into a file.
func (s Set) secretsIn(ref wire.Ref) []string {
	return slices.DeleteFunc(slices.Clone(s[ref].Uses), func(key string) bool {
		return !s[wire.Ref{Kind: wire.Item, Name: key}].Secret
	})
}
