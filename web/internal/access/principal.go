// Package access says who is calling and what they may do: users, sessions, roles and tokens.
package access

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// The roles.
const (
	// Client reads the releases of its scopes and reports on them.
	Client = "client"
	// Monitor reads metrics.
	Monitor = "monitor"
	// Admin may do everything.
	Admin = "admin"
)

// Principal is an authenticated caller.
type Principal struct {
	// User is who logged in, or who created the token.
	User string
	Role string
	// TokenID is 0 for a session, and for the token that the server's settings give.
	TokenID   int64
	tokenName string
	scopes    []Pattern
	expires   store.Millis
}

// Actor is how history and records name the caller.
func (p *Principal) Actor() string {
	if p.tokenName == "" {
		return p.User
	}
	return p.User + " (token " + p.tokenName + ")"
}

// Reads says whether the caller may read the scope's releases.
func (p *Principal) Reads(scope wire.Scope) bool {
	return p.Role == Admin || p.Role == Client && slices.ContainsFunc(p.scopes, func(pattern Pattern) bool { return pattern.Matches(scope) })
}

// CheckReads refuses a caller who may not read the scope, whether or not it exists.
func (p *Principal) CheckReads(scope wire.Scope) error {
	if p.Reads(scope) {
		return nil
	}
	if p.Role != Client {
		return adminapi.Refuse(adminapi.Forbidden, "the token %q has the role %s, which reads no config", p.tokenName, p.Role)
	}
	patterns := make([]string, len(p.scopes))
	for i, pattern := range p.scopes {
		patterns[i] = pattern.String()
	}
	return adminapi.Refuse(adminapi.Forbidden, "the token %q is for %s, not for %s", p.tokenName, strings.Join(patterns, ", "), scope)
}

// CheckRole refuses a caller who is neither an admin nor has the role.
func (p *Principal) CheckRole(role string) error {
	if p.Role == Admin || p.Role == role {
		return nil
	}
	return adminapi.Refuse(adminapi.Forbidden, "this needs the role %s, and the token %q has the role %s", role, p.tokenName, p.Role)
}

// Pattern is a scope's name in whose parts '*' stands for any text.
type Pattern wire.Scope

// ParsePattern reads "shop/*/prod" or, for the default version, "shop/*".
func ParsePattern(text string) (Pattern, error) {
	if _, err := wire.ParseScope(strings.ReplaceAll(text, "*", "x")); err != nil {
		return Pattern{}, adminapi.Refuse(adminapi.Invalid, "%.200q is no scope pattern: write app/version/env, where * stands for any text, as in shop/*/prod", text)
	}
	parts := strings.Split(text, "/")
	if len(parts) == 2 {
		parts = slices.Insert(parts, 1, wire.DefaultVersion)
	}
	return Pattern{App: parts[0], Version: parts[1], Env: parts[2]}, nil
}

// Matches says whether the pattern covers the scope.
func (p Pattern) Matches(scope wire.Scope) bool {
	return matches(p.App, scope.App) && matches(p.Version, scope.Version) && matches(p.Env, scope.Env)
}

func (p Pattern) String() string { return wire.Scope(p).String() }

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a checked pattern has no special character but '*'
	return matched
}

// hash is what is stored of a token or a cookie. Both are random, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
