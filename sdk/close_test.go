package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"runtime/debug"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk"
	"github.com/rollcall-config/rollcall/sdk/sdktest"
)

func crash() { panic(errNoPool) }

func lastReport(t *testing.T, server *clienttest.Server) wire.Report {
	t.Helper()
	reports := server.Reports(shop)
	if len(reports) == 0 {
		t.Fatal("no report has come")
	}
	return reports[len(reports)-1]
}

func TestTheLastReportSaysHowTheProgramEnded(t *testing.T) {
	t.Parallel()
	closeWith := func(err error) func(*sdk.Client) {
		return func(client *sdk.Client) { client.CloseWithError(err) }
	}
	const inCrash = `^panic in sdk_test.crash \(close_test.go:\d+\)$`
	for name, c := range map[string]struct {
		program func(*sdk.Client)
		reason  string // empty for a clean stop
	}{
		"a return":        {func(client *sdk.Client) { defer client.Close() }, ""},
		"no error":        {closeWith(nil), ""},
		"a signal":        {closeWith(fmt.Errorf("serve: %w", context.Canceled)), ""},
		"a closed server": {closeWith(http.ErrServerClosed), ""},
		"an error":        {closeWith(errors.New("cannot log in with hunter2")), `^cannot log in with \*\*\*$`},
		"a panic":         {func(client *sdk.Client) { defer client.Close(); crash() }, inCrash},
		"a panic under a wrapper": {func(client *sdk.Client) {
			defer func() { client.CloseWithError(nil) }()
			crash()
		}, inCrash},
		"a runtime error": {func(client *sdk.Client) {
			defer client.Close()
			_ = client.Snapshot().Files()[7]
		}, `^panic in sdk_test.TestTheLast`},
		"a panic that is over": {func(client *sdk.Client) {
			defer client.Close()
			defer func() { _ = recover() }()
			crash()
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			server, options := serve(t, "")
			server.Publish(shop, clienttest.Secret(clienttest.Item("password", "hunter2")))
			client := newClient(t, options)
			start(t, client)
			func() {
				defer func() { _ = recover() }()
				c.program(client)
			}()
			report := lastReport(t, server)
			failed := report.Exit == wire.ExitFailed
			if !report.Leaving || failed != (c.reason != "") || !regexp.MustCompile(c.reason).MatchString(report.ExitReason) {
				t.Errorf("report = %+v", report)
			}
		})
	}
}

func TestAPanicPassesCloseUnchangedEvenIfACallbackHangs(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		options, lock := sdktest.New(t).Options(), make(chan struct{})
		defer close(lock)
		options.Health = func(context.Context) error { <-lock; return nil }
		client := newClient(t, options)
		start(t, client)
		synctest.Wait()
		defer func() {
			cause, _ := recover().(error)
			if stack := string(debug.Stack()); !errors.Is(cause, errNoPool) || !strings.Contains(stack, "sdk_test.crash(") {
				t.Errorf("recovered %v in\n%s", cause, stack)
			}
		}()
		defer client.Close()
		crash()
	})
}

// In a bubble, no time passes while the report is on its way, however busy the machine is.
func TestTheServerKnowsTheReleaseBeforeStartReturns(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		server, transport := clienttest.NewInMemory(t)
		server.Publish(shop)
		options := sdk.Options{Scope: shop.String(), Server: server.URL, Token: server.Token, HTTPClient: transport, NoCache: true}
		start(t, newClient(t, options))
		if report := lastReport(t, server); report.Revision != 1 || report.State != wire.Applied {
			t.Errorf("report = %+v", report)
		}

		server.RefuseUpgrades().Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == http.MethodPost {
				<-t.Context().Done()
			}
			next.ServeHTTP(w, r)
		})
		start(t, newClient(t, options)) // a server that takes no reports holds up no start for long
	})
}
