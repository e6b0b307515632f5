package release

import (
	"html"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Literal is a place in a file where text has replaced a reference.
type Literal struct {
	// Item is what the reference named. Key is empty in a file that has no keys, or that does not parse.
	Item, Key string

	// texts is what may stand there now. Unless whole is set, it has more than what replaced the reference.
	texts []string
	whole bool
}

// Spells says whether the text is what the reference would give if its item had this value.
func (l Literal) Spells(value string) bool {
	if l.Key == "" {
		value, _, _ = strings.Cut(value, "\n")
	}
	return slices.ContainsFunc(l.texts, func(text string) bool {
		return text == value || !l.whole && secrettext.Count(text, value) > 0
	})
}

// Written is a file laid over its ancestors', with its references as they are written. It is zero if no layer has it.
func (l Layers) Written(ref wire.Ref) Entry { return l.Having(ref).written(ref) }

// written is Written for the layers that [Layers.Having] gives.
func (l Layers) written(ref wire.Ref) Entry {
	var written Entry
	for i, layer := range l.stackAsIs(ref) {
		entry := layer.Entries[ref]
		if i > 0 {
			if laid, err := format.Overlay(written.File, entry.File); err == nil {
				entry.File = laid
			}
		}
		entry.Secret = entry.Secret || written.Secret
		entry.Purged = entry.Purged || written.Purged
		written = entry
	}
	return written
}

// Item finds the item that a reference names.
func (l Layers) Item(name string) (Entry, bool) {
	for _, layer := range slices.Backward(l) {
		if item, found := layer.Entries[wire.Ref{Kind: wire.Item, Name: name}]; found {
			if layer.Scope != "" {
				item.Inherited = []string{layer.Scope}
			}
			return item, true
		}
	}
	return Entry{}, false
}

// Own is the entries of the scope itself.
func (l Layers) Own() Set { return l[len(l)-1].Entries }

// Copy says how much of what a scope inherits a file of its own repeats.
type Copy struct {
	// Keys counts the inherited keys that it has with the value that they are written with. From gives one of them.
	Keys int
	From string
	// Whole says that it leaves no key inherited.
	Whole bool
}

// Copied holds the next form of an own file against the keys that the scope inherits so far.
func (l Layers) Copied(next Entry) Copy {
	if next.IsOverride() {
		return l.copiedByOverride(next)
	}
	stack := l.stack(next.Ref)
	if len(stack) == 0 || stack[0].Scope == "" {
		return Copy{}
	}
	written := l.Written(next.Ref)
	written.Inherited = []string{stack[0].Scope}
	document, origins := NumberedAs(written, next.Document()), l.Origins(next.Ref)
	copied := Copy{Whole: document != nil}
	for _, key := range keysOf(written.Document()) {
		if origins[key.Name] == "" || document == nil {
			continue
		}
		own, overridden := document.Lookup(key.Name)
		copied.Whole = copied.Whole && overridden
		if overridden && own.Value == key.Value {
			copied.Keys, copied.From = copied.Keys+1, origins[key.Name]
		}
	}
	return copied
}

// RefersTo says whether a file has a reference to an item or, with no name, to any.
func (e Entry) RefersTo(item string) bool {
	return slices.ContainsFunc(itemsIn(e.text()), func(name string) bool { return item == "" || name == item })
}

// Under is the same ancestors under other own entries.
func (l Layers) Under(own Set) Layers {
	return append(slices.Clone(l[:len(l)-1]), Layer{Entries: own})
}

// LostReferences names the items to which a file refers less often than it did.
func LostReferences(before, after Entry) []string {
	counts := map[string]int{}
	for _, item := range itemsIn(before.text()) {
		counts[item]++
	}
	if len(counts) == 0 {
		return nil
	}
	for _, item := range itemsIn(after.text()) {
		counts[item]--
	}
	var lost []string
	for item, count := range counts {
		if count > 0 {
			lost = append(lost, item)
		}
	}
	slices.Sort(lost)
	return lost
}

const referenceStart = "${rollcall:"

// itemsIn names the item of each reference in any text, comments included.
func itemsIn(text string) []string {
	if !strings.Contains(text, "${rollcall") {
		return nil
	}
	text = strings.ReplaceAll(text, `${rollcall\:`, referenceStart) // as Java's Properties.store writes it
	var items []string
	for _, rest := range strings.Split(text, referenceStart)[1:] {
		if item, _, closed := strings.Cut(rest, "}"); closed {
			items = append(items, item)
		}
	}
	return items
}

// Literals finds where text stands in place of a reference, in two [Layers.Written] forms of a file.
// It looks at no item's value. A reference that has only moved, or that went with its key, is none.
func Literals(before, after Entry) []Literal {
	lost := LostReferences(before, after)
	if len(lost) == 0 {
		return nil
	}
	var literals []Literal
	for _, place := range places(before, after) {
		for _, item := range itemsIn(place.was) {
			if _, isLost := slices.BinarySearch(lost, item); !isLost {
				continue
			}
			isHarmless := func(now string) bool { return !replaces(now, place.was, item) }
			texts := slices.DeleteFunc(slices.Clone(place.now), isHarmless)
			if len(texts) > 0 {
				literals = append(literals, Literal{item, place.key, texts, place.was == referenceStart+item+"}"})
			}
		}
	}
	return literals
}

// replaces is false where the reference stays, or has made way for nothing, for another or for a placeholder.
func replaces(now, was, item string) bool {
	isPlaceholder := strings.HasPrefix(now, "${") && strings.IndexByte(now, '}') == len(now)-1
	if now == "" || isPlaceholder {
		return false
	}
	had := itemsIn(was)
	takesItsPlace := func(other string) bool { return other == item || !slices.Contains(had, other) }
	return !slices.ContainsFunc(itemsIn(now), takesItsPlace)
}

// place is a value that had references, with what may have become of it.
type place struct {
	key, was string
	now      []string
}

func places(before, after Entry) []place {
	was, now := before.Document(), after.Document()
	if was == nil || now == nil || before.Format != after.Format {
		return placesByLine(before.text(), after.text())
	}
	follow, tracer := was.Follower(now), was.Tracer(now)
	var found []place
	for _, key := range was.Keys {
		if !strings.Contains(key.Value, referenceStart) {
			continue
		}
		var successors []format.Key
		if name, followed := follow(key.Name); !followed {
			successors = tracer.Suspects(key.Name)
		} else if next, kept := now.Lookup(name); kept {
			successors = []format.Key{next}
		}
		at := place{key: key.Name, was: key.Value}
		for _, next := range successors[:min(len(successors), maxSuccessors)] {
			if next.Type != format.Null {
				at.now = append(at.now, next.Value)
			}
		}
		found = append(found, at)
	}
	return found
}

// maxSuccessors is how many new lines that start alike, or keys in doubt, are taken for what has become of one.
const maxSuccessors = 16

// placesByLine knows a line again by what stood before its first reference.
func placesByLine(before, after string) []place {
	old := map[string]bool{}
	for line := range strings.Lines(before) {
		old[strings.TrimSpace(line)] = true
	}
	var fresh []string
	for line := range strings.Lines(after) {
		if line = strings.TrimSpace(line); line != "" && !old[line] {
			fresh = append(fresh, line)
		}
	}
	slices.Sort(fresh)
	var found []place
	for line := range strings.Lines(before) {
		line = strings.TrimSpace(line)
		start, _, refers := strings.Cut(line, "${rollcall")
		if !refers {
			continue
		}
		successors := place{was: line[len(start):]}
		first, _ := slices.BinarySearch(fresh, start)
		for _, next := range fresh[first:min(len(fresh), first+maxSuccessors)] {
			if rest, alike := strings.CutPrefix(next, start); alike && !endsEmpty(rest, successors.was) {
				successors.now = append(successors.now, rest, html.UnescapeString(rest))
			}
		}
		found = append(found, successors)
	}
	return found
}

// endsEmpty says whether the end of a line is as it was, but for having nothing or a placeholder for its reference.
func endsEmpty(rest, was string) bool {
	_, tail, _ := strings.Cut(was, "}")
	middle, alike := strings.CutSuffix(rest, tail)
	return alike && !replaces(middle, "", "")
}

// minSpilled is the length from which a secret is known by its value. A shorter one is too often a word of its own.
const minSpilled = 6

// Spilled finds a secret whose value an entry has more often than it had.
// Only those who may reveal it may hear the answer.
func Spilled(before, after Entry, secrets []Entry) (Entry, bool) {
	if len(secrets) == 0 {
		return Entry{}, false
	}
	had, has := before.readings(), after.readings()
	for _, secret := range secrets {
		for _, value := range secret.secretValues(after.Ref) {
			if len(value) < minSpilled {
				continue
			}
			count := func(in [2]string) int {
				return max(secrettext.Count(in[0], value), secrettext.Count(in[1], value))
			}
			if now := count(has); now > 0 && now > count(had) {
				return secret, true
			}
		}
	}
	return Entry{}, false
}

// secretValues is the content of a secret. For the file that is laid over it, each of its passwords is one too.
func (e Entry) secretValues(writing wire.Ref) []string {
	values := []string{strings.TrimSpace(e.text())}
	if e.Base() == writing.Base() {
		for _, key := range keysOf(e.Document()) {
			if secrettext.LooksLikePassword(key.Name, key.Value) {
				values = append(values, key.Value)
			}
		}
	}
	return values
}
