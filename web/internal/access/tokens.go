package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const (
	signingKey       = "an Apollo access key"
	minSigningLength = 8
	maxTokensOfAUser = 5000
)

// CreateToken makes a token that may do no more than the caller. Only the answer holds its secret.
func (d *Directory) CreateToken(ctx context.Context, caller *Principal, request adminapi.TokenRequest) (adminapi.NewToken, error) {
	row, err := newTokenRow(request)
	if err != nil {
		return adminapi.NewToken{}, err
	}
	secret := "rc_" + strings.ToLower(rand.Text())
	row.Hash, row.Creator = hash(secret), caller.User
	if request.Signing { // nobody learns the secret behind the hash, so it is no bearer token
		secret = cmp.Or(request.SigningSecret, strings.ToLower(rand.Text()))
		if row.Signing, err = d.store.Seal(signingKey, []byte(secret)); err != nil {
			return adminapi.NewToken{}, err
		}
	}
	err = d.write(ctx, func(tx *store.Tx) error {
		if err := checkMayCreate(tx.Queries, caller, row); err != nil {
			return err
		}
		if err := makeRoom(tx, row); err != nil {
			return err
		}
		if err := tx.SaveToken(row); err != nil {
			return err
		}
		return recordToken(tx, caller, "token.create", row)
	})
	return adminapi.NewToken{Token: describeToken(row), Secret: secret}, err
}

func newTokenRow(request adminapi.TokenRequest) (row store.Token, err error) {
	row = store.Token{Name: request.Name, Role: request.Role, Reveal: request.Reveal, Created: store.Now()}
	if request.ExpiresAt != nil {
		row.Expires = store.At(*request.ExpiresAt)
	}
	scoped := row.Role != Admin && row.Role != Monitor && row.Role != Personal
	invalid := func(field, format string, args ...any) (store.Token, error) {
		return row, problem.Refuse(problem.Invalid, format, args...).At(field)
	}
	switch badName := wire.CheckScopePart(row.Name); {
	case badName != nil:
		return invalid("name", "the token's name %v", badName)
	case scoped && len(request.Scopes) == 0:
		return invalid("scopes", "a token of the role %s needs a scope pattern, such as shop/*/prod", row.Role)
	case !scoped && len(request.Scopes) > 0:
		return invalid("scopes", "a token of the role %s cannot be limited to scopes", row.Role)
	case row.Reveal && (!scoped || row.Role == Client):
		return invalid("reveal", "the right to reveal is added only to the roles viewer, editor, publisher and owner")
	case request.Signing && row.Role != Client:
		return invalid("signing", "only a client token can sign")
	case request.SigningSecret != "" && (!request.Signing || len(request.SigningSecret) < minSigningLength):
		return invalid("signingSecret",
			"a signing secret is for a signing token, and has at least %d characters", minSigningLength)
	case request.ExpiresAt != nil && row.Expires <= row.Created:
		return invalid("expiresAt", "the token's expiry is in the past")
	case request.ExpiresAt != nil && store.TooFar(*request.ExpiresAt):
		return invalid("expiresAt",
			"the token's expiry is more than %d years away: leave it out for none", store.MaxYearsAhead)
	}
	row.Scopes, err = SpellPatterns(request.Scopes)
	return row, problem.At("scopes", err)
}

func checkMayCreate(q store.Queries, caller *Principal, row store.Token) error {
	switch row.Role {
	case Personal:
		if caller.tokenName != "" {
			return problem.Refuse(problem.Forbidden, "a personal token is made by logging in, not by another token")
		}
		return nil
	case Admin, Monitor:
		return caller.CheckAdmin()
	case Client:
		return checkMayDeliver(q, caller, row)
	}
	for _, g := range tokenLimit(row) {
		for _, right := range []Right{Own, Publish, Draft, View, Reveal} {
			if err := caller.Check(right, wire.Scope(g.scope)); err != nil && g.rights&right != 0 {
				return err
			}
		}
	}
	return nil
}

// checkMayDeliver treats a client token as a way to read every secret that its scopes hold or inherit.
func checkMayDeliver(q store.Queries, caller *Principal, row store.Token) error {
	for _, pattern := range tokenScopes(row) {
		if err := caller.Check(Reveal, pattern); err != nil {
			return err
		}
	}
	scopes, err := q.Scopes("")
	limit := tokenLimit(row)
	for _, scope := range scopes {
		if limit.on(scope.Name()) == 0 {
			continue
		}
		for _, revision := range []int64{scope.Stable, scope.Candidate} {
			if err := caller.CheckRevealsAll(q, scope, revision, "creating a client token"); err != nil {
				return err
			}
		}
	}
	return err
}

