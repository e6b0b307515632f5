// Package apollo serves the clients of Apollo. An appId is an app, a cluster is a version, and a namespace is a file.
package apollo

import (
	"cmp"
	"crypto/hmac"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/apollowire"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
)

const (
	maxClockSkew = time.Minute
	utf8Suffix   = ";charset=UTF-8"
	jsonType     = "application/json" + utf8Suffix
	servicesPath = "services/config"
	configsPath  = "/configs/:app/:cluster/:namespace"
	pollPath     = "/notifications/v2"
)

var validAppID = regexp.MustCompile(`^[\w-][\w.-]*$`)

// Routes serves Apollo's config service.
type Routes struct {
	compat.Door
	Roster *Roster
	// Env is the env of a base path that names none.
	Env string
	// Public is the server's public URL, or empty.
	Public url.URL
	// Closing ends the polls when it closes.
	Closing <-chan struct{}
}

// Register adds the routes below a base path, which may have the parameters "env" and "token".
func (r *Routes) Register(base gin.IRouter) {
	base.GET("/"+servicesPath, r.Serve(r.services))
	base.GET(configsPath, r.Serve(func(c *gin.Context) error {
		return r.serve(c, c.Param("app"), c.Param("cluster"), func(q *request) error { return r.config(q, c.Param("namespace")) })
	}))
	// One route, since an app may be named like a form.
	base.GET("/configfiles/*path", r.Serve(func(c *gin.Context) error {
		parts := strings.Split(c.Param("path"), "/")
		if len(parts) == 5 && (parts[1] == "json" || parts[1] == "raw") {
			parts = parts[1:]
		}
		if len(parts) != 4 {
			return problem.Refuse(problem.NotFound, "the path is /configfiles/[json/|raw/]APP/CLUSTER/NAMESPACE")
		}
		return r.serve(c, parts[1], parts[2], func(q *request) error { return r.file(q, parts[0], parts[3]) })
	}))
	base.GET(pollPath, r.Serve(func(c *gin.Context) error {
		return r.serve(c, c.Query("appId"), c.Query("cluster"), r.poll)
	}))
}

// services names the base URL by which it was called. Clients call it unsigned, and it tells them nothing else.
func (r *Routes) services(c *gin.Context) error {
	if token := c.Param("token"); token != "" {
		caller, err := r.Directory.Authenticate(c.Request.Context(), token)
		if _, err := r.Admit(c, caller, err); err != nil {
			return err
		}
	}
	home := url.URL{Scheme: "http", Host: c.Request.Host, Path: strings.TrimSuffix(c.Request.URL.Path, servicesPath)}
	if c.Request.TLS != nil || c.GetHeader("X-Forwarded-Proto") == "https" {
		home.Scheme = "https"
	}
	// A proxy may have changed the host and the prefix. A client that came directly keeps its own.
	if r.Public.Host != "" && (home.Host == r.Public.Host || c.GetHeader("X-Forwarded-For") != "") {
		home.Scheme, home.Host, home.Path = r.Public.Scheme, r.Public.Host, r.Public.Path+home.Path
	}
	c.Header("Content-Type", jsonType)
	c.PureJSON(http.StatusOK, []gin.H{{"appName": "apollo-configservice", "instanceId": "rollcall", "homepageUrl": home.String()}})
	return nil
}

// request is an admitted call about one app.
type request struct {
	*gin.Context
	caller            *access.Principal
	app, cluster, env string
	began             time.Time
}

func (r *Routes) serve(c *gin.Context, app, cluster string, handler func(*request) error) error {
	q := &request{Context: c, app: app, cluster: cluster, env: cmp.Or(c.Param("env"), r.Env), began: time.Now()}
	r.Source.CatchUp(c.Request.Context())
	if err := r.admit(q); err != nil {
		return err
	}
	if !validAppID.MatchString(app) || cluster == "" {
		return compat.BadRequest("an appId has letters, digits, '_', '-' and '.', and a cluster is not empty")
	}
	return handler(q)
}

// scopes names those that may hold a namespace, in the order in which they are tried.
func (r *Routes) scopes(q *request) (names []wire.Scope) {
	clusters := []string{q.cluster, q.Query("dataCenter"), wire.DefaultVersion}
	if strings.EqualFold(q.cluster, wire.DefaultVersion) {
		clusters = clusters[1:]
	}
	for _, cluster := range clusters {
		if name, _ := r.Source.Spell(wire.Scope{App: q.app, Version: cluster, Env: q.env}); cluster != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// admit finds the caller, who must have the right to one of the request's scopes.
func (r *Routes) admit(q *request) (err error) {
	scopes := r.scopes(q)
	if token := q.Param("token"); token != "" {
		q.caller, err = r.Directory.Authenticate(q.Request.Context(), token)
	} else {
		q.caller, err = r.signer(q, scopes)
	}
	if q.caller, err = r.Admit(q.Context, q.caller, err); err != nil {
		r.noteKnock(q, scopes, err)
		return err
	}
	if slices.ContainsFunc(scopes, func(name wire.Scope) bool { return q.caller.Can(access.Fetch, name) }) {
		return nil
	}
	return q.caller.Check(access.Fetch, scopes[0])
}

func (r *Routes) signer(q *request, scopes []wire.Scope) (caller *access.Principal, err error) {
	credentials, signed := strings.CutPrefix(q.GetHeader("Authorization"), "Apollo ")
	if !signed {
		return nil, problem.Refuse(problem.Unauthorized, "Unauthorized: the request is not signed; give the client an access key, or the base URL /apollo/ENV/t/TOKEN")
	}
	timestamp := q.GetHeader("Timestamp")
	if millis, err := strconv.ParseInt(timestamp, 10, 64); err != nil || q.began.Sub(time.UnixMilli(millis)).Abs() >= maxClockSkew {
		return nil, problem.Refuse(problem.Unauthorized, "RequestTimeTooSkewed: the Timestamp header must be within a minute of the server's clock")
	}
	_, signature, _ := strings.Cut(credentials, ":")
	query := strings.TrimSuffix("?"+q.Request.URL.RawQuery, "?")
	verify := func(secret []byte) bool {
		// The public prefix is off the path by now, and agollo signs the path decoded.
		for _, prefix := range []string{"", r.Public.Path} {
			for _, path := range []string{q.Request.URL.EscapedPath(), q.Request.URL.Path} {
				if hmac.Equal([]byte(signature), []byte(apollowire.Sign(secret, timestamp, prefix+path+query))) {
					return true
				}
			}
		}
		return false
	}
	for _, scope := range scopes {
		found, refusal := r.Directory.AuthenticateSigned(access.Pattern(scope), verify)
		if refusal == nil {
			return found, nil
		}
		if _, ended := access.EndingIn(err); !ended { // that says more than a key which does not match
			err = refusal
		}
	}
	return nil, err
}
