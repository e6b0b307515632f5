package web_test

import (
	"encoding/base64"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

// dump stops a replica, and returns all that its database holds.
func (r *replica) dump() string {
	r.stop()
	var content []byte
	var err error
	if r.settings.Database == "" {
		content, err = os.ReadFile(filepath.Join(r.settings.DataDir, "rollcall.db"))
	} else {
		content, err = exec.Command(testenv.PostgresProgram(r.t, "pg_dump"), r.settings.Database).Output()
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return string(content)
}

// traces are the forms in which a text could be recognised.
func traces(texts ...string) (forms []string) {
	for _, text := range texts {
		forms = append(forms, text, hex.EncodeToString([]byte(text)), base64.StdEncoding.EncodeToString([]byte(text)), wire.Digest([]byte(text)))
	}
	return forms
}

func TestNoAnswerLogOrDumpHoldsASecret(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(base, item("pw", "once-plain"), item("open", "stays-plain"))
		r.extend(shop, base, file("db.properties", "pw=${rollcall:pw}"), secret(file("key.json", `{"k":"whole-file"}`)))
		r.publish(base, secret(item("pw", "second-value")))
		call(r, adminapi.SaveDraft, to(base, adminapi.DraftRequest{Changes: []adminapi.Change{item("pw", "drafted-value")}}))
		later := changes(item("pw", "scheduled-value"))
		later.At = new(time.Now().Add(time.Hour))
		answers := []any{call(r, adminapi.Publish, to(base, later))}
		equal(t, "delivered", r.delivered(shop)["db.properties"], "pw=second-value")
		r.report(shop, wire.Report{Instance: "h1", Offered: r.pull(shop, wire.Cursor{}).Release, State: wire.Rejected, Reason: "login with second-value failed"})

		stale := changes(item("pw", "stale-value"))
		stale.Base = new(int64(1))
		answers = append(answers,
			refused(r, adminapi.Publish, to(base, stale), adminapi.Conflict),
			refused(r, adminapi.Publish, to(shop, changes(file("key.json", `{"k": broken-value}`))), adminapi.Invalid),
			call(r, adminapi.Compare, adminapi.CompareQuery{ScopePath: at(shop), With: base, All: true}),
			call(r, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(base), Draft: true}),
			call(r, adminapi.Search, adminapi.SearchQuery{Text: "pw"}), r.history(shop), r.rollCall(shop),
		)
		for _, scope := range []string{base, shop} {
			for revision := range int64(2) {
				view := adminapi.View{Revision: revision + 1}
				answers = append(answers, call(r, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(scope), To: view.Revision}))
				for _, entry := range call(r, adminapi.ListEntries, adminapi.EntriesQuery{ScopePath: at(scope), View: view}).Entries {
					answers = append(answers, entry, call(r, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(scope), View: view, Name: entry.Name}))
				}
			}
		}
		equal(t, "matches", len(call(r, adminapi.Search, adminapi.SearchQuery{Text: "second"}).Matches), 0)
		equal(t, "reason", r.rollCall(shop).Instances[0].Error, "login with *** failed")
		hidden := traces("once-plain", "second-value", "pw=once-plain", "pw=second-value", "whole-file", `{"k":"whole-file"}`, "drafted-value", "scheduled-value", "broken-value")
		lacks(t, asJSON(answers), hidden...)

		equal(t, "revealed", *call(r, adminapi.RevealEntry, adminapi.EntryQuery{ScopePath: at(shop), Name: "db.properties"}).Text, "pw=second-value")
		contains(t, asJSON(call(r, adminapi.ListAudit, adminapi.AuditQuery{AuditFilter: adminapi.AuditFilter{Action: "secret"}})), `"actor":"admin"`, `"address":"127.0.0.1"`, "file:db.properties")

		dump := r.dump()
		contains(t, dump, wire.Digest([]byte("stays-plain")))
		lacks(t, dump+r.log.String(), append(hidden, adminToken, adminPassword, masterKey)...)
	})
}

func TestARollbackKeepsSecretsCurrent(t *testing.T) {
	eachServer(t, func(t *testing.T, r *replica) {
		r.publish(shop, secret(item("pw", "old")), item("n", "1"))
		r.publish(shop, item("pw", "new"), item("n", "2"))
		request := adminapi.RollbackRequest{Revision: 1}
		refused(r, adminapi.Rollback, to(shop, request), adminapi.Invalid, "--with-secrets", "--keep-secrets")
		request.KeepSecrets = true
		equal(t, "kept", call(r, adminapi.Rollback, to(shop, request)).KeptSecrets, []string{"item:pw"})
		request.WithSecrets = true
		refused(r, adminapi.Rollback, to(shop, request), adminapi.Invalid, "not both")
		equal(t, "delivered", r.delivered(shop), map[string]string{"pw": "new", "n": "1"})
		call(r, adminapi.Rollback, to(shop, adminapi.RollbackRequest{Revision: 1, WithSecrets: true}))
		equal(t, "restored", r.delivered(shop)["pw"], "old")
	})
}

func failsToStart(t *testing.T, settings web.Settings, words ...string) {
	t.Helper()
	settings.Listen = "127.0.0.1:0"
	server, err := web.New(t.Context(), settings)
	if err == nil {
		server.Close()
		t.Fatal("the server started")
	}
	contains(t, err.Error(), words...)
}

func TestPostgresTakesSecretsOnlyUnderTheRightKey(t *testing.T) {
	t.Parallel()
	keyless := web.Settings{Database: testenv.Postgres(t)}
	refused(start(t, keyless), adminapi.Publish, to(shop, changes(secret(item("pw", "x")))), adminapi.Invalid, "ROLLCALL_MASTER_KEY")
	start(t, web.Settings{Database: keyless.Database, MasterKey: masterKey}).publish(shop, secret(item("pw", "x")))
	failsToStart(t, keyless, "ROLLCALL_MASTER_KEY")
	failsToStart(t, web.Settings{Database: keyless.Database, MasterKey: otherKey}, "is not the one")
	failsToStart(t, web.Settings{Database: keyless.Database, MasterKey: "short"}, "32 random bytes")
}

// hostCommand runs one of the commands for the server's host, and returns all that it printed.
func hostCommand(t *testing.T, args ...string) (string, error) {
	root, output := &cobra.Command{SilenceUsage: true}, new(strings.Builder)
	root.AddCommand(web.Commands()...)
	root.SetOut(output)
	root.SetErr(output)
	root.SetArgs(args)
	err := root.ExecuteContext(t.Context())
	return output.String(), err
}

func TestTheEmbeddedKeyIsPrivateAndSurvivesARotationCutShort(t *testing.T) {
	t.Parallel()
	settings := embedded(t)
	path := filepath.Join(settings.DataDir, "master.key")
	r := start(t, settings)
	r.publish(shop, secret(item("pw", "x")))
	old, _ := os.ReadFile(path)
	if _, err := hostCommand(t, "key", "rotate", "--data", settings.DataDir); err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(path)
	equal(t, "mode", err == nil && info.Mode().Perm() == 0o600, true)
	r.publish(shop, secret(item("pw", "y")))
	r.stop()

	equal(t, "moving the new key aside", os.Rename(path, path+".next"), nil)
	failsToStart(t, settings, "master.key is missing")
	failsToStart(t, web.Settings{DataDir: settings.DataDir, MasterKey: string(old)}, "is not the one")
	equal(t, "putting the old key back", os.WriteFile(path, old, 0o600), nil)
	equal(t, "secret", start(t, settings).delivered(shop)["pw"], "y")
}
