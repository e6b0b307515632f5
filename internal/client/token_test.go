package client

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// gate stands before a server, and admits several secrets. Each belongs to the token that its first letter names.
type gate struct {
	server   *clienttest.Server
	admitted sync.Map
	// passed has the secret and the last part of the path of each request that was admitted.
	passed lines
}

func newGate(server *clienttest.Server, secrets ...string) *gate {
	g := &gate{server: server}
	for _, secret := range secrets {
		g.admitted.Store(secret, true)
	}
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		secret := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		if _, admitted := g.admitted.Load(secret); !admitted {
			clienttest.Refuse(w, http.StatusUnauthorized, "unauthorized", "unknown: "+secret)
			return
		}
		g.passed.add(secret + " " + filepath.Base(r.URL.Path))
		w.Header().Set(wire.TokenHeader, secret[:1])
		r.Header.Set("Authorization", "Bearer "+server.Token)
		next.ServeHTTP(w, r)
	})
	return g
}

func (g *gate) awaitUseOf(t *testing.T, secret string) {
	t.Helper()
	testenv.Eventually(t, "a socket with "+secret, func() bool { return g.passed.count(secret+" socket") > 0 })
	before := len(g.server.Reports(shop))
	testenv.Eventually(t, "a report", func() bool { return len(g.server.Reports(shop)) > before })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func withTokenFile(t *testing.T, server *clienttest.Server, path, token string, edits ...func(*Options)) *instance {
	in := newInstance(t, server, append(edits, func(o *Options) { o.Token, o.TokenFile = token, path })...)
	in.timing.tokenPoll = 5 * time.Millisecond
	return in.start()
}

func TestATokenFileIsFollowedAndNoBadOneCutsAClientOff(t *testing.T) {
	t.Parallel()
	server, dir := serverWith(t, "1"), t.TempDir()
	g := newGate(server, "a-first", "a-second", "a-third", "b-other")
	// As Kubernetes mounts a secret.
	path, mounts := filepath.Join(dir, "token"), 0
	mount := func(content string) {
		mounts++
		version := filepath.Join(dir, strings.Repeat("v", mounts))
		must(t, os.Mkdir(version, 0o700))
		must(t, os.WriteFile(filepath.Join(version, "token"), []byte(content), 0o600))
		must(t, os.Symlink(version, filepath.Join(dir, "..tmp")))
		must(t, os.Rename(filepath.Join(dir, "..tmp"), filepath.Join(dir, "..data")))
	}
	mount("a-first\n")
	must(t, os.Symlink("..data/token", path))
	in := withTokenFile(t, server, path, "a-first").ready()

	for _, bad := range []struct{ content, logged string }{
		{"", "is empty"}, {"a-\x00s", "not plain text"}, {"a-second\na-third\n", "line break"}, {"a-seco", "401"},
	} {
		mount(bad.content)
		in.awaitLog(bad.logged)
		in.awaitRevision(server.Publish(shop, value(bad.logged)))
	}
	must(t, os.Remove(filepath.Join(dir, "..data")))
	in.awaitLog("no such file")
	in.awaitRevision(server.Publish(shop, value("missing")))
	if streams := g.passed.count(" socket"); streams != 1 || in.out.count("cannot get config") > 0 {
		t.Errorf("%d streams, and the log %q", streams, in.out.all())
	}

	mount("\ufeff a-second\r\n")
	g.awaitUseOf(t, "a-second")
	left := func(r wire.Report) bool { return r.Leaving }
	if slices.ContainsFunc(server.Reports(shop), left) {
		t.Error("the instance said goodbye, although its token was only rotated")
	}

	// A secret that is refused at first, as by a replica that lags, is tried again.
	mount("a-late")
	g.admitted.Delete("a-second")
	server.DropConnections()
	in.await("the refusal", func(s Status) bool { return errors.Is(s.LastError, ErrRefused) })
	g.admitted.Store("a-late", true)
	g.awaitUseOf(t, "a-late")
	in.awaitRevision(server.Publish(shop, value("after the refusal")))

	mount("b-other")
	g.awaitUseOf(t, "b-other")
	testenv.Eventually(t, "a goodbye", func() bool { return slices.ContainsFunc(server.Reports(shop), left) })
	if hidden := in.HideToken("a-first b-other"); strings.Contains(hidden, "-") || in.out.count("a-seco") > 0 {
		t.Errorf("a token shows in %q, or in the log %q", hidden, in.out.all())
	}
}

func TestTheLastGoodCopyOpensUnderATokenThatWasMovedTo(t *testing.T) {
	t.Parallel()
	server, cache, path := serverWith(t, "1"), cachedIn(t.TempDir()), filepath.Join(t.TempDir(), "token")
	g := newGate(server, "a-first", "a-second")
	must(t, os.WriteFile(path, []byte("a-second"), 0o600))
	in := withTokenFile(t, server, path, "a-first", cache).ready()
	g.awaitUseOf(t, "a-second")
	in.stop()

	g.admitted.Clear()
	if status := withTokenFile(t, server, path, "a-second", cache).ready().Status(); !status.FromCache {
		t.Errorf("after a refusal: %+v", status)
	}
	if err := withTokenFile(t, server, "", "a-mistyped", cache).waitReady(); !errors.Is(err, ErrRefused) {
		t.Errorf("with a mistyped token: %v", err)
	}
}
