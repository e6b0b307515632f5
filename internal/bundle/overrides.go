package bundle

import (
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// OverridesFolder holds a scope's overrides of files, each at SELECTOR/NAME.
const OverridesFolder = ".rollcall-for"

const (
	// unportable are the characters that some file system refuses in a name, and the escape itself.
	unportable = `%/\:<>"|?*`
	// continued ends a folder's name whose selector goes on in the folder below. No escaped selector ends in it.
	continued = "%"
	// longFolderName is where an escaped selector is continued, short of a file system's 255 bytes.
	longFolderName = 240
)

// overridesAt is the index of the overrides' folder, in any letter case, among a path's parts, or -1.
func overridesAt(parts []string) int { return slices.IndexFunc(parts, isOverridesFolder) }

func isOverridesFolder(part string) bool { return strings.EqualFold(part, OverridesFolder) }

// InOverrides says whether a slash path leads into the overrides of some scope's folder.
func InOverrides(name string) bool { return overridesAt(strings.Split(name, "/")) >= 0 }

// pathOf is where a file stands in its scope's folder. The name must have passed [wire.Ref.Check].
func pathOf(name string) string {
	selectors := wire.Ref{Name: name}.Selectors()
	if len(selectors) == 0 {
		return name
	}
	return OverridesFolder + "/" + escapeSelector(selectors[0]) + "/" + wire.BaseName(name)
}

// escapeSelector also escapes a dot at the start of a name, which could otherwise pass for litter.
func escapeSelector(text string) string {
	var folders, name string
	for i, r := range text {
		if len(name) >= longFolderName {
			folders, name = folders+name+continued+"/", ""
		}
		isEdge := name == "" || i == len(text)-1
		if strings.ContainsRune(unportable, r) || isEdge && (r == '.' || r == ' ') {
			name += fmt.Sprintf("%%%02X", r)
		} else {
			name += string(r)
		}
	}
	return folders + name
}

// unescapedRange matches addr:10.0.0.0/8/NAME, which would be read as one address and a file in the folder 8.
var unescapedRange = regexp.MustCompile(`^addr:[^/]+/[0-9]{1,3}[/+]`)

// nameAt is the inverse of [pathOf] for a member of the scope at folder. It takes any spelling of a selector.
func nameAt(folder, member string) (string, error) {
	name := strings.TrimPrefix(member, folder)
	parts := strings.Split(name, "/")
	switch at := overridesAt(parts); {
	case at < 0:
		return name, nil
	case at > 0:
		return "", invalid("%.200q is too deep: %s belongs at the top of a scope's folder", member, OverridesFolder)
	case parts[0] != OverridesFolder:
		return "", invalid("%.200q must be named %s", folder+parts[0], OverridesFolder)
	}
	_, below, _ := strings.Cut(name, "/")
	escaped, base, found := cutSelectorFolders(below)
	text, err := url.PathUnescape(escaped)
	switch {
	case !found:
		return "", invalid("%.200q is in no selector's folder: an override goes in one like %s/zone=east/",
			member, OverridesFolder)
	case path.Base(base) == Manifest:
		return "", invalid("%.200q is not read: the scope's own %s describes its overrides, as NAME@{SELECTOR}",
			member, Manifest)
	case err != nil:
		return "", invalid("%.200q: in a selector's folder, write %s as %s", member, "%", "%25")
	case unescapedRange.MatchString(below):
		return "", invalid("%.200q: in a selector's folder, write %s as %s", member, "/", "%2F")
	}
	if name, err = wire.OverrideName(base, text); err != nil {
		return "", invalid("%.200q is in a folder that names no selector: %v", member, err)
	}
	return name, nil
}

// cutSelectorFolders parts SELECTOR/NAME, and joins a selector that is continued.
func cutSelectorFolders(below string) (escaped, name string, found bool) {
	escaped, name, found = strings.Cut(below, "/")
	if start, goesOn := strings.CutSuffix(escaped, continued); goesOn && len(start) >= longFolderName {
		escaped, name, found = cutSelectorFolders(name)
		escaped = start + escaped
	}
	return escaped, name, found
}
