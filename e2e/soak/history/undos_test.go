package history

import "testing"

// undone has an undo of each allowed kind: r3 of poison, and r6 of two releases, after half of the clients were struck.
func undone() History {
	release := func(revision int64, content int, undoes ...int64) Release {
		return Release{
			Scope: "race", Revision: revision, Previous: revision - 1, Files: files(content),
			Created: at(10 * int(revision)), Rejected: revision == 2, Undoes: undoes,
		}
	}
	h := History{
		Clients: map[string]string{"agent": "race", "sdk": "race", "other": "staged"},
		Releases: []Release{
			release(1, 1), release(2, 2), release(3, 1, 2), release(4, 4), release(5, 5), release(6, 1, 4, 5),
		},
		Calls: []Call{
			publish(10, 1, 0, Done, 1), publish(20, 2, 1, Done, 2), read(31, 3),
			publish(40, 4, 1, Done, 4), // the undo has made r1 current again
			publish(50, 5, 4, Done, 5),
		},
		Strikes: []Strike{{How: FullDisk, Clients: []string{"sdk"}, Start: at(45), End: at(55)}},
		Passes:  []Pass{{Scope: "race", Revision: 1, At: at(15)}},
	}
	h.Releases[5].Case = blaming("sdk", "rejected")
	for _, content := range []int{1, 2, 1, 4, 5, 1} {
		h.Holds = append(h.Holds, Hold{Client: "agent", Scope: "race", Files: files(content)})
	}
	return h
}

func blaming(client, kind string) Case { return Case{Failures: []Failure{{client, kind}}} }

// strike makes the last undo rest on a case, and the strike of its client another one.
func strike(how How, start, end int, against Case) func(*History) {
	return func(h *History) {
		h.Strikes[0] = Strike{How: how, Clients: []string{"sdk"}, Start: at(start), End: at(end)}
		h.Releases[5].Case = against
	}
}

func TestUndosWithACausePass(t *testing.T) {
	for name, vary := range map[string]func(*History){
		"a full disk":             func(*History) {},
		"a kill just before":      strike(Killed, 44, 45, blaming("sdk", "crashed")),
		"a long pause":            strike(Paused, 35, 59, blaming("sdk", "died")),
		"a pause that stops work": strike(Paused, 45, 59, Case{}),
		"a harmful release":       func(h *History) { h.Strikes, h.Releases[4].Harmful = nil, true },
	} {
		h := undone()
		vary(&h)
		if found := h.Check(); found != nil {
			t.Errorf("%s: %v", name, found)
		}
	}
}

// turnedBack has a good release whose rollout ended because a member was killed.
func turnedBack() History {
	h := sound()
	h.Clients = map[string]string{"agent": "staged", "sdk": "staged"}
	h.Strikes = []Strike{{How: Killed, Clients: []string{"agent"}, Start: at(1), End: at(2)}}
	h.Releases[5].TurnedBack, h.Releases[5].Case = new(at(3)), blaming("agent", "crashed")
	return h
}

func TestEachNeedlessTurnBackIsFound(t *testing.T) {
	if found := turnedBack().Check(); found != nil {
		t.Fatal(found)
	}
	blame := func(against Case) func(*History) { return func(h *History) { h.Releases[5].Case = against } }
	checkEachIsFound(t, turnedBack, []spoiling{
		{"nobody was struck", func(h *History) { h.Strikes = nil }, NeedlessTurnBack},
		{"another member was struck", blame(blaming("sdk", "crashed")), NeedlessTurnBack},
		{"the member was silent for longer than it was down", blame(blaming("agent", "died")), NeedlessTurnBack},
		{"the signals were worse", blame(Case{}), NeedlessTurnBack},
	})
}

func TestEachViolationByAnUndoIsFound(t *testing.T) {
	checkEachIsFound(t, undone, []spoiling{
		{"no client was struck", func(h *History) { h.Strikes = nil }, NeedlessUndo},
		{"fewer than half were struck", func(h *History) { h.Clients["third"] = "race" }, NeedlessUndo},
		{"another scope's clients were struck", func(h *History) { h.Strikes[0].Clients = []string{"other"} }, NeedlessUndo},
		{"the fault healed before the release", func(h *History) { h.Strikes[0].End = at(49) }, NeedlessUndo},
		{"the fault began after the undo", func(h *History) { h.Strikes[0].Start, h.Strikes[0].End = at(61), at(62) }, NeedlessUndo},
		{"others than the struck failed", strike(FullDisk, 45, 55, blaming("agent", "rejected")), NeedlessUndo},
		{"a full disk silences nobody", strike(FullDisk, 30, 59, blaming("sdk", "died")), NeedlessUndo},
		{"a short pause lies within an outage", strike(Paused, 52, 55, blaming("sdk", "died")), NeedlessUndo},
		{"a short pause spoils no signals", strike(Paused, 52, 55, Case{}), NeedlessUndo},
		{"a pause is no crash", strike(Paused, 30, 59, blaming("sdk", "crashed")), NeedlessUndo},
		{"the kill was long before", strike(Killed, 38, 39, blaming("sdk", "crashed")), NeedlessUndo},
		{"no strike makes ill", strike(Killed, 45, 55, blaming("sdk", "unhealthy")), NeedlessUndo},
		{"a release that has passed goes with a bad one", func(h *History) {
			h.Passes = append(h.Passes, Pass{Scope: "race", Revision: 4, At: at(45)})
		}, NeedlessUndo},
		{"an undo restores another release", func(h *History) { h.Releases[5].Undoes = []int64{5} }, WrongUndo},
		{"a read sees an undo before it is made", func(h *History) { h.Calls[2] = read(25, 3) }, NotLinearizable},
		{"a publish on an undone base is taken", func(h *History) { h.Calls[3].Base = new(int64(2)) }, NotLinearizable},
		{"a client goes back to what was undone", func(h *History) { h.Holds = append(h.Holds, h.Holds[4]) }, WentBack},
		{"a client goes back to the revision that an undo restored", func(h *History) { h.Holds[5].Revision = 1 }, WentBack},
	})
}
