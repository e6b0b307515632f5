package bench

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

const (
	children   = 300
	sharedFile = "app.yaml"
	mebibyte   = 1 << 20
)

// services is YAML of about so many bytes, in which the first service has this pool size.
func services(size, pool int) string {
	var text strings.Builder
	for number := 0; text.Len() < size; number++ {
		fmt.Fprintf(&text, "service%d:\n  url: https://host-%[1]d.example.com/v1\n  timeout: 30s\n  pool: %d\n", number, pool)
		pool = 10
	}
	return text.String()
}

func textChange(name, text string) adminapi.Change {
	return adminapi.Change{Kind: wire.File, Name: name, Text: &text}
}

func (i *installation) send(request adminapi.PublishRequest, changes ...adminapi.Change) adminapi.Outcome {
	i.b.Helper()
	request.Create, request.Changes = true, changes
	body := adminapi.ScopeBody[adminapi.PublishRequest]{ScopePath: adminapi.ScopePath(scope), Body: request}
	return must(adminapi.Publish.Call(i.b.Context(), i.Admin(), body))(i.b)
}

// family is a parent with a file of some size, and what its children do with that.
type family struct {
	name string
	size int
	// overridden has each child give one of its keys a value of its own.
	overridden bool
}

func (i *installation) createFamily(f family) {
	i.send(adminapi.PublishRequest{}, textChange(sharedFile, services(f.size, 0)))
	for number := range children {
		own := textChange(fileName, fmt.Sprint(number))
		if f.overridden {
			own = textChange(sharedFile, fmt.Sprintf("service5:\n  pool: %d\n", 100+number))
		}
		edit := adminapi.Edit{Extends: &[]string{scope.String()}, Changes: []adminapi.Change{own}}
		request := adminapi.ApplyRequest{Scopes: []adminapi.ScopeEdit{{Scope: numberedScope(number).String(), Edit: edit}}}
		must(adminapi.Apply.Call(i.b.Context(), i.Admin(), adminapi.WithBody[adminapi.ApplyRequest]{Body: request}))(i.b)
	}
}

// lockedDuring says how long work took, and for what share of that someone held the write lock.
func (i *installation) lockedDuring(work func()) (took time.Duration, share float64) {
	const held = "SELECT count(*) > 0 FROM pg_locks WHERE relation = 'store'::regclass AND mode = 'RowShareLock'"
	// The znodes of the publish before would otherwise share the cores with this one.
	testenv.Eventually(i.b, "the mirror to catch up", func() bool {
		return must(adminapi.GetStatus.Call(i.b.Context(), i.Admin(), adminapi.None{}))(i.b).ZooKeeper.LagMillis == 0
	})
	var locked time.Duration
	var watcher errgroup.Group
	done := make(chan struct{})
	watcher.Go(func() error {
		for last := time.Now(); ; {
			select {
			case <-done:
				return nil
			case <-time.After(2 * time.Millisecond):
			}
			var taken bool
			if err := i.database.Pool.QueryRow(i.b.Context(), held).Scan(&taken); err != nil {
				return err
			}
			if taken {
				locked += time.Since(last)
			}
			last = time.Now()
		}
	})
	start := time.Now()
	work()
	took = time.Since(start)
	close(done)
	must(0, watcher.Wait())(i.b)
	return took, locked.Seconds() / took.Seconds()
}

// BenchmarkFamily publishes to a parent of 300, and shows a change request for the same.
func BenchmarkFamily(b *testing.B) {
	for _, f := range []family{{"overridden", 16 << 10, true}, {"large", 900 << 10, false}, {"tiny", 1, false}} {
		b.Run(f.name, func(b *testing.B) {
			site := install(b)
			site.createFamily(f)
			var times, shares samples
			for round := range 7 {
				edit := textChange(sharedFile, services(f.size, round+1))
				took, share := site.lockedDuring(func() { site.send(adminapi.PublishRequest{}, edit) })
				times.addMillis(took)
				shares = append(shares, share)
			}
			more := map[string]float64{"publishMillis": times.median(), "lockedMillis": times.median() * shares.median()}
			result{Measure: "family_lock_" + f.name, Unit: "share", Ours: shares.median(), AtMost: 0.2, More: more}.print(b)

			var request adminapi.PublishRequest
			request.Review = true
			id := site.send(request, textChange(sharedFile, services(f.size, 99))).Review
			show := func() {
				url := fmt.Sprintf("%s%s/reviews/%d", site.server.URL, adminapi.BasePath, id)
				if answer := rig.Get(url, site.AdminToken); answer.Status != 200 {
					b.Fatal(answer.Body)
				}
			}
			first, share := site.lockedDuring(show)
			again, _ := site.lockedDuring(show)
			result{
				Measure: "family_view_again_" + f.name, Unit: "ms", Ours: again.Seconds() * 1000, Small: first.Seconds() * 1000,
				AtMost: 0.2, More: map[string]float64{"lockedShare": share},
			}.print(b)
		})
	}
}

