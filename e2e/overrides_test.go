package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// refusePool500 is an agent's check.
const refusePool500 = "! grep pool.max=500 " + limits

var watchModes = []string{"zookeeper", "stream"}

func TestTwoZonesKeepTheirOverridesUntilARollback(t *testing.T) {
	t.Parallel()
	const parent = "common/prod"
	text := func(db string, pool, timeout int) string {
		return fmt.Sprintf("# Größe\r\ndb = %s\r\npool.max=%d\r\n\r\ntimeout: %d\r\n", db, pool, timeout)
	}
	site := rig.Production(t)
	server := site.StartServer()
	site.Publish(parent, limits, text("main", 5, 1))
	site.Must("publish", shop, "--extends", parent, "--create")
	start := func(zone, id, watch string) *follower {
		return followByAgent(t, site, id, "--label", "zone="+zone, "--watch", watch, "--check", refusePool500)
	}
	east := []*follower{start("east", "east1", "zookeeper"), start("east", "east2", "stream")}
	west := []*follower{start("west", "west1", "stream"), start("west", "west2", "zookeeper")}
	wantBoth := func(revision int64, pool, timeout int) {
		t.Helper()
		wantGets(site, east, revision, text("east", pool, timeout), "zone=east")
		wantGets(site, west, revision, text("west", pool, timeout), "zone=west")
		equal(t, "the file with no override", site.Must("get", shop, limits), text("main", pool, timeout))
	}
	wantGets(site, slices.Concat(east, west), 1, text("main", 5, 1))

	t.Log("each zone gets its override")
	site.Run("set", shop, limits, "db", "west", "--for", "zone=west", "--wait").Want(0)
	wantGets(site, east, 2, text("main", 5, 1))
	wantGets(site, west, 2, text("west", 5, 1), "zone=west")
	site.Run("set", shop, limits, "db", "east", "--for", "zone=east", "--wait").Want(0)
	wantBoth(3, 5, 1)

	t.Log("another key goes out in stages")
	site.Must("set", shop, limits, "pool.max", "9", "--stages", "id:east1+west1,100%", "--bake", "0s", "--manual")
	equal(t, "the first stage's size", awaitRollout(t, site, shop, "wait for a person", inState("waiting")).Members, 2)
	wantGets(site, east[:1], 4, text("east", 9, 1), "zone=east")
	wantGets(site, west[:1], 4, text("west", 9, 1), "zone=west")
	wantGets(site, east[1:], 3, text("east", 5, 1), "zone=east")
	wantGets(site, west[1:], 3, text("west", 5, 1), "zone=west")
	site.Run("rollout", "resume", shop, "--wait").Want(0, "4 of 4 applied")
	wantBoth(4, 9, 1)

	t.Log("the parent publishes")
	site.Run("set", parent, limits, "timeout", "2", "--wait").Want(0, "4 of 4 applied")
	wantBoth(5, 9, 2)

	t.Log("the server undoes a bad release")
	site.Run("set", shop, limits, "pool.max", "500", "--wait").Want(1, "r6: undone by r7")
	wantBoth(7, 9, 2)

	t.Log("the server is killed and started again")
	server.Kill()
	server.Start()
	east = append(east, start("east", "east3", "zookeeper"))
	wantBoth(7, 9, 2)
	site.Run("set", shop, limits, "pool.max", "10", "--wait").Want(0, "5 of 5 applied")
	wantBoth(8, 10, 2)

	t.Log("a rollback to before each override removes it")
	site.Run("rollback", shop, "2", "--wait").Want(0, "5 of 5 applied")
	wantGets(site, east, 9, text("main", 5, 1))
	wantGets(site, west, 9, text("west", 5, 1), "zone=west")
	site.Run("rollback", shop, "1", "--wait").Want(0)
	wantGets(site, slices.Concat(east, west), 10, text("main", 5, 1))
	equal(t, "the overrides that are left", len(rig.JSON[adminapi.OverrideList](site, "overrides", shop).Overrides), 0)
}

