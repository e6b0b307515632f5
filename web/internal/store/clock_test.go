package store

import (
	"testing"
	"time"
)

func TestTheClockFollowsTheDatabaseWhereTheHostsIsWrong(t *testing.T) {
	const day = 24 * time.Hour
	host := time.Now()
	for _, test := range []struct {
		name string
		// ahead is the database's clock against the host's, when it is asked.
		ahead, answerTakes, want time.Duration
	}{
		{"they agree", 0, time.Millisecond, 0},
		{"they nearly agree", 300 * time.Millisecond, time.Millisecond, 0},
		{"the answer is slow", 0, 20 * time.Second, 0},
		{"the host is behind", 9 * day, 0, 9 * day},
		{"the host is ahead", -3 * time.Minute, 0, -3 * time.Minute},
	} {
		var clock wallClock
		clock.learn(host.Add(test.ahead).Round(0), host, host.Add(test.answerTakes))
		later := host.Add(time.Hour)
		if got := clock.at(later).Sub(later); got != test.want {
			t.Errorf("%s: the clock is %s ahead of the host's, want %s", test.name, got, test.want)
		}
	}
}

func TestASlowAnswerKeepsWhatTheClockHasLearnt(t *testing.T) {
	var clock wallClock
	host := time.Now()
	database := host.Add(-time.Hour).Round(0)
	clock.learn(database, host, host)
	clock.learn(database.Add(time.Second), host, host.Add(time.Minute))
	if got := clock.at(host.Add(time.Minute)).Sub(database); got != time.Minute {
		t.Errorf("after a minute, the clock has run for %s", got)
	}
}
