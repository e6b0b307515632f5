package history

import (
	"slices"
	"testing"
	"time"
)

// restored has a backup with r2, a restore that takes back r3 and r4, and a new r3 and r4.
func restored() History {
	release := func(revision int64, content, created int) Release {
		return Release{Scope: "race", Revision: revision, Files: files(content), Created: at(created)}
	}
	h := History{
		Calls: []Call{
			publish(0, 1, 0, Done, 1), publish(2, 2, 1, Done, 2),
			publish(11, 3, 2, Done, 3), publish(13, 4, 3, Done, 4), read(15, 4),
			publish(17, 5, 2, Unknown, 0), // arrives after the restore
			read(21, 2), publish(25, 6, 3, Done, 4),
		},
		Releases: []Release{release(1, 1, 0), release(2, 2, 2), release(3, 5, 23), release(4, 6, 25)},
		Restores: []Restore{{
			Backup: at(10), At: at(20), Settled: at(30),
			Head: map[string]int64{"race": 2}, Stable: map[string]int64{"race": 2},
			Replaced: []Release{release(2, 2, 2), release(3, 3, 11), release(4, 4, 13)},
		}},
	}
	// The client goes back twice, as it meets a replica that has not noticed.
	for _, step := range [][2]int{{1, 1}, {12, 3}, {21, 2}, {22, 4}, {24, 5}, {26, 6}} {
		h.Holds = append(h.Holds, Hold{Client: "agent", Scope: "race", At: at(step[0]), Files: files(step[1])})
	}
	return h
}

func TestARestoreMayTakeBackWhatFollowedItsBackup(t *testing.T) {
	if found := restored().Check(); found != nil {
		t.Fatal(found)
	}
}

func TestEachViolationAroundARestoreIsFound(t *testing.T) {
	holdLater := func(h *History, content int) {
		h.Holds = append(h.Holds, Hold{Client: "agent", Scope: "race", At: at(31), Files: files(content)})
	}
	checkEachIsFound(t, restored, []spoiling{
		{"the backup lacks an earlier publish", func(h *History) { h.Restores[0].Backup = at(13) }, LostPublish},
		{"a publish after the restore is lost", func(h *History) {
			h.Releases, h.Holds = h.Releases[:3], h.Holds[:5]
		}, LostPublish},
		{"a publish was lost before the restore", func(h *History) {
			h.Restores[0].Replaced, h.Holds = h.Restores[0].Replaced[:2], h.Holds[:3]
		}, LostPublish},
		{"the restore changes a release", func(h *History) { h.Releases[1].Files = files(1) }, TwoContents},
		{"a read sees what was taken back", func(h *History) { h.Calls[6].Revision = 4 }, NotLinearizable},
		{"a client goes back before the restore", func(h *History) { h.Holds[2].At = at(19) }, WentBack},
		{"a client goes back beyond the backup", func(h *History) { h.Holds[2].Files = files(1) }, WentBack},
		{"a client goes back once all have settled", func(h *History) { holdLater(h, 2) }, WentBack},
		{"a client leaves the new releases for a lost one", func(h *History) { holdLater(h, 4) }, WentBack},
		{"a client leaves the restored release for a lost one", func(h *History) {
			h.Holds = h.Holds[:3]
			holdLater(h, 4)
		}, WentBack},
	})
}

func TestAReleaseThatIsMadeAgainAfterARestoreIsNotTheLostOne(t *testing.T) {
	h := restored()
	h.Releases[3].Files, h.Releases[3].Created = files(4), at(31)
	for when, want := range map[int]bool{33: false, 30: true} { // before it is made again, it is the lost one
		h.Holds = append(h.Holds[:3], Hold{Client: "agent", Scope: "race", At: at(when).Add(time.Microsecond), Files: files(4)})
		if got := slices.ContainsFunc(h.Check(), func(v Violation) bool { return v.Kind == WentBack }); got != want {
			t.Errorf("held at %d: going back is %v", when, got)
		}
	}
}
