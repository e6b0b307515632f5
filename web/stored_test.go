package web_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/migrations"
	"github.com/rollcall-config/rollcall/web"
)

// firstFormat holds a data folder and its backup as the first release wrote them. They are never written again.
const firstFormat = "testdata/stored/1"

func readStored(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(firstFormat, name))
	equal(t, "reading "+name, err, nil)
	return string(content)
}

func TestNoReleasedMigrationIsEdited(t *testing.T) {
	for line := range strings.Lines(readStored(t, "migrations.sha256")) {
		fields := strings.Fields(line)
		content, err := fs.ReadFile(migrations.Files, fields[1])
		equal(t, fields[1], []any{fmt.Sprintf("%x", sha256.Sum256(content)), err}, []any{fields[0], nil})
	}
}

func TestTheFirstReleasesDataFolderOpensWhole(t *testing.T) {
	t.Parallel()
	settings := embedded(t)
	equal(t, "copying", os.CopyFS(settings.DataDir, os.DirFS(firstFormat)), nil)
	checkFirstFormat(t, start(t, settings))
}

func TestTheFirstReleasesBackupOpensWhole(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		equal(t, "restoring", restore(t, filepath.Join(firstFormat, "rollcall.backup"), settings), nil)
		settings.MasterKey = readStored(t, "master.key")
		checkFirstFormat(t, start(t, settings))
	})
}

func checkFirstFormat(t *testing.T, r *replica) {
	const scope = "shop/default/prod"
	equal(t, "what the fleet's token gets", r.as("rc_ibwn5nndxjpof2ob6munz7adau").delivered(scope), map[string]string{
		"a.bin": "\x00\xff", "app.properties": "\ufeff# pools\r\npool.max = 6\r\npassword = opensesame\r\n", "key": "opensesame",
	})
	equal(t, "the history", len(r.history(scope)), 2)
	equal(t, "bob's login", r.tryLogIn("bob", "RCX5DYLZA7MPXVVQ23KD4CPMZC").status, http.StatusOK)
	equal(t, "the draft", call(r, adminapi.GetDraft, at(scope)).Changes[0].Name, "drafted")
	equal(t, "the schedule", r.awaitSchedule(scope, "waiting").Entries, []string{"item:later"})
	equal(t, "the rollout", r.history("shop/qa")[0].Rollout.Plan.Stages, []string{"id:h1", "100%"})
	equal(t, "the default plan", call(r, adminapi.ListPlans, adminapi.None{}).Plans[0].Env, "staging")
	equal(t, "the target", call(r, adminapi.ListTargets, adminapi.None{}).Targets[0].Name, "hook")
	equal(t, "the records", r.audit("review"), []string{"admin review.open " + scope, "bob review.approve " + scope})
	refused(r, adminapi.Publish, to(scope, changes(setKey("app.properties", "pool.max", "many"))), adminapi.Invalid, "pool.max")
	equal(t, "the protection", r.publish(scope, item("new", "1")).NeedsReview, true)

	r.act(1, "publish") // its approval still holds
	equal(t, "the reviewed item", r.delivered(scope)["reviewed"], "1")
}
