//go:build linux

package upgrade

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// The scopes that only the rolling upgrade has.
const (
	republished = "republished/default/prod"
	restaged    = "restaged/default/prod"
	unheld      = "unheld/default/prod"
	newborn     = "newborn/default/prod"
)

// rolling is a stock whose own server is upgraded, while another replica stays as it was released.
type rolling struct {
	*stock
	database *rig.Database
	old      *rig.Server
	// held is what the released replica answered before the migration, by scope and protocol.
	held map[string]map[string]served
}

func TestARollingUpgrade(t *testing.T) {
	t.Parallel()
	released(t)
	r := &rolling{database: rig.StartDatabase(t, "--fsync=off"), held: map[string]map[string]served{}}
	site := rig.OnDatabase(t, rig.DatabaseURL(r.database.Addr))
	site.ZooKeeper, site.Prefix = testenv.SharedZooKeeper(t)
	r.stock = fill(t, site)
	for _, scope := range []string{republished, restaged, unheld} {
		r.publish(admin, scope, changing(pool(1)))
	}
	r.fleet(restaged).apply()
	r.old = site.StartServer()
	var agents []*rig.Agent
	for _, watch := range []string{"stream", "zookeeper"} {
		agents = append(agents, site.StartAgent(republished, "--watch", watch, "--server", r.old.URL+","+r.server.URL))
	}
	site.AwaitApplied(republished, 1, len(agents))
	before := r.read()
	for _, scope := range []string{child, large, emptied, unused, advancing, failing, republished, restaged} {
		r.held[scope] = r.readByEveryProtocol(r.old, scope)
	}

	r.server.Stop()
	site.Programs = today
	r.server.Start()
	r.checkReadsAs(before)
	for scope, held := range r.held {
		equal(t, "what the released replica serves of "+scope, r.readByEveryProtocol(r.old, scope), held)
		equal(t, "what today's replica serves of "+scope, r.readByEveryProtocol(r.server, scope), held)
	}

	r.checkReleasedReplicaAlone()
	r.checkRolloutsGoOn()
	r.checkSchedulesRan()
	r.checkApprovalPublishes()
	r.checkDraftPublishes()
	r.checkImportsKnowTheirOwn()
	for _, scope := range []string{republished, newborn, unused} {
		r.publish(admin, scope, changing(pool(5)))
	}
	r.startRollout(restaged, pool(5))
	r.checkReleasedReplicaMisleadsNobody()

	for _, agent := range agents {
		if content := agent.File(settings); content != "pool=1\n" && content != "pool=5\n" {
			t.Fatalf("beside the released replica, an agent has %q", content)
		}
	}
	agents[1].AwaitFile(settings, "pool=5\n") // it has heard of a later generation, so the released replica refuses it
	r.old.Stop()
	agents[0].AwaitFile(settings, "pool=5\n")
	site.AwaitRoll(republished, "the agents to report", func(roll adminapi.RollCall) bool {
		return roll.Revision == 2 && roll.Counts.Applied == len(agents)
	})

	site.Programs = released(t)
	rig.Start(t, site.HostCommand("serve", "--listen", "127.0.0.1:0")).Wait().Want(1, "schema version")
}

// checkReleasedReplicaMisleadsNobody allows it three answers: what it held, what is current, and a failure of its own.
// A 404 is no such failure, as clients take it to mean that the config is gone.
func (r *rolling) checkReleasedReplicaMisleadsNobody() {
	r.old.AwaitLog("reading releases for delivery fails")
	scopes := []string{child, large, emptied, unused, guarded, advancing, failing, republished, restaged, unheld, newborn}
	for _, scope := range scopes {
		current := r.readByEveryProtocol(r.server, scope)
		for protocol, got := range r.readByEveryProtocol(r.old, scope) {
			allowed := got == current[protocol] || got == r.held[scope][protocol]
			if !allowed && got.Status != http.StatusInternalServerError {
				r.t.Errorf("%s of %s from the released replica:\n%+v\nheld: %+v\ncurrent: %+v",
					protocol, scope, got, r.held[scope][protocol], current[protocol])
			}
		}
	}
	for _, scope := range []string{republished, restaged, guarded} {
		ahead := r.fleet(scope).offer("web1")
		cursor := wire.Cursor{Instance: "web1", Epoch: ahead.Epoch, Generation: ahead.Generation, Release: ahead.Release}
		status := r.team.fleet(r.t, r.old, scope).pull(cursor).Status
		equal(r.t, "its answer to an instance of "+scope+" that is ahead of it", status, http.StatusInternalServerError)
	}
}

