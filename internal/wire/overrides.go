package wire

import (
	"strings"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
)

// An override is an entry whose name ends in its selector, as app.yaml@{zone=east} does. What a file becomes
// under several overrides is named with each of them. No instance is ever sent such a name.
const (
	selectorStart = "@{"
	selectorEnd   = "}"
)

// cutSelector takes the last selector off a name.
func cutSelector(name string) (rest, text string, found bool) {
	open, closed := strings.CutSuffix(name, selectorEnd)
	if !closed {
		return name, "", false
	}
	at := strings.LastIndex(open, selectorStart)
	if at <= 0 {
		return name, "", false
	}
	text = open[at+len(selectorStart):]
	if !selector.Looks(text) || strings.Contains(text, selectorEnd) {
		return name, "", false
	}
	return open[:at], text, true
}

// BaseName is a name without its selectors.
func BaseName(name string) string {
	for found := true; found; {
		name, _, found = cutSelector(name)
	}
	return name
}

// Base is the entry that r overrides, or else r itself.
func (r Ref) Base() Ref { return Ref{Kind: r.Kind, Name: BaseName(r.Name)} }

// IsOverride says whether the name has a selector.
func (r Ref) IsOverride() bool {
	_, _, found := cutSelector(r.Name)
	return found
}

// Selectors lists those in the name, as they are written there.
func (r Ref) Selectors() []string {
	rest, last, found := cutSelector(r.Name)
	if !found {
		return nil
	}
	return append(Ref{Name: rest}.Selectors(), last)
}

// For names the same entry under these selectors, in place of any that it has. It checks nothing.
func (r Ref) For(selectors ...string) Ref {
	r = r.Base()
	for _, text := range selectors {
		r.Name += selectorStart + text + selectorEnd
	}
	return r
}

// OverrideName is the name of an entry's override. The selector is text or, if that is empty, any that the name has.
func OverrideName(name, text string) (string, error) {
	ref := Ref{Name: name}
	given := ref.Selectors()
	if text != "" {
		given = append(given, text)
	}
	switch len(given) {
	case 0:
		return name, nil
	case 1:
	default:
		return "", problem.Errorf("the override %.400q has more than one selector", ref.For(given...).Name)
	}
	parsed, err := selector.ForOverride(given[0])
	if err != nil {
		return "", problem.Errorf("the override %.400q: %v", ref.For(given...).Name, err)
	}
	return ref.For(parsed.String()).Name, nil
}

func (r Ref) checkSelector() error {
	spelt, err := OverrideName(r.Name, "")
	if err == nil && spelt != r.Name {
		return problem.Errorf("the override %.400q must be written %q", r.Name, spelt)
	}
	return err
}

// variantMark follows a release's id in that of what some overrides make of the release.
const variantMark = "."

// VariantID is the id that instances get for a release under some of its overrides. variant is empty for none.
func VariantID(release, variant string) string {
	if variant == "" {
		return release
	}
	return release + variantMark + variant
}

// SplitID is the inverse of [VariantID].
func SplitID(id string) (release, variant string) {
	release, variant, _ = strings.Cut(id, variantMark)
	return release, variant
}

// ReleaseOf is the id of the release itself, whatever overrides an instance has of it.
func ReleaseOf(id string) string {
	release, _ := SplitID(id)
	return release
}
