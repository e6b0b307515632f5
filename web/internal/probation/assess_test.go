package probation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/rollout/rollouttest"
)

type host = rollouttest.Host

const second = time.Second

// scope is a fleet with the releases that it has been sent since revision 1.
type scope struct {
	*rollouttest.Fleet
	line []probation.Release
	// deaf says that the server hears no instance of another scope.
	deaf   bool
	cutOff string
}

func young(size int) *scope { return &scope{Fleet: rollouttest.New(size)} }

func well(size int) *scope {
	s := young(size)
	s.Pass(20 * second)
	return s
}

func serving(size int) *scope {
	s := young(size)
	s.fail(2)
	s.Pass(60 * second)
	return s
}

func (s *scope) fail(perSecond int64) { s.Each(func(h *host) { h.FailingPerSecond = perSecond }) }

// publish makes the next revision, which nobody has answered yet.
func (s *scope) publish() int64 {
	revision := int64(len(s.line) + 2)
	s.Now += time.Millisecond
	s.line = append(s.line, probation.Release{
		UID: rollouttest.UID(revision), Revision: revision, Previous: revision - 1, Watched: true, Published: s.Now, Everyone: s.Now,
	})
	return revision
}

func (s *scope) applied() *scope {
	revision := s.publish()
	s.Each(func(h *host) { h.Apply(revision) })
	return s
}

// rejectedBy has the first so many reject the next revision, and the others apply it.
func (s *scope) rejectedBy(count int) *scope {
	revision := s.publish()
	for i, h := range s.Hosts {
		if i < count {
			h.Reject(revision)
		} else {
			h.Apply(revision)
		}
	}
	return s
}

// then has the first so many do something after some seconds.
func (s *scope) then(seconds, count int, do func(*host)) *scope {
	s.Pass(time.Duration(seconds) * second)
	for _, h := range slices.Clone(s.Hosts[:count]) {
		do(h)
	}
	return s
}

// loop ends each running instance from the one at an index on, every 3 s.
func (s *scope) loop(times, from int, end func(*scope, *host)) *scope {
	for range times {
		s.Pass(3 * second)
		for _, h := range slices.Clone(s.Hosts[from:]) {
			if h.Up() {
				end(s, h)
			}
		}
	}
	return s
}

func (s *scope) with(change func(*scope)) *scope {
	change(s)
	return s
}

// outcome is the first finding within 45 s, as "undo [2 3]: REASON" or "alarm r2: HELD", or else "kept".
func (s *scope) outcome() string {
	for range 45 {
		facts := probation.Facts{Now: s.Now, Heartbeat: second, Line: s.line, Sources: s.Sources()}
		if !s.deaf {
			facts.HeardSince = 1
		}
		for _, instance := range s.Instances(0) {
			facts.Instances = append(facts.Instances, probation.Instance{Instance: instance, CutOff: s.cutOff})
		}
		if findings := probation.Assess(facts); len(findings) > 0 {
			if found := findings[0]; found.Held.Text != "" {
				return fmt.Sprintf("alarm r%d: %s", found.Revision, found.Held)
			}
			return fmt.Sprintf("undo %v: %s", findings[0].TakeBack, findings[0].Reason)
		}
		s.Pass(second)
	}
	return "kept"
}

func check(t *testing.T, rows map[string]struct {
	scope *scope
	want  string
},
) {
	t.Helper()
	for name, row := range rows {
		if got := row.scope.outcome(); !strings.HasPrefix(got, row.want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got, row.want)
		}
	}
}

type rows = map[string]struct {
	scope *scope
	want  string
}

func deploy(h *host) { h.End("").StartIll(h.Revision()) }
func sicken(h *host) { h.SetHealth("down") }
func heal(h *host)   { h.SetHealth("") }
func kill(h *host)   { h.Kill() }
func stop(h *host)   { h.End("") }
func crash(h *host)  { h.End(wire.ExitFailed) }

