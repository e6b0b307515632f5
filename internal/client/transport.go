package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	// maxUpdateSize is the largest release in base64, with room for the longest names, all escaped.
	maxUpdateSize = wire.MaxReleaseSize/3*4 + wire.MaxEntries*(6*wire.MaxNameLength+512)
	maxSmallSize  = 64 << 10
	// minBodyPatience is the longest pause within an answer that has begun.
	minBodyPatience = 10 * time.Second
)

// transport makes single requests. It turns whatever is not an answer in the protocol into an error that names the cause.
type transport struct {
	client http.Client
	own    bool
	token  credential
	scope  wire.Scope
}

func newTransport(options Options) *transport {
	t := &transport{scope: options.Scope, own: options.HTTPClient == nil}
	t.token.secrets = []string{options.Token}
	if t.own {
		t.client.Transport = &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			IdleConnTimeout: 90 * time.Second,
			TLSClientConfig: &tls.Config{RootCAs: options.RootCAs}, ForceAttemptHTTP2: true,
			// Without pings, a dead HTTP/2 connection would be handed to each new request.
			HTTP2: &http.HTTP2Config{SendPingTimeout: 15 * time.Second, PingTimeout: 5 * time.Second},
		}
	} else {
		t.client = *options.HTTPClient
	}
	t.client.Timeout = 0 // it would cut streams
	t.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return t
}

func (t *transport) closeIdle() {
	if t.own {
		t.client.CloseIdleConnections()
	}
}

func (t *transport) hideToken(text string) string { return t.token.hide(text) }

// attempt says where a request goes and how long its answer may take to begin.
type attempt struct {
	server   string
	patience time.Duration
	// token is sent instead of the one in use, unless it is empty.
	token string
	// last says that no request will follow soon, so that its connection need not be kept.
	last bool
}

func (t *transport) info(ctx context.Context, to attempt) (*wire.Info, error) {
	body, _, err := t.fetch(ctx, to, wire.InfoPath, nil, jsonType, maxSmallSize)
	return decodeInfo(body, err)
}

func (t *transport) report(ctx context.Context, to attempt, report wire.Report) (*wire.Info, error) {
	body, err := json.Marshal(report)
	if err != nil {
		return nil, err
	}
	body, _, err = t.fetch(ctx, to, wire.ScopePath(t.scope)+wire.ReportRoute, body, jsonType, maxSmallSize)
	return decodeInfo(body, err)
}

// pull returns nil if the cursor is current.
func (t *transport) pull(ctx context.Context, to attempt, cursor wire.Cursor) (*wire.Update, error) {
	path := wire.ScopePath(t.scope) + wire.PullRoute + "?" + cursor.Query()
	body, contentType, err := t.fetch(ctx, to, path, nil, updateTypes, maxUpdateSize)
	switch {
	case errors.Is(err, errNotModified) && cursor.Epoch != "":
		return nil, nil
	case err != nil:
		return nil, err
	}
	return decodeUpdate(body, contentType == wire.BinaryType)
}

// stream returns an open stream of events, which fails after so long a silence.
func (t *transport) stream(ctx context.Context, to attempt, cursor wire.Cursor, silence time.Duration) (*answer, error) {
	return t.open(ctx, to, wire.ScopePath(t.scope)+wire.StreamRoute+"?"+cursor.Query(), nil, eventsType, silence)
}

// mediaTypes is an Accept header, and what it allows. The first is the one that errors name.
type mediaTypes struct {
	header  string
	allowed []string
}

var (
	jsonType    = mediaTypes{"application/json", []string{"application/json"}}
	eventsType  = mediaTypes{"text/event-stream", []string{"text/event-stream"}}
	updateTypes = mediaTypes{wire.BinaryType + ", application/json;q=0.5", []string{"application/json", wire.BinaryType}}
)

