// Package history is what a soak records, and the check of it against the promises in docs/guarantees.md.
package history

import "time"

// History is one soak. All its times are from one host's clock.
type History struct {
	// Clients gives each client's scope.
	Clients map[string]string
	Calls   []Call
	// Releases are those that the database has at the end.
	Releases  []Release
	Holds     []Hold
	Strikes   []Strike
	Passes    []Pass
	Restores  []Restore
	Settlings []Settling
	Levels    []Level
	// Incidents are the violations that need no history to be seen, such as a crash.
	Incidents []Violation
}

// Files gives the digest of each file by its name. No two publishes have the same, but an undo has those of an earlier release.
type Files map[string]string

// The labels of bad releases. Clients reject Poison. They accept the others, and then fail health checks or requests.
const (
	Poison  = "poison"
	Ill     = "ill"
	Failing = "failing"
)

// Outcome is what the caller learned of a call.
type Outcome string

// The outcomes.
const (
	Done     Outcome = "done"
	Conflict Outcome = "conflict"
	// Refused is any other answer that says that nothing has changed.
	Refused Outcome = "refused"
	// Unknown is no answer, or one that leaves open whether a publish was committed.
	Unknown Outcome = "unknown"
)

// Call is a publish or, if it has no files, a read of the stable revision.
type Call struct {
	Scope      string
	Start, End time.Time
	Files      Files
	// Base is set on every publish of a scope or on none.
	Base     *int64
	Outcome  Outcome
	Revision int64
}

// Release is a revision in the database.
type Release struct {
	Scope    string
	Revision int64
	Files    Files
	// Staged says that it had a rollout, and Aborted that this turned back.
	Staged, Aborted bool
	// Rejected says that it was made for every client to reject, and Harmful that they accept it and then suffer.
	Rejected, Harmful bool
	// Previous is the revision that was stable when it was made.
	Previous int64
	Created  time.Time
	// Undoes are the revisions that the server took back with it. The last is the one that failed.
	Undoes  []int64
	Message string
	// TurnedBack is when the server ended its rollout unasked.
	TurnedBack *time.Time
	// Case is why the server made this undo, or turned this release back.
	Case Case

	// era counts the restores before it was made. goneBy is when all had followed the one that took it back.
	era    int
	goneBy time.Time
}

func (r Release) good() bool { return !r.Rejected && !r.Harmful }

// Case is what the server held against a release. One with no failures rests on signals.
type Case struct {
	Reason   string
	Failures []Failure
}

// Failure is an instance that the server counted against a release, with the kind as the admin API names it.
type Failure struct{ ID, Kind string }

// Pass is a sight of a release that has passed its probation.
type Pass struct {
	Scope    string
	Revision int64
	At       time.Time
}

// IsUndo says whether the server made the release.
func (r Release) IsUndo() bool { return len(r.Undoes) > 0 }

// Strike is a fault of some clients themselves, and not of Rollcall's servers, its stores or the network.
type Strike struct {
	How        How
	Clients    []string
	Start, End time.Time
}

// How is what a [Strike] does to a client.
type How string

// The strikes.
const (
	Killed   How = "killed"
	Paused   How = "paused"
	FullDisk How = "full disk"
)

// Hold is a sight of what a client holds.
type Hold struct {
	Client, Scope string
	At            time.Time
	Files         Files
	// Revision is 0 where the client does not say it.
	Revision int64
	// Run counts the client's restarts.
	Run int
	// Glimpse marks a look from outside, in no order with the other holds. Unless Atomic is set too,
	// the files were read one by one from a folder that may have changed meanwhile.
	Glimpse, Atomic bool
}

// Settling is the state in which everything agreed after some faults, or in which the wait for that ended.
type Settling struct {
	Faults string
	// Seen is when the state was taken.
	Healed, Seen time.Time
	// Within is the time that clients have, from Healed or from a later change to their scope.
	Within  time.Duration
	Clients []Standing
	// Changed is the last change to any scope.
	Changed time.Time
	// RollCallAt and TreeAt are the times since when the roll call and the znodes have been right.
	RollCallAt, TreeAt time.Time
	// Tree and WantedTree give the znodes' data by path, as ZooKeeper has it and as the database implies.
	Tree, WantedTree map[string]string
}

// Standing is one client in a [Settling].
type Standing struct {
	Client string
	// Wanted is the revision that the database has for it, and Listed the one that the roll call shows as applied.
	Wanted, Holds, Listed int64
	// Changed is the last change to its scope, and Since the time at which it came to hold what it does.
	Changed, Since time.Time
	// Said is its row in the roll call, to explain a violation.
	Said string
}

// Level is one resource of a process that has lived through the whole soak.
type Level struct {
	Process, Resource string
	Before, After     int64
	// Slack is what bounded pools and caches may add.
	Slack int64
}

// Returned says whether the resource is back at its level.
func (l Level) Returned() bool { return l.After <= l.Before+l.Slack }

// Delay is how long the client took to converge. It is negative if it had the release all along.
func (s Settling) Delay(client Standing) time.Duration {
	return client.Since.Sub(latest(s.Healed, client.Changed))
}

// Start is the time from which the roll call and the tree are given time.
func (s Settling) Start() time.Time { return latest(s.Healed, s.Changed) }

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
