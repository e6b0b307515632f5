package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func (p *program) overrides() *cobra.Command {
	var flags viewFlags
	command := p.command(spec{
		use: "overrides SCOPE", short: "List and drop what differs for some instances",
		long: `Lists the strongest first: ids beat addresses, those beat labels, and more labels beat
fewer. --for on set and publish makes an override, and on get shows its result.`,
		examples: []string{"overrides shop/prod", "overrides drop shop/prod zone=east"},
	}, func(c *invocation) error {
		view, err := flags.release()
		if err != nil {
			return err
		}
		query := adminapi.OverridesQuery{ScopePath: c.scope, Revision: view.Revision, Draft: view.Draft}
		return show(c, adminapi.ListOverrides, query, c.printOverrides)
	})
	command.Aliases = []string{"override"}
	flags.addRelease(command.Flags())
	command.AddCommand(p.dropOverrides())
	return command
}

func (c *invocation) printOverrides(list adminapi.OverrideList) {
	var rows [][]string
	for _, override := range list.Overrides {
		matched := strconv.Itoa(override.Instances) + when(override.Below > 0, ", and %d below", override.Below)
		for _, entry := range override.Entries {
			note := joinSome("; ", describeIdle(override), when(entry.Draft != "", "%s in the draft", entry.Draft))
			for _, set := range valuesOf(entry) {
				rows = append(rows, []string{
					override.For, keyName(adminapi.KeyRef{Ref: entry.Ref, Key: set.Key}), set.Value,
					cmp.Or(entry.From, "own"), matched, clockOr(cmp.Or(set.EndsAt, entry.EndsAt), ""), note,
				})
			}
		}
	}
	c.table("There are no overrides.", "FOR\tENTRY\tVALUE\tFROM\tINSTANCES\tENDS\tNOTE", rows)
}

// valuesOf has a table's cell for each key that an override sets, or one with no key for the entry as a whole.
func valuesOf(entry adminapi.OverrideEntry) []adminapi.KeyValue {
	switch {
	case entry.Secret:
		return []adminapi.KeyValue{{Value: adminapi.Masked}}
	case entry.Value != nil:
		return []adminapi.KeyValue{{Value: shorten(*entry.Value)}}
	case len(entry.Keys) == 0:
		return []adminapi.KeyValue{{Value: when(entry.Whole, "(the whole file)")}}
	}
	values := slices.Clone(entry.Keys)
	for i := range values {
		values[i].Value = shorten(values[i].Value)
	}
	return values
}

func describeIdle(override adminapi.Override) string {
	last := when(override.LastMatched != nil, "last at %s", clockOr(override.LastMatched, ""))
	return when(override.Idle, "IDLE: has matched nobody for a week%s", aside(last))
}

// overrideFor is the part of a list that has a selector. It has no entries if the list lacks it.
func overrideFor(list adminapi.OverrideList, selector string) adminapi.Override {
	for _, override := range list.Overrides {
		if override.For == selector {
			return override
		}
	}
	return adminapi.Override{For: selector}
}

func selectorsOf(list adminapi.OverrideList) (selectors []string) {
	for _, override := range list.Overrides {
		selectors = append(selectors, override.For)
	}
	return selectors
}

// setsKey says whether the override is known to set a key, or one below it.
func setsKey(entry adminapi.OverrideEntry, key string) bool {
	return slices.ContainsFunc(entry.Keys, func(set adminapi.KeyValue) bool { return isWithin(set.Key, key) })
}

// listOf names the outermost list that a key is in, or else the key.
func listOf(key string) string {
	list, _ := format.ListAround(key)
	return list
}

func isWithin(key, outer string) bool {
	return key == outer || strings.HasPrefix(key, outer+".") || strings.HasPrefix(key, outer+"[")
}

// hintAtOverrides tells the reader of what most instances get that some get another value.
// Without the list there is no hint, and no failure.
func (c *invocation) hintAtOverrides(ref adminapi.KeyRef) {
	list, _ := call(c, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: c.scope})
	overridesIt := func(entry adminapi.OverrideEntry) bool {
		return entry.Ref == ref.Ref && (ref.Key == "" || setsKey(entry, ref.Key))
	}
	var selectors []string
	for _, override := range list.Overrides {
		if slices.ContainsFunc(override.Entries, overridesIt) {
			selectors = append(selectors, override.For)
		}
	}
	if len(selectors) > 0 {
		c.log.line("It is overridden for %s: add --for to follow what such an instance gets.",
			sample(selectors, len(selectors), 5))
	}
}

// writtenNames are those of the entries that changes leave some content in.
func writtenNames(changes []adminapi.Change) (names []string) {
	for _, change := range changes {
		sets := slices.ContainsFunc(change.Edits, func(edit adminapi.KeyEdit) bool { return !edit.Delete })
		if sets || change.Content != nil {
			names = append(names, change.Name)
		}
	}
	return names
}

// warnOfUnmatched names the selectors, among those of the entries that a publish has written to a scope, that
// match no live instance. The release is made by then, so a list that cannot be read is no failure.
func (c *invocation) warnOfUnmatched(outcome adminapi.Outcome, scope adminapi.ScopePath, written []string) {
	var selectors []string
	for _, name := range written {
		selectors = append(selectors, wire.Ref{Name: name}.Selectors()...)
	}
	name := scope.Scope().String()
	isIt := func(s adminapi.ScopeOutcome) bool { return strings.EqualFold(s.Scope, name) }
	at := slices.IndexFunc(outcome.Scopes, isIt)
	isLater := outcome.NeedsReview || outcome.Schedule != nil && outcome.Schedule.Kind == "publish"
	if len(selectors) == 0 || at < 0 || isLater {
		return
	}
	query := adminapi.OverridesQuery{ScopePath: scope, Revision: outcome.Scopes[at].Revision}
	list, _ := call(c, adminapi.ListOverrides, query)
	for _, override := range list.Overrides {
		if slices.Contains(selectors, override.For) && override.Instances+override.Below == 0 {
			c.log.line("warning: %s matches no live instance of %s. If it is mistyped, "+
				"'rollcall status %[2]s' shows their ids, addresses and labels.", override.For, name)
		}
	}
}

// warnOfUnmatchedInTree leaves out the overrides that an apply has not changed, since its folders name them all.
func (c *invocation) warnOfUnmatchedInTree(outcome adminapi.Outcome, folders []adminapi.ScopeEdit) {
	changed := map[string][]string{}
	for _, scope := range outcome.Scopes {
		for _, entry := range scope.Diff {
			changed[scope.Scope] = append(changed[scope.Scope], entry.Name)
		}
	}
	for _, folder := range folders {
		isUnchanged := func(name string) bool { return !slices.Contains(changed[folder.Scope], name) }
		if scope, err := parseScope(folder.Scope); err == nil {
			c.warnOfUnmatched(outcome, scope, slices.DeleteFunc(writtenNames(folder.Changes), isUnchanged))
		}
	}
}
