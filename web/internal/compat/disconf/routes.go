// Package disconf serves the clients of disconf: their HTTP calls, and their place in the roll call.
package disconf

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

const jsonType = "application/json;charset=UTF-8"

// Routes serves the calls that disconf answers without a login.
type Routes struct {
	compat.Door
	// ZooKeeper and Survey are nil without ZooKeeper.
	ZooKeeper *wire.ZooKeeper
	Survey    *Survey
}

// Register adds the routes below a base path, whose parameter "token" is the caller's, if it has one.
func (r *Routes) Register(base gin.IRouter) {
	for path, handler := range map[string]func(*request) error{
		"/api/zoo/hosts":          r.zoo(func(z *wire.ZooKeeper) string { return strings.Join(z.Servers, ",") }),
		"/api/zoo/prefix":         r.zoo(func(z *wire.ZooKeeper) string { return z.Prefix }),
		"/api/config/file":        r.file,
		"/api/config/item":        r.item,
		"/api/config/list":        func(q *request) error { return r.list(q, true) },
		"/api/config/simple/list": func(q *request) error { return r.list(q, false) },
	} {
		base.GET(path, r.Serve(func(c *gin.Context) error {
			caller, err := r.Directory.Authenticate(c.Request.Context(), c.Param("token"))
			if caller, err = r.Admit(c, caller, err); err != nil {
				return err
			}
			c.Header("Content-Type", jsonType)
			return handler(&request{c, caller})
		}))
	}
}

type request struct {
	*gin.Context
	caller *access.Principal
}

// parameter leaves a '+' as it is: the Java client encodes nothing.
func (q *request) parameter(name string) string {
	for pair := range strings.SplitSeq(q.Request.URL.RawQuery, "&") {
		if raw, found := strings.CutPrefix(pair, name+"="); found {
			text, _ := url.PathUnescape(raw) // the router has refused a URL that does not decode
			return text
		}
	}
	return ""
}

// value is the answer of all calls but those for files and lists. Clients take status 0 for a failure.
type value struct {
	Status  int     `json:"status"`
	Message *string `json:"message"`
	Value   string  `json:"value"`
}

func success(text string) value { return value{1, new(""), text} }

func (r *Routes) zoo(read func(*wire.ZooKeeper) string) func(*request) error {
	return func(q *request) error {
		answer := value{Message: new("this server was started without --zookeeper, so clients get no live reloads")}
		if r.ZooKeeper != nil {
			answer = success(read(r.ZooKeeper))
		}
		q.PureJSON(http.StatusOK, answer)
		return nil
	}
}

// scope finds the scope that a request names, or nil. fault is the parameter that disconf
// would then blame, if any: to disconf a version with no configs is only empty.
func (r *Routes) scope(q *request) (held *delivery.Held, fault string, err error) {
	for _, name := range []string{"app", "env", "version"} {
		if q.parameter(name) == "" {
			return nil, name, nil
		}
	}
	ctx := q.Request.Context()
	r.Source.CatchUp(ctx)
	name := wire.Scope{App: q.parameter("app"), Version: q.parameter("version"), Env: q.parameter("env")}
	if spelled, found := r.Source.Spell(name); found && q.caller.Can(access.Fetch, spelled) {
		r.Survey.Expect(spelled)
		held, err = r.Source.Held(ctx, spelled)
		return held, "", err
	}
	if err := q.caller.Check(access.Fetch, name); err != nil {
		return nil, "", err
	}
	known := func(scopes []wire.Scope, wanted func(wire.Scope) bool) bool {
		return slices.ContainsFunc(scopes, func(scope wire.Scope) bool { return wanted(scope) && q.caller.Can(access.Fetch, scope) })
	}
	switch {
	case !known(r.Source.Scopes(name.App), func(wire.Scope) bool { return true }):
		fault = "app"
	case !known(r.Source.Scopes(""), func(scope wire.Scope) bool { return strings.EqualFold(scope.Env, name.Env) }):
		fault = "env"
	}
	return nil, fault, nil
}

// entry is nil if the stable release has no such entry.
func (r *Routes) entry(q *request, kind wire.Kind) (entry *wire.Entry, fault string, err error) {
	key := q.parameter("key")
	if key == "" {
		return nil, "key", nil
	}
	held, fault, err := r.scope(q)
	if held == nil {
		return nil, fault, err
	}
	// Other callers do encode, and a space as '+'.
	for _, name := range []string{key, q.Query("key")} {
		if entry, found := compat.Find(held.Stable(), wire.Ref{Kind: kind, Name: name}); found {
			return &entry, "", nil
		}
	}
	return nil, "", nil
}

// file answers 200 with the file's bytes only, since the client writes any such answer over its copy.
func (r *Routes) file(q *request) error {
	entry, _, err := r.entry(q, wire.File)
	if q.Header("Content-Type", ""); entry == nil {
		q.Status(http.StatusNotFound)
		return err
	}
	q.Header("Content-Disposition", "attachment; filename="+url.QueryEscape(entry.Name))
	q.Header("Content-Length", strconv.Itoa(len(entry.Content)))
	q.Data(http.StatusOK, "application/octet-stream", entry.Content)
	return nil
}

func (r *Routes) item(q *request) error {
	entry, fault, err := r.entry(q, wire.Item)
	switch {
	case err != nil:
		return err
	case entry != nil:
		q.PureJSON(http.StatusOK, success(string(entry.Content)))
	case fault != "":
		q.PureJSON(http.StatusOK, value{})
	default:
		q.PureJSON(http.StatusOK, value{Message: new("cannot find this config")})
	}
	return nil
}
