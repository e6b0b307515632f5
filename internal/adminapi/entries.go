package adminapi

import "github.com/rollcall-config/rollcall/internal/wire"

// Masked stands for the value of a secret.
const Masked = "********"

// View selects a set of entries.
type View struct {
	Revision int64 `query:"revision" minimum:"0" doc:"The stable one unless given."`
	Draft    bool  `query:"draft" doc:"The caller's draft, laid over the stable release."`
	Own      bool  `query:"own" doc:"The scope's own text, for editing: nothing inherited, and references as written. Otherwise what instances get."`

	For      string `query:"for" doc:"What an instance gets that these selectors match, joined by commas: zone=east,id:web1. With own, the text of the override for one selector."`
	Instance string `query:"instance" doc:"What the instance with this id in the roll call gets. Unless a revision or the draft is given, of the one that it should run."`
	Token    string `query:"token" doc:"The name of its token, where two have an instance with that id."`
}

// EntriesQuery selects a list of entries.
type EntriesQuery struct {
	ScopePath
	View
}

// EntryQuery selects one entry.
type EntryQuery struct {
	ScopePath
	View
	Kind string `query:"kind" enum:"file,item" doc:"Needed only where a file and an item share the name."`
	Name string `query:"name" required:"true"`
}

// Entry describes a file or an item.
type Entry struct {
	wire.Ref
	Format      string   `json:"format,omitempty"`
	Charset     string   `json:"charset,omitempty"`
	Secret      bool     `json:"secret"`
	HoldsSecret bool     `json:"holdsSecret,omitempty" doc:"Not secret itself, but a secret item is resolved into it."`
	Exposed     string   `json:"exposed,omitempty" enum:"private key,keystore" doc:"What it holds that should be secret, though it is not."`
	Size        int64    `json:"size" doc:"0 where it would tell a secret's length."`
	Value       *string  `json:"value,omitempty" doc:"An item's value, unless it is secret."`
	Own         bool     `json:"own" doc:"The scope has this entry itself."`
	Inherited   []string `json:"inherited,omitempty" doc:"The ancestors that it comes from, or is laid over."`
	Uses        []string `json:"uses,omitempty" doc:"The items that a file refers to."`
	Draft       string   `json:"draft,omitempty" enum:"added,changed,deleted,renamed" doc:"What the draft does to it. A draft's list includes what it deletes."`
	RenamedFrom string   `json:"renamedFrom,omitempty" doc:"The name in the stable release of an entry that the draft renames."`

	Purged bool `json:"purged,omitempty" doc:"Its content was purged, so it has no size and no value, and reading it is refused."`

	Overrides *Overridden `json:"overrides,omitempty" doc:"The entry of that name in the next ancestor that has one."`

	For []string `json:"for,omitempty" doc:"In a view for an instance: the selectors of the overrides that go into it, the weakest first."`
}

// EntryList holds files, then items, each in the order of their names.
type EntryList struct {
	Revision int64   `json:"revision"`
	Entries  []Entry `json:"entries" doc:"Overrides are among them only in a list of own entries, as NAME@{SELECTOR}."`
}

// Key is one line of a file's flat view.
type Key struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Line  int    `json:"line"`
	From  string `json:"from,omitempty" doc:"The ancestor that the value comes from: the nearest that has a part in it, by the key, an item or a YAML anchor. Empty if that is the scope itself."`

	WrittenIn string       `json:"writtenIn,omitempty" doc:"The ancestor whose file has the key, unless the scope's own has."`
	Written   string       `json:"written,omitempty" doc:"The value with its references, if it has any."`
	Items     []ItemOrigin `json:"items,omitempty" doc:"The items that go into the value."`
	Overrides *Overridden  `json:"overrides,omitempty" doc:"What the key would be without the scope that writes it."`
	For       string       `json:"for,omitempty" doc:"The selector of the override that has the key. writtenIn is then that override's scope."`

	Exposed bool `json:"exposed,omitempty" doc:"It is named like a password, and has its value in plain text."`
}

// EntryDetail is an entry with its content.
type EntryDetail struct {
	Entry
	Revision int64   `json:"revision" doc:"The base revision for a write that starts from this content."`
	Stamp    string  `json:"stamp,omitempty" doc:"Identifies the draft's change to this entry."`
	Masked   bool    `json:"masked" doc:"Secrets are withheld. A secret has no content; a file that holds one shows its references to secrets."`
	Content  []byte  `json:"content,omitempty" doc:"The exact bytes."`
	Text     *string `json:"text,omitempty" doc:"The decoded content without its BOM, line ends unchanged. Absent for binary files."`
	BOM      bool    `json:"bom,omitempty"`
	Keys     []Key   `json:"keys,omitempty"`
	// Structured tells a file with no keys from one whose format has none.
	Structured bool `json:"structured"`
}

