package adminapi

import "time"

// Probation is the time after a release has reached everyone, in which the server watches it and can undo it.
type Probation struct {
	Scope      string     `json:"scope"`
	Revision   int64      `json:"revision"`
	State      string     `json:"state" enum:"watching,passed,kept,undone,alarm" doc:"passed: its time is over, with nothing to undo. kept: a person ended it. alarm: it has failed, and the server may not undo it."`
	Until      *time.Time `json:"until,omitempty" doc:"While it is watched."`
	Exempt     string     `json:"exempt,omitempty" enum:"rollback,undo,revert,emergency,off,republished,secret" doc:"Why the server never undoes it. off: it was published with a probation of 0. republished: its content was undone before. secret: it changed one, which a rollback restores only if asked to."`
	Reason     string     `json:"reason,omitempty" doc:"Who failed, and why."`
	Held       string     `json:"held,omitempty" doc:"For an alarm: why the server has not undone it."`
	Open       bool       `json:"open,omitempty" doc:"The alarm stands: nobody has kept the release or changed one of its keys again."`
	RollbackTo int64      `json:"rollbackTo,omitempty" doc:"For an alarm, the revision whose rollback answers it, where later releases lie between. Otherwise a rollback needs none."`
	Command    string     `json:"command,omitempty" doc:"For an open alarm: that rollback as a command."`
	Failures   []Failure  `json:"failures" doc:"The first 20. None if its verdict failed it."`
	Tokens     []string   `json:"tokens" doc:"The names of the tokens whose instances failed it."`
	UndoneBy   int64      `json:"undoneBy,omitempty" doc:"The revision that took it back."`
	KeptBy     string     `json:"keptBy,omitempty"`
	EndedAt    *time.Time `json:"endedAt,omitempty"`

	ReasonPhrase *Phrase `json:"reasonPhrase,omitempty" doc:"The reason, by code and arguments."`
	HeldPhrase   *Phrase `json:"heldPhrase,omitempty" doc:"Why it is held, by code and arguments."`
}

// KeepRequest ends a probation early, or dismisses its alarm.
type KeepRequest struct {
	Revision int64 `json:"revision,omitempty" minimum:"0" doc:"That of the open alarm, or else the newest that is watched, unless given."`
}

// Figures say how an application has served its requests.
type Figures struct {
	Requests          int64   `json:"requests"`
	FailureRate       float64 `json:"failureRate" doc:"From 0 to 1."`
	LatencyMillis     float64 `json:"latencyMillis" doc:"0 if it is not known."`
	RequestsPerSecond float64 `json:"requestsPerSecond" doc:"Of one instance, on average."`
}

// VerdictPoint is one moment in the charts of a verdict.
type VerdictPoint struct {
	Seconds float64  `json:"seconds" doc:"Since the first instance took the release. Negative before that."`
	New     *Figures `json:"new,omitempty"`
	Stable  *Figures `json:"stable,omitempty"`
}

// Verdict is what the application's own signals say of a release.
type Verdict struct {
	Outcome    string         `json:"outcome" enum:"worse,no worse,too little data"`
	Signal     string         `json:"signal,omitempty" enum:"failures,latency,traffic" doc:"The one that is worse."`
	Suspect    string         `json:"suspect,omitempty" enum:"failures,latency,traffic" doc:"The one that looks worse, whether or not that is proven."`
	Sentence   string         `json:"sentence" doc:"Such as 'failures 14.8% against 1.0%'."`
	Controlled bool           `json:"controlled" doc:"It is held against instances still on the stable release, and not only against its own instances' past."`
	Worsening  bool           `json:"worsening,omitempty" doc:"The fleet was already getting worse before the release."`
	New        Figures        `json:"new"`
	Stable     Figures        `json:"stable"`
	Points     []VerdictPoint `json:"points"`
}
