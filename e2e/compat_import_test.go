package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// laterPatches add deletion and history, and then its authors.
const laterPatches = `
ALTER TABLE config ADD status TINYINT NOT NULL DEFAULT 1;
CREATE TABLE config_history (id BIGINT PRIMARY KEY, config_id BIGINT, old_value LONGTEXT, new_value LONGTEXT, create_time VARCHAR(14), update_by BIGINT);
INSERT INTO config (config_id, type, name, value, app_id, version, env_id, status, create_time, update_time) VALUES
	(20, 1, 'pool', '5', 1, '2', 1, 0, '20140101080000', '20160301080000'),
	(21, 1, 'pool', '7', 1, '2', 1, 1, '20160401080000', '20160501080000'),
	(22, 1, 'old', '1', 1, '2', 1, 0, '20140201080000', '20150101080000'),
	(23, 1, 'old', '1', 1, '3', 1, 0, '20140201080000', '20150101080000');
INSERT INTO config_history VALUES
	(1, 20, '4', '5', '20160201080000', 7), (2, 20, '5', '', '20160301080000', 7),
	(3, 21, '', '6', '20160401080000', NULL), (4, 21, '6', '7', '20160501080000', 7), (5, 404, '', 'x', '20160501080000', 7);`

func importing(t *testing.T, site *rig.Site, secret string, args ...string) rig.Result {
	cmd := site.AdminCommand(append([]string{"import"}, args...)...)
	cmd.Env = append(cmd.Env, "ROLLCALL_IMPORT_SECRET="+secret)
	return rig.Start(t, cmd).Wait()
}

func TestImportFromDisconfKeepsEveryByteAndEveryClient(t *testing.T) {
	t.Parallel()
	url, db := testenv.MariaDB(t)
	run := func(statements string) {
		_, err := db.Exec(statements)
		must(t, err)
	}
	site := rig.Production(t)
	server := site.StartServer()
	site.Run("import", "disconf", url).Want(1, "lacks disconf's tables")
	run(readFile(t, filepath.Join("testdata", "disconf.sql")))
	run("CREATE USER IF NOT EXISTS reader@'127.0.0.1' IDENTIFIED BY 'p@ss/word'; GRANT SELECT ON * TO reader@'127.0.0.1'")
	url = strings.Replace(url, "root@", "reader@", 1)
	disconf := func(args ...string) rig.Result {
		return importing(t, site, "p@ss/word", append([]string{"disconf", url}, args...)...)
	}
	lacks(t, "the refusal", importing(t, site, "hunter2", "disconf", url).Want(1, "Access denied").Stderr, "hunter2")

	rehearsed := disconf("--dry-run").Want(1, "[3/3] shop/DEFAULT_VERSION/DEFAULT_ENV").Stdout
	equal(t, "scopes after the dry run", len(rig.JSON[adminapi.ScopeList](site, "scopes").Scopes), 0)
	const online = "shop/1_0_0_0/online"
	for _, report := range []string{rehearsed, disconf().Want(1, "could not be imported").Stdout} {
		contains(t, report, "imported as r1: file:broken.xml", "3 scopes, 4 warnings, 5 skipped, 3 failed",
			"warning: "+online+": file:menu.properties: damaged escapes, kept as they are, on line 2:",
			"file:broken.xml: it is not valid xml", "file:notes.txt: it holds ${rollcall:",
			"item:RATE: config 3 is a duplicate with another value", "Shop/1_0_0_0/online: hidden: config 9: an earlier app", "config 10: its app or its env has no row",
			"failed: pay_1/0/online: it collides with pay/1_0/online", "failed: 商店/1/online", "failed: pay/2/online: file:../x.properties", "no table config_history")
	}
	awaitMirrored := func(scope string) {
		z := openTree(t, site)
		testenv.Eventually(t, "the node of "+scope, func() bool {
			data, _, _ := z.conn.Get(t.Context(), site.Prefix+"/"+strings.ReplaceAll(scope, "/", "_"))
			return string(data) == "1"
		})
	}
	values := map[wire.Ref]string{
		fileRef("redis.properties"): "# \\u4e2d\r\ndir=C:\\\\users\r\nport=6380\r\n", fileRef("menu.properties"): "ok=1\ncafe=caf\\ue9\n",
		fileRef("broken.xml"): "<a>中", fileRef("notes.txt"): "${rollcall:rate}", itemRef("rate"): "0.5", itemRef("RATE"): "0.5", itemRef("blank"): "",
	}
	client := newJavaClient(t, disconfBase(site, server), online, "web1")
	for ref := range values {
		client.fetch(ref)
	}
	equal(t, "what a client gets", client.values, values)

	const defaults = "shop/DEFAULT_VERSION/DEFAULT_ENV"
	awaitMirrored(defaults)
	client = newJavaClient(t, disconfBase(site, server), defaults, "web1").start(itemRef("rate"))
	run(laterPatches + "UPDATE config SET value = '2' WHERE config_id = 8; UPDATE config SET status = 0 WHERE config_id IN (3, 7)")
	report := disconf("--only", "shop/*/*", "--timezone", "Asia/Shanghai").Want(0).Stdout
	contains(t, report, online+": imported as r2: item:blank", defaults+": imported as r2: item:rate", "shop/2/online: imported as r7, with 7 releases of history",
		"shop/2/online: deleted configs: 2", "shop/3/online: all its configs are deleted", "1 rows of config_history")
	client.await(itemRef("rate"), "2", 1)
	var history []string
	for _, release := range slices.Backward(rig.JSON[adminapi.History](site, "history", "shop/2/online").Releases) {
		history = append(history, fmt.Sprint(release.CreatedAt.Format("2006-01-02T15 "), release.Author, strings.TrimPrefix(release.Message, "Import from disconf")))
	}
	equal(t, "the history", history, []string{
		"2014-01-01T00 admin: item:pool", "2014-02-01T00 admin: item:old", "2015-01-01T00 admin: item:old deleted", "2016-02-01T00 ann (disconf): item:pool",
		"2016-03-01T00 ann (disconf): item:pool deleted", "2016-04-01T00 admin: item:pool", "2016-05-01T00 ann (disconf): item:pool",
	})
	equal(t, "the first value", site.Must("get", "shop/2/online", "pool", "--revision", "1"), "4")
	equal(t, "unchanged scopes in a further run", strings.Count(disconf("--only", "shop/*/*").Want(0).Stdout, "no change"), 3)

	// An application that reads ISO-8859-1 gets later edits as disconf would have written them.
	const redis = "redis.properties"
	site.Must("set", online, redis, "port", "中")
	contains(t, site.Must("get", online, redis), "port=\\u4E2D\r\n")
	whole := filepath.Join(t.TempDir(), redis)
	must(t, os.WriteFile(whole, []byte("port=文\n"), 0o600))
	site.Must("check", online, whole)
	site.Must("publish", online, whole)
	equal(t, "a whole file", site.Must("get", online, redis), "port=\\u6587\n")

	run("ALTER TABLE config_history DROP update_by; UPDATE config SET version = '4' WHERE config_id IN (20, 21, 22)")
	contains(t, disconf("--only", "shop/4/*", "--history", "4").Want(0).Stdout, "imported as r4, with 4 releases of history", "the oldest 4 of 7 changes")
}