// startZones serves shop, whose r3 has pool.max=5, 6 for zone=east and 7 for zone=west.
func startZones(t *testing.T) (*rig.Site, *rig.Server) {
	t.Parallel()
	site := rig.Production(t)
	server := site.StartServer()
	site.Publish(shop, limits, "pool.max=5\n")
	site.Must("set", shop, limits, "pool.max", "6", "--for", "zone=east")
	site.Must("set", shop, limits, "pool.max", "7", "--for", "zone=west")
	return site, server
}

func TestAnInstanceStartsWithItsOverrides(t *testing.T) {
	site, _ := startZones(t)
	site.Must("set", shop, limits, "log", "debug", "--for", "id:once")
	site.Must("set", shop, limits, "near", "yes", "--for", "addr:127.0.0.0/8")
	var lasting []*follower
	for _, watch := range watchModes {
		lasting = append(lasting,
			followByAgent(t, site, "agent-"+watch, "--label", "zone=east", "--watch", watch),
			followBySDK(t, site, "sdk-"+watch, watch, "east"))
	}
	once := followByAgent(t, site, "once", "--label", "zone=west", "--once")

	once.agent.Wait().Want(0)
	once.awaitContent("pool.max=7\nnear=yes\nlog=debug\n")
	wantGets(site, lasting, 5, "pool.max=6\nnear=yes\n", "zone=east", "addr:127.0.0.0/8")
	roll := site.AwaitRoll(shop, "each to watch in its own way", func(roll adminapi.RollCall) bool {
		return !slices.ContainsFunc(roll.Instances, func(i adminapi.Instance) bool {
			return !slices.Contains([]string{"agent-" + i.Watch, "sdk-" + i.Watch, "once"}, i.ID)
		})
	})
	equal(t, "the number of instances", len(roll.Instances), 5)
	equal(t, "how many miss overrides", roll.Counts.MissOverrides, 0)
}

func TestAChangeToAnOverrideStagesAndReloadsOnlyThoseWhoseFilesChange(t *testing.T) {
	site, _ := startZones(t)
	site.Must("set", shop, limits, "pool.max", "8", "--for", "id:pinned")
	var east, west []*follower
	for _, watch := range watchModes {
		east = append(east,
			followByAgent(t, site, "east-agent-"+watch, "--label", "zone=east", "--watch", watch),
			followBySDK(t, site, "east-sdk-"+watch, watch, "east"))
		west = append(west,
			followByAgent(t, site, "west-agent-"+watch, "--label", "zone=west", "--watch", watch),
			followBySDK(t, site, "west-sdk-"+watch, watch, "west"))
	}
	// The override that changes matches this one too, but its own hides the change.
	pinned := []*follower{followByAgent(t, site, "pinned", "--label", "zone=east")}
	wantOthersUnchanged := func(revision int64) {
		t.Helper()
		wantGets(site, west, revision, "pool.max=7\n", "zone=west")
		wantGets(site, pinned, revision, "pool.max=8\n", "zone=east", "id:pinned")
	}
	wantGets(site, east, 4, "pool.max=6\n", "zone=east")
	wantOthersUnchanged(4)

	site.Must("set", shop, limits, "pool.max", "16", "--for", "zone=east",
		"--stages", "50%,99%,100%", "--bake", "0s", "--manual")
	for stage, size := range []int{2, 4} {
		awaitRollout(t, site, shop, fmt.Sprint("wait after stage ", stage+1), func(rollout adminapi.Rollout) bool {
			return rollout.State == "waiting" && rollout.Stage == stage
		})
		members := rig.JSON[adminapi.RollCall](site, "status", shop).Instances
		members = slices.DeleteFunc(members, func(i adminapi.Instance) bool { return i.Target != 5 })
		equal(t, "the number of members", len(members), size)
		for _, member := range members {
			contains(t, member.ID, "east-")
		}
		site.Must("rollout", "resume", shop)
	}
	equal(t, "the number offered it", awaitRollout(t, site, shop, "end", inState("promoted")).Members, 4)
	wantGets(site, east, 5, "pool.max=16\n", "zone=east")
	wantOthersUnchanged(5)

	// Callbacks come in order, so after that for a change to all, no other can be on its way.
	site.Must("set", shop, limits, "log", "info")
	for content, followers := range map[int][]*follower{16: east, 7: west, 8: pinned} {
		for _, f := range followers {
			f.awaitContent(fmt.Sprintf("pool.max=%d\nlog=info\n", content))
		}
	}
}

