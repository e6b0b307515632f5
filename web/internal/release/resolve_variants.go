package release

import (
	"maps"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/format/schema"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// The limits on what overrides make of one release.
const (
	// MaxSelectors keeps the id that an instance gets within what a report may have.
	MaxSelectors    = 500
	MaxVariants     = 5000
	MaxVariantsSize = 64 << 20
)

// addVariants adds to the resolved entries what each combination of overrides makes of them.
func (s selected) addVariants(resolved Set, spare Shortcuts, failed []problem.Finding) ([]problem.Finding, error) {
	if len(s.byBase) == 0 {
		return nil, nil
	}
	reaching, count := map[wire.Ref]selector.All{}, 0
	for base := range s.byBase {
		for _, o := range s.reaching(base) {
			reaching[base] = append(reaching[base], o.selector)
			if base.Kind == wire.Item {
				resolved[o.Ref], _ = s.layers.Item(o.Name)
				count++
			}
		}
	}
	names, err := s.variantNames(resolved, reaching, MaxVariants-count)
	if err != nil {
		return nil, err
	}
	if err := foreseeSize(resolved, names); err != nil {
		return nil, err
	}
	if spare.Skips != nil {
		names = slices.DeleteFunc(names, spare.Skips)
	}
	findings, size := newFindings(failed), 0
	for _, ref := range names {
		entry, isKnown := spare.variant(ref, resolved)
		if !isKnown {
			var found []problem.Finding
			entry, found = s.file(ref, false)
			findings.add(ref, found)
		}
		if entry.Kind != "" {
			resolved[ref] = entry
		}
		if size += len(entry.Content); size > MaxVariantsSize {
			return nil, variantsTooLarge(ref)
		}
	}
	return append(s.ties(), findings.list...), nil
}

func (spare Shortcuts) variant(ref wire.Ref, resolved Set) (Entry, bool) {
	if entry, isSettled := spare.Settled[ref]; isSettled {
		return entry, true
	}
	entry, isUntouched := spare.Untouched[ref]
	base := ref.Base()
	return entry, isUntouched && !Differs(spare.Untouched, resolved, base) &&
		spare.Untouched[base].FirstName == resolved[base].FirstName
}

// foreseeSize refuses before any variant is made. One of a file with keys is about as large as that file.
func foreseeSize(resolved Set, names []wire.Ref) error {
	size := 0
	for _, ref := range names {
		if base := resolved[ref.Base()]; base.Format.Structured() {
			size += len(base.Content)
		}
		if size > MaxVariantsSize {
			return variantsTooLarge(ref)
		}
	}
	return nil
}

func variantsTooLarge(last wire.Ref) error {
	const text = "the overrides make more than the limit of %d MiB of files, the last of them %s: " +
		"move the keys that differ into a smaller file"
	return problem.Refuse(problem.TooLarge, text, MaxVariantsSize>>20, last.Name)
}

// variantNames lists the files' variants. Each file has one for each combination of the selectors that
// override it, or an item that it refers to. So overrides of different files never multiply.
func (s selected) variantNames(resolved Set, reaching map[wire.Ref]selector.All, room int) ([]wire.Ref, error) {
	if len(distinct(slices.Concat(slices.Collect(maps.Values(reaching))...))) > MaxSelectors {
		return nil, problem.Refuse(problem.TooLarge, "a release has overrides for at most %d selectors", MaxSelectors)
	}
	isOverridden := func(key string) bool { return len(reaching[wire.Ref{Kind: wire.Item, Name: key}]) > 0 }
	files := slices.Collect(maps.Keys(reaching))
	for ref, entry := range resolved {
		if slices.ContainsFunc(entry.Uses, isOverridden) {
			files = append(files, ref)
		}
	}
	files = slices.DeleteFunc(files, func(ref wire.Ref) bool { return ref.Kind != wire.File })
	slices.SortFunc(files, wire.Ref.Compare)
	var names []wire.Ref
	known := map[string][]selector.All{}
	for _, file := range slices.Compact(files) {
		selectors := slices.Clone(reaching[file])
		for _, item := range s.itemsOf(file) {
			selectors = append(selectors, reaching[item]...)
		}
		selectors = distinct(selectors)
		key, fits := strings.Join(selectors.Strings(), ","), true
		if known[key] == nil {
			known[key], fits = selector.Combinations(selectors, room)
		}
		if room -= len(known[key]); !fits || room < 0 {
			return nil, tooManyVariants(file, selectors)
		}
		for _, combination := range known[key] {
			names = append(names, file.For(combination.Strings()...))
		}
	}
	if room < 0 {
		return nil, tooManyEntries()
	}
	slices.SortStableFunc(names, byFewerSelectors)
	return names, nil
}

func tooManyVariants(file wire.Ref, selectors selector.All) error {
	const named = 5
	texts := selectors.Strings()
	if len(texts) > named {
		texts = append(texts[:named], "…")
	}
	const text = "the overrides of %s (%s) take the release past the limit of %d combinations that instances could " +
		"match: use fewer label names for one file, or name several ids in one selector"
	return problem.Refuse(problem.TooLarge, text, file.Name, strings.Join(texts, ", "), MaxVariants)
}

// file resolves one variant. It is zero if its instances do not get the file.
func (s selected) file(variant wire.Ref, maskSecrets bool) (Entry, []problem.Finding) {
	view, base := s.view(variant), variant.Base()
	if len(view.having(base)) == 0 {
		return Entry{}, nil
	}
	entry, findings := view.fileBy(s.overlays.lay, base, view.items(), maskSecrets)
	if entry.Ref = variant; entry.FirstName != "" {
		entry.FirstName = wire.Ref{Name: entry.FirstName}.For(variant.Selectors()...).Name
	}
	return entry, about(variant, findings)
}

// about gives the findings of a view the name of its variant.
func about(variant wire.Ref, findings []problem.Finding) []problem.Finding {
	for i := range findings {
		findings[i].Name = variant.Name
	}
	return findings
}

// check is what [Check] does for a file that changes. before is what its instances have had, and common
// the keys of the file for everyone.
func (s selected) check(variant, before Entry, common *format.Document, rules *schema.Schema) []problem.Finding {
	ref, view := variant.Ref, s.view(variant.Ref)
	variant.Ref = ref.Base()
	findings := slices.Concat(view.checkUnescaped(variant), view.checkReadBack(variant, before))
	mayAddKey := func(layer Layer) bool { return layer.For != "" && mayAddKeys(layer.Entries[variant.Ref], common) }
	if slices.ContainsFunc(view.having(variant.Ref), mayAddKey) {
		findings = append(findings, view.CheckSpelling(variant, before)...)
	}
	if variant.Ref = ref; rules != nil {
		findings = append(findings, CheckSchema(rules, variant, s.layers.Own())...)
	}
	return about(ref, findings)
}

// mayAddKeys is false for an override that only gives other values, and so brings no other spelling.
func mayAddKeys(override Entry, common *format.Document) bool {
	document := override.Document()
	isNew := func(key format.Key) bool { return !has(common, key.Name) }
	return document == nil || len(document.Labels()) > 0 || slices.ContainsFunc(document.Keys, isNew)
}

// variantFindings says each thing once for a file, and not again for each of its variants.
type variantFindings struct {
	list []problem.Finding
	said map[[3]string]bool
}

func newFindings(earlier []problem.Finding) *variantFindings {
	f := &variantFindings{said: map[[3]string]bool{}}
	for _, found := range earlier {
		f.said[[3]string{found.Name, found.Key, found.Message}] = true
	}
	return f
}

func (f *variantFindings) add(variant wire.Ref, findings []problem.Finding) {
	keyOf := func(found problem.Finding) [3]string { return [3]string{variant.Base().Name, found.Key, found.Message} }
	findings = slices.DeleteFunc(findings, func(found problem.Finding) bool { return f.said[keyOf(found)] })
	for _, found := range findings {
		f.said[keyOf(found)], f.list = true, append(f.list, found)
	}
}

// ties refuses two overrides of equal strength that set the same key for an instance, unless a stronger one settles it.
func (s selected) ties() (findings []problem.Finding) {
	for _, base := range slices.SortedFunc(maps.Keys(s.byBase), wire.Ref.Compare) {
		overrides := s.reaching(base)
		for i, first := range overrides {
			for _, second := range overrides[i+1:] {
				if keys := s.tiedKeys(first, second, overrides); len(keys) > 0 {
					findings = append(findings, s.tie(first, second, keys))
				}
				if len(findings) == maxFindings {
					return findings
				}
			}
		}
	}
	return findings
}

// tiedKeys takes two of an entry's overrides in their order.
func (s selected) tiedKeys(first, second override, all []override) keySet {
	both := selector.All{first.selector, second.selector}
	if first.selector.Rank(second.selector) != 0 || first.Ref == second.Ref || !both.Possible() {
		return nil
	}
	keys := replacedKeys(first.Entry, second.Entry)
	if len(keys) == 0 {
		return nil
	}
	keys.remove(s.hiddenKeys(first))
	for _, third := range all {
		if third.depth >= first.depth && third.selector.Rank(first.selector) > 0 && both.Implies(third.selector) {
			keys.remove(replacedKeys(first.Entry, third.Entry))
		}
	}
	return keys
}

func (s selected) tie(first, second override, keys keySet) problem.Finding {
	other := problem.Verbatim(first.Name)
	if first.depth != second.depth {
		other = problem.Say("%s of %s", first.Name, s.layers[first.depth].spell())
	}
	advice := problem.Say("drop one, or make the selectors exclude each other")
	if joined, err := selector.ForOverride(first.selector.String() + "+" + second.selector.String()); err == nil &&
		joined.Kind() == selector.ByLabels {
		advice = problem.Say("drop one, or first set it for %s too", joined.String())
	}
	const text = "ties with the override %s: one instance could match both, and neither is stronger; %s"
	found := Fault(second.Name, text, other, advice)
	if !keys[wholeEntry] && !first.Secret && !second.Secret {
		found.Key = slices.Min(slices.Collect(maps.Keys(keys)))
	}
	return found
}
