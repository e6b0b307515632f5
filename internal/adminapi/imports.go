package adminapi

import "time"

// MaxImportedHistory is the most past changes that one import takes.
const MaxImportedHistory = 1000

// PastChange is a change that another system has recorded.
type PastChange struct {
	Author  string    `json:"author,omitempty" maxLength:"100"`
	At      time.Time `json:"at"`
	Message string    `json:"message,omitempty" maxLength:"1000"`
	Changes []Change  `json:"changes"`
}

// ImportRequest is a scope as another system has it. A missing scope is created.
type ImportRequest struct {
	Source    string       `json:"source" enum:"disconf,apollo,nacos"`
	Entries   []Change     `json:"entries" doc:"What the source has now, each with its kind and content. It may be empty only to delete from a scope that exists."`
	History   []PastChange `json:"history,omitempty" maxItems:"1000" doc:"Oldest first. It is taken only by a scope that has no release and needs no review."`
	Prune     bool         `json:"prune,omitempty" doc:"Delete what an earlier import from this source brought, and entries no longer names."`
	Moved     []string     `json:"moved,omitempty" maxItems:"50000" doc:"Files that are now served from another scope. They are deleted as by prune or, with overwrite, whoever changed them last."`
	Overwrite bool         `json:"overwrite,omitempty" doc:"Also replace the entries that were last changed here, and not by an import."`
	Review    bool         `json:"review,omitempty" doc:"Make it a change request even where nothing is protected, as an editor must."`
	DryRun    bool         `json:"dryRun,omitempty"`
}

// ImportOutcome is what an import did to its scope, or would do.
type ImportOutcome struct {
	Revision    int64     `json:"revision" doc:"The scope's newest."`
	History     int       `json:"history" doc:"How many releases the history became."`
	NoHistory   string    `json:"noHistory,omitempty" doc:"Why the history was left out."`
	Changed     []string  `json:"changed" doc:"The entries that it adds, changes or deletes, as file:NAME or item:NAME."`
	Kept        []string  `json:"kept" doc:"The entries that differ from the source, and stay because they were last changed here."`
	NeedsReview bool      `json:"needsReview,omitempty" doc:"Nothing is published: it is a change request, or but for the dry run would be."`
	Review      int64     `json:"review,omitempty" doc:"The id of that change request. While it waits, no import makes another."`
	Warnings    []Finding `json:"warnings"`
}
