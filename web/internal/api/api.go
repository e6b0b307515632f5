// Package api serves the admin HTTP API that package adminapi describes, and its OpenAPI document.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/cluster"
	"github.com/rollcall-config/rollcall/web/internal/conductor"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/publish"
	"github.com/rollcall-config/rollcall/web/internal/purge"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
	"github.com/rollcall-config/rollcall/web/internal/retention"
	"github.com/rollcall-config/rollcall/web/internal/review"
	"github.com/rollcall-config/rollcall/web/internal/routing"
	"github.com/rollcall-config/rollcall/web/internal/schedule"
	"github.com/rollcall-config/rollcall/web/internal/sso"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// OpenAPIPath answers GET with the API's description.
const OpenAPIPath = adminapi.BasePath + "/openapi.json"

// API is the admin API of one replica.
type API struct {
	Store     *store.Store
	Directory *access.Directory
	Publisher *publish.Publisher
	Reviews   *review.Reviews
	Scheduler *schedule.Scheduler
	Conductor *conductor.Conductor
	Purger    *purge.Purger
	Fleet     *fleet.Fleet
	Notifier  *notify.Notifier
	Replica   *cluster.Replica
	Keeper    *retention.Keeper
	Router    *routing.Router
	// SSO is nil without single sign-on.
	SSO *sso.Provider
	// Public is where browsers reach the server. It is empty if that is not known, and its path never ends in a slash.
	Public url.URL
	Logger *slog.Logger

	huma        huma.API
	largeBodies *semaphore.Weighted
}

// Register adds the routes to a router.
func (a *API) Register(router *gin.Engine) {
	a.largeBodies = semaphore.NewWeighted(largeBodyBytes)
	a.huma = humagin.New(router, huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Rollcall", Version: "1"},
			Components: &huma.Components{
				Schemas: huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer),
				SecuritySchemes: map[string]*huma.SecurityScheme{
					"token":   {Type: "http", Scheme: "bearer"},
					"session": {Type: "apiKey", In: "cookie", Name: cookieName, Description: "Writes also need the header " + adminapi.CSRFHeader + "."},
				},
			},
		},
		Formats:       map[string]huma.Format{"application/json": jsonFormat, "json": jsonFormat},
		DefaultFormat: "application/json",
	})
	a.registerSessions()
	a.registerReceipts()
	a.registerSSO(router)
	a.registerAccess()
	a.registerTeam()
	a.registerInstallation()
	a.registerRetention()
	a.registerNacosRoutes()
	a.registerScopes()
	a.registerPurges()
	a.registerAcross()
	a.registerRollCall()
	leaveBase64ToTheDecoder(a.huma.OpenAPI().Components.Schemas)
	router.GET(OpenAPIPath, func(c *gin.Context) {
		if _, err := a.admit(c, adminapi.Route{Access: adminapi.Members}); err != nil {
			refusal.Abort(c, err, a.Logger)
			return
		}
		c.IndentedJSON(http.StatusOK, a.huma.OpenAPI())
	})
}

// jsonFormat refuses what encoding/json would turn into U+FFFD.
var jsonFormat = huma.Format{
	Marshal: func(w io.Writer, value any) error { return json.NewEncoder(w).Encode(value) },
	Unmarshal: func(data []byte, value any) error {
		if !utf8.Valid(data) {
			return errors.New("the body is not UTF-8: send other bytes in base64, as content")
		}
		return json.Unmarshal(data, value)
	},
}

// call is an admitted request.
type call struct {
	context.Context
	// caller is nil for an operation that is open to anyone.
	caller *access.Principal
	http   *gin.Context
	q      store.Queries
}

type callKey struct{}

type answer[Out any] struct{ Body Out }

// handle serves an operation.
func handle[In, Out any](a *API, op adminapi.Operation[In, Out], serve func(call, In) (Out, error)) {
	huma.Register(a.huma, a.guarded(op.Route), func(ctx context.Context, in *In) (*answer[Out], error) {
		ctx, cancel := context.WithTimeout(ctx, workTimeout)
		defer cancel()
		c := a.callOf(ctx)
		var out Out
		err := a.withReceipt(c, func(c call) (err error) {
			out, err = serve(c, *in)
			return err
		})
		if err != nil {
			return nil, refusal.Of(c.http, err, a.Logger)
		}
		fillEmpty(reflect.ValueOf(&out))
		return &answer[Out]{out}, nil
	})
}

func (a *API) callOf(ctx context.Context) call {
	c := ctx.Value(callKey{}).(call)
	ctx = c.caller.Writing(ctx)
	c.Context, c.q = ctx, a.Store.With(ctx)
	return c
}

// guarded describes a route that checks its caller before any of the body is read.
func (a *API) guarded(route adminapi.Route) huma.Operation {
	limit := bodyLimit(route)
	described := huma.Operation{
		OperationID: route.ID, Method: route.Method, Path: route.Path, Summary: route.Summary, MaxBodyBytes: limit + 1, BodyReadTimeout: -1,
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			c := humagin.Unwrap(ctx)
			caller, err := a.admit(c, route)
			if err == nil && c.Request.ContentLength > limit {
				err = bodyTooLarge(limit)
			}
			if err != nil {
				refusal.Abort(c, err, a.Logger)
				return
			}
			defer takeTurns(c.Request, a.largeBodies, limit)()
			next(huma.WithValue(ctx, callKey{}, call{caller: caller, http: c}))
		}},
	}
	if route.Access != adminapi.Anyone {
		described.Security = []map[string][]string{{"token": {}}, {"session": {}}}
	}
	return described
}

// attachment is a file that is written as it is sent.
type attachment struct {
	name, contentType string
	write             func(io.Writer) error
}

// download serves an operation whose answer is a file of any size.
func download[In any](a *API, op adminapi.Operation[In, adminapi.Download], serve func(call, In) (attachment, error)) {
	huma.Register(a.huma, a.guarded(op.Route), func(ctx context.Context, in *In) (*huma.StreamResponse, error) {
		c := a.callOf(ctx)
		file, err := serve(c, *in)
		if err != nil {
			return nil, refusal.Of(c.http, err, a.Logger)
		}
		return &huma.StreamResponse{Body: func(huma.Context) {
			c.http.Header("Content-Type", file.contentType)
			c.http.Header("Content-Disposition", `attachment; filename="`+file.name+`"`)
			if err := file.write(c.http.Writer); err != nil {
				a.Logger.Warn("a download is cut short", "route", op.Path, "error", err)
				// The answer then gets no proper end, so that the caller does not take a part for the whole.
				_ = http.NewResponseController(c.http.Writer).SetWriteDeadline(time.Now())
			}
		}}, nil
	})
}

// scoped is the input of an operation on one scope.
type scoped interface{ Scope() wire.Scope }

// done is the answer of an operation that has nothing to say.
func done(err error) (adminapi.None, error) { return adminapi.None{}, err }

// fillEmpty makes nil lists and maps empty, so that no answer holds null.
func fillEmpty(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer:
		if !value.IsNil() {
			fillEmpty(value.Elem())
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Field(i); field.CanSet() {
				fillEmpty(field)
			}
		}
	case reflect.Map:
		if value.IsNil() {
			value.Set(reflect.MakeMap(value.Type()))
		}
	case reflect.Slice:
		if value.IsNil() {
			value.Set(reflect.MakeSlice(value.Type(), 0, 0))
		}
		for i := 0; i < value.Len() && value.Type().Elem().Kind() == reflect.Struct; i++ {
			fillEmpty(value.Index(i))
		}
	}
}
