package adminapi

import "github.com/rollcall-config/rollcall/internal/wire"

// Withheld is what an apply has skipped, since it was turned back or undone.
type Withheld struct {
	Scope    string    `json:"scope"`
	Kind     wire.Kind `json:"kind" enum:"file,item,setting" doc:"The list of parents is the setting extends."`
	Name     string    `json:"name"`
	Keys     []string  `json:"keys,omitempty" doc:"Without any, it is the whole entry."`
	Revision int64     `json:"revision" doc:"The release in which it failed."`
}

// DriftRequest is the wanted state of several scopes, as an apply would get it.
type DriftRequest struct {
	Scopes  []ScopeEdit `json:"scopes,omitempty"`
	Archive []byte      `json:"archive,omitempty" doc:"A zip of app/version/env folders, instead of scopes."`
	Prune   bool        `json:"prune,omitempty" doc:"Count the own entries that an apply with prune would delete."`
}

// ScopeDrift is how one scope differs from its folder.
type ScopeDrift struct {
	Scope    string      `json:"scope"`
	Drifted  bool        `json:"drifted"`
	Missing  bool        `json:"missing,omitempty" doc:"There is no such scope."`
	Revision int64       `json:"revision" doc:"The stable one, or that of a rollout which is spreading what the folder has."`
	Diff     []EntryDiff `json:"diff" doc:"From the scope's own entries to the folder's, without whole texts. Notes say who has changed an entry, or where it has failed."`
	Extends  *[]string   `json:"extends,omitempty" doc:"The folder's list of parents, if the scope has another."`
	Behind   []string    `json:"behind,omitempty" doc:"The parents that have changes which it has not taken."`
	Secrets  []string    `json:"secrets,omitempty" doc:"Secrets whose content the folder has. They are not compared."`
}

// Drift says whether scopes are as their folders have them.
type Drift struct {
	Drifted bool         `json:"drifted" doc:"Some scope differs."`
	Scopes  []ScopeDrift `json:"scopes"`
}
