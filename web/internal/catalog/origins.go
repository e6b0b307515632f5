package catalog

import (
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
)

// describeOverridden tells what is overridden. A role on a scope shows it as instances get it, so of what they do not
// get from a hidden ancestor the caller learns only that the scope's own entry or key stands in its place.
func describeOverridden(caller *access.Principal, overridden *release.Overridden, isOwn bool) *adminapi.Overridden {
	switch {
	case overridden == nil:
		return nil
	case overridden.Scope == "", caller.Can(access.View, access.Split(overridden.Scope)):
		return new(adminapi.Overridden(*overridden))
	case isOwn:
		return &adminapi.Overridden{Scope: overridden.Scope, Key: overridden.Key}
	}
	return nil
}

// addOrigins says where the keys of a resolved file come from.
func addOrigins(caller *access.Principal, keys []adminapi.Key, origins map[string]release.KeyOrigin) {
	for i := range keys {
		key := &keys[i]
		origin := origins[key.Key]
		key.From, key.WrittenIn, key.For = origin.From, origin.WrittenIn, origin.For
		key.Overrides = describeOverridden(caller, origin.Overrides, origin.WrittenIn == "")
		for _, item := range origin.Items {
			overrides := describeOverridden(caller, item.Overrides, item.From == "")
			described := adminapi.ItemOrigin{Name: item.Name, From: item.From, Overrides: overrides, For: item.For}
			key.Items = append(key.Items, described)
			key.Written = origin.Written
		}
	}
}
