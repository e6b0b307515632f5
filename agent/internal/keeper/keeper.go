// Package keeper keeps one application on one scope's release: it applies each release as a
// transaction, turns back if the application does not take it, and puts local edits right.
package keeper

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/agent/internal/child"
	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/agent/internal/discovery"
	"github.com/rollcall-config/rollcall/agent/internal/folder"
	"github.com/rollcall-config/rollcall/agent/internal/hook"
	"github.com/rollcall-config/rollcall/agent/internal/render"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/secrettext"
)

// outputLimit leaves room in a report's reason for two commands' output.
const outputLimit = 850

// Options configure a [Keeper].
type Options struct {
	Scope *config.Scope
	Host  render.Host
	// NoReload skips the reload and the health check.
	NoReload bool
	// Child and Exec are set together, if the agent itself runs the application.
	Child *child.Child
	Exec  *config.Exec
	// SetDrift is told of local edits, and "" when there is no more to say.
	SetDrift func(string)
	// Superseded is [client.Client.Superseded].
	Superseded  func() <-chan struct{}
	Coordinator *client.Coordinator
	Directory   *discovery.Directory
	// Patience, unless it is zero, bounds each wait for a list of providers or the reload lock.
	Patience time.Duration
	Logger   *slog.Logger
}

// Counts rise while a keeper runs.
type Counts struct {
	Applied, Rejected, Reloads, FailedReloads, Repairs atomic.Int64
}

// Keeper is safe for concurrent use.
type Keeper struct {
	Counts Counts

	options               Options
	renderer              *render.Renderer
	check, reload, health hook.Hook
	// changing is odd while the application is being reloaded and has not yet had its time to recover.
	changing atomic.Int64
	running  atomic.Pointer[target]

	// mutex is held through a transaction, and guards what follows.
	mutex  sync.Locker
	folder *folder.Folder // nil if there are no files
	drift  drift
	// owed says that the running release is a return to the stable one whose reload has not yet succeeded.
	owed bool
}

// target is a release as this host should have it.
type target struct {
	release   *client.Release
	files     []folder.File
	variables []string
	providers lists
	// live names the files that depend on providers.
	live []string
}

// New reads the scope's templates, and changes nothing.
func New(options Options) (*Keeper, error) {
	renderer, err := render.New(options.Scope, options.Host)
	if err != nil {
		return nil, err
	}
	k := &Keeper{options: options, renderer: renderer, mutex: &sync.Mutex{}}
	if options.Child != nil {
		k.mutex = options.Child
	}
	if options.Scope.Dir != "" {
		k.folder = folder.New(options.Scope.FolderOptions())
	}
	k.makeHooks()
	return k, nil
}

// Open takes the folder, and puts right what a crash left in it.
func (k *Keeper) Open(ctx context.Context) error {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.prepare(ctx)
}

// Close gives up the folder, and stops the child.
func (k *Keeper) Close() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.options.Child != nil {
		k.options.Child.Stop()
	}
	if k.folder != nil {
		k.folder.Close()
	}
}

// Apply is [client.Options.Apply]. Once files have changed, it finishes even if ctx ends.
func (k *Keeper) Apply(ctx context.Context, release *client.Release) error {
	waiting, stop := client.Until(ctx, k.options.Superseded(), client.ErrSuperseded)
	defer stop()
	again := false
	err := k.transact(waiting, func(a *attempt) error {
		defer k.tidy()
		err := k.apply(ctx, a, forRelease, release)
		again = a.again || k.owed && k.running.Load().release.ID == release.ID
		return err
	})
	switch {
	case err == nil:
		k.Counts.Applied.Add(1)
		return nil
	case errors.Is(err, client.ErrSuperseded):
		return err
	}
	k.Counts.Rejected.Add(1)
	if folder.IsFull(err) {
		return fmt.Errorf("%s (%w)", k.mask(err.Error(), release), client.ErrRetrySoon)
	}
	if again || errors.Is(err, client.ErrNoZooKeeper) {
		return fmt.Errorf("%s (%w)", k.mask(err.Error(), release), client.ErrRetry)
	}
	return errors.New(k.mask(err.Error(), release))
}

