package release

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Change is a write to one entry. It has at most one of Delete, Content, Text and Edits;
// with none it changes only the format, the charset or the secrecy.
type Change struct {
	// Kind may be empty where the name alone finds one existing entry.
	Kind    wire.Kind
	Name    string
	Delete  bool
	Content *[]byte
	Text    *string
	Edits   []format.Edit
	// Format, Charset and Secret stay as the entry has them unless given.
	Format, Charset string
	Secret          *bool
	// Literal says that text in place of a reference, or the value of a secret, is meant.
	Literal bool
	// RenameTo, unless it is nil, is the entry's new name. It goes with nothing but Format.
	RenameTo *string
}

// Apply lays changes over the scope's own entries, and returns the result with the entries that they name.
// Renames come first, and name their entries by the new names. They also change the files that refer to an item.
// The resolved entries show what the scope inherits. Content is not parsed unless keys are edited.
func (l Layers) Apply(resolved Set, changes []Change) (Set, []wire.Ref, error) {
	if len(changes) > 2*wire.MaxEntries {
		return nil, nil, tooManyEntries()
	}
	changes = l.InHabit(changes)
	named := make([]wire.Ref, len(changes))
	own, err := l.renameAll(resolved, changes, named)
	if err != nil {
		return nil, nil, err
	}
	result, renamed := own.Clone(), l.Under(own)
	seen := make(map[wire.Ref]bool, len(changes))
	var added []wire.Ref
	for _, i := range overridesLast(changes) {
		change, layers := changes[i], renamed
		if change.RenameTo != nil {
			continue
		}
		if change.isToOverride() { // it may lie over an entry that comes with it
			layers = l.Under(result)
		}
		ref, err := layers.target(resolved, change)
		if err != nil {
			return nil, nil, err
		}
		if seen[ref] {
			return nil, nil, problem.Refuse(problem.Invalid, "%s is named twice", ref)
		}
		seen[ref], named[i] = true, ref
		if _, exists := own[ref]; !exists && !change.Delete {
			added = append(added, ref)
		}
		if change.Delete {
			delete(result, ref)
		} else if result[ref], err = layers.changed(resolved, ref, change); err != nil {
			return nil, nil, err
		}
	}
	result.identify(added, own, resolved)
	return result, named, nil
}

func (c Change) isToOverride() bool { return wire.Ref{Name: c.Name}.IsOverride() }

// overridesLast orders the places of the changes.
func overridesLast(changes []Change) []int {
	var plain, overrides []int
	for i, change := range changes {
		if change.isToOverride() {
			overrides = append(overrides, i)
		} else {
			plain = append(plain, i)
		}
	}
	return append(plain, overrides...)
}

// target finds the entry that a change is about.
func (l Layers) target(resolved Set, change Change) (wire.Ref, error) {
	own, ref := l.Own(), wire.Ref{Kind: change.Kind, Name: change.Name}
	ways := 0
	for _, given := range []bool{change.Delete, change.Content != nil, change.Text != nil, len(change.Edits) > 0} {
		if given {
			ways++
		}
	}
	if ways > 1 {
		return ref, problem.Refuse(problem.Invalid, "the change to %.200q has more than one of delete, content, text and edits", ref.Name)
	}
	if len(change.Edits) > 0 {
		if ref.Kind == wire.Item {
			return ref, problem.Refuse(problem.Invalid, "%.200q is an item, which has no keys", ref.Name)
		}
		ref.Kind = wire.File
	}
	if ref.Kind != "" {
		if err := ref.Check(); err != nil {
			return ref, problem.Refuse(problem.Invalid, "%v", err).At("name")
		}
		if replacesContent(change) {
			return ref, nil
		}
	}
	if ref.IsOverride() {
		return l.overrideTarget(ref, change)
	}
	entry, err := own.Find(ref.Kind, ref.Name)
	if err == nil {
		return entry.Ref, nil
	}
	if inherited, missing := resolved.Find(ref.Kind, ref.Name); missing == nil && len(inherited.Inherited) > 0 {
		if _, overridden := own[inherited.Ref]; overridden || len(change.Edits) > 0 || replacesContent(change) {
			return inherited.Ref, nil
		}
		return ref, problem.Refuse(problem.Invalid, "%s is inherited from %s: change it there",
			inherited.Ref, problem.Join("%s and %s", inherited.Inherited))
	}
	return ref, err
}

func replacesContent(change Change) bool { return change.Content != nil || change.Text != nil }

