package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

const (
	// defaultPatience starts anew while a rollout is under way, since that has deadlines of its own.
	defaultPatience = time.Minute
	// pollTimeout is how long one replica may take before the next is asked.
	pollTimeout = 5 * time.Second
)

type waitFlags struct {
	wait    bool
	timeout spanFlag
}

func (f *waitFlags) add(command *cobra.Command) {
	command.Flags().BoolVar(&f.wait, "wait", false, "follow the release, and succeed only if every live instance applies it")
	f.addTimeout(command)
}

func (f *waitFlags) addTimeout(command *cobra.Command) {
	command.Flags().Var(&f.timeout, "timeout", "stop waiting after so long (default 1m, not counting the time that a rollout takes)")
}

func (p *program) wait() *cobra.Command {
	var flags waitFlags
	command := p.command(spec{
		use: "wait SCOPE [REV]", short: "Follow a release until every live instance has applied it",
		long:     "Follows the newest release unless told. Exits 1, with who and why, if an instance\nrejects it, its rollout turns back, or the time runs out.",
		examples: []string{"wait shop/prod", "wait shop/prod r7 --timeout 10m"},
	}, func(c *invocation) error {
		revision, err := c.optionalRevision()
		if err != nil {
			return err
		}
		progress, err := flags.follow(c, []release{{c.scope.Scope().String(), revision}})
		if c.json && len(progress) > 0 {
			return cmp.Or(c.out.json(progress[0]), err)
		}
		return err
	})
	flags.addTimeout(command)
	return command
}

func (c *invocation) optionalRevision() (int64, error) {
	if len(c.args) == 0 {
		return 0, nil
	}
	return parseRevision(c.args[0])
}

// release names a revision of a scope; 0 is the newest.
type release struct {
	scope    string
	revision int64
}

func (r release) String() string { return joinSome(" ", r.scope, revisionName(r.revision)) }

// A follower is what is known of one release's way to the instances.
type follower struct {
	release
	progress *adminapi.Progress
	said     string
	ended    bool
	failure  string
}

// A waiter asks the replicas about releases, and stays with one replica for as long as it answers.
type waiter struct {
	*invocation
	followers []*follower
	replica   int
	// silence is why no replica answered the last question, if none did.
	silence error
}

