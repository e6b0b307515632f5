package release

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// SecretKey is a key of a file, and the secret item that takes its value.
type SecretKey struct{ File, Key, Item string }

// FileRef names the file.
func (k SecretKey) FileRef() wire.Ref { return wire.Ref{Kind: wire.File, Name: k.File} }

// ItemRef names the item.
func (k SecretKey) ItemRef() wire.Ref { return wire.Ref{Kind: wire.Item, Name: k.Item} }

func (k SecretKey) reference() string { return referenceStart + k.Item + "}" }

var oddInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// SuggestItem gives ever less handsome names for the item, from attempt 0 on.
func (k SecretKey) SuggestItem(attempt int) string {
	name := k.Key
	if attempt > 0 {
		file := k.FileRef().Base().Name
		name = strings.Join(append([]string{strings.TrimSuffix(file, path.Ext(file)), name}, k.FileRef().Selectors()...), ".")
	}
	if attempt > 1 {
		name += "." + strconv.Itoa(attempt)
	}
	return strings.Trim(oddInName.ReplaceAllString(name, "."), ".")
}

// MakeSecret moves the value of a key of an own file into a new secret item, and leaves a reference to that.
func MakeSecret(layers Layers, move SecretKey) (Set, error) {
	file, ownKey, err := fileWithKey(layers, move)
	if err != nil {
		return nil, err
	}
	if err := move.ItemRef().Check(); err != nil {
		return nil, problem.Refuse(problem.Invalid, "%v: name another (--item)", err)
	}
	if strings.ContainsAny(move.Item, `{}"'\`) {
		return nil, problem.Refuse(problem.Invalid, "a reference cannot name an item with a brace, quote or backslash")
	}
	referring, items, exact := refer(file, file.Document(), []SecretKey{{move.File, ownKey, move.Item}})
	if !exact {
		const text = "%s: a reference in place of %s would not give the same value of the same type: " +
			"write the value as a string first, or make the whole file secret (--mark-secret)"
		return nil, problem.Refuse(problem.Invalid, text, move.File, move.Key)
	}
	own := layers.Own().Clone()
	own[file.Ref], own[move.ItemRef()] = referring, items[move.ItemRef()]
	return own, nil
}

// WithOverridesOf adds a move, with its item unnamed, for each own override that has one of the keys in plain text.
func WithOverridesOf(layers Layers, moves []SecretKey) []SecretKey {
	all := slices.Clone(moves)
	for _, ref := range slices.DeleteFunc(Refs(layers.Own()), func(ref wire.Ref) bool { return !ref.IsOverride() }) {
		for _, move := range moves {
			too := SecretKey{File: ref.Name, Key: move.Key}
			isIt := func(other SecretKey) bool { return other.File == too.File && other.Key == too.Key }
			if ref.Base() != move.FileRef() || slices.ContainsFunc(all, isIt) {
				continue
			}
			if _, _, err := fileWithKey(layers, too); err == nil {
				all = append(all, too)
			}
		}
	}
	return all
}

// fileWithKey finds the own file in which the key has a value in plain text, and the key's name in that file,
// whose documents may have other numbers than those that instances get.
func fileWithKey(layers Layers, move SecretKey) (file Entry, ownKey string, err error) {
	written := layers.Written(move.FileRef())
	switch {
	case written.Kind == "":
		file, err = layers.Own().Find(wire.File, move.File)
		return file, "", err
	case written.Secret: // before any look at its keys
		return Entry{}, "", problem.Refuse(problem.Invalid, "%s is secret as a whole already", move.File)
	case !written.Format.Structured():
		const text = "%s has the format %s, which has no keys: make all of it secret (--mark-secret)"
		return Entry{}, "", problem.Refuse(problem.Invalid, text, move.File, written.Format)
	}
	origins := layers.Origins(written.Ref)
	origin, found := origins[move.Key]
	if !found {
		var names []string
		for name := range origins {
			names = append(names, name)
		}
		return Entry{}, "", Unknown("key", move.Key, names)
	}
	if origin != "" {
		return Entry{}, "", problem.Refuse(problem.Invalid, "%s: %s is inherited from %s: make it secret there",
			move.File, move.Key, origin)
	}
	file = layers.Own()[written.Ref]
	document := file.Document()
	ownKey = move.Key
	if document != nil && len(layers.stack(written.Ref)) > 1 && written.Format.HasDocuments() {
		ownKey, _ = format.AlignLayers(written.Document(), document)[0].Renamer(document)(move.Key)
	}
	if file.Kind == "" || !has(document, ownKey) {
		return Entry{}, "", problem.Refuse(problem.Invalid, "%s does not set %s", move.File, move.Key)
	}
	key, _ := document.Lookup(ownKey)
	if items := itemsIn(key.Value); len(items) > 0 {
		const text = "%s: %s refers to the item %s already: if that is not secret yet, make it so (--mark-secret)"
		return Entry{}, "", problem.Refuse(problem.Invalid, text, move.File, move.Key, items[0])
	}
	if !hasPlainValue(key) {
		return Entry{}, "", problem.Refuse(problem.Invalid, "%s: %s has no value", move.File, move.Key)
	}
	return file, ownKey, nil
}

func hasPlainValue(key format.Key) bool {
	void := slices.Contains([]format.Type{format.Null, format.EmptyList, format.EmptyMap}, key.Type)
	return !void && key.Value != "" && len(itemsIn(key.Value)) == 0
}

// refer puts references in place of the plain values that a file has for these keys, and makes their items.
// exact says that the references give every key the value and the type that it had.
func refer(file Entry, document *format.Document, moves []SecretKey) (referring Entry, items Set, exact bool) {
	items = Set{}
	var edits []format.Edit
	for _, move := range moves {
		if key, found := document.Lookup(move.Key); found && hasPlainValue(key) {
			edits = append(edits, format.Edit{Key: move.Key, Value: move.reference()})
			item := Entry{Ref: move.ItemRef(), File: format.File{Content: []byte(key.Value)}, Secret: true}
			items[item.Ref] = item
		}
	}
	if len(edits) == 0 {
		return file, nil, true
	}
	edited, err := file.Edit(edits...)
	if err != nil {
		return file, items, false
	}
	referring, resolved := file, file
	referring.File = edited
	resolved.File, err = edited.Resolve(func(name string) (string, bool) {
		item, found := items[wire.Ref{Kind: wire.Item, Name: name}]
		return string(item.Content), found
	})
	alike := func(a, b format.Key) bool { return a.Name == b.Name && a.Value == b.Value && a.Type == b.Type }
	return referring, items, err == nil && slices.EqualFunc(document.Keys, keysOf(resolved.Document()), alike)
}

// Moves finds, for each plain file, the keys whose values have gone into new secret items.
// It looks at content alone, so that it also finds those of a draft, a schedule or a change request.
func Moves(before, after Set) map[wire.Ref][]SecretKey {
	changed := Changed(before, after)
	isNewSecret := func(ref wire.Ref) bool {
		_, existed := before[ref]
		return ref.Kind == wire.Item && after[ref].Secret && !existed
	}
	if !slices.ContainsFunc(changed, isNewSecret) {
		return nil
	}
	moves := map[wire.Ref][]SecretKey{}
	for _, ref := range changed {
		if before[ref].Secret || after[ref].Secret || !after[ref].RefersTo("") {
			continue
		}
		earlier, later := before[ref].Document(), after[ref].Document()
		if earlier == nil || later == nil {
			continue
		}
		tracer := later.Tracer(earlier)
		for _, key := range later.Keys {
			items := itemsIn(key.Value)
			if len(items) != 1 {
				continue
			}
			move := SecretKey{ref.Name, key.Name, items[0]}
			if key.Value != move.reference() || !isNewSecret(move.ItemRef()) {
				continue
			}
			value := string(after[move.ItemRef()].Content)
			hadValue := func(was format.Key) bool { return hasPlainValue(was) && was.Value == value }
			if slices.ContainsFunc(counterparts(tracer, earlier, key.Name), hadValue) {
				moves[ref] = append(moves[ref], move)
			}
		}
	}
	return moves
}

// counterparts lists what a key is, or else may be, in the version to which the tracer leads.
func counterparts(tracer *format.Tracer, other *format.Document, name string) []format.Key {
	there, sure := tracer.Sure(name)
	if !sure {
		return tracer.Suspects(name)
	}
	if key, found := other.Lookup(there); found {
		return []format.Key{key}
	}
	return nil
}
