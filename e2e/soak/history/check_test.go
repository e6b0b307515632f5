package history

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

func at(second int) time.Time { return time.Unix(int64(second), 0) }

func files(n int) Files { return Files{"a": fmt.Sprint("a", n), "b": fmt.Sprint("b", n)} }

func hold(n, run int) Hold { return Hold{Client: "agent", Scope: "staged", Files: files(n), Run: run} }

func publish(start, content int, base int64, outcome Outcome, revision int64) Call {
	return Call{Scope: "race", Start: at(start), End: at(start + 1), Files: files(content), Base: &base, Outcome: outcome, Revision: revision}
}

func read(start int, revision int64) Call {
	return Call{Scope: "race", Start: at(start), End: at(start + 1), Outcome: Done, Revision: revision}
}

// sound has all that is allowed and looks like a violation.
func sound() History {
	h := History{
		Calls: []Call{
			publish(0, 1, 0, Done, 1),
			publish(2, 2, 1, Unknown, 0), // commits long after the caller gave up
			publish(2, 8, 1, Unknown, 0), // never commits
			read(4, 1),
			publish(6, 9, 1, Conflict, 0),
			publish(8, 3, 2, Done, 3),
		},
		Holds: []Hold{
			hold(1, 0), hold(2, 0), hold(3, 0), hold(2, 0), // r3 is aborted
			hold(4, 0), hold(5, 0), hold(2, 1), hold(5, 1), // a restart from the last good copy, which the canary r4 did not replace
			{Client: "agent", Scope: "staged", Files: Files{"a": "a1", "b": "b2"}, Glimpse: true},
		},
		Settlings: []Settling{{
			Healed: at(100), Seen: at(125), Changed: at(110), Within: 5 * time.Second, RollCallAt: at(125), TreeAt: at(125),
			Clients: []Standing{
				{Client: "sdk", Wanted: 3, Holds: 3, Listed: 3, Changed: at(90), Since: at(105)},
				{Client: "agent", Wanted: 5, Holds: 5, Listed: 5, Changed: at(110), Since: at(115)},
			},
			Tree: map[string]string{"/race": "3"}, WantedTree: map[string]string{"/race": "3"},
		}},
		Levels: []Level{{Process: "replica", Resource: "goroutines", Before: 20, After: 25, Slack: 5}},
	}
	for n := 1; n <= 3; n++ {
		h.Releases = append(h.Releases, Release{Scope: "race", Revision: int64(n), Files: files(n), Created: at(4 * (n - 1))})
	}
	for n := 1; n <= 5; n++ {
		h.Calls = append(h.Calls, Call{Scope: "staged", Files: files(n), Outcome: Done, Revision: int64(n)})
		h.Releases = append(h.Releases, Release{Scope: "staged", Revision: int64(n), Files: files(n), Staged: n == 3 || n == 4, Aborted: n == 3})
	}
	return h
}

func TestASoundHistoryPasses(t *testing.T) {
	if found := sound().Check(); found != nil {
		t.Fatal(found)
	}
}

type spoiling struct {
	name  string
	spoil func(*History)
	want  Kind
}

func TestEachViolationIsFound(t *testing.T) {
	checkEachIsFound(t, sound, []spoiling{
		{"an acknowledged release is missing", func(h *History) { h.Releases = slices.Delete(h.Releases, 2, 3) }, LostPublish},
		{"a revision is acknowledged twice", func(h *History) {
			h.Calls = append(h.Calls, Call{Scope: "staged", Files: files(7), Outcome: Done, Revision: 5})
		}, TwoContents},
		{"a client has other files under a revision", func(h *History) { h.Holds[1].Revision = 1 }, TwoContents},
		{"a refused publish is stored", func(h *History) { h.Calls[6].Outcome = Refused }, Phantom},
		{"a publish is stored twice", func(h *History) {
			h.Releases = append(h.Releases, Release{Scope: "race", Revision: 4, Files: files(3)})
		}, Phantom},
		{"a publish overwrites one that it had not seen", func(h *History) { h.Calls[5].Base = new(int64(1)) }, NotLinearizable},
		{"a current base gets a conflict", func(h *History) { h.Calls = append(h.Calls, publish(10, 7, 3, Conflict, 0)) }, NotLinearizable},
		{"a read is stale", func(h *History) { h.Calls = append(h.Calls, read(10, 2)) }, NotLinearizable},
		{"a file is torn", func(h *History) { h.Holds[1].Files["a"] = "half" }, TornFile},
		{"a file is torn for a moment", func(h *History) { h.Holds[8].Files["a"] = "half" }, TornFile},
		{"files are of two releases", func(h *History) { h.Holds[1].Files["a"] = "a1" }, MixedReleases},
		{"a file is missing", func(h *History) { delete(h.Holds[1].Files, "a") }, MixedReleases},
		{"a swapped folder shows two releases", func(h *History) { h.Holds[8].Atomic = true }, MixedReleases},
		{"a client goes back", func(h *History) { h.Holds = append(h.Holds, hold(4, 1)) }, WentBack},
		{"an abort goes back too far", func(h *History) { h.Holds[3] = hold(1, 0) }, WentBack},
		{"a restart goes back beyond the last good copy", func(h *History) { h.Holds[6] = hold(1, 1) }, WentBack},
		{"a client stays behind", func(h *History) { h.Settlings[0].Clients[0].Wanted = 4 }, NotConverged},
		{"a client is late after the healing", func(h *History) { h.Settlings[0].Clients[0].Since = at(106) }, NotConverged},
		{"a client is late after a change", func(h *History) { h.Settlings[0].Clients[1].Since = at(116) }, NotConverged},
		{"the roll call shows another revision", func(h *History) { h.Settlings[0].Clients[0].Listed = 2 }, WrongRollCall},
		{"the roll call is late", func(h *History) { h.Settlings[0].RollCallAt = at(126) }, WrongRollCall},
		{"a znode is stale", func(h *History) { h.Settlings[0].Tree["/race"] = "2" }, WrongTree},
		{"a znode is missing", func(h *History) { clear(h.Settlings[0].Tree) }, WrongTree},
		{"the tree is late", func(h *History) { h.Settlings[0].TreeAt = at(126) }, WrongTree},
		{"a release is dated by a clock that is behind", func(h *History) { h.Releases[2].Created = at(5) }, WrongTime},
		{"a release is dated by a clock that is ahead", func(h *History) { h.Releases[2].Created = at(12) }, WrongTime},
		{"a date in the future would excuse any delay", func(h *History) { h.Settlings[0].Changed = at(900) }, WrongTime},
		{"a process has crashed", func(h *History) { h.Incidents = []Violation{{Crash, "replica"}} }, Crash},
		{"goroutines stay", func(h *History) { h.Levels[0].After++ }, Leak},
	})
}

func checkEachIsFound(t *testing.T, start func() History, spoilings []spoiling) {
	for _, test := range spoilings {
		t.Run(test.name, func(t *testing.T) {
			h := start()
			test.spoil(&h)
			found, kinds := h.Check(), map[Kind]bool{}
			for _, violation := range found {
				kinds[violation.Kind] = true
			}
			if !maps.Equal(kinds, map[Kind]bool{test.want: true}) {
				t.Errorf("found %v, want only %q", found, test.want)
			}
		})
	}
}
