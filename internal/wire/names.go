package wire

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/problem"
)

// DefaultVersion is the version of a scope that is written as "app/env".
const DefaultVersion = "default"

// Limits on content and names, in bytes unless they count something.
const (
	MaxFileSize    = 10 << 20
	MaxItemSize    = 64 << 10
	MaxReleaseSize = 64 << 20
	MaxEntries     = 5000
	MaxNameLength  = 512
	// maxSegmentLength leaves room for a temporary file's affixes in a file system's 255 bytes.
	maxSegmentLength = 200
)

// ReservedPrefix starts the names of the agent's own files. No entry may use it.
const ReservedPrefix = ".rollcall"

var scopePart = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// Scope names one set of config.
type Scope struct {
	App, Version, Env string
}

// ParseScope reads "app/version/env" or "app/env".
func ParseScope(text string) (Scope, error) {
	var scope Scope
	switch parts := strings.Split(text, "/"); len(parts) {
	case 2:
		scope = Scope{parts[0], DefaultVersion, parts[1]}
	case 3:
		scope = Scope{parts[0], parts[1], parts[2]}
	default:
		return Scope{}, problem.Errorf("scope %.200q is not app/version/env or app/env", text)
	}
	for _, part := range []string{scope.App, scope.Version, scope.Env} {
		if err := CheckScopePart(part); err != nil {
			return Scope{}, problem.Errorf("scope %.200q: %v", text, err)
		}
	}
	return scope, nil
}

// CheckScopePart says why text cannot name an app, a version or an env.
func CheckScopePart(text string) error {
	if !scopePart.MatchString(text) {
		return problem.Errorf("%.80q must be 1 to 64 letters, digits, '.', '_' or '-', "+
			"and start with a letter or digit", text)
	}
	return nil
}

func (s Scope) String() string { return s.App + "/" + s.Version + "/" + s.Env }

// Kind tells files from items. A file and an item may share a name.
type Kind string

// The kinds of entry.
const (
	File Kind = "file"
	Item Kind = "item"
)

// Ref identifies an entry within a release.
type Ref struct {
	Kind Kind   `json:"kind" enum:"file,item"`
	Name string `json:"name"`
}

func (r Ref) String() string { return string(r.Kind) + ":" + r.Name }

// Compare orders files before items, and each by the bytes of their names.
func (r Ref) Compare(other Ref) int {
	if r.Kind != other.Kind {
		return strings.Compare(string(r.Kind), string(other.Kind))
	}
	return strings.Compare(r.Name, other.Name)
}

// Check says why r cannot name an entry. A file name that passes stays inside any folder.
func (r Ref) Check() error {
	if r.Kind != File && r.Kind != Item {
		return problem.Errorf("kind %.40q is neither file nor item", r.Kind)
	}
	if r.IsOverride() {
		if err := r.checkSelector(); err != nil {
			return err
		}
		r = r.Base()
	}
	err := checkName(r.Name)
	if err == nil && r.Kind == File {
		err = checkPath(r.Name)
	}
	if err != nil {
		return problem.Errorf("%s name %.120q %v", r.Kind, r.Name, err)
	}
	return nil
}

func checkName(name string) error {
	switch {
	case name == "":
		return problem.Errorf("is empty")
	case len(name) > MaxNameLength:
		return problem.Errorf("is longer than %d bytes", MaxNameLength)
	case !utf8.ValidString(name):
		return problem.Errorf("is not UTF-8")
	case strings.ContainsFunc(name, unicode.IsControl):
		return problem.Errorf("holds a control character")
	case strings.TrimSpace(name) != name:
		return problem.Errorf("starts or ends with white space")
	}
	return nil
}

func checkPath(name string) error {
	if strings.Contains(name, `\`) {
		return problem.Errorf("holds a backslash: separate folders with '/'")
	}
	if strings.HasPrefix(name, "/") {
		return problem.Errorf("is absolute: use a path inside the scope's folder")
	}
	for segment := range strings.SplitSeq(name, "/") {
		switch {
		case segment == "..":
			return problem.Errorf("leaves the scope's folder through '..'")
		case segment == "" || segment == ".":
			return problem.Errorf("has an empty or '.' part")
		case strings.HasPrefix(segment, "..") || strings.HasPrefix(strings.ToLower(segment), ReservedPrefix):
			return problem.Errorf("has a part that starts with '..' or %q, which the agent keeps for itself",
				ReservedPrefix)
		case len(segment) > maxSegmentLength:
			return problem.Errorf("has a part longer than %d bytes", maxSegmentLength)
		}
	}
	return nil
}
