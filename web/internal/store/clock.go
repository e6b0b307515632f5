package store

import (
	"sync/atomic"
	"time"
)

// maxSkew is how far a host's clock may be from the database's, and still be used.
const maxSkew = time.Second

// Replicas compare the times that they store: of a token's end, a sign of life, a release's age. So all go by
// PostgreSQL's clock, which each probe reads. In between, and while it is down, the monotonic clock carries that on.
var wall wallClock

type wallClock struct{ last atomic.Pointer[reading] }

// reading is the database's time at a moment of the host's.
type reading struct{ database, host time.Time }

// Now is the present, whatever the host's clock has been set to. With SQLite, that is the only clock.
func Now() Millis { return At(wall.at(time.Now())) }

// Add is the time so much later.
func (m Millis) Add(d time.Duration) Millis { return m + Millis(d.Milliseconds()) }

// Age is how long ago a stored time is.
func (m Millis) Age() time.Duration { return Now().Time().Sub(m.Time()) }

// at keeps to the host's time while that is about right, since the readings jitter.
func (c *wallClock) at(host time.Time) time.Time {
	last := c.last.Load()
	if last == nil {
		return host
	}
	database := last.database.Add(host.Sub(last.host))
	if database.Sub(host).Abs() <= maxSkew {
		return host
	}
	return database
}

// learn takes the time that the database had at some moment between a question and its answer.
// A slow answer says little, so the clock is moved only as far as the answer proves it wrong.
func (c *wallClock) learn(database, asked, answered time.Time) {
	estimate, latest := c.at(answered).Round(0), database.Add(answered.Sub(asked))
	if estimate.Before(database) {
		estimate = database
	} else if estimate.After(latest) {
		estimate = latest
	}
	c.last.Store(&reading{estimate, answered})
}