// checkReleasedReplicaAlone stops today's replica, and gives the released one every cause to write.
func (r *rolling) checkReleasedReplicaAlone() {
	upgraded := r.server
	upgraded.Stop()
	r.server = r.old
	// A statement prepared before the migration fails once on each connection, which would hide what comes next.
	r.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid()`)
	r.awaitLooksAtRollouts(4)
	r.exec("UPDATE schedules SET due = 1")
	before := r.rows()

	r.answerRollouts()
	testenv.Eventually(r.t, "the released replica to store both reports", func() bool {
		const answered = `SELECT count(*) FROM instances i JOIN releases r ON r.uid = i.offered
			JOIN scopes s ON s.id = r.scope_id AND s.candidate = r.revision`
		return r.query(answered) == "2"
	})
	r.awaitLooksAtRollouts(2) // the second began after the reports
	failure := r.old.AwaitLog(`carrying out schedules fails.*does not exist.*`)[0]
	equal(r.t, "how many due schedules it has tried", strings.Count(failure, "does not exist"), 2)

	r.checkAdminCallsFail()
	r.checkDraftsAreOutOfReach()
	r.checkBackupsFail()
	equal(r.t, "the stored config", r.rows(), before)
	r.checkTheRestStillWorks()
	r.server = upgraded
	upgraded.Start()
}

// awaitLooksAtRollouts counts the released replica's attempts in the database's log. Its own has only the first.
func (r *rolling) awaitLooksAtRollouts(count int) {
	attempts := func() int { return strings.Count(r.database.Log(), `relation "rollouts" does not exist`) }
	wanted := attempts() + count
	testenv.Eventually(r.t, "the released replica to try the rollouts", func() bool { return attempts() >= wanted })
}

func (r *rolling) checkSchedulesRan() {
	for scope, want := range map[string]map[string]string{
		timed:     {settings: "pool=30\n", "card": "scheduled"},
		temporary: {settings: "pool=1\n"},
	} {
		testenv.Eventually(r.t, "the schedule of "+scope+" to be done", func() bool {
			return do(r.t, r.as(admin), adminapi.ListSchedules, at(scope)).Schedules[0].State == "done"
		})
		equal(r.t, "what the schedule of "+scope+" published", r.offered(scope, ""), want)
	}
	request := do(r.t, r.as(admin), adminapi.GetReview, reviewNumber(r.scheduled))
	equal(r.t, "the scheduled request", request.State, "published")
}

// rows spells out the tables that hold config, and what is to become of it.
func (r *rolling) rows() map[string]string {
	tables := map[string]string{}
	for _, table := range []string{
		"scopes", "releases", "contents", "content_uses", "entry_nodes", "rollout_states", "rollout_members",
		"schedules", "reviews", "review_notes", "held_changes", "draft_changes",
	} {
		tables[table] = r.query(fmt.Sprintf(`SELECT string_agg(t::text, E'\n' ORDER BY t::text) FROM %s t`, table))
	}
	return tables
}

func (r *rolling) query(sql string) (value string) {
	r.t.Helper()
	must(r.t, r.database.Pool.QueryRow(r.t.Context(), "SELECT ("+sql+")::text").Scan(&value))
	return value
}

func (r *rolling) exec(sql string) {
	r.t.Helper()
	_, err := r.database.Pool.Exec(r.t.Context(), sql)
	must(r.t, err)
}
