// Package refusal turns errors into problem+json answers, in one way for every route.
package refusal

import (
	"errors"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// RequestIDHeader is on every answer. The log and the audit log name the same id.
const RequestIDHeader = "X-Request-Id"

// Of is what the caller is told of an error. One that was not meant for callers is logged instead.
func Of(c *gin.Context, err error, logger *slog.Logger) *adminapi.Problem {
	return Within(c.Writer.Header().Get(RequestIDHeader), c.FullPath(), err, logger)
}

// Within is [Of] for a connection that has outlasted the request with this id.
func Within(requestID, route string, err error, logger *slog.Logger) *adminapi.Problem {
	if refused, ok := errors.AsType[*problem.Error](err); ok {
		return translate.Problem(refused)
	}
	if worded, ok := errors.AsType[*adminapi.Problem](err); ok { // by a protocol, with a status of its own
		return worded
	}
	if state := store.StateOf(err); state != store.Up {
		// Each change of state is logged once, where this would log it for every request.
		if store.Incident(err) {
			logger.Warn("the database has ended a request", "request", requestID, "error", err)
		}
		return translate.Problem(state.Refusal())
	}
	logger.Error("a request failed", "request", requestID, "route", route, "error", err)
	return translate.Problem(problem.Refuse(problem.Internal, "the server failed; its log has the cause"))
}

// Abort answers a request with the error.
func Abort(c *gin.Context, err error, logger *slog.Logger) {
	answer := Of(c, err, logger)
	c.Header("Content-Type", answer.ContentType(""))
	if answer.Status == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.AbortWithStatusJSON(answer.Status, answer)
}
