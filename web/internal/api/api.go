// Package api serves the admin HTTP API that package adminapi describes, and its OpenAPI document.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"unicode/utf8"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/publish"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// OpenAPIPath answers GET with the API's description.
const OpenAPIPath = adminapi.BasePath + "/openapi.json"

// API is the admin API of one replica.
type API struct {
	Store     *store.Store
	Tokens    *access.Tokens
	Sessions  *access.Sessions
	Publisher *publish.Publisher
	Fleet     *fleet.Fleet
	// ZooKeeper says that the replica mirrors into ZooKeeper.
	ZooKeeper bool
	Logger    *slog.Logger

	huma huma.API
}

// Register adds the routes to a router.
func (a *API) Register(router *gin.Engine) {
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
	a.registerAccess()
	a.registerScopes()
	a.registerAcross()
	a.registerRollCall()
	router.GET(OpenAPIPath, func(c *gin.Context) {
		if _, err := a.admit(c, adminapi.Route{}); err != nil {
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

// handle serves an operation. The caller is checked before any of the body is read.
func handle[In, Out any](a *API, op adminapi.Operation[In, Out], serve func(call, In) (Out, error)) {
	limit := bodyLimit(op.Route)
	described := huma.Operation{
		OperationID: op.ID, Method: op.Method, Path: op.Path, Summary: op.Summary, MaxBodyBytes: limit + 1, BodyReadTimeout: -1,
		Middlewares: huma.Middlewares{func(ctx huma.Context, next func(huma.Context)) {
			c := humagin.Unwrap(ctx)
			caller, err := a.admit(c, op.Route)
			if err == nil && c.Request.ContentLength > limit {
				err = bodyTooLarge(limit)
			}
			if err != nil {
				refusal.Abort(c, err, a.Logger)
				return
			}
			next(huma.WithValue(ctx, callKey{}, call{caller: caller, http: c}))
		}},
	}
	if op.Access != adminapi.Anyone {
		described.Security = []map[string][]string{{"token": {}}, {"session": {}}}
	}
	huma.Register(a.huma, described, func(ctx context.Context, in *In) (*answer[Out], error) {
		ctx, cancel := context.WithTimeout(ctx, workTimeout)
		defer cancel()
		c := ctx.Value(callKey{}).(call)
		c.Context, c.q = ctx, a.Store.With(ctx)
		out, err := serve(c, *in)
		if err != nil {
			return nil, refusal.Of(err, a.Logger)
		}
		fillEmpty(reflect.ValueOf(&out))
		return &answer[Out]{out}, nil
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
