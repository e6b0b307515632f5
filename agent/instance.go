package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/agent/internal/keeper"
	"github.com/rollcall-config/rollcall/agent/internal/render"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// instance follows one scope.
type instance struct {
	scope  *config.Scope
	keeper *keeper.Keeper
	client *client.Client
	// patience, if set, ends the wait for a first release.
	patience *time.Timer
}

func (a *agent) addInstance(scope *config.Scope) (err error) {
	c, in := a.config, &instance{scope: scope}
	log := a.log.With("scope", scope.Scope.String())
	id := c.Instance
	if id == "" {
		id = a.defaultID(scope)
	}
	in.keeper, err = keeper.New(keeper.Options{
		Scope: scope, Host: render.Host{Instance: id, Labels: c.Labels}, NoReload: c.NoReload,
		Child: a.child, Exec: c.Exec, Logger: log,
		SetDrift: func(description string) { in.client.SetDrift(description) },
	})
	if err != nil {
		return err
	}
	options := client.Options{
		Servers: client.SplitServers(c.Server), Token: scope.Token, Scope: scope.Scope,
		Instance: id, Labels: c.Labels, Kind: "agent", Watch: c.Watch, CacheDir: c.Cache,
		Logger: a.log, Quiet: c.Debounce, MaxDelay: c.MaxDelay, Health: in.keeper.Health(),
		Apply: func(ctx context.Context, release *client.Release) error {
			if in.patience != nil {
				in.patience.Stop()
			}
			defer a.shrink.Reset(shrinkAfter)
			return in.keeper.Apply(ctx, release)
		},
	}
	// The options are checked before a default cache folder is made for them.
	if in.client, err = client.New(options); err == nil && c.Cache == "" && !c.DryRun {
		if options.CacheDir, err = a.defaultCache(scope); err != nil {
			log.Warn("keeping no last good copy: give a folder for it with --cache", "reason", err)
		}
		in.client, err = client.New(options)
	}
	a.instances = append(a.instances, in)
	return err
}

// key tells this agent from others on the host, and is the same at its next start.
func (a *agent) key(scope *config.Scope) string {
	text := scope.Dir
	if text == "" {
		text = strings.Join(a.config.Exec.Command, "\x00")
	}
	return wire.Digest([]byte(text))[:8]
}

func (a *agent) defaultID(scope *config.Scope) string {
	host, err := os.Hostname()
	if err != nil {
		host = "unknown"
	}
	id := fmt.Sprintf("%.64s-%s", host, a.key(scope))
	if scope.Dir == "" {
		// No folder's lock keeps the same command from running twice.
		id += fmt.Sprintf("-%d", os.Getpid())
	}
	return id
}

// defaultCache is not shared: a release that passed one agent's checks may fail another's.
func (a *agent) defaultCache(scope *config.Scope) (string, error) {
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(base, "rollcall-agent")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return filepath.Join(dir, a.key(scope)), nil
}

func (in *instance) follow(ctx context.Context) {
	var work sync.WaitGroup
	work.Go(func() { in.keeper.WatchDrift(ctx) })
	_ = in.client.Run(ctx) // it never gives up
	work.Wait()
}

// once limits the wait for a release, and not the time that its commands take.
func (in *instance) once(ctx context.Context, timeout time.Duration) error {
	waiting, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	in.patience = time.AfterFunc(timeout, func() { giveUp(fmt.Errorf("gave up after %s", timeout)) })
	defer in.patience.Stop()
	return in.client.Once(waiting)
}
