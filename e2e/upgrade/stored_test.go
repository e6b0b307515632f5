package upgrade

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func TestWhatTheReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	old := fill(t, rig.Embedded(t))
	before, backup := old.read(), filepath.Join(t.TempDir(), "backup")
	old.site.Must("backup", backup)
	old.server.Stop()

	check := func(t *testing.T, site *rig.Site, server *rig.Server) {
		s := *old
		s.t, s.site, s.server = t, site, server
		s.checkReadsAs(before)
		s.checkApprovalPublishes()
		s.checkDraftPublishes()
		s.checkImportsKnowTheirOwn()
		s.answerRollouts()
		s.checkRolloutsGoOn()
	}
	for name, newSite := range map[string]func(testing.TB) *rig.Site{"SQLite": rig.Embedded, "PostgreSQL": rig.Postgres} {
		t.Run("a backup into "+name, func(t *testing.T) {
			site := prepare(newSite(t), today)
			restore(t, site, old.site, backup)
			check(t, site, site.StartServer())
		})
	}
	t.Run("the data folder", func(t *testing.T) {
		site := prepare(rig.Embedded(t), today)
		site.DataDir, site.MasterKey, site.AdminToken = old.site.DataDir, old.site.MasterKey, old.site.AdminToken
		check(t, site, site.StartServer())
	})
}

func TestAReleasedKeyFileAndAgentCacheOpen(t *testing.T) {
	t.Parallel()
	site := rig.Embedded(t) // with no master key given, the server makes one in its folder
	site.Programs = released(t)
	server := site.StartServer()
	request := changing(pool(1), secret(item("password", "hunter2")), file("conf/db.txt", "${rollcall:password}"))
	do(t, site.Admin(), adminapi.Publish, to(child, request))
	agent := site.StartAgent(child)
	site.AwaitApplied(child, 1, 1)
	agent.Stop()
	server.Stop()
	must(t, os.RemoveAll(agent.Dir))

	site.Programs = today
	agent.Start()
	agent.AwaitFile(settings, "pool=1\n")
	agent.AwaitFile("conf/db.txt", "hunter2")

	server.Start()
	do(t, site.Admin(), adminapi.Publish, to(child, changing(file("conf/db.txt", "still ${rollcall:password}"))))
	agent.AwaitFile("conf/db.txt", "still hunter2")
}
