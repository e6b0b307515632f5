package compat

import (
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

// Door is one way in to a protocol: the server's listener, or one of the protocol's own.
type Door struct {
	Source    *Source
	Directory *access.Directory
	// Anonymous may be used without credentials from the ranges of AnonymousFrom.
	Anonymous     *access.Principal
	AnonymousFrom []netip.Prefix
	Logger        *slog.Logger
}

// Admit takes the result of checking a request's credentials, and falls back to the anonymous caller where that is allowed.
// Wrong ones count as none, since clients go on sending those of their old server.
func (d Door) Admit(c *gin.Context, caller *access.Principal, err error) (*access.Principal, error) {
	return d.AdmitFrom(c.ClientIP(), caller, err)
}

// AdmitFrom is Admit for a connection that outlasts its requests.
func (d Door) AdmitFrom(peer string, caller *access.Principal, err error) (*access.Principal, error) {
	if err == nil {
		return caller, caller.CheckAnywhere(access.Fetch)
	}
	address, _ := netip.ParseAddr(peer) // one that does not parse is in no range
	if slices.ContainsFunc(d.AnonymousFrom, func(allowed netip.Prefix) bool { return allowed.Contains(address.Unmap()) }) {
		return d.Anonymous, nil
	}
	return nil, err
}

// Serve answers the error of a handler as the other routes do.
func (d Door) Serve(handler func(*gin.Context) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		// It bounds the longest poll and the largest file for a client that has stopped reading.
		_ = http.NewResponseController(c.Writer).SetWriteDeadline(time.Now().Add(5 * time.Minute)) // fails only once the connection has
		if err := handler(c); err != nil && c.Request.Context().Err() == nil {
			refusal.Abort(c, err, d.Logger)
		} else if err != nil {
			c.AbortWithStatus(http.StatusServiceUnavailable)
		}
	}
}

// BadRequest refuses with 400, as Apollo and Spring do where Rollcall's own routes answer 422.
func BadRequest(format string, args ...any) error {
	problem := adminapi.Refuse(adminapi.Invalid, format, args...)
	problem.Status, problem.Title = http.StatusBadRequest, http.StatusText(http.StatusBadRequest)
	return problem
}
