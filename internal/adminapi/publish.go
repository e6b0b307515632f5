package adminapi

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Change is a write to one entry. It has at most one of Delete, Content, Text, Edits and RenameTo;
// with none it changes only the format, the charset or the secrecy.
type Change struct {
	Kind    wire.Kind `json:"kind,omitempty" enum:"file,item" doc:"May be left out where the name alone finds one existing entry."`
	Name    string    `json:"name"`
	For     string    `json:"for,omitempty" doc:"A selector: the change is to the entry's override for the instances that it matches. Labels, ids and addresses are claims, so an override keeps no secret from a holder of the scope's token."`
	Delete  bool      `json:"delete,omitempty"`
	Content *[]byte   `json:"content,omitempty" doc:"The exact bytes."`
	Text    *string   `json:"text,omitempty" doc:"Encoded in the entry's charset. An existing BOM stays."`
	Edits   []KeyEdit `json:"edits,omitempty"`
	Format  string    `json:"format,omitempty" doc:"Remembered. At first the extension decides."`
	Charset string    `json:"charset,omitempty" doc:"Remembered. At first UTF-8."`
	Secret  *bool     `json:"secret,omitempty" doc:"Remembered. true encrypts the entry's history too, also of a deleted one; false needs new content. Unless given, a new private key or keystore is secret."`
	Literal bool      `json:"literal,omitempty" doc:"The content is meant to have text in place of a reference, or to hold the value of a secret. Otherwise that is refused."`

	RenameTo *string `json:"renameTo,omitempty" doc:"The entry's new name. It keeps all else, unless format is given, and references to an item follow it. Renames are made first, so another change can write to the new name."`
}

// Passage says how a publish meets review. With none of it, one that changes a protected scope becomes a change request.
type Passage struct {
	Review    bool   `json:"review,omitempty" doc:"Make it a change request even where nothing is protected, as an editor must."`
	Amend     int64  `json:"amend,omitempty" minimum:"0" doc:"Replace the content of this change request of the caller's, which voids its approvals."`
	Emergency string `json:"emergency,omitempty" maxLength:"2000" doc:"An owner's reason to go without review. The release is marked with it."`

	Candidate *int64 `json:"candidate,omitempty" minimum:"0" doc:"The revision that the caller saw rolling out, or 0. Refused with 409 if another is, which a rollback or an emergency would end."`
}

// Delivery holds what every kind of publish can say of how its release goes out.
type Delivery struct {
	Passage
	Message string `json:"message,omitempty" maxLength:"2000"`
	DryRun  bool   `json:"dryRun,omitempty" doc:"Check everything and show the diffs, but store nothing."`
	Focus   string `json:"focus,omitempty" doc:"For a dry run: the 'more' of an entry in an earlier answer. That entry comes with its whole texts, and the others by name only."`
	Plan    *Plan  `json:"plan,omitempty" doc:"Without one, the env's default plan holds."`
	AtOnce  bool   `json:"atOnce,omitempty" doc:"Go to every instance at once, whatever the env's default plan."`

	ProbationSeconds *float64 `json:"probationSeconds,omitempty" minimum:"0" maximum:"604800" doc:"How long the server may undo its releases. 0 is never. Unless given, the plan's time holds, or else the server's."`
}

// Edit is what a publish does to one scope.
type Edit struct {
	Changes []Change  `json:"changes,omitempty"`
	Extends *[]string `json:"extends,omitempty" doc:"Replaces the list of parents."`
	Keep    []string  `json:"keep,omitempty" doc:"Entries that prune leaves, as file:NAME or item:NAME: secrets that an export left out."`
}

