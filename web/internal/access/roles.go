package access

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// Right is a set of things that a caller may do to a scope.
type Right uint8

// The rights.
const (
	// View reads config with its secrets masked, its history and its roll call.
	View Right = 1 << iota
	// Draft makes drafts and change requests.
	Draft
	// Publish also approves change requests and steers rollouts.
	Publish
	// Own sets protection, grants, schemas and plans, archives, and acts in an emergency.
	Own
	Reveal
	// Fetch speaks the client protocols, which deliver secrets in plain text.
	Fetch
	Watch
	Administer
)

// The roles. Users are granted those from Viewer to Admin.
const (
	Client    = "client"
	Monitor   = "monitor"
	Viewer    = "viewer"
	Editor    = "editor"
	Publisher = "publisher"
	Owner     = "owner"
	Admin     = "admin"
	// Personal is a token's that may do whatever its creator may.
	Personal = "personal"
)

var roleRights = map[string]Right{
	Client:    Fetch,
	Monitor:   Watch,
	Viewer:    View,
	Editor:    View | Draft,
	Publisher: View | Draft | Publish,
	Owner:     View | Draft | Publish | Own,
	Admin:     ^Right(0),
	Personal:  ^Right(0),
}

var rolesFromHighest = []string{Admin, Owner, Publisher, Editor, Viewer, Monitor, Client}

// needs words a right for a refusal.
var needs = map[Right]string{
	View: "the role viewer", Draft: "the role editor", Publish: "the role publisher", Own: "the role owner", Reveal: "the right to reveal secrets",
	Fetch: "a client token", Watch: "a monitor token", Administer: "the role admin",
}

type grant struct {
	rights Right
	scope  Pattern
}

func newGrant(role string, reveal bool, scope string) grant {
	g := grant{roleRights[role], Pattern(Split(scope))}
	if reveal {
		g.rights |= Reveal
	}
	return g
}

type grants []grant

var unlimited = grants{{^Right(0), Everywhere}}

func (gs grants) on(scope wire.Scope) (rights Right) {
	for _, g := range gs {
		if g.scope.Matches(scope) {
			rights |= g.rights
		}
	}
	return rights
}

func (gs grants) within(pattern Pattern) (rights Right) {
	for _, g := range gs {
		if g.scope.meets(pattern) {
			rights |= g.rights
		}
	}
	return rights
}

func (gs grants) patterns(right Right) (patterns []string) {
	for _, g := range gs {
		if g.rights&right != 0 {
			patterns = append(patterns, g.scope.String())
		}
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

func highestRole(rights Right) string {
	for _, role := range rolesFromHighest {
		if rights&roleRights[role] == roleRights[role] {
			return role
		}
	}
	return "none"
}
