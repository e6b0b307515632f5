// Package keeper keeps one application on one scope's release: it applies each release as a
// transaction, turns back if the application does not take it, and puts local edits right.
package keeper

import (
	"context"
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
	"github.com/rollcall-config/rollcall/agent/internal/restarts"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/wire"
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
	// Restarts is told of all that may restart the application.
	Restarts *restarts.Counter
	// Answered is told of each health check and each request to reload that the application has passed.
	Answered func()
	// SetDrift is told of local edits, and "" when there is no more to say.
	SetDrift func(string)
	// HideToken is [client.Client.HideToken].
	HideToken func(string) string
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
	// running is the last release that the application took. placed is the one whose files are in place, which may be pending.
	running, placed atomic.Pointer[target]
	// well says that the last health check passed.
	well atomic.Bool

	// mutex is held through a transaction, and guards what follows.
	mutex  sync.Locker
	folder *folder.Folder // nil if there are no files
	drift  drift
	// owed says that the running release is a return to the stable one whose reload has not yet succeeded.
	owed      bool
	owedRetry retry
	// pending is the change that waits for the application, if there is one.
	pending *change
	// everReloaded says that a reload has worked in this run, and foundAbsent that the last one reached nobody.
	everReloaded, foundAbsent bool
}

// target is a release as this host should have it.
type target struct {
	release   *client.Release
	files     []folder.File
	variables []string
	providers lists
	// live names the files that may change within one release, as with providers.
	live []string
	// marker is what the health check must show, if anything.
	marker string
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

// Proof is [client.Options.Proof].
func (k *Keeper) Proof() wire.Proof {
	if k.reload == nil && k.options.Child == nil {
		return wire.Written
	}
	return wire.Reloaded
}

func (k *Keeper) install(t *target) {
	k.pending = nil
	k.placed.Store(t)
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
	providers := func(query recipe.Query) ([]discovery.Provider, error) { return k.providers(used, query) }
	if next.files, next.live, err = k.renderer.Files(release, k.folder.Read, providers); err != nil {
		return nil, nil, err
	}
	if next.files, next.marker = k.renderer.Mark(next.files); next.marker != "" {
		next.live = append(next.live, k.options.Scope.Marker.Name)
	}
	plan, err = k.folder.Plan(release.ID, next.files)
	return next, plan, err
}

// place changes all files or none. The application has not been told, so a failure needs no reload.
func (k *Keeper) place(plan *folder.Plan) error {
	err := plan.Place()
	if err == nil {
		k.logModes(plan)
		return nil
	}
	_, undoErr := k.folder.Restore()
	if undoErr == nil {
		undoErr = k.folder.Commit()
	}
	if undoErr != nil {
		return notRestored(err, undoErr)
	}
	return err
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
		if err := k.runReload(context.WithoutCancel(ctx), forRestore, k.placed.Load(), changed); err != nil {
			k.options.Logger.Error("the application may not have the restored files", "error", err)
			if err := k.folder.Hold(changed, nil); err != nil {
				return err
			}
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

const othersRead = 0o004

// wasOpenWithSecret is true of a file that everyone could read, that gets a secret, and whose mode no setting gives.
func wasOpenWithSecret(c folder.Change) bool {
	wasOpen := c.Old != nil && c.Old.Mode().IsRegular() && c.Old.Mode()&othersRead != 0
	return wasOpen && c.File != nil && c.File.Secret && c.File.Mode == nil
}

// logModes tells of the files with secrets that everyone could read before the plan.
func (k *Keeper) logModes(plan *folder.Plan) {
	for _, c := range plan.Changes {
		switch {
		case !wasOpenWithSecret(c):
		case c.Mode&othersRead == 0:
			k.options.Logger.Warn("a file now holds a secret, so only its owner may read it: "+
				"if the application runs as another user, set --owner or --mode", "file", c.Name)
		default:
			k.options.Logger.Warn("a file with a secret keeps a mode that lets everyone read it: change it with chmod or --mode", "file", c.Name)
		}
	}
}

// masked is an error whose text holds no secret, though its cause may.
type masked struct {
	text  string
	cause error
}

func (m masked) Error() string { return m.text }
func (m masked) Unwrap() error { return m.cause }

// mask hides the token, and the secrets of these releases, the running one and a pending one.
func (k *Keeper) mask(text string, releases ...*client.Release) string {
	for _, t := range []*target{k.running.Load(), k.placed.Load()} {
		if t != nil {
			releases = append(slices.Clip(releases), t.release)
		}
	}
	return client.Mask(k.options.HideToken(text), releases...)
}

func summary(names []string) string {
	const shown = 10
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