func TestABadOverrideIsUndoneThoughItsZoneIsOneInstanceOfTwelve(t *testing.T) {
	site, _ := startZones(t)
	east := []*follower{followByAgent(t, site, "east1", "--label", "zone=east", "--check", refusePool500)}
	others := startFleet(t, site, 11, "auto", site.URLs())
	site.AwaitApplied(shop, 3, 12)
	wantGets(site, east, 3, "pool.max=6\n", "zone=east")

	site.Run("set", shop, limits, "pool.max", "500", "--for", "zone=east", "--wait").Want(1, "r4: undone by r5", "east1")
	wantGets(site, east, 5, "pool.max=6\n", "zone=east")
	equal(t, "the other zone's file", site.Must("get", shop, limits, "--for", "zone=west"), "pool.max=7\n")
	site.Run("set", shop, limits, "pool.max", "20", "--wait").Want(0)
	awaitRanOnly(t, others, 20)
}

func TestAnAgentThatRestartsWithOtherLabelsGetsTheirOverrides(t *testing.T) {
	site, server := startZones(t)
	var agents []*follower
	for _, watch := range watchModes {
		agents = append(agents, followByAgent(t, site, watch, "--watch", watch))
	}
	restart := func(end func(*rig.Process), flags ...string) {
		for _, f := range agents {
			end(f.agent.Process)
			f.agent.Start(flags...)
		}
	}
	wantGets(site, agents, 3, "pool.max=5\n")
	restart((*rig.Process).Stop, "--label", "zone=east")
	wantGets(site, agents, 3, "pool.max=6\n", "zone=east")
	restart((*rig.Process).Kill, "--label", "zone=west")
	wantGets(site, agents, 3, "pool.max=7\n", "zone=west")
	restart((*rig.Process).Stop)
	wantGets(site, agents, 3, "pool.max=5\n")

	// With no server it starts from its last good copy, which is of the same release but for other labels.
	server.Stop()
	restart((*rig.Process).Stop, "--label", "zone=east")
	for _, f := range agents {
		f.agent.AwaitLog("last good copy")
	}
	server.Start()
	wantGets(site, agents, 3, "pool.max=6\n", "zone=east")
}

func TestAnOverrideForTheMasterFollowsTheElection(t *testing.T) {
	site, _ := startZones(t)
	site.Must("set", shop, limits, "jobs", "on", "--for", "role=master")
	const ofStandby, ofMaster = "pool.max=5\n", "pool.max=5\njobs=on\n"
	candidate := func(watch string, flags ...string) []*follower {
		flags = append(flags, "--watch", watch, "--election", "jobs", "--zookeeper-root", site.Prefix+"-coordination")
		return []*follower{followByAgent(t, site, watch, flags...)}
	}
	// An instance campaigns only once it runs a release, and while it is healthy.
	ill := filepath.Join(t.TempDir(), "ill")
	first := candidate("stream", "--health", fmt.Sprintf("test ! -e '%s'", ill))
	first[0].expected = []string{ofStandby}
	wantGets(site, first, 4, ofMaster, "role=master")
	second := candidate("zookeeper")
	wantGets(site, second, 4, ofStandby)

	must(t, os.WriteFile(ill, nil, 0o600))
	wantGets(site, second, 4, ofMaster, "role=master")
	must(t, os.Remove(ill))
	wantGets(site, first, 4, ofStandby)
	second[0].agent.Stop()
	wantGets(site, first, 4, ofMaster, "role=master")
}