// PublishRequest describes a new release.
type PublishRequest struct {
	Edit
	Delivery
	Archive []byte `json:"archive,omitempty" doc:"A zip to import, instead of changes."`
	Draft   string `json:"draft,omitempty" doc:"The stamp of the caller's draft, to publish it instead of changes."`
	Base    *int64 `json:"base,omitempty" doc:"The revision that the changes start from. A file is merged by key with what has been published since. Refused with 409 if both change one key, or one entry that has none."`
	Create  bool   `json:"create,omitempty" doc:"Create the scope if it is missing."`
	Prune   bool   `json:"prune,omitempty" doc:"Delete the own entries that the changes do not name, but for secrets."`
	CatchUp bool   `json:"catchUp,omitempty" doc:"Take each parent's stable release."`

	MakeSecret []SecretKey `json:"makeSecret,omitempty" maxItems:"100" doc:"Instead of changes: move these values into new secret items, leave references, and hide them in the history."`

	At                 *time.Time `json:"at,omitempty" doc:"Freeze the content now, and publish it then."`
	RevertAfterSeconds int64      `json:"revertAfterSeconds,omitempty" minimum:"0" maximum:"31536000" doc:"Undo these changes after so long."`
}

// SecretKey is a key of one of a scope's own files, whose value is to become secret.
type SecretKey struct {
	File string `json:"file"`
	Key  string `json:"key"`
	Item string `json:"item,omitempty" doc:"A name that neither the scope nor a descendant has ever had. Unless given, it is made of the key's."`
}

// RollbackRequest chooses the revision to return to.
type RollbackRequest struct {
	Passage
	Revision    int64  `json:"revision,omitempty" minimum:"0" doc:"Without one, a rollout under way is aborted. If there is none, it is the newest earlier release that was not undone, turned back or rolled back."`
	WithSecrets bool   `json:"withSecrets,omitempty" doc:"Restore that revision's secrets too."`
	Base        *int64 `json:"base,omitempty"`
	Message     string `json:"message,omitempty" maxLength:"2000"`
	DryRun      bool   `json:"dryRun,omitempty"`
	Focus       string `json:"focus,omitempty" doc:"For a dry run: the 'more' of an entry in an earlier answer. That entry comes with its whole texts, and the others by name only."`

	KeepSecrets   bool `json:"keepSecrets,omitempty" doc:"Keep the current secrets. If they changed together with what is taken back, this or withSecrets is needed."`
	KeepInherited bool `json:"keepInherited,omitempty" doc:"Keep the revisions that the scope has of its parents. It needs a revision."`
}

// ScopeOutcome is what a publish did, or would do, to one scope.
type ScopeOutcome struct {
	Scope            string         `json:"scope"`
	Revision         int64          `json:"revision" doc:"The new revision, or the stable one if nothing changed."`
	Changed          bool           `json:"changed" doc:"A release is made, or would be by the dry run, schedule or change request."`
	Created          bool           `json:"created,omitempty" doc:"The scope is new."`
	Protected        bool           `json:"protected,omitempty"`
	Inherited        bool           `json:"inherited,omitempty" doc:"Only an ancestor's change reaches it."`
	Extends          *[]string      `json:"extends,omitempty" doc:"The new list of parents, if it changes."`
	Plan             *Plan          `json:"plan,omitempty" doc:"The plan of the rollout that starts."`
	Deserted         bool           `json:"deserted,omitempty" doc:"It skips its env's default plan, having had no lasting instance for an hour."`
	Aborted          int64          `json:"aborted,omitempty" doc:"The revision whose rollout this ends."`
	CatchesUp        bool           `json:"catchesUp,omitempty" doc:"A descendant in mid-rollout. It takes the change when that has ended."`
	RollbackOf       int64          `json:"rollbackOf,omitempty" doc:"The revision that a rollback returns to."`
	ProbationSeconds float64        `json:"probationSeconds,omitempty" doc:"How long its release is watched after it has reached everyone."`
	Exempt           string         `json:"exempt,omitempty" enum:"rollback,undo,revert,emergency,off,republished,secret" doc:"Why the server will not undo it, as in a probation."`
	Pruned           bool           `json:"pruned,omitempty" doc:"There is no diff, since its release or the one before it has been pruned."`
	Instances        int            `json:"instances" doc:"How many live instances the scope has. Only in a dry run."`
	Affected         *int           `json:"affected,omitempty" doc:"How many of those get other files or items, where overrides keep the change from some. Only in a dry run."`
	Stages           []StagePreview `json:"stages,omitempty" doc:"With affected and a plan: whom its stages would take, of those alone."`
	CutOffs          []CutOff       `json:"cutOffs,omitempty" doc:"The instances that it would not reach. Only in a dry run."`
	Diff             []EntryDiff    `json:"diff" doc:"What changes for instances. Outside a dry run it holds names only."`
}

