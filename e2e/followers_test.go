package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/sdk"
)

// A follower is an instance of shop whose application notes limits.properties each time that it is told of a change.
type follower struct {
	t  *testing.T
	id string
	// agent is nil for an SDK client.
	agent   *rig.Agent
	current func() string
	told    func() []string
	// expected has each content that the test has wanted of it so far.
	expected []string
}

// followByAgent starts an agent with no debounce, which could hide a wrong content that is soon replaced.
func followByAgent(t *testing.T, site *rig.Site, id string, flags ...string) *follower {
	journal := filepath.Join(t.TempDir(), "journal")
	reload := fmt.Sprintf(`{ cat "$ROLLCALL_DIR/%s"; printf '|'; } >> '%s'`, limits, journal)
	flags = append(flags, "--instance", id, "--debounce", "0s", "--reload", reload)
	agent := site.StartAgent(shop, flags...)
	told := func() []string {
		text, _ := os.ReadFile(journal) // there is none before the first reload
		contents := strings.Split(string(text), "|")
		return contents[:len(contents)-1]
	}
	return &follower{t: t, id: id, agent: agent, current: func() string { return agent.File(limits) }, told: told}
}

// followBySDK notes what the client starts with, and then what each callback gets.
func followBySDK(t *testing.T, site *rig.Site, id, watch, zone string) *follower {
	client, err := sdk.New(sdk.Options{
		Scope: shop, Server: site.URLs(), Token: site.ClientToken(), Instance: id, Watch: watch,
		Labels: map[string]string{"zone": zone}, NoCache: true, Logger: slog.New(slog.DiscardHandler),
	})
	must(t, err)
	t.Cleanup(func() { client.Close() })
	var mu sync.Mutex
	var contents []string
	limitsIn := func(snapshot *sdk.Snapshot) string {
		content, _ := snapshot.File(limits)
		return string(content)
	}
	note := func(snapshot *sdk.Snapshot) {
		mu.Lock()
		defer mu.Unlock()
		contents = append(contents, limitsIn(snapshot))
	}
	told := func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(contents)
	}
	client.OnChange(func(change sdk.Change) { note(change.New) })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	must(t, client.Start(ctx))
	note(client.Snapshot())
	return &follower{t: t, id: id, current: func() string { return limitsIn(client.Snapshot()) }, told: told}
}

// awaitContent waits for a content, and fails unless the application has been told of just those that were wanted.
func (f *follower) awaitContent(content string) {
	f.t.Helper()
	f.expected = slices.Compact(append(f.expected, content))
	testenv.Eventually(f.t, fmt.Sprintf("%s to be told of %q", f.id, content), func() bool {
		return len(f.told()) >= len(f.expected)
	})
	equal(f.t, "what "+f.id+" was told of", f.told(), f.expected)
	equal(f.t, "the file of "+f.id, f.current(), content)
}

// wantGets holds each follower's bytes and reloads, its row of the roll call and `get --instance` against one content.
func wantGets(site *rig.Site, followers []*follower, revision int64, content string, overrides ...string) {
	for _, f := range followers {
		f.t.Helper()
		f.awaitContent(content)
		var row adminapi.Instance
		site.AwaitRoll(shop, fmt.Sprintf("%s to apply r%d", f.id, revision), func(roll adminapi.RollCall) bool {
			at := slices.IndexFunc(roll.Instances, func(i adminapi.Instance) bool { return i.ID == f.id })
			if at >= 0 {
				row = roll.Instances[at]
			}
			return row.State == "applied" && row.Revision == revision && slices.Equal(row.Overrides, overrides)
		})
		equal(f.t, "the target of "+f.id, row.Target, revision)
		equal(f.t, "why "+f.id+" misses overrides", row.MissesOverrides, "")
		equal(f.t, "the preview for "+f.id, site.Must("get", shop, limits, "--instance", f.id), content)
		f.awaitContent(content) // it has now dealt with the revision, even one that changes nothing for it
	}
}