// follow returns when each release has reached every live instance or never will, or the time is up.
func (f *waitFlags) follow(c *invocation, releases []release) ([]adminapi.Progress, error) {
	w := waiter{invocation: c}
	for _, r := range releases {
		w.followers = append(w.followers, &follower{release: r})
	}
	limit := cmp.Or(time.Duration(f.timeout), defaultPatience)
	ctx, stop := context.WithCancel(c.ctx)
	defer stop()
	deadline := time.AfterFunc(limit, stop)
	defer deadline.Stop()
	for pause := 20 * time.Millisecond; w.poll(ctx) && ctx.Err() == nil; pause = min(pause*3/2, 300*time.Millisecond) {
		if f.timeout == 0 && w.silence == nil && slices.ContainsFunc(w.followers, (*follower).rollingOut) {
			deadline.Reset(limit)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	cause := fmt.Sprintf("gave up after %s", limit)
	if c.ctx.Err() != nil {
		cause = "interrupted"
	}
	var progress []adminapi.Progress
	var failures []string
	for _, follower := range w.followers {
		if !follower.ended {
			follower.fail(cause + when(w.silence != nil, ", with no answer from the server (%v)", w.silence) + "; the release stays published")
		}
		if follower.progress != nil {
			progress = append(progress, *follower.progress)
		}
		if follower.failure != "" {
			failures = append(failures, follower.failure)
		}
	}
	if failures != nil {
		return progress, errors.New(strings.Join(failures, "\n"))
	}
	return progress, nil
}

// poll asks about each release that has not ended, and reports whether any such is left.
func (w *waiter) poll(ctx context.Context) (more bool) {
	for _, f := range w.followers {
		if f.ended {
			continue
		}
		progress, err := w.ask(ctx, f.release)
		switch {
		case err == nil:
			w.silence = nil
			f.update(w.log, progress)
		case ctx.Err() != nil:
			return true
		case !passing(err):
			f.ended, f.failure = true, OneLine(err.Error())
		default:
			if w.silence == nil {
				w.log.line("No server answers (%v). Still trying.", err)
			}
			w.silence = err
			return true
		}
		more = more || !f.ended
	}
	return more
}

func (w *waiter) ask(ctx context.Context, r release) (progress adminapi.Progress, err error) {
	scope, err := parseScope(r.scope)
	if err != nil {
		return progress, err
	}
	for range w.client.Servers {
		replica := &adminapi.Client{Servers: w.client.Servers[w.replica:][:1], Token: w.client.Token, HTTP: new(*w.client.HTTP)}
		replica.HTTP.Timeout = pollTimeout
		progress, err = adminapi.GetProgress.Call(ctx, replica, adminapi.ProgressQuery{ScopePath: scope, Revision: r.revision})
		if err == nil || !passing(err) {
			break
		}
		w.replica = (w.replica + 1) % len(w.client.Servers)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return progress, err
}

// passing reports whether asking again may help.
func passing(err error) bool {
	problem, refused := errors.AsType[*adminapi.Problem](err)
	return !refused || problem.Status >= http.StatusInternalServerError || problem.Code == adminapi.TooMany
}

// rollingOut reports whether a rollout is going on as planned. One that waits at an empty stage is not.
func (f *follower) rollingOut() bool {
	if f.ended || f.progress == nil || f.progress.Release.Rollout == nil {
		return false
	}
	rollout := f.progress.Release.Rollout
	return rollout.State == "running" || rollout.State == "paused" || rollout.State == "waiting" && rollout.Plan.Manual
}

func (f *follower) update(log printer, progress adminapi.Progress) {
	before := f.progress
	f.progress, f.revision = &progress, progress.Release.Revision
	rollout := progress.Release.Rollout
	switch {
	// The release itself may have brought them down.
	case progress.State == "unheard" && before != nil && len(before.Stragglers) > 0:
		f.fail(sample(before.Stragglers, before.Offered-before.Applied-before.Fetched-before.Rejected, 20) + " went away without answering")
		return
	case progress.State == "applied" || progress.State == "unheard":
		f.ended = true
	case progress.State != "spreading":
		f.fail("")
		return
	case progress.Live == 0 && rollout != nil && rollout.State == "waiting" && rollout.Members == 0:
		f.ended = true
		f.failure = fmt.Sprintf("%s: no instance is listening, so the rollout waits for one, or for 'rollcall rollout promote' or 'abort'", f.release)
		return
	}
	if line := describeProgress(progress); line != f.said {
		log.line("%s: %s", f.release, line)
		f.said = line
	}
}

func (f *follower) fail(cause string) {
	lines := []string{f.String() + ": " + cause}
	if f.progress != nil {
		lines = append([]string{f.String() + ": " + joinSome(": ", cause, describeProgress(*f.progress))}, culprits(*f.progress)...)
	}
	for i, line := range lines {
		lines[i] = OneLine(line)
	}
	f.ended, f.failure = true, strings.Join(lines, "\n  ")
}

func describeProgress(p adminapi.Progress) string {
	applied := fmt.Sprintf("%d of %d applied", p.Applied, p.Live) + when(p.Fetched > 0, ", %d fetched", p.Fetched) + when(p.Rejected > 0, ", %d rejected", p.Rejected)
	switch rollout := p.Release.Rollout; {
	case p.State == "applied" && p.Applied > 0:
		return fmt.Sprintf("%s in %.1f s", applied, float64(p.ElapsedMillis)/1000)
	case p.State == "unheard":
		return "no instance is listening"
	case p.State == "superseded":
		return "a later release has taken its place"
	case rollout != nil && rollout.State == "aborted":
		return describeRollout(*rollout)
	case rollout != nil && rollout.State != "promoted":
		return fmt.Sprintf("%s, offered to %d; %s", applied, p.Offered, describeRollout(*rollout))
	}
	return applied
}

func describeRollout(r adminapi.Rollout) string {
	stage := fmt.Sprintf("stage %d of %d", r.Stage+1, len(r.Plan.Stages))
	if r.Stage >= 0 && r.Stage < len(r.Plan.Stages) {
		stage += aside(r.Plan.Stages[r.Stage])
	}
	switch {
	case r.State == "promoted":
		return joinSome(": ", "rolled out", r.Reason)
	case r.State == "aborted":
		return joinSome(": ", "turned back at "+stage, r.Reason)
	case r.State == "running" && r.BakeUntil != nil:
		return fmt.Sprintf("%s bakes until %s", stage, r.BakeUntil.Local().Format(time.TimeOnly))
	}
	return joinSome(": ", r.State+" at "+stage, r.Reason)
}

// culprits names, each once, the instances that stand in a release's way.
func culprits(p adminapi.Progress) (lines []string) {
	named := map[string]bool{}
	if rollout := p.Release.Rollout; rollout != nil {
		for _, failure := range rollout.Failures {
			named[failure.Instance] = true
			told := strings.Contains(rollout.Reason, failure.Instance) && strings.Contains(rollout.Reason, failure.Reason)
			if !told || p.State != "aborted" {
				lines = append(lines, joinSome(": ", failure.Instance+aside(failure.Kind), failure.Reason))
			}
		}
	}
	for _, rejection := range p.Rejections {
		if slices.ContainsFunc(rejection.Instances, func(id string) bool { return !named[id] }) {
			lines = append(lines, fmt.Sprintf("rejected by %s: %s", sample(rejection.Instances, rejection.Count, 20), rejection.Reason))
		}
	}
	if len(p.Stragglers) > 0 && p.State == "spreading" {
		lines = append(lines, "no answer from "+sample(p.Stragglers, p.Offered-p.Applied-p.Fetched-p.Rejected, 20))
	}
	return lines
}
