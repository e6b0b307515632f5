package web_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/feed"
)

func TestMain(m *testing.M) {
	access.HashCheaply()
	testenv.Main(m)
}

const (
	adminToken    = "the-admin-token-of-these-tests"
	adminPassword = "the admin's password"
	masterKey     = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
	otherKey      = "/////wQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8="
)

// replica is a running server, as one caller sees it.
type replica struct {
	t        *testing.T
	settings web.Settings
	url      string
	token    string
	log      *syncBuffer
	stop     func()
	routes   []string
	feed     *feed.Feed
}

type syncBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *syncBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func embedded(t *testing.T) web.Settings { return web.Settings{DataDir: t.TempDir()} }

func postgres(t *testing.T) web.Settings {
	return web.Settings{Database: testenv.Postgres(t), MasterKey: masterKey}
}

// eachStore runs a test on a new store of each kind.
func eachStore(t *testing.T, test func(*testing.T, web.Settings)) {
	t.Parallel()
	for name, settings := range map[string]func(*testing.T) web.Settings{"sqlite": embedded, "postgres": postgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, settings(t))
		})
	}
}

func eachServer(t *testing.T, test func(*testing.T, *replica)) {
	eachStore(t, func(t *testing.T, settings web.Settings) { test(t, start(t, settings)) })
}

func start(t *testing.T, settings web.Settings) *replica {
	t.Helper()
	log := new(syncBuffer)
	settings.Listen, settings.Logger, settings.Notices = "127.0.0.1:0", slog.New(slog.NewTextHandler(log, nil)), log
	settings.AdminToken, settings.AdminPassword = cmp.Or(settings.AdminToken, adminToken), adminPassword
	server, err := web.New(t.Context(), settings)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- server.Run(ctx) }()
	stop := sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if err := errors.Join(<-done, server.Close()); err != nil {
			t.Errorf("stopping: %v", err)
		}
		if t.Failed() || strings.Contains(log.String(), "a request failed") {
			t.Errorf("the server's log:\n%s", log)
		}
	})
	t.Cleanup(stop)
	return &replica{t, settings, server.URL(), settings.AdminToken, log, stop, server.Routes(), server.Feed()}
}

func (r *replica) as(token string) *replica {
	other := *r
	other.token = token
	return &other
}

func try[In, Out any](r *replica, op adminapi.Operation[In, Out], in In) (Out, error) {
	return op.Call(r.t.Context(), &adminapi.Client{Servers: []string{r.url}, Token: r.token}, in)
}

func call[In, Out any](r *replica, op adminapi.Operation[In, Out], in In) Out {
	r.t.Helper()
	out, err := try(r, op, in)
	if err != nil {
		r.t.Fatalf("%s: %v", op.ID, err)
	}
	return out
}

func refused[In, Out any](r *replica, op adminapi.Operation[In, Out], in In, code adminapi.Code, words ...string) adminapi.Problem {
	r.t.Helper()
	_, err := try(r, op, in)
	problem, ok := errors.AsType[*adminapi.Problem](err)
	if !ok || problem.Code != code {
		r.t.Fatalf("%s: got %#v, want a refusal as %s", op.ID, err, code)
	}
	contains(r.t, problem.Detail, words...)
	return *problem
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("%q is missing from: %s", word, text)
		}
	}
}

func lacks(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			t.Fatalf("%q stands in: %.2000s", word, text)
		}
	}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func at(name string) adminapi.ScopePath {
	scope, err := wire.ParseScope(name)
	if err != nil {
		panic(err)
	}
	return adminapi.ScopePath(scope)
}

func to[T any](name string, body T) adminapi.ScopeBody[T] {
	return adminapi.ScopeBody[T]{ScopePath: at(name), Body: body}
}

func with[T any](body T) adminapi.WithBody[T] { return adminapi.WithBody[T]{Body: body} }

func file(name, content string) adminapi.Change {
	return adminapi.Change{Kind: wire.File, Name: name, Content: new([]byte(content))}
}

func item(key, value string) adminapi.Change {
	return adminapi.Change{Kind: wire.Item, Name: key, Text: &value}
}

func secret(change adminapi.Change) adminapi.Change {
	change.Secret = new(true)
	return change
}

func setKey(name, key, value string) adminapi.Change {
	return adminapi.Change{Name: name, Edits: []adminapi.KeyEdit{{Key: key, Value: value}}}
}

func deletion(name string) adminapi.Change { return adminapi.Change{Name: name, Delete: true} }

func changes(list ...adminapi.Change) adminapi.PublishRequest {
	return adminapi.PublishRequest{Edit: adminapi.Edit{Changes: list}, Create: true}
}

func (r *replica) publish(scope string, list ...adminapi.Change) adminapi.Outcome {
	r.t.Helper()
	return call(r, adminapi.Publish, to(scope, changes(list...)))
}

func extending(parents []string, list ...adminapi.Change) adminapi.PublishRequest {
	request := changes(list...)
	request.Extends = &parents
	return request
}

