package sdk

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// The values of [Options.Watch].
const (
	// WatchAuto watches ZooKeeper if the server advertises it, and else holds a stream.
	WatchAuto = "auto"
	// WatchZooKeeper is like WatchAuto, but warns if the server advertises no ZooKeeper.
	WatchZooKeeper = "zookeeper"
	// WatchStream holds an HTTP stream, and never connects to ZooKeeper.
	WatchStream = "stream"
)

// Options configure a [Client]. Only Scope is required if the environment names a server and a token.
type Options struct {
	// Scope is "app/version/env" or "app/env".
	Scope string
	// Server is a base URL, or those of several replicas with commas between. The default is ROLLCALL_SERVER.
	Server string
	// Token defaults to ROLLCALL_TOKEN, or to the content of the file that ROLLCALL_TOKEN_FILE names.
	Token string

	// Instance names this client in the roll call. The default is the host's name and a random suffix.
	Instance string
	// Labels let rollouts select this instance.
	Labels map[string]string
	// Watch says how to hear of changes. The default is [WatchAuto].
	Watch string
	// Health, if set, is called after each release, then every second during a rollout and else at each
	// heartbeat. An error is reported, and can turn a rollout back. A program that was ill before a release
	// has five seconds to recover. Health must return when ctx ends.
	Health func(ctx context.Context) error

	// CacheDir keeps the last good copy. The default is rollcall/PROGRAM in [os.UserCacheDir].
	CacheDir string
	// NoCache keeps no copy on disk. The program then cannot start while no server can be reached.
	NoCache bool

	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// HTTPClient supplies a transport, for instance with a private CA. Its Timeout and CheckRedirect are not used.
	HTTPClient *http.Client

	// LocalDir turns on local mode: config comes from this folder, laid out as for "rollcall publish",
	// and follows edits to it. No server is asked, and Scope, Server and Token are not needed.
	LocalDir string
	// OverrideDir is a folder like LocalDir, read once by [New] and laid over each release.
	// A structured file overrides the keys that it has; any other entry replaces the release's.
	OverrideDir string
	// OverrideItems replace or add items.
	OverrideItems map[string]string
	// Ignore drops the entries whose names match from each release, before overrides are laid over it.
	// Patterns are those of [path.Match], and may start with "file:" or "item:".
	// What is overridden or ignored is reported as drift.
	Ignore []string
}

// forLoop fills in what the environment has to say.
func (o Options) forLoop() (client.Options, error) {
	scope, err := wire.ParseScope(o.Scope)
	if err != nil {
		return client.Options{}, err
	}
	if o.Token == "" {
		if o.Token, err = settings.Secret("TOKEN"); err != nil {
			return client.Options{}, err
		}
	}
	loop := client.Options{
		Servers: client.SplitServers(cmp.Or(o.Server, os.Getenv("ROLLCALL_SERVER"))), Token: o.Token, Scope: scope,
		Instance: o.Instance, Labels: o.Labels, Kind: "sdk", Watch: o.Watch,
		CacheDir: o.cacheDir(), Logger: o.Logger, HTTPClient: o.HTTPClient,
	}
	if o.Health != nil {
		loop.Health = func(ctx context.Context) error {
			return contain(o.Logger, false, func() error { return o.Health(ctx) })
		}
	}
	return loop, nil
}

func (o Options) cacheDir() string {
	if o.NoCache {
		return ""
	}
	if o.CacheDir != "" {
		return o.CacheDir
	}
	base, err := os.UserCacheDir()
	if err != nil {
		o.Logger.Warn("keeping no last good copy", "error", fmt.Errorf("%w: set Options.CacheDir", err))
		return ""
	}
	// Each program has its own, because what one accepts another may reject.
	program, _ := os.Executable()
	return filepath.Join(base, "rollcall", filepath.Base(program))
}
