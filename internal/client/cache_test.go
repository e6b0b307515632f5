package client

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// cacheFiles returns contents by path.
func cacheFiles(t *testing.T, dir string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = string(content)
	}
	return files
}

// load returns the copy that a start would try first, or nil.
func (c cache) load(refused bool) (*Release, error) {
	copies, err := c.loadAll(refused)
	if len(copies) == 0 {
		return nil, err
	}
	return copies[0], err
}

// cachedServer returns a server, and a cache that holds its release "1".
func cachedServer(t *testing.T) (*clienttest.Server, string) {
	t.Helper()
	server, dir := serverWith(t, "1"), t.TempDir()
	if err := newInstance(t, server, cachedIn(dir)).Once(t.Context()); err != nil {
		t.Fatal(err)
	}
	return server, dir
}

func TestColdStartRunsTheCopyUntilAServerConfirmsIt(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	server.Stop()
	once := newInstance(t, server, cachedIn(dir))
	if err := once.Once(t.Context()); err != nil {
		t.Fatal(err)
	}
	once.wantOffers("1")

	in := running(t, server, cachedIn(dir))
	if s := in.Status(); !s.FromCache || s.Connected || s.Revision != 1 || in.out.count("last good copy") != 1 {
		t.Errorf("status %+v, log %q", s, in.out.all())
	}
	server.Start()
	in.awaitRevision(1)
	in.wantOffers("1")
}

func TestSilentServerDoesNotHoldUpAColdStart(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
	in := newInstance(t, server, cachedIn(dir))
	in.timing.patience, in.timing.cacheAfter = time.Hour, 10*time.Millisecond
	in.start().ready().wantOffers("1")
}

func TestCopyIsPrivate(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	server, dir := cachedServer(t)
	files := cacheFiles(t, dir)
	if len(files) != 1 {
		t.Fatalf("the cache holds %d files", len(files))
	}
	for path, content := range files {
		file, _ := os.Stat(path)
		folder, _ := os.Stat(filepath.Dir(path))
		if file.Mode().Perm() != 0o600 || folder.Mode().Perm() != 0o700 || strings.Contains(content, server.Token) {
			t.Errorf("%s in %s holds %s", file.Mode(), folder.Mode(), content)
		}
	}
}

func TestOnlyAnAcceptedStableReleaseReplacesTheCopy(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	in := running(t, server, cachedIn(dir))
	wantCopy := func(revision int64, files int) {
		t.Helper()
		if release, err := in.cache.load(false); err != nil || release.Revision != revision || len(cacheFiles(t, dir)) != files {
			t.Errorf("the copy is %+v, %v; want revision %d and %d files", release, err, revision, files)
		}
	}
	server.Publish(shop, value("bad"))
	in.await("the rejection", func(s Status) bool { return s.State == wire.Rejected })
	wantCopy(1, 1)
	in.awaitRevision(server.PublishCanary(shop, value("3")))
	wantCopy(1, 2)
	server.Promote(shop)
	in.await("the promotion", func(s Status) bool { return !s.Canary })
	in.stop() // the answer to its last report has settled the release
	wantCopy(3, 1)
}

func TestRejectedFirstReleaseFallsBackOnTheCopy(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	server.Publish(shop, value("bad"))
	running(t, server, cachedIn(dir)).wantOffers("bad", "1")
	if r := server.AwaitReport(shop, "rejected", inState(wire.Rejected)); r.Revision != 1 || !r.FromCache {
		t.Errorf("report = %+v", r)
	}
}

func TestCopyBelongsToAnInstallationAndAScope(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	other := serverWith(t, "other")
	if err := newInstance(t, other, cachedIn(dir)).Once(t.Context()); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		edit func(*Options)
		want string
	}{
		"the same":             {func(*Options) {}, "1"},
		"more servers":         {servers("http://new.test", strings.ToUpper(server.URL)+"/"), "1"},
		"a new token":          {func(o *Options) { o.Token = "rotated" }, "1"},
		"the other one":        {servers(other.URL), "other"},
		"a third installation": {servers("http://third.test"), ""},
		"another scope":        {func(o *Options) { o.Scope = wire.Scope{App: "shop", Version: "1.0", Env: "qa"} }, ""},
	} {
		got := ""
		if release, _ := newInstance(t, server, cachedIn(dir), c.edit).cache.load(false); release != nil {
			got = string(release.Entries[0].Content)
		}
		if got != c.want {
			t.Errorf("%s: the copy holds %q, want %q", name, got, c.want)
		}
	}
}