func (r *replica) extend(scope, parent string, list ...adminapi.Change) adminapi.Outcome {
	r.t.Helper()
	return call(r, adminapi.Publish, to(scope, extending([]string{parent}, list...)))
}

func (r *replica) scope(name string) adminapi.ScopeDetail {
	r.t.Helper()
	return call(r, adminapi.GetScope, at(name))
}

func (r *replica) history(name string) []adminapi.Release {
	r.t.Helper()
	return call(r, adminapi.ListReleases, adminapi.HistoryQuery{ScopePath: at(name)}).Releases
}

func (r *replica) newToken(name, role string, scopes ...string) *replica {
	r.t.Helper()
	return r.as(call(r, adminapi.CreateToken, with(adminapi.TokenRequest{TokenTerms: adminapi.TokenTerms{Name: name, Role: role, Scopes: scopes}})).Secret)
}

// logIn returns the headers with which a cookie session makes its requests.
func (r *replica) logIn(name, password string) []string {
	r.t.Helper()
	answer := r.tryLogIn(name, password)
	var session adminapi.Session
	if answer.status != http.StatusOK || json.Unmarshal([]byte(answer.body), &session) != nil {
		r.t.Fatalf("logging in: %+v", answer)
	}
	cookie, _, _ := strings.Cut(answer.header.Get("Set-Cookie"), ";")
	return []string{"Cookie", cookie, adminapi.CSRFHeader, session.CSRFToken}
}

func (r *replica) tryLogIn(name, password string, headers ...string) response {
	r.t.Helper()
	return r.as("").send(http.MethodPost, adminapi.LogIn.Path, asJSON(adminapi.Credentials{Username: name, Password: password}), headers...)
}

// newUser takes grants as "ROLE PATTERN" or "ROLE PATTERN reveal", and calls with the user's personal token.
func (r *replica) newUser(name string, grants ...string) *replica {
	r.t.Helper()
	password := call(r, adminapi.CreateUser, with(adminapi.UserRequest{Name: name})).Password
	for _, grant := range grants {
		r.grant("user:"+name, grant)
	}
	var token adminapi.NewToken
	answer := r.as("").send(http.MethodPost, adminapi.CreateToken.Path, `{"name":"of-`+name+`","role":"personal"}`, r.logIn(name, password)...)
	if json.Unmarshal([]byte(answer.body), &token) != nil || token.Secret == "" {
		r.t.Fatalf("making a personal token: %+v", answer)
	}
	return r.as(token.Secret)
}

func (r *replica) grant(subject, grant string) {
	r.t.Helper()
	words := strings.Fields(grant)
	call(r, adminapi.SetGrant, with(adminapi.Grant{Subject: subject, Role: words[0], Scope: words[1], Reveal: len(words) > 2}))
}

func named[T any](name string, body T) adminapi.NameBody[T] {
	return adminapi.NameBody[T]{NamePath: adminapi.NamePath{Name: name}, Body: body}
}

// audit lists the records of some actions as "ACTOR ACTION SCOPE", oldest first.
func (r *replica) audit(actions string) (lines []string) {
	r.t.Helper()
	for _, record := range slices.Backward(call(r, adminapi.ListAudit, adminapi.AuditQuery{AuditFilter: adminapi.AuditFilter{Action: actions}}).Records) {
		lines = append(lines, strings.TrimSpace(record.Actor+" "+record.Action+" "+record.Scope))
	}
	return lines
}

type response struct {
	status int
	header http.Header
	body   string
}

// send takes headers as names and values in turn.
func (r *replica) send(method, path, body string, headers ...string) response {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	if r.token != "" {
		request.Header.Set("Authorization", "Bearer "+r.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer answer.Body.Close()
	content, err := io.ReadAll(answer.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return response{answer.StatusCode, answer.Header, string(content)}
}

func clientPath(scope, route string) string { return wire.ScopePath(at(scope).Scope()) + route }

func (r *replica) pull(scope string, cursor wire.Cursor) (update wire.Update) {
	r.t.Helper()
	answer := r.send(http.MethodGet, clientPath(scope, wire.PullRoute+"?"+cursor.Query()), "")
	if answer.status != http.StatusOK || json.Unmarshal([]byte(answer.body), &update) != nil {
		r.t.Fatalf("pull: %+v", answer)
	}
	return update
}

// delivered is what an instance outside any rollout gets, by name.
func (r *replica) delivered(scope string) map[string]string {
	r.t.Helper()
	return contents(r.pull(scope, wire.Cursor{}))
}

func contents(update wire.Update) map[string]string {
	found := map[string]string{}
	for _, entry := range update.Entries {
		found[entry.Name] = string(entry.Content)
	}
	return found
}

func after(update wire.Update) wire.Cursor {
	return wire.Cursor{Epoch: update.Epoch, Generation: update.Generation, Release: update.Release}
}
