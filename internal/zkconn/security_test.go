package zkconn

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

func dialSecurely(t *testing.T, addr, auth string, security Security) *Conn {
	t.Helper()
	options, err := security.options(auth, nil)
	if err != nil {
		t.Fatal(err)
	}
	options.Servers, options.Logger = []string{addr}, slog.New(slog.DiscardHandler)
	c := Open(options)
	t.Cleanup(c.Close)
	return c
}

func expect(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("%s: %v, want %v", what, got, want)
	}
}

func TestGuardedNodesOverTLS(t *testing.T) {
	t.Parallel()
	ctx, z := t.Context(), testenv.StartSecureZooKeeper(t)
	security := Security{CAFile: z.CAFile, CertFile: z.CertFile, KeyFile: z.KeyFile}
	relay := testenv.NewRelay(t, z.TLSAddr)
	server := dialSecurely(t, relay.Addr, "rollcall:pass:word", security)
	awaitLive(t, server, true)
	expect(t, "create", server.CreateGuarded(ctx, "/tree/scope/entry", []byte("1"), AddChildren), nil)
	expect(t, "create", server.CreateGuarded(ctx, "/tree/scope/instances", nil, ManageChildren), nil)

	for name, other := range map[string]*Conn{
		"anonymous":      connect(t, shortSession, z.Addr),
		"wrong-password": dialSecurely(t, z.TLSAddr, "rollcall:guess", Security{CAFile: z.CAFile, CertFile: z.BothFile}),
	} {
		awaitLive(t, other, true)
		await := watch(t, other, "/tree/scope/entry")
		put(t, server, "/tree/scope/entry", name)
		await(name)
		for _, path := range []string{"/tree", "/tree/scope", "/tree/scope/entry", "/tree/scope/instances"} {
			expect(t, name+" sets "+path, other.Set(ctx, path, nil, -1), zk.ErrNoAuth)
			expect(t, name+" opens "+path, other.SetACL(ctx, path, open), zk.ErrNoAuth)
		}
		expect(t, name+" deletes", other.Delete(ctx, "/tree/scope/instances", -1), zk.ErrNoAuth)
		expect(t, name+" adds a child", other.createEphemeral(ctx, "/tree/scope/entry/"+name, nil, zk.FlagEphemeral), nil)
		expect(t, name+" writes to its child", other.Set(ctx, "/tree/scope/entry/"+name, []byte("x"), -1), nil)

		stop := background(t, func(ctx context.Context) { other.Hold(ctx, "/tree/scope/instances/me", nil, nil) })
		testenv.Eventually(t, "the instance's node", func() bool { return owner(t, server, "/tree/scope/instances/me") != 0 })
		stop()
		testenv.Eventually(t, "its removal", func() bool { return owner(t, server, "/tree/scope/instances/me") == 0 })
	}

	// The first request of a resumed session, and of a new one, already has the credentials.
	relay.Cut()
	awaitLive(t, server, false)
	relay.Restore()
	awaitLive(t, server, true)
	expect(t, "a write after a cut", server.Set(ctx, "/tree/scope", nil, -1), nil)
	z.Wipe()
	expect(t, "create after a wipe", server.Persist(ctx, func() error { return server.CreateGuarded(ctx, "/again/child", nil, Read) }), nil)
	expect(t, "a write after a wipe", server.Set(ctx, "/again/child", nil, -1), nil)

	for want, security := range map[string]Security{
		"unknown authority": {CAFile: testenv.NewCertificates(t).CAFile, CertFile: z.BothFile},
		"remote error: tls": {CAFile: z.CAFile},
	} {
		refused := dialSecurely(t, z.TLSAddr, "", security)
		testenv.Eventually(t, "a failure with "+want, func() bool { return strings.Contains(refused.lastFailure(), want) })
		if live, _ := refused.Session(); live {
			t.Errorf("a session despite %s", want)
		}
	}
}

func TestGuardClosesAnOpenNodeOnceAndWakesNobody(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	addr, path := testenv.SharedZooKeeper(t)
	other, server, rival := connect(t, time.Minute, addr), dialSecurely(t, addr, "a:b", Security{}), dialSecurely(t, addr, "a:c", Security{})
	awaitLive(t, server, true)
	awaitLive(t, rival, true)
	put(t, other, path, "1")
	_, _, fired, err := other.WatchOnce(ctx, path)
	expect(t, "watch", err, nil)
	for _, want := range []bool{true, false} {
		if changed, err := server.Guard(ctx, path, Read); err != nil || changed != want {
			t.Fatalf("Guard = %v, %v; want %v", changed, err, want)
		}
	}
	expect(t, "a stranger's write", other.Set(ctx, path, nil, -1), zk.ErrNoAuth)
	_, err = rival.Guard(ctx, path, Read)
	expect(t, "Guard with another password", err, zk.ErrNoAuth)
	if len(fired) > 0 {
		t.Error("the watch fired")
	}
}

func TestSecuritySettings(t *testing.T) {
	certificates := testenv.NewCertificates(t)
	pem, err := os.ReadFile(certificates.CAFile)
	expect(t, "read", err, nil)
	windows := filepath.Join(t.TempDir(), "ca.crt")
	expect(t, "write", os.WriteFile(windows, []byte("\ufeff"+strings.ReplaceAll(string(pem), "\n", "\r\n")), 0o600), nil)
	for _, c := range []struct{ variable, value, want string }{
		{"AUTH", "user:secret", ""},
		{"AUTH", "secret", "USER:PASSWORD"},
		{"AUTH", ":secret", "USER:PASSWORD"},
		{"AUTH_FILE", "/nowhere", "no such file"},
		{"TLS", "true", ""},
		{"TLS", "maybe", "ROLLCALL_ZOOKEEPER_TLS"},
		{"CA_FILE", windows, ""},
		{"CA_FILE", certificates.KeyFile, "no certificate in PEM form"},
		{"CERT_FILE", certificates.CertFile, "client certificate"},
		{"KEY_FILE", certificates.KeyFile, "without its certificate"},
	} {
		t.Run(c.variable, func(t *testing.T) {
			t.Setenv("ROLLCALL_ZOOKEEPER_"+c.variable, c.value)
			options, err := Secured("", nil)
			switch {
			case c.want == "" && (err != nil || options.Auth == "" && options.TLS == nil):
				t.Errorf("got %+v, %v", options, err)
			case c.want != "" && (err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret")):
				t.Errorf("error = %v, want one with %q", err, c.want)
			}
		})
	}
}
