package api

import (
	"cmp"
	"crypto/subtle"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

var sameOrigin http.CrossOriginProtection

var neededRight = map[adminapi.Access]access.Right{
	adminapi.Owners: access.Own, adminapi.Publishers: access.Publish, adminapi.Editors: access.Draft,
	adminapi.Revealers: access.Reveal, adminapi.Viewers: access.View, adminapi.ScopeClients: access.View,
}

// admit says who is calling, if they may call the route.
func (a *API) admit(c *gin.Context, route adminapi.Route) (*access.Principal, error) {
	if route.Access == adminapi.Anyone {
		if sameOrigin.Check(c.Request) != nil && c.GetHeader("Origin") != a.Public.Scheme+"://"+a.Public.Host {
			return nil, problem.Refuse(problem.Forbidden, "the request came from another site; behind a proxy, start the server with --public-url")
		}
		return nil, nil
	}
	caller, err := a.authenticate(c)
	if err != nil {
		return nil, err
	}
	caller = caller.From(originOf(c))
	scope := wire.Scope{App: cmp.Or(c.Param("app"), "*"), Version: cmp.Or(c.Param("version"), "*"), Env: cmp.Or(c.Param("env"), "*")}
	switch {
	case route.Access == adminapi.Callers, route.Access == adminapi.Members && caller.Member():
		return caller, nil
	case route.Access == adminapi.Members:
		return nil, caller.CheckAnywhere(access.View)
	case route.Access == adminapi.ScopeClients && !caller.Member():
		return caller, caller.Check(access.Fetch, scope)
	}
	return caller, caller.Check(cmp.Or(neededRight[route.Access], access.Administer), scope)
}

func originOf(c *gin.Context) access.Origin {
	return access.Origin{Address: c.ClientIP(), RequestID: c.Writer.Header().Get(refusal.RequestIDHeader)}
}

func (a *API) authenticate(c *gin.Context) (*access.Principal, error) {
	cookie := sessionCookie(c)
	if cookie == "" {
		return a.Directory.Authenticate(c.Request.Context(), access.Bearer(c.GetHeader("Authorization")))
	}
	caller, err := a.Directory.AuthenticateSession(c.Request.Context(), cookie)
	if err == nil && c.Request.Method != http.MethodGet && subtle.ConstantTimeCompare([]byte(c.GetHeader(adminapi.CSRFHeader)), []byte(access.CSRFToken(cookie))) != 1 {
		return nil, problem.Refuse(problem.Forbidden, "the header %s is missing or belongs to another session: reload the page", adminapi.CSRFHeader)
	}
	return caller, err
}