// makeRoom refuses a name that is taken, and clears away the creator's personal tokens that have expired.
func makeRoom(tx *store.Tx, row store.Token) error {
	others, err := tx.Tokens()
	count := 0
	for _, other := range others {
		switch mine := other.Creator == row.Creator; {
		case mine && other.Role == Personal && other.Expires != 0 && other.Expires < row.Created:
			other.Revoked = row.Created
			err = cmp.Or(err, tx.SaveToken(other))
		case other.Name == row.Name:
			return problem.Refuse(problem.Exists,
				"a token named %q already exists: revoke it, or choose another name", row.Name).At("name")
		case mine:
			count++
		}
	}
	if count >= maxTokensOfAUser {
		return problem.Refuse(problem.TooMany, "%s has reached the limit of %d tokens: revoke some", row.Creator, maxTokensOfAUser)
	}
	return err
}

// recordToken files the record under the token's scope if it has just one, where that scope's owners see it.
func recordToken(tx *store.Tx, caller *Principal, action string, row store.Token) error {
	terms := slices.Concat([]string{row.Name + ": " + row.Role}, row.Scopes)
	if row.Reveal {
		terms = append(terms, "reveal")
	}
	if row.Expires != 0 {
		terms = append(terms, "until "+row.Expires.Time().Format(time.RFC3339))
	}
	scope := ""
	if len(row.Scopes) == 1 {
		scope = row.Scopes[0]
	}
	return caller.Record(tx.Queries, action, scope, "%s", strings.Join(terms, ", "))
}

// manages says whether the caller may see and revoke a token: a person their own, a token itself and what it could have made.
func (p *Principal) manages(row store.Token) bool {
	if p.TokenID == row.ID || p.Can(Administer, wire.Scope(Everywhere)) || p.User == row.Creator && p.unrestricted() {
		return true
	}
	return len(row.Scopes) > 0 && !slices.ContainsFunc(tokenScopes(row), func(pattern wire.Scope) bool { return !p.Can(Own, pattern) })
}

// unrestricted says whether the caller has all of its user's rights.
func (p *Principal) unrestricted() bool { return p.limit.on(wire.Scope(Everywhere)) == ^Right(0) }

// Tokens describes the tokens that the caller manages. live counts instances by their token's id.
func (d *Directory) Tokens(ctx context.Context, caller *Principal, live map[int64]int) (adminapi.TokenList, error) {
	rows, err := d.store.With(ctx).Tokens()
	var list adminapi.TokenList
	for _, row := range rows {
		if known := d.known.Load().byHash[row.Hash]; known != nil {
			row.LastUsed = max(row.LastUsed, store.Millis(known.used.Load()))
		}
		if caller.manages(row) {
			described := describeToken(row)
			described.LiveInstances = live[row.ID]
			list.Tokens = append(list.Tokens, described)
		}
	}
	return list, err
}

// RevokeToken ends a token.
func (d *Directory) RevokeToken(ctx context.Context, caller *Principal, name string) error {
	return d.write(ctx, func(tx *store.Tx) error {
		revoked, err := revoke(tx, caller, func(row store.Token) bool { return row.Name == name && caller.manages(row) })
		if err == nil && revoked == 0 {
			return problem.Refuse(problem.NotFound, "there is no token %.100q among those that you manage", name)
		}
		return err
	})
}

func revoke(tx *store.Tx, caller *Principal, chosen func(store.Token) bool) (count int, err error) {
	rows, err := tx.Tokens()
	for _, row := range rows {
		if err == nil && chosen(row) {
			count, row.Revoked = count+1, store.Now()
			err = cmp.Or(tx.SaveToken(row), recordToken(tx, caller, "token.revoke", row))
		}
	}
	return count, err
}

func describeToken(row store.Token) adminapi.Token {
	terms := adminapi.TokenTerms{Name: row.Name, Role: row.Role, Scopes: row.Scopes, Reveal: row.Reveal, Signing: len(row.Signing) > 0, ExpiresAt: row.Expires.Optional()}
	return adminapi.Token{TokenTerms: terms, CreatedBy: row.Creator, CreatedAt: row.Created.Time(), LastUsedAt: row.LastUsed.Optional()}
}
