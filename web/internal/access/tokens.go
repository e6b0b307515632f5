package access

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// MinAdminTokenLength is the shortest token that the server's settings may give.
const MinAdminTokenLength = 24

// SettingsTokenName is how the roll call names that token. No created token can have this name.
const SettingsTokenName = "(settings)"

// Tokens checks bearer tokens from memory, so that instances are served while the database is down.
type Tokens struct {
	store    *store.Store
	settings string // the hash of the settings' token
	known    atomic.Pointer[knownTokens]
	reread   *loop.Coalescer
}

type knownTokens struct {
	// counters are the store's, without Changes.
	counters store.Counters
	byHash   map[string]*Principal
	replaced chan struct{}
}

// NewTokens also accepts adminToken, unless it is empty. That one is never stored, so it ends with its setting.
func NewTokens(st *store.Store, adminToken string) *Tokens {
	tokens := &Tokens{store: st}
	if adminToken != "" {
		tokens.settings = hash(adminToken)
	}
	tokens.known.Store(&knownTokens{replaced: make(chan struct{})})
	tokens.reread = loop.NewCoalescer(tokens.load)
	return tokens
}

// Bearer is the token in an Authorization header, or empty.
func Bearer(header string) string {
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Authenticate finds the caller that a token stands for.
func (t *Tokens) Authenticate(ctx context.Context, token string) (*Principal, error) {
	if token == "" {
		return nil, adminapi.Refuse(adminapi.Unauthorized, "no token was sent: set ROLLCALL_TOKEN, or send the header Authorization: Bearer TOKEN")
	}
	hashed := hash(token)
	if hashed == t.settings {
		return &Principal{User: AdminUser, Role: Admin}, nil
	}
	principal := t.known.Load().byHash[hashed]
	if principal == nil { // another replica may just have created it
		if err := t.reread.Do(ctx); err != nil {
			return nil, err
		}
		principal = t.known.Load().byHash[hashed]
	}
	if principal == nil {
		return nil, adminapi.Refuse(adminapi.Unauthorized, "the token is wrong, or has been revoked")
	}
	if principal.expires != 0 && principal.expires <= store.Now() {
		return nil, adminapi.Refuse(adminapi.Unauthorized, "the token %q expired at %s", principal.tokenName, principal.expires.Time().Format(time.RFC3339))
	}
	return principal, nil
}

// Changed closes when a token is next made or revoked. Whoever holds a request open then authenticates it again.
func (t *Tokens) Changed() <-chan struct{} { return t.known.Load().replaced }

// Follow reads the tokens again if the counters say that they have changed.
func (t *Tokens) Follow(ctx context.Context, counters store.Counters) error {
	if counters.Changes = 0; counters == t.known.Load().counters {
		return nil
	}
	return t.reread.Do(ctx)
}

func (t *Tokens) load(ctx context.Context) error {
	q := t.store.With(ctx)
	counters, err := q.Counters()
	if counters.Changes = 0; err != nil || counters == t.known.Load().counters {
		return err
	}
	rows, err := q.Tokens()
	if err != nil {
		return err
	}
	known := &knownTokens{counters, make(map[string]*Principal, len(rows)), make(chan struct{})}
	for _, row := range rows {
		principal := &Principal{User: row.Creator, Role: row.Role, TokenID: row.ID, tokenName: row.Name, expires: row.Expires}
		if principal.scopes, err = parsePatterns(row.Scopes); err != nil {
			return err
		}
		known.byHash[row.Hash] = principal
	}
	close(t.known.Swap(known).replaced)
	return nil
}

func parsePatterns(texts []string) ([]Pattern, error) {
	var patterns []Pattern
	for _, text := range texts {
		pattern, err := ParsePattern(text)
		if err != nil {
			return nil, err
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// Create makes a token. Only the answer holds its secret.
func (t *Tokens) Create(ctx context.Context, caller *Principal, request adminapi.TokenRequest) (adminapi.NewToken, error) {
	row, err := newTokenRow(request)
	if err != nil {
		return adminapi.NewToken{}, err
	}
	secret := "rc_" + strings.ToLower(rand.Text())
	row.Hash, row.Creator = hash(secret), caller.User
	err = t.store.Write(ctx, func(tx *store.Tx) error {
		rows, err := tx.Tokens()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(rows, func(other store.Token) bool { return other.Name == row.Name }) {
			return adminapi.Refuse(adminapi.Exists, "a token named %q already exists: revoke it, or choose another name", row.Name)
		}
		return tx.SaveToken(row)
	})
	return adminapi.NewToken{Token: describe(row), Secret: secret}, err
}

func newTokenRow(request adminapi.TokenRequest) (store.Token, error) {
	row := store.Token{Name: request.Name, Role: request.Role, Created: store.Now()}
	if err := wire.CheckScopePart(request.Name); err != nil {
		return row, adminapi.Refuse(adminapi.Invalid, "the token's name %v", err)
	}
	if request.Role == Client && len(request.Scopes) == 0 {
		return row, adminapi.Refuse(adminapi.Invalid, "a client token needs a scope pattern, such as shop/*/prod")
	}
	if request.Role != Client && len(request.Scopes) > 0 {
		return row, adminapi.Refuse(adminapi.Invalid, "only a client token can be limited to scopes")
	}
	if request.ExpiresAt != nil {
		if row.Expires = store.At(*request.ExpiresAt); row.Expires <= row.Created {
			return row, adminapi.Refuse(adminapi.Invalid, "the token's expiry is in the past")
		}
	}
	patterns, err := parsePatterns(request.Scopes)
	for _, pattern := range patterns {
		row.Scopes = append(row.Scopes, pattern.String())
	}
	return row, err
}

// List describes the tokens that are not revoked.
func (t *Tokens) List(ctx context.Context) (adminapi.TokenList, error) {
	rows, err := t.store.With(ctx).Tokens()
	var list adminapi.TokenList
	for _, row := range rows {
		list.Tokens = append(list.Tokens, describe(row))
	}
	return list, err
}

// Revoke ends a token: here at once, and on other replicas when they next follow the store.
func (t *Tokens) Revoke(ctx context.Context, name string) error {
	err := t.store.Write(ctx, func(tx *store.Tx) error {
		rows, err := tx.Tokens()
		if err != nil {
			return err
		}
		at := slices.IndexFunc(rows, func(row store.Token) bool { return row.Name == name })
		if at < 0 {
			return adminapi.Refuse(adminapi.NotFound, "there is no token %.100q", name)
		}
		rows[at].Revoked = store.Now()
		return tx.SaveToken(rows[at])
	})
	if err != nil {
		return err
	}
	return t.reread.Do(ctx)
}

func describe(row store.Token) adminapi.Token {
	request := adminapi.TokenRequest{Name: row.Name, Role: row.Role, Scopes: row.Scopes, ExpiresAt: row.Expires.Optional()}
	return adminapi.Token{TokenRequest: request, CreatedBy: row.Creator, CreatedAt: row.Created.Time()}
}