func (k *Keeper) apply(ctx context.Context, a *attempt, reason string, release *client.Release) error {
	if err := k.prepare(ctx); err != nil {
		return err
	}
	used := lists{}
	next, plan, err := k.plan(release, used)
	// Until the application is told, a failure is cheap to repeat, and may be that of an empty list.
	if a.again = len(used) > 0; err != nil {
		return err
	}
	previous := k.running.Load()
	changed, returning := k.assess(previous, release, plan)
	newVariables := k.options.Child != nil && (previous == nil || !slices.Equal(previous.variables, next.variables))
	reloads := len(changed) > 0 || newVariables || k.owed
	if err := k.checkTurn(a); reloads && err != nil {
		a.urgent = returning
		return err
	}
	if plan != nil {
		if err := k.runCheck(ctx, reason, plan, next); err != nil {
			return err
		}
		if err := k.place(plan); err != nil {
			return err
		}
	}

	ctx, a.again = context.WithoutCancel(ctx), false
	if reloads {
		k.changing.Add(1)
		defer k.changing.Add(1)
		if returning {
			return k.leaveCanary(ctx, next, changed)
		}
		if err = k.runReload(ctx, reason, next, changed); err == nil {
			err = k.awaitHealth(ctx, next)
		}
	}
	if err == nil && plan != nil {
		err = k.folder.Commit()
	}
	if err != nil {
		return k.turnBack(ctx, err, next, changed)
	}

	k.install(next)
	k.clearOwed()
	if len(changed) > 0 {
		k.options.Logger.Info("changed files", "revision", release.Revision, "reason", reason, "dir", k.options.Scope.Dir, "files", summary(changed))
		edited := slices.DeleteFunc(changed, func(name string) bool { return slices.Contains(next.live, name) })
		if plan.Previous == release.ID && plan.Noted().Owed == nil && len(edited) > 0 {
			k.noteRepair(edited, nil)
		}
	}
	if newVariables && previous != nil && k.options.Scope.ReloadSignal != 0 {
		k.options.Logger.Warn("the child was signalled, and keeps its old variables until it restarts")
	}
	return nil
}

func (k *Keeper) install(t *target) {
	if previous := k.running.Swap(t); previous == nil || previous.release != t.release {
		k.options.Directory.Keep(t.providers)
	}
	k.noteBehind("")
}

// plan gives no plan if there is no folder. Templates get the lists in used, to which it adds the present ones of other services.
func (k *Keeper) plan(release *client.Release, used lists) (next *target, plan *folder.Plan, err error) {
	next = &target{release: release, providers: used}
	if k.options.Exec != nil {
		if next.variables, err = render.Environment(release, k.options.Exec); err != nil {
			return nil, nil, err
		}
	}
	if k.folder == nil {
		return next, nil, nil
	}
	providers := func(service string) ([]discovery.Provider, error) { return k.providers(used, service) }
	if next.files, next.live, err = k.renderer.Files(release, k.folder.Read, providers); err != nil {
		return nil, nil, err
	}
	plan, err = k.folder.Plan(release.ID, next.files)
	return next, plan, err
}

// place changes all files or none. The application has not been told, so a failure needs no reload.
func (k *Keeper) place(plan *folder.Plan) error {
	err := plan.Place()
	if err == nil {
		k.warnOfOpenSecrets(plan)
		return nil
	}
	_, undoErr := k.folder.Restore()
	if undoErr == nil {
		undoErr = k.folder.Commit()
	}
	if undoErr != nil {
		return fmt.Errorf("%w; the previous files are not back yet: %w", err, undoErr)
	}
	return err
}

// turnBack returns the application to what it had before it was given failed.
func (k *Keeper) turnBack(ctx context.Context, cause error, failed *target, changed []string) error {
	if k.folder != nil {
		if _, err := k.folder.Restore(); err != nil {
			return fmt.Errorf("%w; the previous files are not back yet: %w", cause, err)
		}
	}
	if err := k.runReload(ctx, forRestore, k.running.Load(), changed, failed.release); err != nil {
		cause = fmt.Errorf("%w; with the previous config restored, %w", cause, err)
	}
	if k.folder != nil {
		return errors.Join(cause, k.folder.Commit())
	}
	return cause
}

// prepare owns the folder and ends any transaction that is still open, with the reload that it owes.
func (k *Keeper) prepare(ctx context.Context) error {
	if k.folder == nil {
		return nil
	}
	if err := k.folder.Own(); err != nil {
		return err
	}
	changed, err := k.folder.Restore()
	if err != nil {
		return fmt.Errorf("undo an interrupted change: %w", err)
	}
	if len(changed) > 0 {
		k.options.Logger.Warn("undid an interrupted change", "files", summary(changed))
		if err := k.runReload(context.WithoutCancel(ctx), forRestore, k.running.Load(), changed); err != nil {
			k.options.Logger.Error("the application may not have the restored files", "error", err)
		}
	}
	if err := k.folder.Commit(); err != nil {
		return err
	}
	return k.folder.Tidy()
}

func (k *Keeper) tidy() {
	if k.folder == nil {
		return
	}
	if err := k.folder.Tidy(); err != nil {
		k.options.Logger.Warn("cannot remove temporary files", "error", err)
	}
}

func (k *Keeper) warnOfOpenSecrets(plan *folder.Plan) {
	for _, c := range plan.Changes {
		if c.File != nil && c.File.Secret && c.File.Mode == nil && c.Old != nil && c.Old.Mode().IsRegular() && c.Old.Mode()&0o004 != 0 {
			k.options.Logger.Warn("a file with a secret keeps a mode that lets everyone read it: change it with chmod or --mode", "file", c.Name)
		}
	}
}

// mask hides the token, and the secrets of these releases and of the running one.
func (k *Keeper) mask(text string, releases ...*client.Release) string {
	if running := k.running.Load(); running != nil {
		releases = append(slices.Clip(releases), running.release)
	}
	return client.Mask(strings.ReplaceAll(text, k.options.Scope.Token, secrettext.Hidden), releases...)
}

func summary(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
