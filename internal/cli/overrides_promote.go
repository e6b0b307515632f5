package cli

import (
	"fmt"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// choosePromoted fills in the keys of a promotion to target: those that names and --for ask for.
func (c *invocation) choosePromoted(
	request *adminapi.PromoteRequest, target adminapi.ScopePath, names []string, only forFlag,
) (err error) {
	if only.given() && len(names) == 0 {
		return c.chooseOverride(request, target, only)
	}
	if request.Keys, err = c.resolveKeys(names, c.scope, target); err != nil {
		return err
	}
	for i, key := range request.Keys {
		if request.Keys[i].Name, err = only.name(key.Name); err != nil {
			return err
		}
	}
	return nil
}

// chooseOverride takes the source's own overrides for a selector, by the rules of a promotion that names nothing:
// secrets stay behind, and the target keeps the keys that only it has.
func (c *invocation) chooseOverride(request *adminapi.PromoteRequest, target adminapi.ScopePath, only forFlag) error {
	selector, err := only.selector()
	if err != nil {
		return err
	}
	query := adminapi.OverridesQuery{ScopePath: c.scope, Revision: request.FromRevision}
	source, err := call(c, adminapi.ListOverrides, query)
	if err != nil {
		return err
	}
	offered := overrideFor(source, selector).Entries
	if len(offered) == 0 {
		return noOverride(c.scope, selector, source)
	}
	present, err := call(c, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: target})
	if err != nil {
		return err
	}
	inTarget := map[wire.Ref]bool{}
	for _, entry := range overrideFor(present, selector).Entries {
		inTarget[entry.Ref] = inTarget[entry.Ref] || entry.From == ""
	}
	request.FromRevision = source.Revision
	for _, entry := range offered {
		ref := wire.Ref{Kind: entry.Kind, Name: entry.Entry}
		switch {
		case entry.From != "":
			c.log.line("Left alone, as inherited from %s: %s", entry.From, ref)
		case entry.Secret:
			c.log.line("Left alone, as a secret that was not named: %s", ref)
		case inTarget[entry.Ref] && len(entry.Keys) > 0:
			request.Keys = append(request.Keys, keysAndLists(ref, entry.Keys)...)
		default:
			request.Keys = append(request.Keys, adminapi.KeyRef{Ref: ref})
		}
	}
	if len(request.Keys) == 0 { // which would take all that the source has
		return fmt.Errorf("nothing is left to promote for %s", selector)
	}
	return nil
}

// keysAndLists names a list in place of its keys, since it is one value: a longer one in the target loses its tail.
func keysAndLists(file wire.Ref, keys []adminapi.KeyValue) (refs []adminapi.KeyRef) {
	for _, key := range keys {
		refs = append(refs, adminapi.KeyRef{Ref: file, Key: listOf(key.Key)})
	}
	return slices.Compact(refs)
}
