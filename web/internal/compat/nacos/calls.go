package nacos

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/refusal"
)

// The codes of failures. missingCode and deniedCode go in a call's own response, and the others in an ErrorResponse.
const (
	missingCode    = 300
	noSetupCode    = 301
	notServedCode  = 302
	deniedCode     = 403
	failedCode     = 500
	unparsableCode = 502
)

// result is what every response holds.
type result struct {
	ResultCode int    `json:"resultCode"`
	ErrorCode  int    `json:"errorCode"`
	Success    bool   `json:"success"`
	Message    string `json:"message,omitempty"`
}

var succeeded = result{ResultCode: http.StatusOK, Success: true}

func failed(code int, message string) result {
	return result{ResultCode: http.StatusInternalServerError, ErrorCode: code, Message: message}
}

// unary is a kind of call that is served.
type unary struct {
	response string
	// answer returns the framed response.
	answer func(s *Server, ctx context.Context, request payload) ([]byte, error)
}

const (
	queryResponse  = "ConfigQueryResponse"
	listenResponse = "ConfigChangeBatchListenResponse"
)

var unaries = map[string]unary{
	"ServerCheckRequest":       {"ServerCheckResponse", (*Server).checkServer},
	"HealthCheckRequest":       {"HealthCheckResponse", (*Server).checkHealth},
	"ConfigQueryRequest":       {queryResponse, (*Server).query},
	"ConfigBatchListenRequest": {listenResponse, (*Server).listen},
	"ConfigPublishRequest":     {"ConfigPublishResponse", (*Server).refuseWrite},
	"ConfigRemoveRequest":      {"ConfigRemoveResponse", (*Server).refuseWrite},
}

// beginGRPC sets the headers of an answer, and its trailer. Nacos's failures are in the message, so the status is 0.
func beginGRPC(c *gin.Context) {
	c.Header("Content-Type", "application/grpc")
	c.Header("Trailer", "Grpc-Status")
	c.Writer.Flush()
	c.Header("Grpc-Status", "0")
}

// call answers a unary call.
func (s *Server) call(c *gin.Context) {
	ctx, began := c.Request.Context(), time.Now()
	limitWriting(c, began.Add(time.Minute))
	request, err := readPayload(c.Request.Body, maxRequestSize)
	if err != nil && !errors.Is(err, errTooLarge) {
		err = errPayload
	}
	var answer []byte
	if served, known := unaries[request.kind]; known {
		answer, err = served.answer(s, ctx, request)
	} else if err == nil {
		err = errNotServed(request.kind)
	}
	if ctx.Err() != nil {
		return
	}
	if err != nil {
		answer = s.failure(c, request.kind, err)
		s.slowDown(ctx, began)
	}
	beginGRPC(c)
	_, _ = c.Writer.Write(answer) // the client has gone, or will ask again
}

// failure frames an error. Only an ErrorResponse makes every client fall back on its snapshot.
func (s *Server) failure(c *gin.Context, kind string, err error) []byte {
	answer := refusal.Of(c, err, s.Logger)
	served, known := unaries[kind]
	code := failedCode
	switch status := statusFor(answer.Status); {
	case status == http.StatusForbidden:
		return frame(served.response, failed(deniedCode, answer.Detail))
	case errors.Is(err, errNoSetup):
		code = noSetupCode
	case kind != "" && !known:
		code = notServedCode
	case status == http.StatusBadRequest:
		code = unparsableCode
	}
	return frame("ErrorResponse", failed(code, answer.Detail))
}

// checkServer offers no negotiation of abilities, which spares Java's client the wait for an acknowledgement.
func (*Server) checkServer(context.Context, payload) ([]byte, error) {
	return frame("ServerCheckResponse", struct {
		result
		ConnectionID string `json:"connectionId"`
		Negotiates   bool   `json:"supportAbilityNegotiation"`
	}{result: succeeded, ConnectionID: rand.Text()}), nil
}

func (*Server) checkHealth(context.Context, payload) ([]byte, error) {
	return frame("HealthCheckResponse", succeeded), nil
}

func (*Server) refuseWrite(context.Context, payload) ([]byte, error) { return nil, errReadOnly }

func (p payload) credentials() credentials { return showing(p.headers["accessToken"]) }

type queryKey struct{ *config }

func (s *Server) query(ctx context.Context, request payload) ([]byte, error) {
	var at address
	if err := request.decode(&at); err != nil {
		return nil, err
	}
	open, err := sessionOf(ctx)
	if err != nil {
		return nil, err
	}
	from := open.client
	from.credentials = request.credentials()
	found, err := s.get(ctx, from, at)
	if err != nil {
		return nil, err
	}
	open.noteGet(at)
	if found.config == nil {
		return frame(queryResponse, failed(missingCode, s.whyMissing(at))), nil
	}
	return delivery.Derive(found.held, queryKey{found.config}, func() ([]byte, error) {
		return frameConfig(found), nil
	})
}

// frameConfig has no field "tag": Java's client wants a string there, and Go's a boolean.
func frameConfig(found finding) []byte {
	return frame(queryResponse, struct {
		result
		Content      string `json:"content"`
		MD5          string `json:"md5"`
		ContentType  string `json:"contentType"`
		LastModified int64  `json:"lastModified"`
	}{succeeded, string(found.config.text), found.config.sums[0], found.config.kind(), int64(found.held.Scope.Updated)})
}

func (s *Server) listen(ctx context.Context, request payload) ([]byte, error) {
	began := time.Now()
	asked := struct {
		Listen  bool       `json:"listen"`
		Configs []listened `json:"configListenContexts"`
	}{Listen: true}
	if err := request.decode(&asked); err != nil {
		return nil, err
	}
	open, err := sessionOf(ctx)
	if err != nil {
		return nil, err
	}
	var changed news
	if asked.Listen {
		changed, err = open.listen(ctx, request.credentials(), asked.Configs)
	} else {
		open.stopListening(asked.Configs)
	}
	if err != nil {
		return nil, err
	}
	if s.repeats.spinning(open.client, changed) {
		s.slowDown(ctx, began)
	}
	addresses := make([]address, len(changed))
	for i, next := range changed {
		addresses[i] = next.address
	}
	return frame(listenResponse, struct {
		result
		Changed []address `json:"changedConfigs"`
	}{succeeded, addresses}), nil
}
