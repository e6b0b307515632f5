package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// MinAdminTokenLength is the shortest token that the server's settings may give.
const MinAdminTokenLength = 24

// SettingsTokenName is how records name that token. No created token can have this name.
const SettingsTokenName = "(settings)"

var settingsPrincipal = &Principal{User: AdminUser, tokenName: SettingsTokenName, tokenRole: Admin, held: unlimited, limit: unlimited, used: new(atomic.Int64)}

// Directory holds users, grants and tokens in memory, so that instances are served while the database is down.
type Directory struct {
	store    *store.Store
	settings string // the hash of the settings' token
	known    atomic.Pointer[roster]
	reread   *loop.Coalescer
	// hashing admits one password check at a time, so that logins cannot take the memory and cores that delivery needs.
	hashing chan struct{}
	// unstored are the wrong passwords that the database has not taken. A full one may still take a right one's
	// session, so without these guesses would have no limit. Only whoever holds hashing touches it.
	unstored []store.LoginFailure
	// notedUses is the last use that has been stored of each secret, by its hash. Only NoteUses touches it.
	notedUses map[string]int64
}

// roster is the directory at one reading.
type roster struct {
	// counters are the store's, without Changes.
	counters store.Counters
	users    map[string]*member
	// byHash has a caller for each secret, so a token that has been rotated has several.
	byHash map[string]*Principal
	// byCredential has the same callers. Both include revoked ones, so that their holders can be told.
	byCredential map[Credential]*Principal
	signers      []signer
	replaced     chan struct{}
}

type member struct {
	store.User
	groups  []string
	granted []store.Grant
	grants  grants
}

type signer struct {
	*Principal
	secret []byte
}

// NewDirectory also accepts adminToken, unless it is empty. That one is never stored, so it ends with its setting.
func NewDirectory(st *store.Store, adminToken string) *Directory {
	d := &Directory{store: st, hashing: make(chan struct{}, 1), notedUses: map[string]int64{}}
	if adminToken != "" {
		d.settings = hash(adminToken)
	}
	d.known.Store(&roster{replaced: make(chan struct{})})
	d.reread = loop.NewCoalescer(d.load)
	return d
}

