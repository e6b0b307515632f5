//go:build linux

package soak

import (
	"cmp"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

var (
	faultCount = flag.Int("faults", 0, "inject at least so many faults, instead of the short run's")
	seed       = flag.Uint64("seed", 1, "decides the faults, their order and their lengths")
	only       = flag.String("only", "", "inject only the kinds of fault whose names hold one of these texts, with commas between")
	length     = flag.Duration("length", 0, "give every episode of a long run this length")
	keep       = flag.String("keep", "", "write the history and every process's log into this folder")
)

const (
	// Clients converge within promptly of a healing or, where a connection stays dead and says nothing, within atTheBackstop.
	promptly      = 5 * time.Second
	atTheBackstop = 35 * time.Second
	// twoHeartbeats is how long a client waits on a silent stream.
	twoHeartbeats = 20 * time.Second
	// untilDead is an outage after which a silent instance counts as dead: two heartbeats, the grace, and a little.
	untilDead = 33 * time.Second
	// A run ends early if so many episodes in a row leave something wrong for good. Each would take minutes.
	mostUnsettled = 3
)

func TestMain(m *testing.M) { testenv.Main(m) }

// episode is faults that overlap.
type episode struct {
	faults []fault
	length time.Duration
	within time.Duration
	// hurried has less time between the injections, and between the healings.
	hurried bool
}

func (e episode) String() string {
	var names []string
	for _, f := range e.faults {
		names = append(names, f.kind+" ("+cmp.Or(f.detail, f.target)+")")
	}
	return strings.Join(names, " + ") + " for " + e.length.Round(100*time.Millisecond).String()
}

// shortRun has a fault of each family that heals quickly. It may share its machine, so it holds nobody to the short deadline.
func (w *world) shortRun() (episodes []episode) {
	for _, kinds := range [][]string{
		{"kill replica", "kill agent", "full disk", "full disk", "full disk", "rotate token"},
		{"kill PostgreSQL", "pause application", "stop reading", "refuse upgrades by status"},
		{"kill ZooKeeper leader", "pause replica", "cut client-replica", "slow replica-database", "read-only setting"},
	} {
		e := episode{faults: w.choose(kinds), length: time.Second, within: atTheBackstop, hurried: true}
		episodes = append(episodes, e)
	}
	return episodes
}

// longRun deals the kinds from shuffled decks, so that all come up equally often.
func (w *world) longRun(count int) (episodes []episode) {
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(w.faults)), func(kind string) bool { return !isWanted(kind) })
	if len(kinds) == 0 {
		w.t.Fatalf("no kind of fault matches %q", *only)
	}
	var deck []string
	for half := count / 2; count > 0; {
		size := 1 + w.random.IntN(4)
		for len(deck) < size {
			deck = append(deck, shuffled(w.random, kinds)...)
		}
		for i, kind := range deck[:size] {
			// That restore restarts all replicas. In the second half, a leak in the spared one can add up.
			if kind == restoreBackup && count < half && *only == "" {
				deck[i] = restoreDump
			}
		}
		e := episode{length: w.between(300*time.Millisecond, 3*time.Second), within: promptly}
		switch w.random.IntN(40) {
		case 0: // beyond a ZooKeeper session, and perhaps two heartbeats
			e.length = w.between(11*time.Second, 25*time.Second)
		case 1:
			e.length = w.between(untilDead, untilDead+3*time.Second)
		}
		if e.length = cmp.Or(*length, e.length); e.length >= untilDead {
			e.faults = w.blackout()
		}
		e.faults = w.choose(deck[:size], e.faults...)
		if slices.ContainsFunc(e.faults, func(f fault) bool { return f.lingers }) {
			e.within = atTheBackstop
		}
		episodes, deck, count = append(episodes, e), deck[size:], count-len(e.faults)
	}
	return episodes
}

// blackout is one fault under which no report is stored, if any such is wanted.
func (w *world) blackout() []fault {
	var all []fault
	for _, kind := range slices.Sorted(maps.Keys(w.faults)) {
		for _, f := range w.faults[kind] {
			if f.silencesAll && isWanted(kind) {
				all = append(all, f)
			}
		}
	}
	return shuffled(w.random, all)[:min(1, len(all))]
}

// choose adds a fault of each kind, and leaves out a kind whose targets are all taken.
func (w *world) choose(kinds []string, chosen ...fault) []fault {
	for _, kind := range kinds {
		if w.faults[kind] == nil {
			w.t.Fatalf("there is no fault %q", kind)
		}
		for _, f := range shuffled(w.random, w.faults[kind]) {
			if !slices.ContainsFunc(chosen, f.clashes) {
				chosen = append(chosen, f)
				break
			}
		}
	}
	slices.SortStableFunc(chosen, func(a, b fault) int { return cmp.Compare(a.turn, b.turn) })
	return chosen
}

