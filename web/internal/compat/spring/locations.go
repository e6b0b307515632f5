package spring

import (
	"errors"
	"path"
	"regexp"
	"strings"
)

var (
	// hint ends a location such as "db[.yaml]" or "db[extension=.yaml][encoding=utf-8]".
	hint   = regexp.MustCompile(`\[(?:(?:extension=)?(\.\w+)|encoding=[\w-]+)]$`)
	scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9*-]*:`)

	errOutside   = errors.New("it lies outside the scopes: publish the file, and import it by its name")
	errExtension = errors.New("it is no folder, and has none of the extensions " + strings.Join(extensions, " "))
	errWildcard  = errors.New("wildcards are not served: name each file or folder")
	errMissing   = errors.New("none of the scopes that are served has it: publish it, " +
		"let the token read its scope, or write optional: before it")
)

// parseLocation reads what a file imports, without "optional:". The class path and the working directory, where
// Spring's server would look, stand for the top of the scopes. Nothing else is ever read or asked.
func parseLocation(location, importer string) (pattern, error) {
	location, folder := strings.TrimPrefix(location, "resource:"), path.Dir(importer)
	if rest, found := strings.CutPrefix(location, "classpath:"); found {
		location, folder = "./"+rest, "."
	} else if rest, found := strings.CutPrefix(location, "file:"); found {
		location, folder = rest, "."
	}
	readAs := ""
	for match := hint.FindStringSubmatch(location); match != nil; match = hint.FindStringSubmatch(location) {
		if location = strings.TrimSuffix(location, match[0]); match[1] != "" {
			readAs = match[1]
		}
	}
	name := path.Join(folder, location)
	switch extension := path.Ext(name); {
	case path.IsAbs(location), scheme.MatchString(location), name == "..", strings.HasPrefix(name, "../"):
		return pattern{}, errOutside
	case strings.Contains(name, "*"):
		return pattern{}, errWildcard
	case strings.HasSuffix(location, "/"):
		return configFiles(strings.TrimPrefix(name+"/", "./")), nil
	case place(extensions, readAs) < len(extensions):
		return pattern{stem: name, extensions: []string{""}, readAs: readAs}, nil
	case readAs == "" && place(extensions, extension) < len(extensions):
		return pattern{stem: strings.TrimSuffix(name, extension), extensions: []string{extension}}, nil
	}
	return pattern{}, errExtension
}
