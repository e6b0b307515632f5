package sdk_test

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/sdk"
	"github.com/rollcall-config/rollcall/sdk/sdktest"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	testenv.Main(m)
}

var (
	shop      = wire.Scope{App: "shop", Version: "1.0", Env: "prod"}
	errNoPool = errors.New("pool.max must be at least 1")
)

type Limits struct {
	MaxConns int           `config:"pool.max"`
	Timeout  time.Duration `config:"pool.timeout"`
}

func (l *Limits) SetDefaults() { l.MaxConns = 10 }

func (l *Limits) Validate() error {
	if l.MaxConns < 1 {
		return errNoPool
	}
	return nil
}

func limitsFile(content string) sdktest.Entry { return sdktest.File("limits.properties", content) }

func newClient(t testing.TB, options sdk.Options) *sdk.Client {
	t.Helper()
	client, err := sdk.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

func tryStart(t testing.TB, client *sdk.Client) error {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	return client.Start(ctx)
}

func start(t testing.TB, client *sdk.Client) {
	t.Helper()
	must(t, tryStart(t, client))
}

// serve returns a server on a port, and options that lead to it.
func serve(t *testing.T, limits string) (*clienttest.Server, sdk.Options) {
	server := clienttest.New(t)
	server.Publish(shop, clienttest.File("limits.properties", limits))
	return server, sdk.Options{Scope: shop.String(), Server: server.URL, Token: server.Token, CacheDir: t.TempDir()}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("error = %v, want one with %q", err, text)
	}
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func receive[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return value
}
