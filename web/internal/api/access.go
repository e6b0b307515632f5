package api

import (
	"crypto/subtle"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/version"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
)

const cookieName = "rollcall_session"

var sameOrigin http.CrossOriginProtection

// admit says who is calling, if they may call the route.
func (a *API) admit(c *gin.Context, route adminapi.Route) (*access.Principal, error) {
	if route.Access == adminapi.Anyone {
		if sameOrigin.Check(c.Request) != nil {
			return nil, adminapi.Refuse(adminapi.Forbidden, "the request came from another site; a proxy in front of the server must pass the Host header on")
		}
		return nil, nil
	}
	caller, err := a.authenticate(c)
	if err != nil {
		return nil, err
	}
	if route.Access == adminapi.ScopeClients {
		return caller, caller.CheckReads(wire.Scope{App: c.Param("app"), Version: c.Param("version"), Env: c.Param("env")})
	}
	return caller, caller.CheckRole(access.Admin)
}

func (a *API) authenticate(c *gin.Context) (*access.Principal, error) {
	cookie := sessionCookie(c)
	if cookie == "" {
		return a.Tokens.Authenticate(c.Request.Context(), access.Bearer(c.GetHeader("Authorization")))
	}
	caller, err := a.Sessions.Authenticate(c.Request.Context(), cookie)
	if err == nil && c.Request.Method != http.MethodGet && subtle.ConstantTimeCompare([]byte(c.GetHeader(adminapi.CSRFHeader)), []byte(access.CSRFToken(cookie))) != 1 {
		return nil, adminapi.Refuse(adminapi.Forbidden, "the header %s is missing or belongs to another session: reload the page", adminapi.CSRFHeader)
	}
	return caller, err
}

// sessionCookie is empty if the request has a token, which then decides alone.
func sessionCookie(c *gin.Context) string {
	cookie, err := c.Request.Cookie(cookieName)
	if err != nil || access.Bearer(c.GetHeader("Authorization")) != "" {
		return ""
	}
	return cookie.Value
}

func setCookie(c *gin.Context, value string, lifetime time.Duration) {
	http.SetCookie(c.Writer, &http.Cookie{
		Name: cookieName, Value: value, Path: "/", MaxAge: int(lifetime.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// A forged header can only make the cookie stricter.
		Secure: c.Request.TLS != nil || c.GetHeader("X-Forwarded-Proto") == "https",
	})
}

func (a *API) describeSession(caller *access.Principal, cookie string) adminapi.Session {
	session := adminapi.Session{Name: caller.Actor(), Role: caller.Role, Version: version.String(), ZooKeeper: a.ZooKeeper, Secrets: a.Store.HasKey()}
	if cookie != "" {
		session.CSRFToken = access.CSRFToken(cookie)
	}
	return session
}

func (a *API) registerAccess() {
	handle(a, adminapi.LogIn, func(c call, in adminapi.WithBody[adminapi.Credentials]) (adminapi.Session, error) {
		cookie, err := a.Sessions.LogIn(c, in.Body)
		if err != nil {
			return adminapi.Session{}, err
		}
		caller, err := a.Sessions.Authenticate(c, cookie)
		if err != nil {
			return adminapi.Session{}, err
		}
		setCookie(c.http, cookie, access.SessionLifetime)
		return a.describeSession(caller, cookie), nil
	})
	handle(a, adminapi.GetSession, func(c call, _ adminapi.None) (adminapi.Session, error) {
		return a.describeSession(c.caller, sessionCookie(c.http)), nil
	})
	handle(a, adminapi.LogOut, func(c call, _ adminapi.None) (adminapi.None, error) {
		setCookie(c.http, "", -time.Second)
		return done(a.Sessions.LogOut(c, sessionCookie(c.http)))
	})
	handle(a, adminapi.ListTokens, func(c call, _ adminapi.None) (adminapi.TokenList, error) { return a.Tokens.List(c) })
	handle(a, adminapi.CreateToken, func(c call, in adminapi.WithBody[adminapi.TokenRequest]) (adminapi.NewToken, error) {
		return a.Tokens.Create(c, c.caller, in.Body)
	})
	handle(a, adminapi.RevokeToken, func(c call, in adminapi.TokenPath) (adminapi.None, error) { return done(a.Tokens.Revoke(c, in.Name)) })
	handle(a, adminapi.ListReveals, func(c call, page adminapi.Page) (adminapi.RevealList, error) { return catalog.Reveals(c.q, page) })
}
