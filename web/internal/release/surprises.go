package release

import (
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	// maxAdditions bounds the new keys of one file that are held against all its others.
	maxAdditions = 10
	// longestCompared bounds the names that are compared, since their distance takes quadratic time.
	longestCompared = 200
)

// WarnOfEdits tells of what edits do beyond changing values. The layers are those before the edits.
// The warnings name the file's keys, whether or not it is secret.
func (l Layers) WarnOfEdits(ref wire.Ref, edits []format.Edit) []problem.Finding {
	return append(l.warnOfCopiedLists(ref, edits), l.warnOfAdditions(ref, edits)...)
}

func (l Layers) warnOfCopiedLists(ref wire.Ref, edits []format.Edit) []problem.Finding {
	stack := l.stack(ref)
	if len(stack) == 0 || stack[0].Scope == "" && !ref.IsOverride() {
		return nil
	}
	parent := l.below(ref).Written(ref)
	own := format.File{Format: parent.Format, Charset: parent.Charset}
	if entry, exists := l.Own()[ref]; exists {
		own = entry.AsNamed(ref.Name)
	}
	var findings []problem.Finding
	lists := own.CopiedLists(parent.File, edits...)
	for _, list := range lists[:min(len(lists), maxFindings)] {
		if ref.IsOverride() {
			const text = "copies the list %.200s into the override, where it no longer follows the file's"
			findings = append(findings, Warn(ref.Name, text, list))
			continue
		}
		const text = "copies the inherited list %.200s into this scope's file, where it no longer follows the parent's"
		findings = append(findings, Warn(ref.Name, text, list))
	}
	return findings
}

// warnOfAdditions tells of the edits that add a key rather than change one, since a misspelt name does just that.
func (l Layers) warnOfAdditions(ref wire.Ref, edits []format.Edit) []problem.Finding {
	added := slices.DeleteFunc(slices.Clone(edits), func(edit format.Edit) bool { return edit.Delete })
	if len(added) == 0 {
		return nil
	}
	document := l.Written(ref).Document()
	if document == nil {
		return nil
	}
	added = slices.DeleteFunc(added, func(edit format.Edit) bool {
		_, found := document.Target(edit.Key)
		return found
	})
	var findings []problem.Finding
	for _, edit := range added[:min(len(added), maxAdditions)] {
		warning := Warn(ref.Name, "adds the new key %.200s", edit.Key)
		if near := nearKeys(edit.Key, document); len(near) > 0 {
			warning = warning.Saying("%s; did you mean %s?", warning.Said(), problem.Join("%s or %s", near))
		}
		findings = append(findings, warning)
	}
	if more := len(added) - maxAdditions; more > 0 {
		findings = append(findings, Warn(ref.Name, "adds %d more keys", more))
	}
	return findings
}

var withoutSeparators = strings.NewReplacer(".", "", "-", "", "_", "", ":", "")

// nearKeys finds the keys that differ in case and separators, or that end in key. Failing those, it allows for typos.
func nearKeys(key string, document *format.Document) []string {
	if len(key) > longestCompared || strings.HasSuffix(key, "]") { // the items of a list are all near each other
		return nil
	}
	bare, ending := withoutSeparators.Replace(key), "."+key
	var alike, others []string
	for _, known := range keysOf(document) {
		switch name := known.Name; {
		case len(name) > longestCompared:
		case strings.HasSuffix(name, ending) || strings.EqualFold(withoutSeparators.Replace(name), bare):
			alike = append(alike, name)
		default:
			others = append(others, name)
		}
	}
	if len(alike) > 0 {
		return alike[:min(len(alike), maxSuggestions)]
	}
	return nearMisses(key, others)
}

// WarnIfEmptied tells of an own file that loses all its content, as after a redirect from a command that failed.
// document is the file's, or nil if it has an error.
func WarnIfEmptied(stable Snapshot, entry Entry, document *format.Document) []problem.Finding {
	if document == nil || !isEmpty(entry, document) || entry.IsOverride() && entry.Format.Structured() {
		return nil
	}
	delivered := stable.Resolved.At(entry.Ref)
	isLaidOver := len(delivered.Inherited) > 0 && laysOver(entry.Format, delivered.Format)
	before, message := delivered, problem.Say("this empties the file")
	if isLaidOver {
		before = stable.Own[entry.Ref]
		message = problem.Say("this empties the scope's own file, and leaves only what it inherits")
	}
	if isEmpty(before, before.Document()) {
		return nil
	}
	return []problem.Finding{Warn(entry.Name, "%s", message)}
}

// isEmpty says that a file has no keys or, if its format has none, only white space.
func isEmpty(entry Entry, document *format.Document) bool {
	if entry.Format.Structured() {
		return !slices.ContainsFunc(keysOf(document), func(key format.Key) bool { return !isBareRoot(key) })
	}
	if len(entry.Content) == 0 || entry.Format == format.Binary {
		return len(entry.Content) == 0
	}
	text, err := entry.Text()
	return err == nil && strings.TrimSpace(text) == ""
}

func isBareRoot(key format.Key) bool {
	return key.Name == "" && (key.Type == format.EmptyMap || key.Type == format.EmptyList)
}
