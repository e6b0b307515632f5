// Package access says who is calling and what they may do: users, sessions, groups, grants and tokens.
package access

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Origin is where a request came from.
type Origin struct{ Address, RequestID string }

// Principal is an authenticated caller. It never changes.
type Principal struct {
	// User is who logged in, or who created the token.
	User   string
	userID int64
	// TokenID is 0 for a session, and for the token that the server's settings give.
	TokenID int64
	// SecretNumber says which of the token's secrets was shown. Each rotation raises the newest one's by 1.
	SecretNumber int64
	origin       Origin

	secretHash           string
	tokenName, tokenRole string
	expires              store.Millis
	// overlapEnds is when a secret that a rotation has replaced stops working. It is 0 for the newest.
	overlapEnds store.Millis
	used        *atomic.Int64
	disabled    bool
	// revoked and disabledAt are when the token was revoked, and when its creator was last disabled.
	revoked, disabledAt store.Millis
	// A caller has the rights that both give: those of the user, and those of the token.
	held, limit grants
}

// Server is the caller of what the server does by itself, and Host of what is run on its host. No user can have their names.
var (
	Server = &Principal{User: "(server)", held: unlimited, limit: unlimited}
	Host   = &Principal{User: "(host)", held: unlimited, limit: unlimited}
)

// From is the caller of one request.
func (p Principal) From(origin Origin) *Principal {
	p.origin = origin
	return &p
}

// InPerson says whether the caller is its user, and no token that the user has made for a job.
func (p *Principal) InPerson() bool { return p.TokenID == 0 || p.tokenRole == Personal }

// Actor is how history names the caller.
func (p *Principal) Actor() string {
	if p.InPerson() {
		return p.User
	}
	return p.User + " (token " + p.tokenName + ")"
}

// Record adds what the caller did to the audit log. The scope may be a pattern, or empty.
func (p *Principal) Record(q store.Queries, action, scope, format string, args ...any) error {
	return q.Record(p.Did(action, scope, format, args...))
}

// Did is the record that Record would add.
func (p *Principal) Did(action, scope, format string, args ...any) store.AuditRecord {
	return store.AuditRecord{
		Actor: p.User, Token: p.tokenName, Address: p.origin.Address, RequestID: p.origin.RequestID,
		Action: action, Scope: scope, Detail: fmt.Sprintf(format, args...),
	}
}

// Member says whether the caller acts for a person, as a client or a monitor does not.
func (p *Principal) Member() bool { return p.tokenRole != Client && p.tokenRole != Monitor }

func (p *Principal) rights(scope wire.Scope) Right { return p.held.on(scope) & p.limit.on(scope) }

// Can says whether the caller has one of the rights on a scope, or on all that a pattern matches.
func (p *Principal) Can(rights Right, scope wire.Scope) bool { return p.rights(scope)&rights != 0 }

// CanWithin says whether the caller has one of the rights on some part of a pattern.
func (p *Principal) CanWithin(rights Right, pattern Pattern) bool {
	return p.held.within(pattern)&p.limit.within(pattern)&rights != 0
}

// Sees says whether the caller may know of the scope.
func (p *Principal) Sees(scope wire.Scope) bool { return p.Can(View|Fetch, scope) }

// Reach selects, in the store, the scopes on which the caller has a right.
func (p *Principal) Reach(right Right) (reach store.Reach) {
	for _, gs := range []grants{p.held, p.limit} {
		if patterns := gs.patterns(right); !slices.Contains(patterns, Everywhere.String()) {
			reach = append(reach, patterns)
		}
	}
	return reach
}

// RoleOn is the caller's highest role on a scope.
func (p *Principal) RoleOn(scope wire.Scope) string { return highestRole(p.rights(scope)) }

// Check refuses a caller who lacks one right on a scope or a pattern, whether or not it exists.
func (p *Principal) Check(right Right, scope wire.Scope) error {
	if p.Can(right, scope) {
		return nil
	}
	need := problem.Fixed(needs[right])
	if right != Administer && right != Watch {
		need = problem.Say("%s on %.200s", need, scope)
	}
	switch {
	case p.limit.on(scope)&right != 0:
		return problem.Refuse(problem.Forbidden, "this needs %s, which %s does not have", need, p.User)
	case roleRights[p.tokenRole]&right != 0:
		return problem.Refuse(problem.Forbidden, "the token %q is for %s, not for %.200s", p.tokenName, strings.Join(p.limit.patterns(right), ", "), scope)
	}
	return problem.Refuse(problem.Forbidden, "this needs %s, and the token %q has the role %s", need, p.tokenName, p.tokenRole)
}

// CheckAdmin refuses a caller who is no admin.
func (p *Principal) CheckAdmin() error { return p.Check(Administer, wire.Scope(Everywhere)) }

// CheckAnywhere refuses a caller who has a right on no scope at all.
func (p *Principal) CheckAnywhere(right Right) error {
	if p.CanWithin(right, Everywhere) {
		return nil
	}
	return p.Check(right, wire.Scope(Everywhere))
}

// CheckRevealsAll refuses a caller who may not reveal the secrets of a revision and of all its ancestors.
// Whatever carries secrets out of a scope needs that. purpose completes "… needs the right".
func (p *Principal) CheckRevealsAll(q store.Queries, scope store.Scope, revision int64, purpose string) error {
	if p.Can(Reveal, wire.Scope(Everywhere)) {
		return nil
	}
	ancestors, err := q.Ancestors(scope.ID, revision)
	if err != nil {
		return err
	}
	return p.CheckRevealsLine(scope.Name(), ancestors, purpose)
}

// CheckRevealsLine is CheckRevealsAll for ancestors that have been read.
func (p *Principal) CheckRevealsLine(scope wire.Scope, ancestors []release.Ancestor, purpose string) error {
	if !p.Can(Reveal, scope) {
		return problem.Refuse(problem.Forbidden, "%s needs the right to reveal secrets on %s",
			problem.Fixed(purpose), scope)
	}
	for _, ancestor := range ancestors {
		if !p.Can(Reveal, ancestor.Scope) {
			return problem.Refuse(problem.Forbidden,
				"%s needs the right to reveal secrets on every scope that %s inherits from", problem.Fixed(purpose), scope)
		}
	}
	return nil
}

// hash is what is stored of a token or a cookie. Both are random, so a fast hash is enough.
func hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
