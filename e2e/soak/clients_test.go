//go:build linux

package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const applicationPackage = "./e2e/soak/application"

type sdkClient struct{ name, scope, watch string }

func sdkClients() (clients []sdkClient) {
	for _, scope := range scopes {
		for _, watch := range watchModes {
			for i := range 3 {
				if scope == watchedScope && i == 2 {
					break
				}
				clients = append(clients, sdkClient{fmt.Sprintf("sdk-%s-%s-%d", path.Base(scope), watch, i), scope, watch})
			}
		}
	}
	return clients
}

// agent reloads an application that is played by the witness.
type agent struct {
	*rig.Agent
	name, scope, dir string
	swaps            bool
	// mu is held while the folder is read for a reload, so that no later run of the agent writes to it then.
	mu  sync.Mutex
	run int
}

// read takes the release's files from the folder, and rejects poison.
func (a *agent) read() (_ history.Files, rejection error) {
	dir := a.dir
	if set, err := os.Readlink(filepath.Join(dir, "..data")); err == nil {
		dir = filepath.Join(dir, set)
	}
	files := history.Files{}
	for _, name := range fileNames {
		if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			files[name], rejection = wire.Digest(content), errors.Join(rejection, refusePoison(content))
		}
	}
	return files, rejection
}

// stamp changes when a file is replaced or written to, and costs far less than its content.
type stamp struct {
	inode   uint64
	size    int64
	changed syscall.Timespec
}

func (a *agent) stamps() (stamps []stamp) {
	for _, name := range fileNames {
		var file syscall.Stat_t
		_ = syscall.Stat(filepath.Join(a.dir, name), &file) // a missing one has zeros
		stamps = append(stamps, stamp{file.Ino, file.Size, file.Ctim})
	}
	return stamps
}

func (w *world) reloadFlag(a *agent) string {
	return fmt.Sprintf("--reload-url=%s/reloads/%s/%d", w.witness.URL, a.name, a.run)
}

func (w *world) restart(a *agent) {
	a.mu.Lock()
	a.run++
	a.mu.Unlock()
	a.Start(w.reloadFlag(a))
	w.started(a.name, a.Process)
}

func (w *world) saw(hold history.Hold) {
	w.record(func(h *history.History) {
		hold.At = time.Now()
		if h.Holds = append(h.Holds, hold); !hold.Glimpse && !maps.Equal(w.held[hold.Client].Files, hold.Files) {
			w.held[hold.Client] = hold
		}
	})
}

func (w *world) startClients() {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /holds/{run}", func(_ http.ResponseWriter, r *http.Request) {
		var hold history.Hold
		if json.NewDecoder(r.Body).Decode(&hold) == nil {
			hold.Run, _ = strconv.Atoi(r.PathValue("run"))
			w.saw(hold)
		}
	})
	w.witness = httptest.NewServer(routes)
	w.t.Cleanup(w.witness.Close)
	servers := list("http://", w.fronts())
	for i := range 6 {
		watch := watchModes[i/2%2]
		a := &agent{scope: scopes[i%2], dir: filepath.Join(w.t.TempDir(), "config"), swaps: i%3 == 0}
		a.name = fmt.Sprintf("agent-%s-%s-%d", path.Base(a.scope), watch, i)
		routes.HandleFunc("POST /reloads/"+a.name+"/{run}", func(answer http.ResponseWriter, r *http.Request) {
			a.mu.Lock()
			defer a.mu.Unlock()
			if r.PathValue("run") != strconv.Itoa(a.run) {
				return
			}
			files, rejection := a.read()
			if w.saw(history.Hold{Client: a.name, Scope: a.scope, Files: files, Run: a.run}); rejection != nil {
				http.Error(answer, rejection.Error(), http.StatusInternalServerError)
			}
		})
		a.Agent = w.site.StartAgent(a.scope, "--server", servers, "--dir", a.dir, "--instance", a.name, "--watch", watch,
			fmt.Sprint("--swap=", a.swaps), w.reloadFlag(a))
		w.agents, w.clients[a.name] = append(w.agents, a), a.scope
		w.started(a.name, a.Process)
	}
	var glimpsing sync.WaitGroup
	glimpsing.Go(w.glimpse)
	w.t.Cleanup(glimpsing.Wait)
	w.startApplication()
}

func (w *world) startApplication() {
	args := []string{"-witness", fmt.Sprint(w.witness.URL, "/holds/", w.runs), "-file", firstFile, "-watched", watchedScope}
	for _, c := range sdkClients() {
		args, w.clients[c.name] = append(args, c.name+","+c.scope+","+c.watch), c.scope
	}
	env := []string{"ROLLCALL_SERVER=" + list("http://", w.fronts()), "ROLLCALL_TOKEN_FILE=" + w.site.TokenFile}
	w.application = rig.Start(w.t, rig.Command(w.t, testenv.Build(w.t, applicationPackage), env, args...))
	w.applicationURL = w.application.AwaitOutput(`serving (\S+)\n`)[1]
	w.started("application", w.application)
}

// glimpse reads the agents' folders as a stranger would, at any moment, and records each change.
func (w *world) glimpse() {
	last, lastStamps := map[*agent]history.Files{}, map[*agent][]stamp{}
	for w.t.Context().Err() == nil {
		for _, a := range w.agents {
			stamps := a.stamps()
			if slices.Equal(stamps, lastStamps[a]) {
				continue
			}
			lastStamps[a] = stamps
			// A swapped set is removed two changes later, or when its release is rejected. A slow reader then finds files missing.
			if files, _ := a.read(); !maps.Equal(files, last[a]) {
				last[a] = files
				w.saw(history.Hold{Client: a.name, Scope: a.scope, Files: files, Glimpse: true, Atomic: a.swaps && len(files) == len(fileNames)})
			}
		}
		time.Sleep(40 * time.Millisecond)
	}
}