func (l Layers) changed(resolved Set, ref wire.Ref, change Change) (Entry, error) {
	entry, exists := l.Own()[ref]
	inherited, before := resolved[ref], entry.File
	if !exists && ref.IsOverride() {
		inherited = l.Written(ref)
	}
	if !exists {
		before = inherited.File
		entry = Entry{Ref: ref, File: format.File{Format: inherited.Format, Charset: inherited.Charset}, Secret: inherited.Secret}
	}
	if entry.Purged {
		if !replacesContent(change) {
			return entry, NeedsPurged(ref)
		}
		entry.Purged, entry.Content, before.Content = false, nil, nil
	}
	if change.Secret != nil {
		if entry.Secret && !*change.Secret && !replacesContent(change) {
			return entry, problem.Refuse(problem.Invalid, "%s stops being secret only with new content", ref)
		}
		entry.Secret = *change.Secret
	}
	if change.Content != nil {
		entry.Content = *change.Content
	}
	if change.Text != nil && len(*change.Text) > 2*wire.MaxFileSize {
		return entry, tooLarge(ref)
	}
	var err error
	if ref.Kind == wire.Item {
		err = changeItem(&entry, change)
	} else {
		err = l.changeFile(&entry, before, inherited, change)
	}
	if err == nil && len(entry.Content) > sizeLimit(ref.Kind) {
		err = tooLarge(ref)
	}
	return entry, err
}

func changeItem(entry *Entry, change Change) error {
	if change.Format != "" || change.Charset != "" {
		return problem.Refuse(problem.Invalid, "%s is an item, which has no format or charset", entry.Ref)
	}
	if change.Text != nil {
		entry.Content = []byte(*change.Text)
	}
	if !utf8.Valid(entry.Content) {
		return problem.Refuse(problem.Invalid, "the value of %s is not UTF-8 text: publish it as a file", entry.Ref)
	}
	return nil
}

func (l Layers) changeFile(entry *Entry, before format.File, inherited Entry, change Change) error {
	if err := declare(entry, before, change); err != nil {
		refusal := problem.Refuse(problem.Invalid, "%s: %v", entry.Name, err)
		if _, unknown := format.ParseCharset(change.Charset); unknown != nil {
			return refusal.At("charset")
		}
		return refusal
	}
	change = escapeToASCII(entry, before, change)
	var err error
	declared := entry.Format
	switch {
	case change.Text != nil:
		entry.File, err = withText(entry.File, *change.Text)
	case len(change.Edits) > 0:
		entry.File = entry.AsNamed(entry.Name)
		if entry.Format == format.Text {
			return textHasNoKeys(entry.Name)
		}
		if err = l.checkInheritedEdits(*entry, inherited, change.Edits); err != nil {
			return err
		}
		entry.File, err = l.editKeys(*entry, change.Edits)
	}
	if err != nil {
		return Refusal([]problem.Finding{failure(*entry, err)})
	}
	if change.Format == "" && replacesContent(change) {
		entry.Format = entry.FormatAs(entry.Name)
	}
	if declared == format.INI {
		entry.Format = plainINIAsStored(*entry, before)
	}
	return nil
}

// withText starts afresh where the old content does not decode, as after a change of charset.
func withText(file format.File, text string) (format.File, error) {
	if _, err := file.Text(); err != nil {
		file.Content = nil
	}
	return file.WithText(text)
}

// declareByName settles a file's format and charset: as given, as remembered, or by its name.
func declareByName(entry *Entry, change Change) (err error) {
	if entry.Charset, err = format.ParseCharset(cmp.Or(change.Charset, entry.Charset)); err != nil {
		return err
	}
	if change.Format != "" {
		entry.Format, err = format.ParseFormat(change.Format)
		return err
	}
	if entry.Format != "" {
		return nil
	}
	var known bool
	if entry.Format, known = format.ByName(entry.Name); !known {
		entry.Format = format.Text
		if _, err := entry.Text(); err != nil && change.Charset == "" {
			entry.Format = format.Binary
		}
	}
	return nil
}

func textHasNoKeys(name string) error {
	const text = "text files have no keys: if it is in a format that has, say so first, " +
		"with publish --declare %s --format %s"
	refuse := func(formats any) error {
		return Refusal([]problem.Finding{Fault(name, text, name, formats)})
	}
	if named, _ := format.ByName(name); named.Structured() {
		return refuse(named)
	}
	var choices []string
	for _, f := range format.Formats() {
		if f.Structured() {
			choices = append(choices, string(f))
		}
	}
	return refuse("FORMAT (" + strings.Join(choices, ", ") + ")")
}