func TestHalfOfThoseThatWereWellUndoARelease(t *testing.T) {
	check(t, rows{
		"all apply":                  {well(4).applied(), "kept"},
		"half reject":                {well(4).rejectedBy(2), "undo [2]: 2 of 4 instances failed (h0, h1); h0 rejected it: no good"},
		"fewer reject":               {well(5).rejectedBy(2), "kept"},
		"a lone instance rejects":    {young(1).rejectedBy(1), "undo [2]: its only instance failed"},
		"one of a young fleet":       {young(10).rejectedBy(1), "kept"},
		"half fall ill":              {well(4).applied().then(40, 2, sicken), "undo [2]: 2 of 4 instances failed (h0, h1); h0 became unhealthy"},
		"all are ill for a moment":   {well(4).applied().then(5, 4, sicken).then(1, 4, heal), "kept"},
		"a deploy starts slowly":     {well(4).applied().then(20, 4, deploy).then(50, 4, heal), "kept"},
		"a deploy is still starting": {well(4).applied().then(20, 4, deploy), "kept"},
		"a deploy never comes up":    {well(4).applied().then(20, 4, deploy).then(61, 0, nil), "undo [2]: 4 of 4"},
		"ill soon after a deploy": {
			well(4).applied().then(20, 4, deploy).then(5, 4, heal).then(5, 4, sicken), "undo [2]: 4 of 4",
		},
		"they were not well for 15s": {young(4).then(10, 0, nil).applied().then(1, 4, sicken), "alarm r2: the instances had been well for less"},
		"they were ill before it":    {well(4).then(0, 4, sicken).then(5, 0, nil).applied().then(1, 4, sicken), "kept"},
		"a rejection that has passed": {
			well(4).rejectedBy(4).then(0, 4, func(h *host) { h.Apply(2) }), "kept",
		},
		"a restore has lost the undo": {
			young(4).rejectedBy(4).then(1, 4, func(h *host) { h.Apply(3).Reject(2) }), "undo [2]: 4 of 4",
		},
		"one has rejected all along": {well(2).with(func(s *scope) { s.rejectedBy(1).line[0].Watched = false }).rejectedBy(1), "kept"},
		"their health comes and goes": {
			well(1).applied().then(2, 1, sicken).then(1, 1, heal).then(2, 1, sicken).then(1, 1, heal).then(2, 1, sicken).then(1, 1, heal),
			"undo [2]",
		},
		"they were well on a release on probation": {well(4).applied().then(16, 0, nil).applied().then(1, 4, sicken), "undo [3]"},
	})
}

func TestAnUndoTakesBackWhatTheFleetWasNeverWellOn(t *testing.T) {
	check(t, rows{
		"ill soon after two":           {well(4).applied().then(2, 0, nil).applied().then(2, 4, sicken), "undo [2 3]"},
		"the earlier one was accepted": {well(4).applied().rejectedBy(4), "undo [3]"},
		"the earlier one was not seen": {well(4).with(func(s *scope) { s.publish() }).rejectedBy(4), "undo [2 3]"},
		"the earlier one was rejected": {well(4).rejectedBy(4).rejectedBy(4), "undo [2]"},
		"a later one has mended it":    {well(4).rejectedBy(4).applied(), "kept"},
		"a later one has cured them":   {well(4).applied().then(1, 4, sicken).applied(), "kept"},
		"a later one has not cured":    {well(4).applied().then(1, 4, sicken).applied().then(1, 4, sicken), "undo [2]"},
		"the earlier one is an emergency": {
			well(4).applied().with(exempt(probation.Emergency)).then(2, 0, nil).applied().then(2, 4, sicken), "undo [3]",
		},
		"the later one changed nothing for instances": {
			well(4).applied().then(20, 0, nil).applied().with(func(s *scope) { s.line[1].Watched, s.line[1].Idle = false, true }).then(2, 4, sicken),
			"undo [2]",
		},
	})
}

func exempt(why probation.Exemption) func(*scope) {
	return func(s *scope) { s.line[len(s.line)-1].Exempt = why }
}

func TestWhatMayNotBeUndoneRaisesAnAlarm(t *testing.T) {
	for _, why := range []probation.Exemption{
		probation.Rollback, probation.Undo, probation.Revert, probation.Emergency, probation.Off, probation.Republished, probation.Secret,
	} {
		check(t, rows{string(why): {well(2).rejectedBy(2).with(exempt(why)), "alarm r2: " + why.Because()}})
		if why.Because() == "" {
			t.Errorf("%s has no words", why)
		}
	}
}

