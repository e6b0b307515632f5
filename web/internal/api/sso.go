package api

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
	"github.com/rollcall-config/rollcall/web/internal/sso"
)

const (
	ssoPath = adminapi.BasePath + "/session/sso"
	// SSOCallbackPath is where the provider sends a browser back to.
	SSOCallbackPath = ssoPath + "/callback"

	// The browser keeps its attempt, so that any replica can finish it.
	attemptCookie   = "rollcall_sso"
	attemptLifetime = 10 * time.Minute
	maxNextLength   = 1000
)

func (a *API) registerSSO(router gin.IRouter) {
	configured := func(c *gin.Context) {
		if a.SSO == nil {
			refusal.Abort(c, problem.Refuse(problem.NotFound, "this server has no single sign-on"), a.Logger)
		}
	}
	router.GET(ssoPath, configured, a.beginSSO)
	router.GET(SSOCallbackPath, configured, a.finishSSO)
}

func (a *API) beginSSO(c *gin.Context) {
	next := c.Query("next")
	if len(next) > maxNextLength {
		next = ""
	}
	address, attempt, err := a.SSO.Begin(c.Request.Context())
	if err != nil {
		a.returnToConsole(c, next, err)
		return
	}
	kept := url.Values{"state": {attempt.State}, "nonce": {attempt.Nonce}, "verifier": {attempt.Verifier}, "next": {next}}
	a.setCookie(c, attemptCookie, kept.Encode(), attemptLifetime)
	c.Redirect(http.StatusFound, address)
}

var errDenied = errors.New("the provider denied the login")

func (a *API) finishSSO(c *gin.Context) {
	var kept url.Values
	if cookie, err := c.Request.Cookie(attemptCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // what is missing then fails the check of the state
	}
	a.setCookie(c, attemptCookie, "", -time.Second)
	if c.Query("error") != "" {
		a.returnToConsole(c, kept.Get("next"), errDenied)
		return
	}
	ctx, attempt := c.Request.Context(), sso.Attempt{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	identity, err := a.SSO.Finish(ctx, attempt, c.Query("state"), c.Query("code"))
	if err == nil {
		var cookie string
		if cookie, err = a.Directory.LogInAs(ctx, originOf(c), identity); err == nil {
			a.setCookie(c, cookieName, cookie, access.SessionLifetime)
		}
	}
	a.returnToConsole(c, kept.Get("next"), err)
}

// returnToConsole takes only a path and a query from next, so that it leads to no other site.
func (a *API) returnToConsole(c *gin.Context, next string, failure error) {
	target := a.Public
	if given, err := url.Parse(next); err == nil {
		target.Path, target.RawQuery = target.Path+"/"+strings.TrimLeft(given.Path, "/"), given.RawQuery
	}
	if failure != nil {
		a.Logger.Warn("a single sign-on failed", "request", originOf(c).RequestID, "error", failure)
		query := target.Query()
		query.Set("ssoError", ssoError(failure))
		target.RawQuery = query.Encode()
	}
	c.Redirect(http.StatusFound, target.String())
}

func ssoError(err error) string {
	if refused, is := errors.AsType[*problem.Error](err); is {
		return cmp.Or(map[adminapi.Code]string{problem.Forbidden: "disabled", problem.Exists: "name", problem.Invalid: "name"}[refused.Code], "failed")
	}
	switch {
	case errors.Is(err, errDenied):
		return "denied"
	case errors.Is(err, sso.ErrStale):
		return "expired"
	}
	return "failed"
}
