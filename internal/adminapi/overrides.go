package adminapi

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// OverridesQuery selects a release's overrides.
type OverridesQuery struct {
	ScopePath
	Revision int64 `query:"revision" minimum:"0" doc:"The stable one unless given."`
	Draft    bool  `query:"draft" doc:"The caller's draft, laid over the stable release."`
}

// OverrideList holds a release's overrides, the strongest first.
type OverrideList struct {
	Revision  int64      `json:"revision"`
	Overrides []Override `json:"overrides"`
}

// Override is all that a release lays over its entries for one selector.
type Override struct {
	For         string          `json:"for" doc:"The selector."`
	Entries     []OverrideEntry `json:"entries"`
	Instances   int             `json:"instances" doc:"How many of the scope's live instances it matches."`
	Below       int             `json:"below,omitempty" doc:"How many more it matches in the descendants that it reaches, and that the caller sees."`
	LastMatched *time.Time      `json:"lastMatched,omitempty" doc:"When it last matched an instance, here or below, to within about ten minutes. Absent if it never has."`
	Idle        bool            `json:"idle,omitempty" doc:"It has matched nobody for a week."`
}

// OverrideEntry is one layer's override of a file or an item. Its ref is that of the overridden entry.
type OverrideEntry struct {
	wire.Ref
	Entry  string     `json:"entry" doc:"Its own name, as NAME@{SELECTOR}, which any call takes as the name of an entry."`
	From   string     `json:"from,omitempty" doc:"The ancestor that has it, unless it is the scope's own."`
	Secret bool       `json:"secret"`
	Value  *string    `json:"value,omitempty" doc:"An item's value, unless it is secret."`
	Keys   []KeyValue `json:"keys,omitempty" doc:"The keys that it sets, with references as written, unless it is secret. Of an ancestor's, only those that no nearer scope sets for everyone."`
	Whole  bool       `json:"whole,omitempty" doc:"It is a file without keys, which replaces the other whole."`
	Nested bool       `json:"nested,omitempty" doc:"Its lists and maps are keys too, which an edit can delete by their names."`
	Draft  string     `json:"draft,omitempty" enum:"added,changed,deleted" doc:"What the draft does to it. A draft's list includes what it deletes."`
	EndsAt *time.Time `json:"endsAt,omitempty" doc:"When a temporary change to it is reverted. Where it lists keys, each has its own time instead."`
}

// KeyValue is a key that an override sets.
type KeyValue struct {
	Key    string     `json:"key"`
	Value  string     `json:"value"`
	EndsAt *time.Time `json:"endsAt,omitempty" doc:"When the temporary change that set it is reverted."`
}
