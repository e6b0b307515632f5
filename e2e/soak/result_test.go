//go:build linux

package soak

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
)

// paths counts the ways of delivery that a run has been seen to take.
type paths struct {
	// sockets and patches are the most that the replicas' metrics have added up to.
	sockets, patches int64
	// fallbacks counts the event streams that were opened through a proxy while it refused upgrades.
	fallbacks atomic.Int64
}

func (p *paths) String() string {
	return fmt.Sprintf("at most %d sockets at once, at least %d patches, %d streams through a refusing proxy",
		p.sockets, p.patches, p.fallbacks.Load())
}

// notePaths leaves out an episode with sockets of the soak's own.
func (w *world) notePaths() {
	var sockets, patches int64
	for _, r := range w.replicas {
		metrics := w.metrics(r.URL)
		sockets, patches = sockets+metrics["rollcall_sockets"], patches+metrics["rollcall_patches_total"]
	}
	if len(w.stalled) == 0 {
		w.paths.sockets = max(w.paths.sockets, sockets)
	}
	w.paths.patches = max(w.paths.patches, patches)
}

// undosByCause counts the undos by what the release that failed did to clients.
func undosByCause(h history.History) map[string]int {
	counts := map[string]int{}
	for _, r := range h.Releases {
		switch {
		case !r.IsUndo():
		case len(r.Case.Failures) == 0:
			counts["signals"]++
		default:
			counts[r.Case.Failures[0].Kind]++
		}
	}
	return counts
}

// untried lists what a run should have put to the test and has not, so that it cannot pass for want of trying.
func (w *world) untried(played []episode, h history.History) (lacks []string) {
	need := func(met bool, lack string) {
		if !met {
			lacks = append(lacks, lack)
		}
	}
	need(w.paths.sockets > 0, "no client was on a WebSocket")
	need(w.paths.patches > 0, "no replica made a patch")
	var faults []fault
	for _, e := range played {
		faults = append(faults, e.faults...)
	}
	if slices.ContainsFunc(faults, func(f fault) bool { return f.target == proxyTarget }) {
		need(w.paths.fallbacks.Load() > 0, "no client fell back to an event stream under a refusing proxy")
	}
	// A fault can hide a harmful release until the next one cures it, so it takes some to be sure of an undo.
	if len(faults) >= 200 {
		undos := undosByCause(h)
		need(len(h.Passes) > 0, "no release passed its probation")
		need(undos["unhealthy"] > 0, "no release was undone for ill health")
		need(undos["signals"] > 0, "no release was undone for failing requests")
	}
	return lacks
}

// fail shows only the first violations of a kind, so that a common one hides no rare one.
func (w *world) fail(violations []history.Violation) {
	const shown = 12
	counts := map[history.Kind]int{}
	for _, violation := range violations {
		w.violations = fmt.Appendln(w.violations, violation)
		if counts[violation.Kind]++; counts[violation.Kind] <= shown {
			w.t.Error("FOUND", violation)
		}
	}
	if len(counts) > 0 {
		w.t.Error("FOUND in all:", counts)
	}
}

func summary(episodes []episode, h history.History) string {
	var text strings.Builder
	kinds, faults := map[string]int{}, 0
	for _, e := range episodes {
		for _, f := range e.faults {
			kinds[f.kind]++
			faults++
		}
	}
	fmt.Fprintf(&text, "%d faults in %d episodes: %v\n", faults, len(episodes), kinds)
	outcomes, counts := map[history.Outcome]int{}, map[string]int{}
	for _, call := range h.Calls {
		if call.Files != nil {
			outcomes[call.Outcome]++
		}
	}
	harmful, takenBack := 0, 0
	for _, restore := range h.Restores {
		for _, r := range restore.Replaced {
			if r.Revision > restore.Head[r.Scope] {
				takenBack++
			}
		}
	}
	for _, r := range h.Releases {
		switch {
		case r.TurnedBack != nil:
			counts["turned back"]++
		case r.Aborted:
			counts["aborted"]++
		case r.Staged:
			counts["promoted"]++
		}
		if r.Harmful {
			harmful++
		}
	}
	fmt.Fprintf(&text, "publishes: %v; %d releases; rollouts: %v; %d sights of clients\n",
		outcomes, len(h.Releases), counts, len(h.Holds))
	fmt.Fprintf(&text, "undos: %v; %d releases were harmful, and %d passed a short probation\n",
		undosByCause(h), harmful, len(h.Passes))
	fmt.Fprintf(&text, "%d restores took back %d releases\n", len(h.Restores), takenBack)
	for _, within := range []time.Duration{promptly, atTheBackstop} {
		var clients, rollCall, tree time.Duration
		for _, s := range h.Settlings {
			if s.Within == within {
				rollCall, tree = max(rollCall, s.RollCallAt.Sub(s.Start())), max(tree, s.TreeAt.Sub(s.Start()))
				for _, client := range s.Clients {
					clients = max(clients, s.Delay(client))
				}
			}
		}
		fmt.Fprintf(&text, "slowest with %s allowed: a client %.1fs, the roll call %.1fs, the tree %.1fs\n",
			within, clients.Seconds(), rollCall.Seconds(), tree.Seconds())
	}
	for _, level := range h.Levels {
		fmt.Fprintf(&text, "%s: %d %s, then %d\n", level.Process, level.Before, level.Resource, level.After)
	}
	return text.String()
}

func (w *world) keepEvidence(dir string) {
	w.mu.Lock()
	files := map[string][]byte{"violations.txt": w.violations}
	files["history.json"], _ = json.Marshal(w.history) // plain data always encodes
	w.mu.Unlock()
	files["application.goroutines"] = []byte(rig.Get(w.applicationURL+"/goroutines?debug=1", "").Body)
	for name, processes := range w.processes {
		for _, process := range processes {
			files[name+".log"] = append(files[name+".log"], process.Log()...)
			process.Hush()
		}
	}
	for name, content := range files {
		if os.MkdirAll(dir, 0o755) != nil || os.WriteFile(filepath.Join(dir, name), content, 0o644) != nil {
			w.t.Errorf("cannot write %s into %s", name, dir)
		}
	}
}