func TestSilenceCountsOnlyWhereNothingElseExplainsIt(t *testing.T) {
	check(t, rows{
		"soon after":         {well(4).applied().then(2, 2, kill), "undo [2]: 2 of 4 instances failed (h0, h1); h0 died"},
		"before any answer":  {well(4).with(func(s *scope) { s.publish() }).then(0, 4, kill), "undo [2]"},
		"before the publish": {well(4).then(0, 4, kill).then(3, 0, nil).applied(), "kept"},
		"one host":           {well(4).applied().then(2, 1, kill), "kept"},
		"long after":         {well(4).applied().then(40, 4, kill), "alarm r2: the silence began long after"},
		"with nobody heard":  {well(4).applied().then(2, 4, kill).with(func(s *scope) { s.deaf = true }), "alarm r2: the server has heard no other"},
		"with a lost token":  {well(4).applied().then(2, 4, kill).with(func(s *scope) { s.cutOff = "no token" }), "alarm r2: no token"},
		"replaced by others": {well(4).applied().loop(1, 0, func(s *scope, h *host) { h.Kill(); s.Add(2) }), "kept"},
	})
}

func TestCrashesCountHoweverTheyLook(t *testing.T) {
	check(t, rows{
		"a failed exit":         {well(4).applied().then(3, 2, crash), "undo [2]: 2 of 4 instances failed (h0, h1); h0 crashed"},
		"a late failed exit":    {well(4).applied().then(90, 4, crash), "alarm r2: the instances ended long after"},
		"no goodbye":            {well(4).applied().then(3, 2, func(h *host) { h.Kill().Start(2) }), "undo [2]"},
		"no goodbye, no answer": {well(4).with(func(s *scope) { s.publish() }).then(0, 4, func(h *host) { h.Kill().Start(2) }), "undo [2]"},
		"the application":       {well(4).applied().then(3, 2, func(h *host) { h.RestartApplication() }), "undo [2]"},
		"one late restart":      {well(4).applied().then(90, 4, func(h *host) { h.RestartApplication() }), "kept"},
		"late restarts, again and again": {
			well(4).applied().then(90, 0, nil).loop(3, 0, func(_ *scope, h *host) { h.RestartApplication() }), "undo [2]",
		},
		"unasked exits":             {well(4).applied().then(3, 3, func(h *host) { h.End(wire.ExitUnasked) }), "undo [2]"},
		"clean, under one id":       {well(4).applied().loop(2, 0, func(_ *scope, h *host) { h.End("").Start(2) }), "undo [2]: instances cannot stay up"},
		"clean, of a lone instance": {well(1).applied().loop(4, 0, func(_ *scope, h *host) { h.End("").Start(2) }), "undo [2]"},
		"clean, under new ids":      {well(4).applied().loop(2, 0, func(s *scope, h *host) { h.End(""); s.Add(2) }), "undo [2]"},
		"silent, under new ids, with nobody else heard": {
			well(1).applied().loop(5, 0, func(s *scope, h *host) { h.Kill(); s.Add(2) }).with(func(s *scope) { s.deaf = true }), "undo [2]",
		},
		"the application is starting": {well(1).with(func(s *scope) { s.Hosts[0].Wait(s.publish()) }), "kept"},
		"it never comes up": {
			well(1).with(func(s *scope) { s.Hosts[0].Wait(s.publish()) }).then(30, 0, nil), "alarm r2: their applications may have been down",
		},
		"all stop, and none returns": {well(4).applied().then(2, 4, stop), "alarm r2: the instances stopped cleanly"},
	})
}