// Outcome is the answer to every kind of publish.
type Outcome struct {
	Scopes      []ScopeOutcome `json:"scopes" doc:"Parents come before their descendants, so a single scope's publish is the first."`
	Hidden      int            `json:"hidden,omitempty" doc:"How many more descendants change, which the caller may not read."`
	NeedsReview bool           `json:"needsReview,omitempty" doc:"Nothing is published: it has become a change request, or but for the dry run would have."`
	Review      int64          `json:"review,omitempty" doc:"The id of that change request."`
	Warnings    []Finding      `json:"warnings"`
	KeptSecrets []string       `json:"keptSecrets,omitempty" doc:"Secrets that a rollback left current."`
	StayDeleted []string       `json:"stayDeleted,omitempty" doc:"Those of them that have been deleted, and stay so."`
	Skipped     []KeyRef       `json:"skipped,omitempty" doc:"What a promotion left, as specific to the target or as a secret that was not chosen."`
	Withheld    []Withheld     `json:"withheld,omitempty" doc:"What an apply has skipped, since it was turned back or undone."`
	Schedule    *Schedule      `json:"schedule,omitempty" doc:"The later publish, or the revert."`
}

// DraftRequest adds changes to a draft. Content with errors is kept, so that no work is lost.
type DraftRequest struct {
	Changes []Change `json:"changes" minItems:"1"`
	Base    *int64   `json:"base,omitempty" doc:"The revision that the editor opened. Unless given, a change keeps its base, or starts from the stable release. Saving again with the stable revision settles a conflict."`
	Stamp   *string  `json:"stamp,omitempty" doc:"With one change: the entry's stamp as last read, empty if it had none. Refused with 409 draft_changed if another tab has saved it since."`
	Starts  []Start  `json:"starts,omitempty" doc:"Instead of base and stamp: one for each change, in their order."`
}

// Start is the base and the stamp of one change to a draft.
type Start struct {
	Base  *int64  `json:"base,omitempty"`
	Stamp *string `json:"stamp,omitempty"`
}

// DiscardQuery selects one change of a draft, or with no name all.
type DiscardQuery struct {
	ScopePath
	Kind string `query:"kind" enum:"file,item"`
	Name string `query:"name"`
}

// DraftChange is one entry of a draft.
type DraftChange struct {
	wire.Ref
	Change   string `json:"change" enum:"added,changed,deleted,renamed"`
	Base     int64  `json:"base"`
	Stamp    string `json:"stamp"`
	Conflict bool   `json:"conflict" doc:"What has been published since its base cannot be merged with it."`
	Inherits string `json:"inherits,omitempty" doc:"For the deletion of an override: the ancestor whose entry instances get instead."`

	InKeys  bool     `json:"inKeys,omitempty" doc:"The conflict is in some keys, and the others can be merged."`
	Keys    []string `json:"keys,omitempty" doc:"Those keys, unless the file is secret."`
	Authors []string `json:"authors,omitempty" doc:"Who has published the other side of the conflict."`

	From string `json:"from,omitempty" doc:"The name that a renamed entry has in the stable release, which is not listed."`
}

// Draft is one user's unpublished changes to a scope. A dry run of its publish checks it.
type Draft struct {
	Stamp   string        `json:"stamp" doc:"Empty if there are no changes."`
	Changes []DraftChange `json:"changes"`

	ID     string       `json:"id,omitempty" doc:"Stays while the draft is edited. It is another once the draft has been empty, or more is taken back into it."`
	Source *DraftSource `json:"source,omitempty" doc:"What it was taken from, until it is empty. A publish has only the terms that its request gives."`

	Warnings []Finding  `json:"warnings,omitempty" doc:"Only in the answer to a save, and about its changes: a key that is new, for one."`
	Followed []wire.Ref `json:"followed,omitempty" doc:"Only in the answer to a save: the new names that changes went to, whose entries have been renamed since their base."`
}