// BenchmarkDryRun changes one line of a parent's large file, on a server that has just started.
func BenchmarkDryRun(b *testing.B) {
	for _, f := range []family{{"inherited", 900 << 10, false}, {"overridden", 256 << 10, true}} {
		b.Run(f.name, func(b *testing.B) {
			site := install(b)
			site.createFamily(f)
			site.server.Stop()
			site.server.Start()
			var request adminapi.PublishRequest
			request.DryRun = true
			start := time.Now()
			outcome := site.send(request, textChange(sharedFile, services(f.size, 1)))
			more := map[string]float64{"seconds": time.Since(start).Seconds()}
			answer := float64(len(must(json.Marshal(outcome))(b)))
			result{Measure: "dry_run_memory_" + f.name, Unit: "MiB", Ours: site.peakMiB(), AtMost: 200, More: more}.print(b)
			result{Measure: "dry_run_answer_" + f.name, Unit: "MB", Ours: answer / 1e6, AtMost: 5}.print(b)
		})
	}
}

func (i *installation) peakMiB() float64 { return float64(i.server.Peak()) / mebibyte }

// BenchmarkBlame follows a key that changes in each of 100 revisions of a 1 MiB file, on a server that has just started.
func BenchmarkBlame(b *testing.B) {
	const revisions = 100
	site := install(b)
	for pool := range revisions {
		site.send(adminapi.PublishRequest{}, textChange(sharedFile, services(mebibyte, pool)))
	}
	site.server.Stop()
	site.server.Start()
	query := adminapi.KeyHistoryQuery{Kind: "file", Name: sharedFile, Key: "service0.pool"}
	query.ScopePath, query.Limit = adminapi.ScopePath(scope), revisions
	before := site.server.CPU()
	if history := must(adminapi.ListKeyChanges.Call(b.Context(), site.Admin(), query))(b); len(history.Changes) != revisions {
		b.Fatalf("blame names %d changes", len(history.Changes))
	}
	result{Measure: "blame", Unit: "s of CPU", Ours: (site.server.CPU() - before).Seconds(), AtMost: 3}.print(b)
}

// BenchmarkMissing pulls scopes that do not exist, among 10,000 that do and among 1,000.
func BenchmarkMissing(b *testing.B) {
	var sites [2]*installation
	for at, scopes := range []int{1000, 10000} {
		sites[at] = install(b)
		sites[at].createScopes(0, scopes, small)
	}
	var times [2]samples
	for number := range 1000 {
		missing := wire.Scope{App: fmt.Sprint("app", number), Version: "default", Env: "prid"}
		for at, site := range sites {
			start := time.Now()
			if err := site.pull(missing); err == nil || !strings.Contains(err.Error(), "did you mean") {
				b.Fatalf("pulling %s: %v", missing, err)
			}
			times[at].addMillis(time.Since(start))
		}
	}
	result{Measure: "missing_scope", Unit: "ms", Ours: times[1].median(), Small: times[0].median(), AtMost: 1.5}.print(b)
}

// BenchmarkLargePublishes sends six releases of 60 MiB at once, after one alone.
func BenchmarkLargePublishes(b *testing.B) {
	site := install(b)
	publish := func(number int) error {
		request := adminapi.PublishRequest{Create: true}
		for part := range 6 {
			data := make([]byte, 10*mebibyte)
			_, _ = rand.Read(data) // documented never to fail
			request.Changes = append(request.Changes, adminapi.Change{Kind: wire.File, Name: fmt.Sprint(part, ".bin"), Content: &data})
		}
		body := adminapi.ScopeBody[adminapi.PublishRequest]{ScopePath: adminapi.ScopePath(numberedScope(number)), Body: request}
		_, err := adminapi.Publish.Call(b.Context(), site.Admin(), body)
		return err
	}
	must(0, publish(0))(b)
	more := map[string]float64{"oneMiB": site.peakMiB()}
	var publishers errgroup.Group
	for number := range 6 {
		publishers.Go(func() error { return publish(number + 1) })
	}
	must(0, publishers.Wait())(b)
	result{Measure: "large_publishes", Unit: "MiB", Ours: site.peakMiB(), AtMost: 1024, More: more}.print(b)
}
