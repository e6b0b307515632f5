package adminapi

import "github.com/rollcall-config/rollcall/internal/bundle"

// EditOf is the edit that publishes a folder or a zip.
func EditOf(scope bundle.Scope) Edit {
	edit := Edit{Extends: scope.Extends, Keep: scope.Keep}
	for _, entry := range scope.Entries {
		change := Change{
			Kind: entry.Kind, Name: entry.Name, Content: &entry.Content, Format: entry.Format, Charset: entry.Charset,
			Literal: entry.Literal,
		}
		if entry.Plain {
			change.Secret = new(false)
		}
		edit.Changes = append(edit.Changes, change)
	}
	return edit
}

// EditsOf is [EditOf] for a tree.
func EditsOf(tree []bundle.NamedScope) []ScopeEdit {
	edits := make([]ScopeEdit, len(tree))
	for i, scope := range tree {
		edits[i] = ScopeEdit{Scope: scope.Name, Edit: EditOf(scope.Scope)}
	}
	return edits
}
