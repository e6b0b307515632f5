package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) dropOverrides() *cobra.Command {
	var flags publishFlags
	command := p.command(spec{
		use: "drop SCOPE SELECTOR [NAME...]", short: "Publish a release without some overrides",
		long: "Each NAME is an entry or FILE#KEY. With none it drops all that the scope has for SELECTOR.",
		examples: []string{
			"overrides drop shop/prod id:web1 --wait",
			"overrides drop shop/prod zone=east app.yaml#pool.max item:db.host --dry-run",
		},
	}, func(c *invocation) error {
		selector, err := parseSelector(c.args[0])
		if err != nil {
			return err
		}
		list, err := call(c, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: c.scope})
		if err != nil {
			return err
		}
		override := overrideFor(list, selector)
		if len(override.Entries) == 0 {
			return noOverride(c.scope, selector, list)
		}
		var changes []adminapi.Change
		if names := c.args[1:]; len(names) > 0 {
			changes, err = dropNamed(override, names)
		} else {
			changes, err = c.dropAll(override)
		}
		if err != nil {
			return err
		}
		flags.base.value = cmp.Or(flags.base.value, &list.Revision)
		return flags.publish(c, adminapi.PublishRequest{Edit: adminapi.Edit{Changes: changes}})
	})
	flags.add(command)
	return command
}

func noOverride(scope adminapi.ScopePath, selector string, list adminapi.OverrideList) error {
	others := selectorsOf(list)
	return fmt.Errorf("%s has no override for %s%s%s", scope.Scope(), selector,
		when(list.Revision > 0, " in r%d", list.Revision),
		when(len(others) > 0, ", only for %s", sample(others, len(others), 10)))
}

// dropAll deletes the scope's own entries of an override, and says where those of its ancestors are.
func (c *invocation) dropAll(override adminapi.Override) (changes []adminapi.Change, err error) {
	var ancestors []string
	for _, entry := range override.Entries {
		if entry.From == "" {
			changes = append(changes, adminapi.Change{Kind: entry.Kind, Name: entry.Entry, Delete: true})
		} else if !slices.Contains(ancestors, entry.From) {
			ancestors = append(ancestors, entry.From)
		}
	}
	if len(changes) == 0 {
		return nil, fmt.Errorf("the override for %s comes from %s", override.For, dropThere(ancestors[0], override.For))
	}
	for _, ancestor := range ancestors {
		c.log.line("An override for %s stays, which comes from %s", override.For, dropThere(ancestor, override.For))
	}
	return changes, nil
}

func dropThere(ancestor, selector string, names ...string) string {
	command := "rollcall overrides drop " + ancestor
	for _, word := range append([]string{selector}, names...) {
		command += " " + shellWord(word)
	}
	return fmt.Sprintf("%s. To drop it there, for all that extend it: %s", ancestor, command)
}

// dropNamed deletes entries and keys of an override, all of which must be the scope's own.
func dropNamed(override adminapi.Override, names []string) (changes []adminapi.Change, err error) {
	known := map[wire.Ref]bool{}
	for _, entry := range override.Entries {
		known[entry.Ref] = true
	}
	keys := map[wire.Ref][]string{}
	for _, name := range names {
		ref, err := resolveKey(name, known)
		if bare := parseRef(name); err != nil && known[wire.Ref{Kind: wire.Item, Name: bare.Name}] {
			return nil, err // it is both a file and an item
		}
		if ref.Ref == ref.For(override.For) {
			ref.Ref = ref.Base()
		}
		if err != nil || !known[ref.Ref] {
			return nil, fmt.Errorf("%q has no override for %s", name, override.For)
		}
		if list := (adminapi.KeyRef{Ref: ref.Ref, Key: listOf(ref.Key)}); list != ref {
			return nil, fmt.Errorf("%s is part of a list, which is overridden whole: drop %s, "+
				"or shorten it with 'set --delete --for'", keyName(ref), keyName(list))
		}
		if err := checkOwn(override, ref); err != nil {
			return nil, err
		}
		keys[ref.Ref] = append(keys[ref.Ref], ref.Key)
	}
	for _, entry := range override.Entries {
		named := keys[entry.Ref]
		if entry.From != "" || len(named) == 0 {
			continue
		}
		changes = append(changes, dropKeys(entry, spellOutFlat(entry, named)))
	}
	return changes, nil
}

// spellOutFlat replaces the name of a list or a section by the keys in it, in a format that has no key for it.
// The last comes first, so that the others keep their indexes.
func spellOutFlat(entry adminapi.OverrideEntry, names []string) (keys []string) {
	for _, name := range names {
		isKey := slices.ContainsFunc(entry.Keys, func(set adminapi.KeyValue) bool { return set.Key == name })
		if entry.Nested || isKey || !setsKey(entry, name) {
			keys = append(keys, name)
			continue
		}
		for _, set := range slices.Backward(entry.Keys) {
			if isWithin(set.Key, name) {
				keys = append(keys, set.Key)
			}
		}
	}
	return keys
}

// checkOwn refuses what only an ancestor's override has. A key that none is known to have is left to the server.
func checkOwn(override adminapi.Override, ref adminapi.KeyRef) error {
	var ancestor string
	hasEntry := false
	for _, entry := range override.Entries {
		if entry.Ref != ref.Ref {
			continue
		}
		hasIt := ref.Key == "" || entry.Secret || setsKey(entry, ref.Key)
		switch {
		case entry.From == "" && hasIt:
			return nil
		case entry.From == "":
			hasEntry = true
		case hasIt:
			ancestor = entry.From
		}
	}
	switch {
	case ancestor != "":
		return fmt.Errorf("the override of %s for %s comes from %s",
			keyName(ref), override.For, dropThere(ancestor, override.For, keyName(ref)))
	case !hasEntry:
		return fmt.Errorf("%q has no override for %s", keyName(ref), override.For)
	}
	return nil
}

// dropKeys deletes keys of an override, or all of it if one is empty.
func dropKeys(entry adminapi.OverrideEntry, keys []string) adminapi.Change {
	change := adminapi.Change{Kind: entry.Kind, Name: entry.Entry, Delete: slices.Contains(keys, "")}
	if change.Delete {
		return change
	}
	for i, key := range keys {
		if slices.Index(keys, key) == i {
			change.Edits = append(change.Edits, adminapi.KeyEdit{Key: key, Delete: true})
		}
	}
	return change
}
