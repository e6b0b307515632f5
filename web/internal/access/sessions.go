package access

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// AdminUser is the user that the first start makes.
const AdminUser = "admin"

// SessionLifetime is how long a login lasts.
const SessionLifetime = 24 * time.Hour

// Sessions logs users in and out.
type Sessions struct {
	store *store.Store
	// hashing admits one password check at a time, so that logins cannot take the memory and cores that delivery needs.
	hashing chan struct{}
}

// NewSessions makes a Sessions.
func NewSessions(st *store.Store) *Sessions { return &Sessions{st, make(chan struct{}, 1)} }

// EnsureAdmin gives the admin the password or, if that is empty and there is no admin yet, a random one, which it returns.
func (s *Sessions) EnsureAdmin(ctx context.Context, password string) (generated string, err error) {
	err = s.store.Write(ctx, func(tx *store.Tx) error {
		user, found, err := tx.User(AdminUser)
		if err != nil || found && (password == "" || passwordMatches(user.PasswordHash, password)) {
			return err
		}
		if password == "" {
			generated = rand.Text()
			password = generated
		}
		user.Name, user.PasswordHash = AdminUser, hashPassword(password)
		return tx.SaveUser(user)
	})
	return generated, err
}

// LogIn checks a password, and returns the value of a new session's cookie.
func (s *Sessions) LogIn(ctx context.Context, credentials adminapi.Credentials) (string, error) {
	q := s.store.With(ctx)
	var user store.User
	if wire.CheckScopePart(credentials.Username) == nil {
		var err error
		if user, _, err = q.User(credentials.Username); err != nil {
			return "", err
		}
	}
	select {
	case s.hashing <- struct{}{}:
	case <-ctx.Done():
		return "", adminapi.Refuse(adminapi.TooMany, "too many logins are waiting; try again")
	}
	matches := passwordMatches(user.PasswordHash, credentials.Password)
	<-s.hashing
	if !matches {
		return "", adminapi.Refuse(adminapi.Unauthorized, "the user name or the password is wrong")
	}
	cookie := rand.Text()
	return cookie, q.CreateSession(store.Session{Hash: hash(cookie), UserID: user.ID, Expires: store.At(time.Now().Add(SessionLifetime))})
}

// Authenticate finds the caller that a cookie stands for.
func (s *Sessions) Authenticate(ctx context.Context, cookie string) (*Principal, error) {
	user, found, err := s.store.With(ctx).SessionUser(hash(cookie))
	if err != nil {
		return nil, err
	}
	if !found {
		return nil, adminapi.Refuse(adminapi.Unauthorized, "the session has ended: log in again")
	}
	return &Principal{User: user.Name, Role: Admin}, nil
}

// LogOut ends the cookie's session.
func (s *Sessions) LogOut(ctx context.Context, cookie string) error {
	return s.store.With(ctx).DeleteSession(hash(cookie))
}

// CSRFToken is what a write must send beside the cookie. Another site can neither read nor derive it.
func CSRFToken(cookie string) string { return hash("csrf " + cookie) }
