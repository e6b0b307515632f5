package spring

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// extensions are those of property sources, the highest first. Spring's server reads the first springExtensions.
var extensions = []string{".properties", ".xml", ".yml", ".yaml", ".json", ".toml"}

const springExtensions = 4

// repository is the scopes of one answer, seen as the one folder that Spring's server has.
type repository struct {
	// The highest come first in all three.
	scopes         []*delivery.Held
	apps, profiles []string
	who            selector.Who
}

// pattern stands for the files STEM.EXTENSION and STEM-PROFILE.EXTENSION of a folder.
type pattern struct {
	folder, stem string
	extensions   []string
	// orApps also takes the apps' names for the stem.
	orApps bool
	// readAs is the extension that gives the format, where the file's own does not.
	readAs string
}

// configFiles are those that Spring reads of a folder without being told their names.
func configFiles(folder string) pattern {
	return pattern{folder: folder, stem: sharedApp, extensions: extensions, orApps: true}
}

// file is one that fits a pattern.
type file struct {
	held   *delivery.Held
	entry  wire.Entry
	readAs string
	// namesProfile says that its name has a profile. ofProfile says that it or its scope's env does.
	namesProfile, ofProfile bool
	// rank is lower for a file that wins.
	rank []int
}

// place is the index of a name in any letter case, or the length of the list.
func place(names []string, name string) int {
	if at := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) }); at >= 0 {
		return at
	}
	return len(names)
}

func cutPrefixFold(text, prefix string) (rest string, found bool) {
	if len(text) < len(prefix) || !strings.EqualFold(text[:len(prefix)], prefix) {
		return text, false
	}
	return text[len(prefix):], true
}

// find lists the files that fit a pattern, the highest first. As in Spring, the profile counts before the app.
// A file's profile is the higher of its scope's env and the one in its name, and so is its app.
func (r repository) find(p pattern) (files []file) {
	none := len(r.profiles)
	for i, held := range r.scopes {
		env, app := none, place(r.apps, held.Scope.App)
		if !strings.EqualFold(held.Scope.Env, noProfile) {
			env = place(r.profiles, held.Scope.Env)
		}
		for _, entry := range held.Stable().For(r.who).Entries {
			if name, fits := r.fit(p, entry); fits {
				files = append(files, file{
					held: held, entry: entry, readAs: p.readAs,
					namesProfile: name.profile < none, ofProfile: min(env, name.profile) < none,
					rank: []int{min(env, name.profile), min(app, name.app), env, name.profile, name.app, i, name.extension},
				})
			}
		}
	}
	slices.SortStableFunc(files, func(a, b file) int { return slices.Compare(a.rank, b.rank) })
	return files
}

// fileName has the places of a name's parts in their lists. A part that it lacks is past the end.
type fileName struct{ app, profile, extension int }

func (r repository) fit(p pattern, entry wire.Entry) (name fileName, fits bool) {
	base, inFolder := cutPrefixFold(entry.Name, p.folder)
	name.extension = slices.IndexFunc(p.extensions, func(extension string) bool {
		return len(base) >= len(extension) && strings.EqualFold(base[len(base)-len(extension):], extension)
	})
	if entry.Kind != wire.File || !inFolder || name.extension < 0 {
		return name, false
	}
	base = base[:len(base)-len(p.extensions[name.extension])]
	if p.orApps && name.extension < springExtensions {
		for at, app := range r.apps {
			if name.profile, fits = r.profileIn(base, app); fits && !strings.EqualFold(app, sharedApp) {
				name.app = at
				return name, true
			}
		}
	}
	name.app = len(r.apps)
	name.profile, fits = r.profileIn(base, p.stem)
	return name, fits
}

// profileIn takes a name with no extension, which fits if it is STEM or STEM-PROFILE.
func (r repository) profileIn(base, stem string) (at int, fits bool) {
	if profile, found := cutPrefixFold(base, stem+"-"); found {
		at = place(r.profiles, profile)
		return at, at < len(r.profiles)
	}
	return len(r.profiles), strings.EqualFold(base, stem)
}
