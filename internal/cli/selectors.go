package cli

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const claimsCaveat = "Labels, ids and addresses are claims, " +
	"so an override keeps no secret from a holder of the scope's token"

// forFlag is --for on a command that writes. It keeps every value, so that neither an empty one
// nor a second one can pass unnoticed.
type forFlag []string

func (f *forFlag) add(p *program, command *cobra.Command) {
	f.addAs(p, command, "write the override for the instances that `SELECTOR` matches: "+
		"zone=a+tier=web, id:web1+web2 or addr:10.1.0.0/16. "+claimsCaveat)
}

func (f *forFlag) addAs(p *program, command *cobra.Command, usage string) {
	command.Flags().StringArrayVar((*[]string)(f), "for", nil, usage)
	completeFlag(command, "for", p.complete("SELECTOR"))
}

func (f forFlag) given() bool { return len(f) > 0 }

// name is that of an entry's override or, without the flag, the name itself.
func (f forFlag) name(entry string) (string, error) {
	if !f.given() {
		name, err := wire.OverrideName(entry, "")
		return name, Usage(err)
	}
	asked := wire.Ref{Name: entry}.For(f...).Name
	switch {
	case len(f) > 1:
		return "", usagef("the override %.400q has more than one selector: "+
			"give --for once, and join labels by '+'", asked)
	case isLeftOut(f[0]):
		return "", usagef("the override %.400q: --for has no selector", asked)
	}
	name, err := wire.OverrideName(entry, f[0])
	return name, Usage(err)
}

// selector is the flag's value as the server spells it, for a command that was given no entry.
func (f forFlag) selector() (string, error) {
	if len(f) > 1 {
		return "", usagef("give --for once, and join labels by '+'")
	}
	return parseSelector(f[0])
}

// ref reads an argument as [parseRef] does, and names its override.
func (f forFlag) ref(text string) (ref wire.Ref, err error) {
	ref = parseRef(text)
	ref.Name, err = f.name(ref.Name)
	return ref, err
}

// isLeftOut knows a variable that a script forgot to set: without quotes, the next flag takes its place.
func isLeftOut(text string) bool {
	return strings.TrimSpace(text) == "" || strings.HasPrefix(text, "--")
}

func parseSelector(text string) (string, error) {
	if isLeftOut(text) {
		return "", usagef("--for has no selector")
	}
	parsed, err := selector.ForOverride(text)
	if err != nil {
		return "", usagef("the selector %.200q: %v", text, err)
	}
	return parsed.String(), nil
}

// whoFlag is --for on a command that reads. Its selectors together describe one instance.
type whoFlag []string

func (f *whoFlag) add(p *program, command *cobra.Command) {
	command.Flags().StringArrayVar((*[]string)(f), "for", nil,
		"read what an instance gets that `SELECTOR` matches; repeat it to give its labels, its id and its address")
	completeFlag(command, "for", p.complete("SELECTOR"))
}

// with joins the selectors, and those in an entry's name, as the admin API takes them.
func (f whoFlag) with(name string) (string, error) {
	var selectors []string
	for _, list := range slices.Concat(wire.Ref{Name: name}.Selectors(), f) {
		for text := range strings.SplitSeq(list, ",") {
			spelt, err := parseSelector(text)
			if err != nil {
				return "", err
			}
			if !slices.Contains(selectors, spelt) {
				selectors = append(selectors, spelt)
			}
		}
	}
	return strings.Join(selectors, ","), nil
}

// respell gives a name's selector the server's spelling. A bad one stays, for whoever uses the name to refuse.
func respell(name string) string {
	if spelt, err := wire.OverrideName(name, ""); err == nil {
		return spelt
	}
	return name
}

// cutAfterName is [strings.Cut] for a text that starts with an entry's name, whose selector may hold the separator.
func cutAfterName(text, separator string) (name, rest string, found bool) {
	name, rest, found = strings.Cut(text, separator)
	if !found || strings.LastIndex(name, "@{") <= strings.LastIndex(name, "}") {
		return name, rest, found
	}
	if name, rest, found = strings.Cut(text, "}"+separator); found {
		name += "}"
	}
	return name, rest, found
}

// refuseOverridePath keeps a part of a folder's overrides from being published to everyone.
func refuseOverridePath(path string) error {
	absolute, err := filepath.Abs(path)
	if err != nil || path == "-" || !bundle.InOverrides(filepath.ToSlash(absolute)) {
		return nil
	}
	return usagef("%s is among the overrides in %s, and would go to every instance: "+
		"name the scope's folder, or use 'publish --for'", path, bundle.OverridesFolder)
}

// overrideAll turns an edit into one of the overrides that the flag names.
func (f forFlag) overrideAll(edit *adminapi.Edit) (err error) {
	if f.given() && edit.Extends != nil {
		return usagef("--for cannot take a folder whose %s has extends: parents are the same for all instances",
			bundle.Manifest)
	}
	for i, change := range edit.Changes {
		if edit.Changes[i].Name, err = f.name(change.Name); err != nil {
			return err
		}
	}
	return nil
}