func shuffled[T any](random *rand.Rand, items []T) []T {
	items = slices.Clone(items)
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)))
}

// play publishes through the faults and stops before they heal, so that no later publish can cover up one that was missed.
// It then publishes once more, to see that everyone still listens.
func (w *world) play(e episode) {
	if e.length > history.Heartbeat {
		w.startLongRollout()
	}
	stop, spacing := w.startPublishers(), 400*time.Millisecond
	if e.hurried {
		spacing /= 2
	}
	heals := map[int]func(){}
	for i, f := range e.faults {
		time.Sleep(w.between(50*time.Millisecond, spacing))
		heals[i] = f.inject()
	}
	time.Sleep(e.length)
	stop()
	order := shuffled(w.random, slices.Sorted(maps.Keys(heals)))
	var gap time.Duration
	for _, last := range []bool{false, true} {
		for _, i := range order {
			if e.faults[i].healsLast == last {
				time.Sleep(gap)
				heals[i]()
				gap = w.between(0, 2*spacing)
			}
		}
	}
	healed := time.Now()
	// A stream that an earlier episode has left dead may not have had a release to miss yet.
	if healed.Before(w.deadStreamsUntil) {
		e.within = atTheBackstop
	}
	if slices.ContainsFunc(e.faults, func(f fault) bool { return f.kind == "silent client-replica" }) {
		w.deadStreamsUntil = healed.Add(twoHeartbeats)
	}
	w.settle(e.String(), healed, e.within)
	w.probe(e.String())
	if w.unsettled++; w.settle(e.String()+", and a new publish", healed, e.within) {
		w.unsettled = 0
	}
	w.notePaths()
	// In reverse, so that the clocks stay wrong for whatever the others check.
	slices.Reverse(w.afterwards)
	for _, end := range w.afterwards {
		end()
	}
	w.afterwards = nil
	w.closeStalled(stallFor)
	w.revive(e)
}

// revive finds the processes that have crashed. The others would cover for one, and a later fault start it again.
func (w *world) revive(after episode) {
	crashed := func(name string, process *rig.Process) bool {
		if !process.Exited() {
			return false
		}
		log := process.Log()
		w.incident(history.Crash, "%s has ended by itself, after %s:\n%s", name, after, log[max(0, len(log)-4000):])
		return true
	}
	for _, r := range w.replicas {
		if crashed(r.name, r.Process) {
			w.startReplica(r)
		}
	}
	for _, a := range w.agents {
		if crashed(a.name, a.Process) {
			w.restart(a)
		}
	}
	if crashed("application", w.application) {
		w.runs++
		w.startApplication()
	}
}

func TestSoak(t *testing.T) {
	long := *faultCount > 0
	w := newWorld(t, rand.New(rand.NewPCG(*seed, 0)), long && (isWanted("clock forwards") || isWanted("clock backwards")))
	episodes := w.shortRun()
	if long {
		episodes = w.longRun(*faultCount)
	}
	start, played := time.Now(), 0
	// What has been recorded is checked even if the run cannot go on.
	defer func() {
		if *keep != "" {
			defer w.keepEvidence(*keep)
		}
		recorded := w.recorded()
		took := time.Since(start).Round(time.Second)
		t.Logf("seed %d, %s\n%s%s", *seed, took, summary(episodes[:played], recorded), &w.paths)
		w.fail(recorded.Check())
		for _, lack := range w.untried(episodes[:played], recorded) {
			t.Error("UNTRIED:", lack)
		}
	}()
	w.play(episode{length: time.Second, within: atTheBackstop}) // to warm up
	levels := w.startLevels()
	for _, e := range episodes {
		played++
		t.Logf("%s %d/%d: %s", time.Now().Format(time.TimeOnly), played, len(episodes), e)
		if w.play(e); w.unsettled == mostUnsettled {
			t.Fatalf("the installation has not recovered in %d episodes, so the run ends here", mostUnsettled)
		}
	}
	w.awaitUndo()
	w.settle("an undo", time.Now(), atTheBackstop)
	w.closeStalled(0)
	w.finishLevels(levels)
}

func isWanted(kind string) bool {
	return slices.ContainsFunc(strings.Split(*only, ","), func(text string) bool { return strings.Contains(kind, text) })
}
