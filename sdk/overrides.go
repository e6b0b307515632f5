package sdk

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// overrides are what a developer's machine changes in each release.
type overrides struct {
	entries []wire.Entry // sorted
	ignore  []string
}

func newOverrides(options Options) (o overrides, err error) {
	if options.OverrideDir != "" {
		if o.entries, err = readFolder(options.OverrideDir); err != nil {
			return o, fmt.Errorf("OverrideDir: %w", err)
		}
	}
	o.entries = slices.DeleteFunc(o.entries, func(entry wire.Entry) bool {
		_, replaced := options.OverrideItems[entry.Name]
		return replaced && entry.Kind == wire.Item
	})
	for key, value := range options.OverrideItems {
		entry := newEntry(wire.Item, key, []byte(value))
		if err := entry.Check(); err != nil {
			return o, fmt.Errorf("OverrideItems: %w", err)
		}
		o.entries = append(o.entries, entry)
	}
	sortEntries(o.entries)
	for _, pattern := range options.Ignore {
		if _, err := path.Match(pattern, ""); err != nil {
			return o, fmt.Errorf("ignore list: %q: %w", pattern, err)
		}
	}
	o.ignore = slices.Clone(options.Ignore)
	return o, nil
}

func (o overrides) ignores(ref wire.Ref) bool {
	return slices.ContainsFunc(o.ignore, func(pattern string) bool {
		matches, _ := path.Match(strings.TrimPrefix(pattern, string(ref.Kind)+":"), ref.Name)
		return matches
	})
}

// layOver returns the release as this machine sees it, and how that differs, by names only.
func (o overrides) layOver(release *client.Release) (_ *client.Release, drift string, err error) {
	if len(o.entries) == 0 && len(o.ignore) == 0 {
		return release, "", nil
	}
	var differences []string
	local, result := client.Release{Entries: o.entries}, *release
	result.Entries = slices.DeleteFunc(slices.Clone(release.Entries), func(entry wire.Entry) bool {
		if o.ignores(entry.Ref) {
			differences = append(differences, entry.String()+" is ignored")
			return true
		}
		_, overridden := local.Entry(entry.Ref)
		return overridden
	})
	for _, entry := range o.entries {
		published, found := release.Entry(entry.Ref)
		overrides := found && !o.ignores(entry.Ref)
		addsComments := published.Format == string(format.JSON) && entry.Format == string(format.JSONC)
		if overrides && !addsComments { // the name may not tell the format, by which references are escaped
			entry.Format = string(fileOf(published).AsNamed(entry.Name).Format)
		}
		if entry, err = resolve(entry, &local, release); err != nil {
			return nil, "", fmt.Errorf("the local override of %s: %w", entry.Name, err)
		}
		published.Secret = published.Secret || entry.Secret
		if overrides {
			if entry, err = overlay(published, entry); err != nil {
				return nil, "", fmt.Errorf("the local override of %s: %w", published.Name, withhold(published, err))
			}
		}
		entry.Secret = published.Secret
		if !sameContent(entry, published) {
			differences = append(differences, entry.String()+" is overridden locally")
		}
		result.Entries = append(result.Entries, entry)
	}
	sortEntries(result.Entries)
	return &result, strings.Join(differences, "; "), nil
}

// overlay takes a local file that has the published one's format, or a dialect of it.
func overlay(published, local wire.Entry) (wire.Entry, error) {
	if !format.Format(published.Format).Structured() {
		return local, nil
	}
	merged, err := format.Overlay(fileOf(published), fileOf(local))
	if err != nil {
		return published, err
	}
	sources := func() []*format.Document { return []*format.Document{keysOf(published), keysOf(local)} }
	result, _ := merged.Parse() // Overlay has proved that it parses
	if clashes := format.CheckSpelling(result, problem.Say("the published file"), sources); len(clashes) > 0 {
		return published, &clashes[0]
	}
	published.Content, published.Digest = merged.Content, wire.Digest(merged.Content)
	published.Format = string(merged.PlainestFormat())
	return published, nil
}