// KeyEdit sets, adds or deletes one key of a file.
type KeyEdit struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Delete bool   `json:"delete,omitempty"`
}

// Finding is an error or a warning about an entry.
type Finding struct {
	Severity string `json:"severity" enum:"error,warning"`
	Scope    string `json:"scope,omitempty"`
	Name     string `json:"name,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	Key      string `json:"key,omitempty"`
	Message  string `json:"message"`
	Waiver   string `json:"waiver,omitempty" enum:"literal,plain" doc:"The change passes with literal true, or for plain with secret false."`

	Phrase *Phrase `json:"phrase,omitempty" doc:"The message, by code and arguments."`
}

// CheckRequest is a file as an editor holds it.
type CheckRequest struct {
	Name    string    `json:"name"`
	Text    string    `json:"text"`
	Format  string    `json:"format,omitempty"`
	Charset string    `json:"charset,omitempty"`
	Edits   []KeyEdit `json:"edits,omitempty" doc:"Made before the check. One that cannot be made safely is refused with 422."`
	Base    *int64    `json:"base,omitempty" doc:"The revision that the text starts from. Its references follow the items renamed since, as in a draft."`
}

// CheckResult is the file after its edits, with what a publish would say of it.
type CheckResult struct {
	Text       string    `json:"text"`
	Format     string    `json:"format"`
	Structured bool      `json:"structured"`
	Keys       []Key     `json:"keys"`
	Findings   []Finding `json:"findings"`

	Replaced []Key `json:"replaced,omitempty" doc:"The keys, own or inherited, that the edits set, change or remove, as they were written. At most 200, and none of an inherited secret."`
	Alike    []Key `json:"alike,omitempty" doc:"Likewise the keys of which an edit adds another spelling, such as max-pool for maxPool."`
}

// DiffQuery selects two sets of entries.
type DiffQuery struct {
	ScopePath
	From  int64  `query:"from" minimum:"-1" doc:"Unless given: the stable release before 'to', or the stable release for a draft. -1 is the empty scope."`
	To    int64  `query:"to" minimum:"0" doc:"The stable revision unless given."`
	Draft bool   `query:"draft" doc:"Compare with the caller's draft instead of 'to'."`
	Own   bool   `query:"own" doc:"Compare the scope's own text instead of what instances get."`
	Focus string `query:"focus" doc:"The 'more' of an entry in an earlier answer. That entry comes with its whole texts, and the others by name only."`
}

// KeyDiff is a key whose value differs. A side that lacks the key is absent.
type KeyDiff struct {
	Key string  `json:"key"`
	Old *string `json:"old,omitempty"`
	New *string `json:"new,omitempty"`

	OldType string `json:"oldType,omitempty" doc:"Set where the values are written alike, and only their types differ."`
	NewType string `json:"newType,omitempty"`
}

// EntryDiff is an entry that differs.
type EntryDiff struct {
	wire.Ref
	Change  string    `json:"change" enum:"added,changed,deleted,renamed"`
	Format  string    `json:"format,omitempty"`
	Secret  bool      `json:"secret" doc:"A secret on either side: no text is shown."`
	Notes   []string  `json:"notes,omitempty" doc:"What the text does not show, such as a new charset or a changed secret inside it."`
	Unified string    `json:"unified,omitempty"`
	OldText *string   `json:"oldText,omitempty" doc:"Absent, like newText, for secrets, binary files and files over 1 MiB, and where more is set."`
	NewText *string   `json:"newText,omitempty"`
	Keys    []KeyDiff `json:"keys,omitempty"`
	Emptied bool      `json:"emptied,omitempty" doc:"It had text, and is left with none."`
	SameAs  string    `json:"sameAs,omitempty" doc:"An earlier scope of this answer in which the entry has the same unified and keys, which are left out here."`
	More    string    `json:"more,omitempty" doc:"Set where oldText and newText are left out: an answer carries 2 MiB of them, and none with sameAs. Repeat the call with this as focus to get them."`

	From   string   `json:"from,omitempty" doc:"The old name of a renamed entry."`
	Edited bool     `json:"edited,omitempty" doc:"More than the name of a renamed entry changes."`
	For    []string `json:"for,omitempty" doc:"The selectors in its name, if it is what some instances get by overrides. Both sides are then what an instance gets that only those match."`
	UsedBy []string `json:"usedBy,omitempty" doc:"The files whose references follow a renamed item. Not in a diff of own text, which shows them."`

	Purged bool `json:"purged,omitempty" doc:"The content of either side was purged: no text is shown."`

	NotePhrases []Phrase `json:"notePhrases,omitempty" doc:"The notes, by code and arguments."`
}

// Diff is the difference between two sets of entries.
type Diff struct {
	From    int64       `json:"from"`
	To      int64       `json:"to" doc:"0 for a draft."`
	Entries []EntryDiff `json:"entries"`
}