func TestRefusalUsesTheCopyOnlyWithTheTokenThatSavedIt(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	mistyped := newInstance(t, server, cachedIn(dir), func(o *Options) { o.Token = "mistyped" })
	if err := mistyped.start().waitReady(); !errors.Is(err, ErrRefused) {
		t.Errorf("a mistyped token: %v", err)
	}
	server.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		clienttest.Refuse(w, http.StatusUnauthorized, "unauthorized", "revoked")
	})
	running(t, server, cachedIn(dir)).awaitLog("level=ERROR")
	if err := newInstance(t, server, cachedIn(dir)).Once(t.Context()); !errors.Is(err, ErrRefused) {
		t.Errorf("Once with a revoked token: %v", err)
	}
}

func TestDamagedCopyCountsAsNone(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	server.Stop()
	for path, good := range cacheFiles(t, dir) {
		for _, damaged := range []string{"", good[:len(good)/2], strings.Replace(good, `"MQ=="`, `"Mg=="`, 1), strings.Replace(good, `"version":1`, `"version":2`, 1)} {
			if err := os.WriteFile(path, []byte(damaged), 0o600); err != nil {
				t.Fatal(err)
			}
			in := newInstance(t, server, cachedIn(dir))
			ctx, cancel := context.WithCancel(t.Context())
			result := make(chan error)
			go func() { result <- in.Once(ctx) }()
			in.awaitLog("cannot be read")
			cancel()
			if err := <-result; err == nil || !strings.Contains(err.Error(), "connection refused") {
				t.Errorf("Once = %v", err)
			}
			in.wantOffers()
		}
	}
}

func TestFailedSaveIsLoggedAndRejectsNothing(t *testing.T) {
	t.Parallel()
	notAFolder := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(notAFolder, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	server := serverWith(t, "1")
	in := running(t, server, cachedIn(notAFolder))
	in.awaitLog("cannot save the last good copy")
	server.AwaitReport(shop, "applied", inState(wire.Applied))
}

func TestBytesSurviveTheWireAndTheCache(t *testing.T) {
	t.Parallel()
	server, dir := clienttest.New(t), t.TempDir()
	every := make([]byte, 1<<20+1)
	for i := range every {
		every[i] = byte(i)
	}
	server.Publish(shop)
	in := running(t, server, cachedIn(dir))
	server.Publish(shop, clienttest.File(`a"content":"é.bin`, string(every)), clienttest.File("empty", ""))
	testenv.Eventually(t, "the copy", func() bool {
		release, _ := in.cache.load(false)
		return release != nil && len(release.Entries) == 2 && bytes.Equal(release.Entries[0].Content, every)
	})
}

func TestARestartNamesTheGenerationOfItsCopy(t *testing.T) {
	t.Parallel()
	server, dir := cachedServer(t)
	requests := record(server)
	in := running(t, server, cachedIn(dir))
	testenv.Eventually(t, "a stream", func() bool { return requests.count(wire.SocketRoute) > 0 })
	in.stop()
	// Once a server has answered, that is the only order that counts: the database may have been restored.
	if requests.count("/release?epoch=&generation=0&heard=1&") != 1 || requests.count("heard=1") != 1 {
		t.Errorf("requests: %q", requests.all())
	}
}

func TestACopyThatCouldNotBeSavedIsSavedLater(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "cache")
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	in := running(t, serverWith(t, "1"), cachedIn(dir))
	in.awaitLog("cannot save the last good copy")
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the copy", func() bool { saved, _ := in.cache.load(false); return saved != nil })
	in.wantOffers("1")
}
