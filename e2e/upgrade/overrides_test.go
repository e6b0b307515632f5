package upgrade

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// zonedSite is today's server, whose r1 has pool.max=5, 6 for zone=east, 7 for zone=west and 8 for id:pinned.
// Its agents are the released ones, which name their labels only in reports.
type zonedSite struct {
	*rig.Site
	t *testing.T
}

func startZonedSite(t *testing.T) zonedSite {
	t.Parallel()
	programs := released(t)
	s := zonedSite{rig.Production(t), t}
	s.StartServer()
	request := changing(poolFor("", 5), poolFor("zone=east", 6), poolFor("zone=west", 7), poolFor("id:pinned", 8))
	do(t, s.Admin(), adminapi.Publish, to(child, request))
	s.ClientToken()
	s.Programs = programs
	return s
}

func poolFor(selector string, size int) adminapi.Change {
	change := file(limits, poolMax(size))
	change.For = selector
	return change
}

// A journalled agent notes its pool.max at each reload. It has no debounce, which could hide a wrong one.
type journalled struct {
	*rig.Agent
	t           *testing.T
	id, journal string
}

func (s zonedSite) start(id string, flags ...string) journalled {
	journal := filepath.Join(s.t.TempDir(), "journal")
	reload := fmt.Sprintf(`cat "$ROLLCALL_DIR/%s" >> '%s'`, limits, journal)
	flags = append(flags, "--instance", id, "--debounce", "0s", "--reload", reload)
	return journalled{s.StartAgent(child, flags...), s.t, id, journal}
}

func (j journalled) awaitReloads(sizes ...int) {
	j.t.Helper()
	var want strings.Builder
	for _, size := range sizes {
		want.WriteString(poolMax(size))
	}
	var got []byte
	testenv.Eventually(j.t, fmt.Sprint(j.id, " to reload with ", sizes), func() bool {
		got, _ = os.ReadFile(j.journal) // there is none before the first reload
		return len(got) >= want.Len()
	})
	equal(j.t, "the reloads of "+j.id, string(got), want.String())
}

func rowOf(roll adminapi.RollCall, id string) adminapi.Instance {
	if at := slices.IndexFunc(roll.Instances, func(i adminapi.Instance) bool { return i.ID == id }); at >= 0 {
		return roll.Instances[at]
	}
	return adminapi.Instance{}
}

func TestAReleasedAgentStartsWithItsOverridesAndFollowsThem(t *testing.T) {
	for _, watch := range []string{"stream", "zookeeper"} {
		t.Run(watch, func(t *testing.T) {
			s := startZonedSite(t)
			east := s.start("east", "--watch", watch, "--label", "zone=east")
			west := s.start("west", "--watch", watch, "--label", "zone=west")
			pinned, plain := s.start("pinned", "--watch", watch), s.start("plain", "--watch", watch)
			s.AwaitApplied(child, 1, 4)

			do(t, s.Admin(), adminapi.Publish, to(child, changing(poolFor("zone=east", 16), poolFor("id:pinned", 18))))
			roll := s.AwaitApplied(child, 2, 4)
			east.awaitReloads(6, 16)
			west.awaitReloads(7)
			pinned.awaitReloads(8, 18)
			plain.awaitReloads(5)
			equal(t, "the roll call", roll.Counts, adminapi.Counts{Live: 4, Applied: 4})
			for id, want := range map[string][]string{
				"east": {"zone=east"}, "west": {"zone=west"}, "pinned": {"id:pinned"}, "plain": nil,
			} {
				equal(t, "the overrides of "+id, rowOf(roll, id).Overrides, want)
			}

			// Its row still has the labels of the run before.
			plain.Stop()
			plain.Start("--label", "zone=east")
			plain.awaitReloads(5, 16)
			plain.Kill()
			plain.Start("--label", "zone=west")
			plain.awaitReloads(5, 16, 7)
			s.AwaitRoll(child, "all to watch by "+watch+", and miss nothing", func(roll adminapi.RollCall) bool {
				otherwise := func(i adminapi.Instance) bool { return i.Watch != watch || i.MissesOverrides != "" }
				return roll.Counts.Applied == 4 && !slices.ContainsFunc(roll.Instances, otherwise)
			})
		})
	}
}

func TestTheRollCallSaysThatAReleasedOnceRunMissedItsOverrides(t *testing.T) {
	s := startZonedSite(t)
	east, pinned := s.start("east", "--once", "--label", "zone=east"), s.start("pinned", "--once")
	east.Wait().Want(0)
	pinned.Wait().Want(0)
	east.awaitReloads(5)
	pinned.awaitReloads(8)
	roll := s.AwaitRoll(child, "both runs", func(roll adminapi.RollCall) bool {
		return rowOf(roll, "east").Revision == 1 && rowOf(roll, "pinned").Revision == 1
	})
	equal(t, "why east misses overrides", rowOf(roll, "east").MissesOverrides, "labels")
	equal(t, "how many miss overrides", roll.Counts.MissOverrides, 1)

	// Its report has made its labels known for the next run.
	east.Start()
	east.Wait().Want(0)
	east.awaitReloads(5, 6)
	s.AwaitRoll(child, "nobody to miss overrides", func(roll adminapi.RollCall) bool {
		return roll.Counts.MissOverrides == 0 && slices.Equal(rowOf(roll, "east").Overrides, []string{"zone=east"})
	})
}
