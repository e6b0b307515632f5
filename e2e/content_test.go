package e2e

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// changed lists the scopes in which a command makes a release, or in a dry run would.
func changed(site *rig.Site, args ...string) (scopes []string) {
	for _, scope := range rig.JSON[adminapi.Outcome](site, args...).Scopes {
		if scope.Changed {
			scopes = append(scopes, scope.Scope)
		}
	}
	return scopes
}

// stored returns all that a site's database holds, for a search.
func stored(t *testing.T, site *rig.Site) string {
	if site.Database != "" {
		dump, err := exec.Command(testenv.PostgresProgram(t, "pg_dump"), site.Database).Output()
		must(t, err)
		return string(dump)
	}
	paths, err := filepath.Glob(filepath.Join(site.DataDir, "*"))
	must(t, err)
	var all string
	for _, path := range paths {
		all += readFile(t, path)
	}
	return all
}

// spellings are the forms in which a database could give content away.
func spellings(content string) []string {
	digest := sha256.Sum256([]byte(content))
	return []string{content, hex.EncodeToString([]byte(content)), base64.StdEncoding.EncodeToString([]byte(content)), hex.EncodeToString(digest[:])}
}

func TestOnePasswordOfThirtyAppsChangesInOneEdit(t *testing.T) {
	const old, current = "old-Pa55word", `new"Pa55\word`
	onBothStores(t, func(t *testing.T, site *rig.Site) {
		server := site.StartServer()
		site.Must("publish", "common/prod", "--create", "--secret", "db.password="+old)
		tree := files{}
		for i := range 30 {
			folder := fmt.Sprintf("app%02d/default/prod/", i)
			tree[folder+".rollcall.yaml"] = "extends: [common/prod]"
			tree[folder+"db.properties"] = "password=${rollcall:db.password}\nhome=${HOME}\n"
			tree[folder+"db.json"] = `{"password": "${rollcall:db.password}"}`
		}
		site.Must("apply", rig.Folder(t, tree))
		first, last := site.StartAgent("app00/prod"), site.StartAgent("app29/prod")
		site.AwaitApplied("app00/prod", 1, 1)
		site.AwaitApplied("app29/prod", 1, 1)
		contains(t, site.Must("entries", "common/prod"), "app00/default/prod:db.json", "app29/default/prod:db.properties")

		preview := site.Must("publish", "common/prod", "--secret", "db.password="+current, "--dry-run")
		equal(t, "the number of scopes in the preview", strings.Count(preview, "would change"), 31)
		equal(t, "the number of diffs of db.json", strings.Count(preview, "changed file:db.json"), 1)
		equal(t, "the number of scopes that refer to it", strings.Count(preview, "the same diff as app00/default/prod"), 29)
		site.Run("publish", "common/prod", "--delete", "db.password").Want(1, "db.password", "app00")
		equal(t, "the number of scopes changed", len(changed(site, "publish", "common/prod", "--secret", "db.password="+current, "--wait")), 31)
		for _, agent := range []*rig.Agent{first, last} {
			equal(t, "db.properties", agent.File("db.properties"), `password=new"Pa55\\word`+"\nhome=${HOME}\n")
			equal(t, "db.json", agent.File("db.json"), `{"password": "new\"Pa55\\word"}`)
		}
		for _, scope := range rig.JSON[adminapi.ScopeList](site, "scopes").Scopes {
			equal(t, "the revision of "+scope.Name, scope.Revision, 2)
		}

		site.Run("get", "app07/prod", "db.json").Want(1, "--reveal")
		equal(t, "the revealed item", site.Must("get", "common/prod", "db.password", "--reveal"), current)
		contains(t, site.Must("audit", "--action", "secret.reveal"), "item:db.password")
		shown := preview + site.Must("diff", "app07/prod", "--json") + site.Must("search", "password", "--json") +
			site.Must("entries", "app07/prod", "db.json", "--json") + site.Must("history", "common/prod", "--json")
		lacks(t, "the output and the logs", shown+server.Log()+first.Log(), "Pa55")
		database := stored(t, site)
		contains(t, database, "app29")
		for _, content := range []string{old, current, first.File("db.json"), first.File("db.properties")} {
			lacks(t, "the database", database, spellings(content)...)
		}
	})
}

func TestExportAndImportKeepEveryByte(t *testing.T) {
	contents := files{
		"app.properties": "\ufeff# note\r\n\r\n#ttl=5\r\nz=1\r\na=2", "conf/app.yaml": "branch: 0072 # kept\nid: 9007199254740993\n",
		"北京.txt": "", "logo.png": "\x89PNG\x00\xff",
	}
	const legacy = "city=\xb1\xb1\xbe\xa9\n"
	onBothStores(t, func(t *testing.T, site *rig.Site) {
		site.StartServer()
		site.Must("publish", shop, rig.Folder(t, contents), "--create", "--item", "country=NO", "--secret", "key=opensesame")
		site.Publish(shop, "legacy.conf", legacy, "--format", "properties", "--charset", "gbk")
		local := rig.Folder(t, files{"legacy.conf": legacy, "logo.png": contents["logo.png"]})
		contains(t, site.Must("check", shop, filepath.Join(local, "legacy.conf")), "valid properties")
		contains(t, site.Must("check", shop, filepath.Join(local, "logo.png")), "valid binary")
		for i, name := range []string{"shop.zip", "shop"} {
			path, target := filepath.Join(t.TempDir(), name), fmt.Sprintf("copy%d/prod", i)
			site.Run("export", shop, path).Want(0, "item:key")
			site.Run("export", shop, path).Want(1, "--force")
			equal(t, "the scopes that importing an export changes", changed(site, "import", shop, path, "--prune"), nil)

			site.Must("import", target, path, "--create")
			agent := site.StartAgent(target, "--once")
			agent.Wait().Want(0)
			for name, content := range contents {
				equal(t, name, agent.File(name), content)
			}
			equal(t, "legacy.conf", agent.File("legacy.conf"), legacy)
			equal(t, "its keys", rig.JSON[files](site, "get", target, "legacy.conf", "--keys"), files{"city": "北京"})
			equal(t, "the item", site.Must("get", target, "country"), "NO")
			site.Run("get", target, "key", "--reveal").Want(1, "key")
		}
	})
}

func TestApplyIsIdempotentAndAllOrNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, site *rig.Site) {
		site.StartServer()
		site.Publish("other/prod", "a.txt", "untouched")
		dir := rig.Folder(t, files{
			"README.md":                           "Config.",
			"shop/1.0/prod/.rollcall.yaml":        "extends: [zbase/shared]\nsecrets: ['item:key']",
			"shop/1.0/prod/app.yaml":              "rate: ${rollcall:rate}\n",
			"shop/1.0/qa/app.json":                "{}",
			"shop/1.0/qa/old.txt":                 "old",
			"zbase/default/shared/.rollcall.yaml": "items: {rate: 1.10}",
		})
		write := func(name, content string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)) }
		contains(t, site.Must("apply", dir, "--dry-run"), "shop/1.0/prod: would change", "+rate: ")
		lacks(t, "the scopes after a dry run", site.Must("scopes"), "shop")
		equal(t, "the number of scopes changed", len(changed(site, "apply", dir)), 3)
		equal(t, "the keys", rig.JSON[files](site, "get", shop, "app.yaml", "--keys"), files{"rate": "1.10"})
		site.Must("publish", shop, "--secret", "key=opensesame")
		equal(t, "a second apply", changed(site, "apply", dir, "--prune"), nil)

		must(t, os.Remove(filepath.Join(dir, "shop/1.0/qa/old.txt")))
		equal(t, "an apply without --prune", changed(site, "apply", dir), nil)
		contains(t, site.Must("apply", dir, "--prune", "--dry-run"), "deleted file:old.txt")
		equal(t, "the file after a dry run", site.Must("get", "shop/1.0/qa", "old.txt"), "old")
		equal(t, "an apply with --prune", changed(site, "apply", dir, "--prune"), []string{"shop/1.0/qa"})
		site.Run("get", "shop/1.0/qa", "old.txt").Want(1, "old.txt")
		equal(t, "a scope without a folder", site.Must("get", "other/prod", "a.txt"), "untouched")

		before := site.Must("scopes", "--json")
		write("zbase/default/shared/.rollcall.yaml", "items: {rate: 2}")
		write("shop/1.0/qa/app.json", "{")
		site.Run("apply", dir).Want(1, "shop/1.0/qa", "app.json:1")
		equal(t, "the scopes after a refused apply", site.Must("scopes", "--json"), before)
		write("shop/1.0/qa/app.json", "{}")
		equal(t, "a parent's change", changed(site, "apply", dir), []string{"zbase/default/shared", shop})

		contains(t, site.Must("apply", dir, "--prune", "--check"), "shop/1.0/qa: r2 is as its folder")
		site.Must("set", "shop/1.0/qa", "app.json", "limit", "0", "-m", "Stop the flood")
		contains(t, site.Run("apply", dir, "--check").Want(3, "drift in 1 of 3").Stdout, "has drifted", "Stop the flood")
		site.Run("apply", dir, "--check", "--overwrite").Want(2, "check")
		site.Run("apply", dir).Want(1, "admin", "Stop the flood", "--overwrite")
		site.Run("apply", dir, "--overwrite", "--bake", "1s").Want(2, "--stages")
		contains(t, site.Must("apply", dir, "--overwrite", "--stages", "1", "--manual"), "published r4, in stages 1,100%")
		site.Must("rollout", "abort", "shop/1.0/qa")
		contains(t, site.Run("apply", dir).Want(0, "is skipped", "--retry").Stdout, "no change, still r3")
		equal(t, "a retry", changed(site, "apply", dir, "--retry", "--overwrite", "--at-once"), []string{"shop/1.0/qa"})
	})
}

func TestOnlyTheCurrentMasterKeyStartsAServer(t *testing.T) {
	onBothStores(t, func(t *testing.T, site *rig.Site) {
		first, second := rig.NewMasterKey(), rig.NewMasterKey()
		refuses := func(key string) {
			t.Helper()
			site.MasterKey = key
			got := rig.Start(t, site.HostCommand("serve", "--listen", "127.0.0.1:0")).Wait().Want(1, "master key")
			lacks(t, "the message", got.Stderr, first, second, "listening")
		}
		rotate := func(from, to string) rig.Result {
			site.MasterKey = from
			cmd := site.HostCommand("key", "rotate")
			cmd.Env = append(cmd.Env, "ROLLCALL_NEW_MASTER_KEY="+to)
			return rig.Start(t, cmd).Wait()
		}
		site.MasterKey = first
		server := site.StartServer()
		site.Publish(shop, "db.env", "PASSWORD=${rollcall:key}\n", "--secret", "key=one")
		site.Must("publish", shop, "--secret", "key=two")
		server.Stop()
		refuses(second)
		refuses("")

		rotate(second, rig.NewMasterKey()).Want(1, "master key")
		rotate(first, second).Want(0)
		refuses(first)
		site.MasterKey = second
		server.Start()
		equal(t, "the secret's history", site.Must("get", shop, "key", "--reveal", "--revision", "1"), "one")
		site.StartAgent(shop).AwaitFile("db.env", "PASSWORD=two\n")
	})
}
