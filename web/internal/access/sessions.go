package access

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/netip"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// SessionLifetime is how long a login lasts.
const SessionLifetime = 24 * time.Hour

// The limits on wrong passwords within failureWindow, over all replicas. The one on a name from
// anywhere is the highest, so that a stranger cannot easily lock a user out.
const (
	failureWindow        = 15 * time.Minute
	maxFailuresOfPair    = 5
	maxFailuresOfAddress = 30
	maxFailuresOfName    = 50
)

// LogIn checks a password, and returns the value of a new session's cookie.
func (d *Directory) LogIn(ctx context.Context, origin Origin, credentials adminapi.Credentials) (cookie string, err error) {
	err = d.withPassword(ctx, origin, credentials, func(tx *store.Tx, user store.User) error {
		cookie, err = startSession(tx, origin, user, "with a password")
		return err
	})
	return cookie, err
}

func startSession(tx *store.Tx, origin Origin, user store.User, how string) (string, error) {
	user.LastLogin = store.Now()
	if err := tx.SaveUser(&user); err != nil {
		return "", err
	}
	cookie := rand.Text()
	if err := tx.CreateSession(store.Session{Hash: hash(cookie), UserID: user.ID, Expires: store.Now().Add(SessionLifetime)}); err != nil {
		return "", err
	}
	return cookie, Principal{User: user.Name}.From(origin).Record(tx.Queries, "session.login", "", "%s", how)
}

// withPassword does work if the password is right. Whether or not the user exists, a failure counts and takes as long.
func (d *Directory) withPassword(ctx context.Context, origin Origin, credentials adminapi.Credentials, work func(*store.Tx, store.User) error) error {
	select {
	case d.hashing <- struct{}{}:
		defer func() { <-d.hashing }()
	case <-ctx.Done():
		return problem.Refuse(problem.TooMany, "too many logins are waiting; try again")
	}
	q, name := d.store.With(ctx), store.Storable(credentials.Username)
	attempt := store.LoginFailure{NameHash: hashName(name), Address: network(origin.Address), Created: store.Now()}
	since := store.Now().Add(-failureWindow)
	if err := d.checkFailures(q, attempt, since); err != nil {
		return err
	}
	checked, _, err := lookUp(q, name)
	if err != nil {
		return err
	}
	right := passwordMatches(checked.PasswordHash, credentials.Password)
	err = d.write(ctx, func(tx *store.Tx) error {
		user, _, err := lookUp(tx.Queries, name)
		if err != nil {
			return err
		}
		if right = right && user.PasswordHash == checked.PasswordHash && !user.Disabled; !right {
			who := Principal{User: cmp.Or(user.Name, "(unknown)")}.From(origin)
			return cmp.Or(tx.AddLoginFailure(attempt, since), who.Record(tx.Queries, "session.refused", "", "a wrong password, or a user who is disabled"))
		}
		if err := tx.ClearLoginFailures(attempt.NameHash, attempt.Address); err != nil {
			return err
		}
		return work(tx, user)
	})
	if err == nil && !right {
		return errWrongPassword
	}
	if !right {
		d.unstored = append(d.unstored, attempt)
	}
	return err
}

var errWrongPassword = problem.Refuse(problem.Unauthorized, "the user name or the password is wrong")

// network takes an IPv6 host's /64 for one address, since it can use them all.
func network(address string) string {
	if parsed, err := netip.ParseAddr(address); err == nil && parsed.Unmap().Is6() {
		return netip.PrefixFrom(parsed, 64).Masked().String()
	}
	return address
}

func (d *Directory) checkFailures(q store.Queries, attempt store.LoginFailure, since store.Millis) error {
	failures, err := q.LoginFailures(attempt.NameHash, attempt.Address, since)
	d.unstored = slices.DeleteFunc(d.unstored, func(failure store.LoginFailure) bool { return failure.Created <= since })
	for _, failure := range d.unstored {
		if failure.NameHash == attempt.NameHash || failure.Address == attempt.Address {
			failures = append(failures, failure)
		}
	}
	var ofName, ofAddress int
	for _, failure := range failures {
		if failure.NameHash == attempt.NameHash {
			ofName++
		}
		if failure.Address == attempt.Address {
			ofAddress++
		}
	}
	if ofBoth := ofName + ofAddress - len(failures); ofBoth >= maxFailuresOfPair || ofAddress >= maxFailuresOfAddress || ofName >= maxFailuresOfName {
		return problem.Refuse(problem.TooMany, "too many wrong passwords: wait up to %.0f minutes, or have an admin reset the password", failureWindow.Minutes())
	}
	return err
}

// ChangePassword replaces the caller's password. The session of cookie, which may be empty, goes on.
func (d *Directory) ChangePassword(ctx context.Context, caller *Principal, cookie string, change adminapi.PasswordChange) error {
	if !caller.unrestricted() {
		return problem.Refuse(problem.Forbidden, "the token %q cannot change its creator's password: log in", caller.tokenName)
	}
	if utf8.RuneCountInString(change.New) < MinPasswordLength {
		return problem.Refuse(problem.Invalid, "a password has at least %d characters", MinPasswordLength).At("new")
	}
	err := d.withPassword(ctx, caller.origin, adminapi.Credentials{Username: caller.User, Password: change.Current}, func(tx *store.Tx, user store.User) error {
		return setPassword(tx, caller, user, hashPassword(change.New), hash(cookie))
	})
	if errors.Is(err, errWrongPassword) { // 401 would say that the session has ended
		return problem.Refuse(problem.Invalid, "the current password is wrong").At("current")
	}
	return err
}

// AuthenticateSession finds the caller that a cookie stands for.
func (d *Directory) AuthenticateSession(ctx context.Context, cookie string) (*Principal, error) {
	user, found, err := d.store.With(ctx).SessionUser(hash(cookie))
	if err != nil {
		return nil, err
	}
	if !found || user.Disabled {
		return nil, problem.Refuse(problem.Unauthorized, "the session has ended: log in again")
	}
	// The login, or a grant, may just have been made on another replica.
	err = d.reread.Do(ctx)
	return d.User(user.Name), err
}

// LogOut ends the cookie's session or, with no cookie, the caller's personal token.
func (d *Directory) LogOut(ctx context.Context, caller *Principal, cookie string) error {
	if cookie == "" && caller.tokenRole != Personal {
		return problem.Refuse(problem.Invalid, "the token %q is no login: revoke it instead", caller.tokenName)
	}
	if cookie == "" {
		return d.RevokeToken(ctx, caller, caller.tokenName)
	}
	return d.store.Write(ctx, func(tx *store.Tx) error {
		return cmp.Or(tx.DeleteSession(hash(cookie)), caller.Record(tx.Queries, "session.logout", "", ""))
	})
}

// CSRFToken is what a write must send beside the cookie. Another site can neither read nor derive it.
func CSRFToken(cookie string) string { return hash("csrf " + cookie) }