func TestImportFromApolloTakesEachClustersOwnNamespaces(t *testing.T) {
	t.Parallel()
	source, site := rig.Embedded(t), rig.Embedded(t)
	base := source.StartServer().URL + "/apollo/fat"
	site.StartServer()
	const properties, yaml = "z=1\nmy\\ key=\\ C\\:\\\\new 中\\n\n", "a:\r\n  b: 0072\r\n"
	source.Publish("shop/fat", "application.properties", properties)
	source.Publish("shop/fat", "db.yml", yaml)
	source.Publish("shop/east/fat", "db.yml", "a: east")
	key := strings.TrimSpace(source.Must("token", "create", "key", "--role", "client", "--scope", "*/*/*", "--signing"))
	apollo := func(key string, args ...string) rig.Result {
		return importing(t, site, key, append([]string{"apollo", base, "--env", "qa", "--app", "shop", "--cluster", "default,east", "--namespace", "application,db.yml,none"}, args...)...)
	}
	contains(t, apollo("").Want(1).Stdout, "failed: shop/default/qa", "access key")
	contains(t, apollo(key, "--dry-run").Want(0, "Reading shop/east/qa").Stdout, "would be imported as r1")
	contains(t, apollo(key, "--app", "typo").Want(1).Stdout, "shop/east/qa: imported as r1: file:db.yml\n", "falls back to default", "file:none.properties: Apollo has no release", "failed: typo")
	equal(t, "the files", []string{site.Must("get", "shop/qa", "application.properties"), site.Must("get", "shop/qa", "db.yml")}, []string{properties, yaml})
	equal(t, "unchanged scopes in a second run", strings.Count(apollo(key).Want(0).Stdout, "no change"), 2)

	// What a portal or a proxy answers is never taken for config.
	stub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, map[string]string{"application": `{"cluster":"default","configurations":{"z":"2"}}`, "db.yml": "<html>Log in</html>"}[filepath.Base(r.URL.Path)])
	}))
	base = stub.URL
	contains(t, apollo("").Want(1).Stdout, "file:db.yml: the answer is not a namespace")
	stub.Close()
	apollo("").Want(1, "cannot reach Apollo")
	equal(t, "the file", site.Must("get", "shop/qa", "application.properties"), properties)
	site.Run("import", "apollo", base, "--app", "shop").Want(2, "--env")
}
