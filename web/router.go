package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/console"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

var quietGin = sync.OnceFunc(func() { gin.SetMode(gin.ReleaseMode) })

// newRouter holds what all routes share, and gives the console the paths that none has.
func newRouter(logger *slog.Logger) (*gin.Engine, error) {
	pages, err := console.Handler()
	if err != nil {
		return nil, err
	}
	quietGin()
	router := gin.New()
	router.RedirectTrailingSlash, router.ForwardedByClientIP = false, false
	// gin's own account of a panic would dump the request's cookies.
	router.Use(gin.CustomRecoveryWithWriter(nil, func(c *gin.Context, cause any) {
		refusal.Abort(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()), logger)
	}))
	router.Use(func(c *gin.Context) {
		c.Header("X-Content-Type-Options", "nosniff")
		c.Header("Cache-Control", "no-store")
		// PostgreSQL would fail on such text, where SQLite would not.
		if query, err := url.QueryUnescape(c.Request.URL.RawQuery); err != nil || !isText(query) || !isText(c.Request.URL.Path) {
			refusal.Abort(c, adminapi.Refuse(adminapi.Invalid, "the URL is not percent-encoded UTF-8 text"), logger)
		}
	})
	router.NoRoute(func(c *gin.Context) {
		method, path := c.Request.Method, c.Request.URL.Path
		if method != http.MethodGet && method != http.MethodHead || strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/client/") {
			refusal.Abort(c, adminapi.Refuse(adminapi.NotFound, "this server has no route %.10s %.200s", method, path), logger)
			return
		}
		c.Status(http.StatusOK)
		pages.ServeHTTP(c.Writer, c.Request)
	})
	return router, nil
}

func isText(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, "\x00") }
