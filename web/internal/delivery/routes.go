package delivery

import (
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/danielgtaylor/huma/v2/negotiation"
	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/feed"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// Routes serves the client protocol.
type Routes struct {
	Hub       *Hub
	Packer    *Packer
	Names     *feed.Names
	Directory *access.Directory
	Fleet     *fleet.Fleet
	Shedder   *Shedder
	Info      wire.Info
	// Closing ends all streams when it closes.
	Closing <-chan struct{}
	Logger  *slog.Logger

	sockets atomic.Int64
}

// Register adds the routes to a router.
func (r *Routes) Register(router gin.IRouter) {
	router.GET(wire.InfoPath, r.info)
	scope := router.Group(wire.ScopePath(wire.Scope{App: ":app", Version: ":version", Env: ":env"}))
	scope.GET(wire.PullRoute, r.inScope(r.following(r.pull)))
	scope.GET(wire.SocketRoute, r.inScope(r.following(r.socket)))
	scope.GET(wire.StreamRoute, r.inScope(r.following(r.events)))
	scope.POST(wire.ReportRoute, r.inScope(r.report))
	for route, kind := range map[string]wire.Kind{wire.FilesRoute: wire.File, wire.ItemsRoute: wire.Item} {
		scope.Match([]string{http.MethodGet, http.MethodHead}, route+"*name", r.inScope(func(q *request) error { return r.entry(q, kind) }))
	}
}

// asker is a client that may fetch one scope.
type asker struct {
	token   string
	caller  *access.Principal
	channel *channel
	cursor  wire.Cursor
	view    *view
	address string
	// who is nil until a view has overrides. lookedUp says that its reports have been searched for its labels.
	who      *selector.Who
	lookedUp bool
}

// offered is for an asker that has been identified on its view.
func (a asker) offered() *loaded {
	offered := a.view.offer(rollout.Key{TokenID: a.caller.TokenID, ID: a.cursor.Instance})
	if offered.overrides == nil {
		return offered
	}
	return offered.resultFor(*a.who)
}

// request is an authorized call to one scope.
type request struct {
	*gin.Context
	asker
}

func (r *Routes) inScope(serve func(*request) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		q := &request{Context: c, asker: asker{token: access.Bearer(c.GetHeader("Authorization")), address: c.ClientIP()}}
		if err := r.serveScope(q, serve); err != nil {
			if r.Shedder.endsConnection() {
				c.Header("Connection", "close")
			}
			refusal.Abort(c, err, r.Logger)
		}
	}
}

func (r *Routes) serveScope(q *request, serve func(*request) error) (err error) {
	ctx := q.Request.Context()
	name := wire.Scope{App: q.Param("app"), Version: q.Param("version"), Env: q.Param("env")}
	if q.caller, err = r.Directory.Authenticate(ctx, q.token); err != nil {
		r.noteKnock(q, name, err)
		return err
	}
	if err := q.caller.Check(access.Fetch, name); err != nil {
		return err
	}
	if q.cursor, err = wire.ParseCursor(q.Request.URL.Query()); err != nil {
		return problem.Refuse(problem.Invalid, "%v", err)
	}
	q.channel = r.Hub.join(name)
	defer r.Hub.leave(q.channel)
	if q.view, err = q.channel.current(ctx, q.cursor); errors.Is(err, errMissing) {
		return catalog.MissingAmong(r.Names.Near(name), q.caller, name)
	} else if err != nil {
		return err
	}
	return serve(q)
}

// following is for the routes that give updates.
func (r *Routes) following(serve func(*request) error) func(*request) error {
	return func(q *request) error {
		if r.awaitReport(q.Request.Context(), q.asker) {
			// As for a stream, the token is checked after the view is taken.
			if q.view = q.channel.view.Load(); q.view.check() != nil || !r.Directory.MayFetch(q.token, q.channel.name) {
				return problem.Refuse(problem.Unavailable, "the scope has just changed: ask again")
			}
		}
		if err := r.identify(q.Request.Context(), &q.asker); err != nil {
			return err
		}
		return serve(q)
	}
}

func (r *Routes) info(c *gin.Context) {
	caller, err := r.Directory.Authenticate(c.Request.Context(), access.Bearer(c.GetHeader("Authorization")))
	if err == nil {
		err = caller.CheckAnywhere(access.Fetch)
	}
	if err != nil {
		refusal.Abort(c, err, r.Logger)
		return
	}
	c.JSON(http.StatusOK, r.Info)
}

func (r *Routes) pull(q *request) error {
	q.Header(wire.TokenHeader, strconv.FormatInt(q.caller.TokenID, 10))
	offered := q.offered()
	if q.view.holds(q.cursor, offered) {
		q.Status(http.StatusNotModified)
		return nil
	}
	p := r.Packer.parcel(q.view, q.cursor, offered)
	contentType, encode := "application/json", p.json
	if negotiation.SelectQValue(q.GetHeader("Accept"), []string{contentType, wire.BinaryType}) == wire.BinaryType {
		contentType, encode = wire.BinaryType, p.binary
	}
	body := encode()
	if !q.cursor.Packed && !p.holdsSecret {
		body = r.Packer.coded(q, &p.codings, contentType, body)
	}
	allowWrite(q.Writer, len(body))
	q.Data(http.StatusOK, contentType, body)
	return nil
}

// allowWrite bounds the next write.
func allowWrite(w http.ResponseWriter, size int) {
	// It fails only once the connection has.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writePatience(size)))
}

// writePatience sees to it that a client that has stopped reading holds nothing for long.
func writePatience(size int) time.Duration {
	const patience, slowestRate = 30 * time.Second, 64 << 10 // bytes a second
	return patience + time.Duration(size/slowestRate)*time.Second
}