// Bearer is the token in an Authorization header, or empty.
func Bearer(header string) string {
	if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Authenticate finds the caller that a token stands for.
func (d *Directory) Authenticate(ctx context.Context, token string) (*Principal, error) {
	if token == "" {
		return nil, problem.Refuse(problem.Unauthorized, "no token was sent: set ROLLCALL_TOKEN, or send the header Authorization: Bearer TOKEN")
	}
	if principal := d.holder(token); principal != nil {
		return principal.use()
	}
	if err := d.reread.Do(ctx); err != nil { // another replica may just have created it
		return nil, err
	}
	return d.recognize(token)
}

func (d *Directory) recognize(token string) (*Principal, error) {
	principal := d.holder(token)
	if principal == nil {
		return nil, problem.Refuse(problem.Unauthorized, "the token is wrong, or has been revoked")
	}
	return principal.use()
}

// MayFetch checks a token that has been authenticated before. It never waits for the database.
func (d *Directory) MayFetch(token string, scope wire.Scope) bool {
	principal := d.holder(token)
	if principal == nil {
		return false
	}
	_, err := principal.use()
	return err == nil && principal.Can(Fetch, scope)
}

// Fetchers lists the ids of the tokens that may fetch a scope now.
func (d *Directory) Fetchers(scope wire.Scope) map[int64]bool {
	ids := map[int64]bool{settingsPrincipal.TokenID: d.settings != ""}
	for _, principal := range d.known.Load().byHash {
		if principal.checkGood(store.Now()) == nil && principal.Can(Fetch, scope) {
			ids[principal.TokenID] = true
		}
	}
	return ids
}

func (d *Directory) holder(token string) *Principal {
	hashed := hash(token)
	if hashed == d.settings {
		return settingsPrincipal
	}
	return d.known.Load().byHash[hashed]
}

// AuthenticateSigned finds the signing token, among those for some part of the pattern, whose secret verify accepts.
// The caller must still check the scope.
func (d *Directory) AuthenticateSigned(within Pattern, verify func(secret []byte) bool) (*Principal, error) {
	refusal := error(problem.Refuse(problem.Unauthorized, "the signature matches no access key"))
	for _, s := range d.known.Load().signers {
		if s.limit.within(within)&Fetch != 0 && verify(s.secret) {
			if _, refusal = s.use(); refusal == nil {
				return s.Principal, nil
			}
		}
	}
	return nil, refusal
}

// Anonymous is a client without a token, who may fetch the scopes that match the patterns. Its TokenID is 0.
func Anonymous(patterns []Pattern) *Principal {
	p := &Principal{User: "(anonymous)", tokenName: "(none)", tokenRole: Client, held: unlimited}
	for _, pattern := range patterns {
		p.limit = append(p.limit, grant{Fetch, pattern})
	}
	return p
}

// use refuses a token that is no longer good, and notes the use of one that is.
func (p *Principal) use() (*Principal, error) {
	now := store.Now()
	if err := p.checkGood(now); err != nil {
		return nil, err
	}
	if int64(now)-p.used.Load() > time.Minute.Milliseconds() {
		p.used.Store(int64(now))
	}
	return p, nil
}

// NoteUses stores the last use of each token that has been used since the last call. Calls must not overlap.
func (d *Directory) NoteUses(ctx context.Context) (err error) {
	for hashed, p := range d.known.Load().byHash {
		if used := p.used.Load(); used > d.notedUses[hashed] {
			if err = d.store.With(ctx).NoteTokenUse(p.TokenID, p.overlapEnds != 0, store.Millis(used)); err != nil {
				break
			}
			d.notedUses[hashed] = used
		}
	}
	return err
}

// User is a user as a caller, with all their rights. One who is unknown or disabled has none.
func (d *Directory) User(name string) *Principal {
	p := &Principal{User: name, limit: unlimited}
	if m := d.known.Load().users[name]; m != nil && !m.Disabled {
		p.userID, p.held = m.ID, m.grants
	}
	return p
}

// Token is a token as a caller, even if it has expired. One that is revoked is refused.
func (d *Directory) Token(ctx context.Context, id int64) (*Principal, error) {
	if err := d.reread.Do(ctx); err != nil { // another replica may just have created it
		return nil, err
	}
	for _, p := range d.known.Load().byHash {
		if p.TokenID == id && p.overlapEnds == 0 && p.revoked == 0 {
			return p, nil
		}
	}
	return nil, problem.Refuse(problem.Unauthorized, "its token has been revoked")
}

// Describe fills in what a session says of its caller.
func (d *Directory) Describe(p *Principal) adminapi.Session {
	session := adminapi.Session{Name: p.Actor(), User: p.User, Role: highestRole(p.held.within(Everywhere) & p.limit.within(Everywhere))}
	if m := d.known.Load().users[p.User]; m != nil && p.Member() {
		session.Password = m.PasswordHash != ""
		for _, row := range m.granted {
			session.Grants = append(session.Grants, adminapi.Grant(row))
		}
	}
	return session
}

// Changed closes when a user, a grant or a token next changes. Whoever holds a request open then authenticates it again.
func (d *Directory) Changed() <-chan struct{} { return d.known.Load().replaced }

// Follow reads the directory again if the counters say that it has changed.
func (d *Directory) Follow(ctx context.Context, counters store.Counters) error {
	if counters.Changes = 0; counters == d.known.Load().counters {
		return nil
	}
	return d.reread.Do(ctx)
}

// write commits a change, which holds here at once, and on other replicas when they next follow the store.
func (d *Directory) write(ctx context.Context, work func(*store.Tx) error) error {
	if err := d.store.Write(ctx, work); err != nil {
		return err
	}
	_ = d.reread.Do(ctx) // the change is made, and following the store will bring it
	return nil
}

func (d *Directory) load(ctx context.Context) error {
	q, old := d.store.With(ctx), d.known.Load()
	counters, err := q.Counters()
	if counters.Changes = 0; err != nil || counters == old.counters {
		return err
	}
	next := &roster{
		counters: counters, byHash: map[string]*Principal{}, byCredential: map[Credential]*Principal{},
		replaced: make(chan struct{}),
	}
	if next.users, err = loadMembers(q); err != nil {
		return err
	}
	tokens, err := q.TokensToKnow(store.Now().Add(-rememberRevoked))
	if err != nil {
		return err
	}
	for _, row := range tokens {
		for _, secret := range secretsOf(row) {
			p := tokenPrincipal(row, next.users[row.Creator])
			p.SecretNumber, p.secretHash, p.overlapEnds = secret.Number, secret.Hash, secret.Ends
			next.byCredential[p.credential()] = p
			if earlier := old.byHash[secret.Hash]; earlier != nil {
				p.used = earlier.used
			}
			if next.byHash[secret.Hash] = p; len(secret.Signing) > 0 && d.store.HasKey() {
				key, err := d.store.Unseal(signingKey, secret.Signing)
				if err != nil {
					return err
				}
				next.signers = append(next.signers, signer{p, key})
			}
		}
	}
	close(d.known.Swap(next).replaced)
	return nil
}

func loadMembers(q store.Queries) (map[string]*member, error) {
	users, usersErr := q.Users()
	groups, groupsErr := q.Groups()
	rows, grantsErr := q.Grants()
	if err := errors.Join(usersErr, groupsErr, grantsErr); err != nil {
		return nil, err
	}
	groupsOf := map[string][]string{}
	for _, group := range groups {
		for _, name := range group.Members {
			groupsOf[name] = append(groupsOf[name], groupSubject+group.Name)
		}
	}
	bySubject := map[string][]store.Grant{}
	for _, row := range append(rows, builtInGrant) {
		bySubject[row.Subject] = append(bySubject[row.Subject], row)
	}
	members := map[string]*member{}
	for _, user := range users {
		m := &member{User: user, groups: groupsOf[user.Name]}
		for _, name := range user.SSOGroups {
			m.groups = append(m.groups, ssoSubject+name)
		}
		for _, subject := range slices.Concat([]string{userSubject + user.Name}, m.groups) {
			for _, row := range bySubject[subject] {
				m.granted, m.grants = append(m.granted, row), append(m.grants, newGrant(row.Role, row.Reveal, row.Scope))
			}
		}
		members[user.Name] = m
	}
	return members, nil
}

func tokenPrincipal(row store.Token, creator *member) *Principal {
	p := &Principal{User: row.Creator, TokenID: row.ID, tokenName: row.Name, tokenRole: row.Role, expires: row.Expires, used: new(atomic.Int64), limit: tokenLimit(row)}
	p.revoked, p.disabled = row.Revoked, creator == nil || creator.Disabled
	if creator != nil {
		p.userID, p.disabledAt = creator.ID, creator.DisabledAt
	}
	if p.disabled || p.revoked != 0 {
		return p
	}
	// A fleet does not lose its config because the person who set it up has moved to another team.
	if p.held = unlimited; p.Member() {
		p.held = creator.grants
	}
	return p
}

// secretsOf lists a token's newest secret, which has no end of its own, and then the old ones.
func secretsOf(row store.Token) []store.OldSecret {
	return append([]store.OldSecret{{Number: row.SecretNumber, Hash: row.Hash, Signing: row.Signing}}, row.OldSecrets...)
}

func tokenLimit(row store.Token) (limit grants) {
	for _, scope := range tokenScopes(row) {
		limit = append(limit, newGrant(row.Role, row.Reveal, scope.String()))
	}
	return limit
}

func tokenScopes(row store.Token) (scopes []wire.Scope) {
	if len(row.Scopes) == 0 {
		return []wire.Scope{wire.Scope(Everywhere)}
	}
	for _, text := range row.Scopes {
		scopes = append(scopes, Split(text))
	}
	return scopes
}
