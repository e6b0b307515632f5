package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rollcall-config/rollcall/agent/internal/folder"
	"github.com/rollcall-config/rollcall/agent/internal/hook"
	"github.com/rollcall-config/rollcall/internal/client"
)

// The values of ROLLCALL_REASON.
const (
	forRelease   = "release"
	forRestore   = "restore"
	forDrift     = "drift"
	forHealth    = "health"
	forProviders = "providers"
	forRole      = "role"
)

const (
	healthRetry = 250 * time.Millisecond
	// maxChangedList keeps ROLLCALL_CHANGED well below the system's limit on one variable.
	maxChangedList = 64 << 10
)

func (k *Keeper) makeHooks() {
	scope := k.options.Scope
	if scope.Check != "" {
		k.check = hook.Shell(scope.Check)
	}
	if k.options.NoReload {
		return
	}
	switch {
	case scope.Reload != "":
		k.reload = hook.Shell(scope.Reload)
	case scope.ReloadURL != "":
		k.reload = k.noting(hook.Request(http.MethodPost, scope.ReloadURL), &atomic.Bool{})
	case scope.PIDFile != "":
		k.reload = hook.Signal(scope.PIDFile, cmp.Or(scope.ReloadSignal, syscall.SIGHUP))
	}
	switch {
	case scope.Health != "":
		k.health = k.noting(hook.Shell(scope.Health), &k.well)
	case scope.HealthURL != "":
		k.health = k.noting(hook.Request(http.MethodGet, scope.HealthURL), &k.well)
	}
}

// noting tells of each call that passes, and keeps the last outcome in passed.
func (k *Keeper) noting(h hook.Hook, passed *atomic.Bool) hook.Hook {
	return func(ctx context.Context, call hook.Call) error {
		err := h(ctx, call)
		if passed.Store(err == nil); err == nil {
			k.options.Answered()
		}
		return err
	}
}

// call describes t, which is nil if no release is known, to a command.
func (k *Keeper) call(reason string, t *target, changed []string) hook.Call {
	revision, marker := "", ""
	if t != nil {
		revision, marker = strconv.FormatInt(t.release.Revision, 10), t.marker
	}
	list := strings.Join(changed, "\n")
	if len(list) > maxChangedList {
		list = list[:strings.LastIndexByte(list[:maxChangedList], '\n')]
	}
	return hook.Call{Marker: marker, Variables: []string{
		k.scopeVariable(),
		"ROLLCALL_DIR=" + k.options.Scope.Dir,
		"ROLLCALL_REVISION=" + revision,
		"ROLLCALL_REASON=" + reason,
		"ROLLCALL_CHANGED=" + list,
		"ROLLCALL_CHANGED_COUNT=" + strconv.Itoa(len(changed)),
	}}
}

// scopeVariable also gives sdk/coord and `rollcall lock` their scope.
func (k *Keeper) scopeVariable() string { return "ROLLCALL_SCOPE=" + k.options.Scope.Scope.String() }

// failed names the step that err, if it is not nil, comes from. Its output may show secrets of these releases.
func (k *Keeper) failed(step string, err error, releases ...*client.Release) error {
	if err == nil {
		return nil
	}
	text := hook.Describe(err, outputLimit, func(text string) string { return k.mask(text, releases...) })
	return masked{step + " failed: " + text, err}
}

func withLimit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %s", limit))
}

func (k *Keeper) runCheck(ctx context.Context, reason string, plan *folder.Plan, next *target) error {
	if k.check == nil || len(plan.Changes) == 0 {
		return nil
	}
	if err := plan.Preview(); err != nil {
		return err
	}
	call := k.call(reason, next, plan.Names())
	call.Dir = k.folder.PreviewDir()
	ctx, cancel := withLimit(ctx, k.options.Scope.CommandTimeout)
	defer cancel()
	if err := k.failed("check", k.check(ctx, call), next.release); err != nil {
		// Without the preview's path, messages name the release's own files, the same on every host.
		return errors.New(strings.ReplaceAll(err.Error(), call.Dir+"/", ""))
	}
	return nil
}

// runReload tells the application of t, which is nil if it goes back to whatever it had before the agent started.
func (k *Keeper) runReload(ctx context.Context, reason string, t *target, changed []string, seen ...*client.Release) (err error) {
	// With no reload, an application may watch its files and restart itself. One that is absent comes back only once.
	endExpectation := k.options.Restarts.Expect()
	defer func() {
		absent := errors.Is(err, hook.ErrAbsent)
		endExpectation(!absent || !k.foundAbsent)
		k.everReloaded, k.foundAbsent = k.everReloaded || err == nil, absent
	}()
	switch child := k.options.Child; {
	case child != nil && t == nil:
		child.Stop()
		return nil
	case child != nil:
		err = child.Reload(append([]string{k.scopeVariable()}, t.variables...))
	case k.reload != nil:
		ctx, cancel := withLimit(ctx, k.options.Scope.CommandTimeout)
		defer cancel()
		call := k.call(reason, t, changed)
		call.Marker = ""
		err = k.reload(ctx, call)
	default:
		return nil
	}
	k.Counts.Reloads.Add(1)
	if err == nil {
		return nil
	}
	k.Counts.FailedReloads.Add(1)
	if t == nil {
		// The output may show secrets of a release that this process has not seen, and so cannot mask.
		return fmt.Errorf("reload failed: %w", err)
	}
	return k.failed("reload", err, append(seen, t.release)...)
}

// awaitHealth asks until the application is healthy or its time is up.
func (k *Keeper) awaitHealth(ctx context.Context, t *target) error {
	if k.health == nil {
		return nil
	}
	ctx, cancel := withLimit(ctx, k.options.Scope.HealthTimeout)
	defer cancel()
	var last error
	for {
		err := k.health(ctx, k.call(forRelease, t, nil))
		if err == nil {
			return nil
		}
		// An attempt that the deadline cut short says less than the one before it.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		if !sleep(ctx, healthRetry) {
			return k.failed("health check", last, t.release)
		}
	}
}

// Health returns [client.Options.Health], which is nil if there is no health check.
// An application that is being reloaded is not ill: the transaction judges it.
func (k *Keeper) Health() func(context.Context) error {
	if k.health == nil {
		return nil
	}
	return func(ctx context.Context) error {
		before, running := k.changing.Load(), k.running.Load()
		if before%2 == 1 || running == nil {
			return client.ErrNoVerdict
		}
		err := k.Probe(ctx)
		// Just after a reload, a worker that is on its way out may still answer.
		for tries := 0; errors.Is(err, hook.ErrStale) && tries < hiccups && sleep(ctx, healthRetry); tries++ {
			err = k.Probe(ctx)
		}
		if k.changing.Load() != before {
			return client.ErrNoVerdict
		}
		return err
	}
}