func TestADeployAScaleDownAJobOrOneOddHostUndoesNothing(t *testing.T) {
	jobs := func(s *scope, revision int64) {
		for range 5 {
			job := s.Add(revision)
			s.Pass(2 * second)
			job.End("")
		}
	}
	burst := func(s *scope, life time.Duration) {
		extra := []*host{s.Add(2), s.Add(2), s.Add(2)}
		s.Pass(life)
		for _, h := range extra {
			h.End("")
		}
	}
	check(t, rows{
		"a deploy under new ids": {well(4).applied().loop(1, 0, func(s *scope, h *host) { h.End(""); s.Add(2) }), "kept"},
		"a deploy under old ids": {well(4).applied().loop(1, 0, func(_ *scope, h *host) { h.End("").Start(2) }), "kept"},
		"a deploy that fails the health check on the way down": {
			well(4).applied().then(1, 4, sicken).then(2, 0, nil).with(func(s *scope) { s.Each(func(h *host) { h.End(""); s.Add(2) }) }), "kept",
		},
		"a fleet that is being set up is restarted": {
			young(3).then(10, 0, nil).applied().then(1, 3, func(h *host) { h.Kill().Start(2) }).loop(2, 0, func(_ *scope, h *host) { h.End("").Start(2) }),
			"kept",
		},
		"a scale-down": {well(6).applied().then(2, 5, stop), "kept"},
		"a scale-up, and down again": {
			well(2).then(120, 0, nil).applied().with(func(s *scope) { burst(s, 25*second) }), "kept",
		},
		"a burst that cannot start": {well(2).then(120, 0, nil).applied().with(func(s *scope) { burst(s, 3*second) }), "undo [2]"},
		"bursts that replace each other": {
			well(2).then(120, 0, nil).applied().with(func(s *scope) { burst(s, 25*second); burst(s, 25*second) }), "undo [2]",
		},
		"the last old host is odd": {
			well(10).applied().loop(1, 1, func(s *scope, h *host) { h.End(""); s.Add(2) }).then(0, 1, sicken), "kept",
		},
		"one host crashes again and again": {well(10).applied().loop(9, 9, func(_ *scope, h *host) { h.End(wire.ExitFailed).Start(2) }), "kept"},
		"one host does so under new ids": {
			well(10).applied().loop(9, 9, func(s *scope, h *host) { h.End(wire.ExitFailed); s.Add(2).Name = h.Name }), "kept",
		},
		"jobs that always were short": {well(2).with(func(s *scope) { jobs(s, 1) }).applied().with(func(s *scope) { jobs(s, 2) }), "kept"},
		"new instances cannot start":  {well(2).applied().with(func(s *scope) { jobs(s, 2) }), "undo [2]"},
	})
}

func TestOnlyTokensThatWereThereBeforeHaveASay(t *testing.T) {
	strangers := func(s *scope) {
		for range 9 {
			h := s.Add(1)
			h.TokenID = 2
			h.Reject(2).Start(2).End(wire.ExitFailed)
		}
	}
	check(t, rows{
		"they undo nothing":    {well(1).applied().with(strangers), "kept"},
		"they prevent no undo": {well(1).rejectedBy(1).with(func(s *scope) { s.Add(2).TokenID = 2; s.Add(2).TokenID = 2 }), "undo [2]"},
	})
}

func TestSignalsUndoTheReleaseThatMadeThingsWorse(t *testing.T) {
	failing := func(perSecond int64) func(*scope) { return func(s *scope) { s.fail(perSecond) } }
	check(t, rows{
		"steady":                             {serving(4).applied(), "kept"},
		"worse":                              {serving(4).applied().with(failing(30)), "undo [2]: it made the application worse: failures 15.0% against 1.0%"},
		"a later release changes other keys": {serving(4).applied().with(failing(30)).then(20, 0, nil).applied(), "undo [2]:"},
		"a later release comes at once":      {serving(4).applied().with(failing(30)).applied(), "undo [2 3]"},
		"a later release mends it":           {serving(4).applied().with(failing(30)).then(20, 0, nil).applied().with(failing(2)), "kept"},
		"the later release is the bad one":   {serving(4).applied().then(20, 0, nil).applied().with(failing(30)), "undo [3]"},
		"it was getting worse before": {
			serving(4).with(failing(16)).then(10, 0, nil).with(failing(40)).then(10, 0, nil).applied().with(failing(120)),
			"alarm r2: the fleet was already getting worse",
		},
	})
}