// checkInheritedEdits refuses the edits that would not do what they say once the file is laid over its parent's.
func (l Layers) checkInheritedEdits(entry, inherited Entry, edits []format.Edit) error {
	if entry.IsOverride() {
		return l.checkOverrideEdits(entry, edits)
	}
	if len(inherited.Inherited) == 0 {
		return nil
	}
	from, mine := problem.Join("%s and %s", inherited.Inherited), NumberedAs(inherited, entry.Document())
	if parent, overrides := l.beneath(entry); overrides && parent.Secret {
		return checkEditsOverSecret(entry, mine, from, edits)
	}
	all := inherited.Document()
	for _, edit := range edits {
		_, inList := format.ListAround(edit.Key)
		if edit.Delete && !inList && !inherited.Secret && has(all, edit.Key) && !has(mine, edit.Key) {
			return problem.Refuse(problem.Invalid, "%s: %s is inherited from %s: delete it there", entry.Name, edit.Key, from)
		}
	}
	return nil
}

// checkEditsOverSecret refuses an edit in a list that the scope's own file lacks. A copy of a secret parent's list
// would show it to those who may read only the child, and so would an answer that depends on the parent's keys.
func checkEditsOverSecret(entry Entry, mine *format.Document, from problem.Phrase, edits []format.Edit) error {
	owned := map[string]bool{}
	for _, key := range keysOf(mine) {
		if list, inList := format.ListAround(key.Name); inList {
			owned[list] = true
		} else if key.Type == format.EmptyList || entry.Format.Family() == format.INI { // where one line is a list too
			owned[key.Name] = true
		}
	}
	for _, edit := range edits {
		if list, inList := format.ListAround(edit.Key); inList && !owned[list] {
			const text = "%s: a list replaces the inherited one whole, and none is copied from the secret file of %s: " +
				"write all of %.200s in this scope's own file, and publish that"
			return problem.Refuse(problem.Invalid, text, entry.Name, from, list)
		}
	}
	return nil
}

func keysOf(document *format.Document) []format.Key {
	if document == nil {
		return nil
	}
	return document.Keys
}

func has(document *format.Document, key string) bool {
	if document == nil {
		return false
	}
	_, found := document.Lookup(key)
	return found
}

// listsOf names a document's outermost lists.
func listsOf(document *format.Document) map[string]bool {
	lists := map[string]bool{}
	for _, key := range keysOf(document) {
		if list, _, inList := strings.Cut(key.Name, "["); inList || key.Type == format.EmptyList {
			lists[list] = true
		}
	}
	return lists
}

// Prune deletes all but the named entries and those that keep spells out.
func Prune(own Set, named []wire.Ref, keep []string) {
	kept := map[string]bool{}
	for _, name := range slices.Concat(Names(named, len(named)), keep) {
		kept[name] = true
	}
	for ref := range own {
		if !kept[ref.String()] {
			delete(own, ref)
		}
	}
}

// CheckShape refuses a set past the limits, and one whose files cannot stand in one folder.
// An entry counts once, by the largest of its overrides or variants, so that the limits hold for every instance.
func CheckShape(set Set) error {
	sizes, overrides := make(map[wire.Ref]int, len(set)), 0
	for ref, entry := range set {
		if sizes[ref.Base()] = max(sizes[ref.Base()], len(entry.Content)); ref.IsOverride() {
			overrides++
		}
	}
	if len(sizes) > wire.MaxEntries || overrides > MaxVariants {
		return tooManyEntries()
	}
	for _, ref := range Refs(set) {
		if len(set[ref].Content) > sizeLimit(ref.Kind) {
			return tooLarge(ref)
		}
		for folder := path.Dir(ref.Base().Name); ref.Kind == wire.File && folder != "."; folder = path.Dir(folder) {
			if _, clash := sizes[wire.Ref{Kind: wire.File, Name: folder}]; clash {
				return problem.Refuse(problem.Invalid, "%q cannot be both a file and the folder of %q", folder, ref.Name)
			}
		}
	}
	total := 0
	for _, size := range sizes {
		total += size
	}
	if total > wire.MaxReleaseSize {
		return releaseTooLarge()
	}
	return nil
}

func sizeLimit(kind wire.Kind) int {
	if kind == wire.Item {
		return wire.MaxItemSize
	}
	return wire.MaxFileSize
}

func tooLarge(ref wire.Ref) error {
	limit := problem.Say("%d MiB for a file", wire.MaxFileSize>>20)
	if ref.Kind == wire.Item {
		limit = problem.Say("%d KiB for an item", wire.MaxItemSize>>10)
	}
	return problem.Refuse(problem.TooLarge, "%s is larger than the limit of %s", ref.Name, limit)
}

func releaseTooLarge() error {
	return problem.Refuse(problem.TooLarge, "the release is larger than the limit of %d MiB", wire.MaxReleaseSize>>20)
}

func tooManyEntries() error {
	return problem.Refuse(problem.TooLarge, "the release has more than the limit of %d entries", wire.MaxEntries)
}