func (t *transport) fetch(ctx context.Context, to attempt, path string, body []byte, want mediaTypes, limit int64) ([]byte, string, error) {
	a, err := t.open(ctx, to, path, body, want, max(to.patience, minBodyPatience))
	if err != nil {
		return nil, "", err
	}
	defer a.close()
	size := a.response.ContentLength
	if size > limit {
		return nil, "", tooLarge(limit)
	}
	content := bytes.NewBuffer(make([]byte, 0, max(size, 0)+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(a, limit+1)); err != nil {
		return nil, "", fmt.Errorf("the answer was cut short: %w", err)
	}
	if int64(content.Len()) > limit {
		return nil, "", tooLarge(limit)
	}
	return content.Bytes(), a.contentType, nil
}

func tooLarge(limit int64) error {
	return fmt.Errorf("the answer is larger than the limit of %d bytes", limit)
}

// open sends a GET, or a POST if there is a body, and returns an answer of status 200 and the wanted type.
func (t *transport) open(ctx context.Context, to attempt, path string, body []byte, want mediaTypes, silence time.Duration) (*answer, error) {
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, to.server+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	token := cmp.Or(to.token, t.token.current())
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Accept", want.header)
	request.Close = to.last
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
		// Reports are numbered, so net/http may send one again if an idle connection proves dead.
		request.Header["Idempotency-Key"] = nil
	}

	a := newAnswer(ctx, to.patience)
	if a.response, err = t.client.Do(request.WithContext(a.ctx)); err != nil { //nolint:bodyclose // answer.close does
		err = a.explain(err)
		a.close()
		return nil, err
	}
	t.token.identify(token, a.response.Header.Get(wire.TokenHeader))
	a.contentType, _, _ = mime.ParseMediaType(a.response.Header.Get("Content-Type"))
	switch {
	case a.response.StatusCode != http.StatusOK:
		err = t.statusError(a, token)
	case !slices.Contains(want.allowed, a.contentType):
		err = fmt.Errorf("the answer is %.60s, not %s: check the URL and any proxy on the way",
			cmp.Or(a.contentType, "of no type"), want.allowed[0])
	default:
		a.silence = silence
		return a, nil
	}
	a.close()
	return nil, err
}

var (
	// errToken is a refusal by Rollcall itself, and not by something on the way.
	errToken       = fmt.Errorf("token %w", ErrRefused)
	errSilent      = errors.New("the server was silent")
	errNotModified = errors.New("the answer is 304 Not Modified, to a request that named no release")
)

// statusError reads an answer that is no success. sent is the token of its request.
func (t *transport) statusError(a *answer, sent string) error {
	code := a.response.StatusCode
	if code == http.StatusNotModified {
		return errNotModified
	}
	if location, err := a.response.Location(); err == nil && code/100 == 3 {
		return fmt.Errorf("%d %s to %s://%.200s: redirects are not followed, so give the final URL",
			code, http.StatusText(code), location.Scheme, t.hideSent(location.Host, sent))
	}
	return t.refusalError(code, readProblem(a), sent)
}

// readProblem is empty for a proxy's page, which says no more than its status.
func readProblem(body io.Reader) (problem wire.Problem) {
	_ = json.NewDecoder(io.LimitReader(body, maxSmallSize)).Decode(&problem)
	return problem
}

func (t *transport) describe(code int, problem wire.Problem, sent string) string {
	status := fmt.Sprintf("%d %s", code, http.StatusText(code))
	if problem.Detail != "" {
		status += fmt.Sprintf(": %.1000s", t.hideSent(problem.Detail, sent))
	}
	return status
}

func (t *transport) refusalError(code int, problem wire.Problem, sent string) error {
	switch status := t.describe(code, problem, sent); {
	case problem.Code == "unauthorized" || problem.Code == "forbidden":
		return fmt.Errorf("%w: %s", errToken, status)
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("token %w: %s", ErrRefused, status)
	case problem.Code == "not_found" || problem.Code == "archived":
		return fmt.Errorf("%w: %s", ErrRefused, status)
	default:
		return errors.New(status)
	}
}

func (t *transport) hideSent(text, sent string) string {
	return strings.ReplaceAll(t.hideToken(text), sent, secrettext.Hidden)
}

// answer is a response whose reads fail once the server has been silent for too long.
type answer struct {
	response    *http.Response
	contentType string
	ctx         context.Context
	cancel      context.CancelCauseFunc
	watchdog    *time.Timer
	silence     time.Duration
}

// newAnswer starts to wait for one, whose request must have its ctx.
func newAnswer(ctx context.Context, patience time.Duration) *answer {
	a := &answer{silence: patience}
	a.ctx, a.cancel = context.WithCancelCause(ctx)
	a.watchdog = time.AfterFunc(patience, func() { a.cancel(errSilent) })
	return a
}

func (a *answer) Read(p []byte) (int, error) {
	a.watchdog.Reset(a.silence)
	n, err := a.response.Body.Read(p)
	return n, a.explain(err)
}

// explain drops the request's URL from err, and names a silence as such.
func (a *answer) explain(err error) error {
	if err == nil || errors.Is(err, io.EOF) && a.response != nil {
		return err
	}
	if errors.Is(context.Cause(a.ctx), errSilent) {
		return fmt.Errorf("%w for %s", errSilent, a.silence)
	}
	if inURL, ok := errors.AsType[*url.Error](err); ok {
		err = inURL.Err
	}
	if _, ok := errors.AsType[x509.UnknownAuthorityError](err); ok {
		return fmt.Errorf("%w: name the PEM file of its CA in ROLLCALL_CA_FILE", err)
	}
	return err
}

func (a *answer) close() {
	a.watchdog.Stop()
	if a.response != nil {
		a.response.Body.Close()
	}
	a.cancel(nil)
}
