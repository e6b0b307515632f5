package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
)

func TestOverridesAreMadeReadMovedAndDroppedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	site := rig.Embedded(t)
	site.StartServer()
	site.Publish(shop, "app.yaml", "db: ${rollcall:db}\npool: 5\nlog: info\n",
		"--item", "db=main", "--secret", "key=sesame")
	east := site.StartAgent(shop, "--instance", "web1", "--label", "zone=east")
	site.StartAgent(shop, "--instance", "web2", "--label", "zone=west")
	site.AwaitApplied(shop, 1, 2)
	tree := t.TempDir()
	words := strings.NewReplacer("SHOP", shop, "FOLDER", filepath.Join(tree, shop), "TREE", tree)
	run := func(line string) rig.Result {
		t.Helper()
		return site.Run(strings.Fields(words.Replace(line))...)
	}
	prints := func(line string, texts ...string) {
		t.Helper()
		contains(t, strings.Join(strings.Fields(run(line).Want(0).Stdout), " "), texts...)
	}

	prints("set SHOP app.yaml pool 9 --for zone=east --dry-run", "for 1 of 2 live instances", "+pool: 9")
	lacks(t, "stderr", run("set SHOP app.yaml pool 9 --for zone=east").Want(0, "claims").Stderr, "matches no live")
	run("publish SHOP --item db=east --secret key=eastern --for zone=east").Want(0)
	run("set SHOP app.yaml log debug --for id:web1 --wait").Want(0)
	run("set SHOP app.yaml pool 1 --for addr:192.0.2.0/24").Want(0, "addr:192.0.2.0/24 matches no live instance")
	const ofWeb1 = "db: \"east\"\npool: 9\nlog: debug\n"
	east.AwaitFile("app.yaml", ofWeb1)

	for line, want := range (files{
		"app.yaml":                                         "db: \"main\"\npool: 5\nlog: info\n",
		"app.yaml --instance web1":                         ofWeb1,
		"app.yaml --for zone=east --for id:web1":           ofWeb1,
		"app.yaml --for zone=east --own":                   "pool: 9\n",
		"key --for zone=east --reveal":                     "eastern",
		"item:db@{zone=east}":                              "east",
		"db --for zone=east --token " + site.ClientToken(): "east",
	}) {
		equal(t, line, run("get SHOP "+line).Want(0).Stdout, want)
	}
	prints("entries SHOP app.yaml --instance web1",
		"pool 9 own for zone=east, instead of 5", "item db: own for zone=east")
	prints("status SHOP", "zone=east,id:web1")
	prints("overrides SHOP", "id:web1 app.yaml#log debug own 1", "zone=east item:key ******** own 1")
	prints("blame SHOP app.yaml@{addr:192.0.2.0/24}#pool", "r5", "changed 1")
	run("blame SHOP app.yaml#pool").Want(0, "overridden for addr:192.0.2.0/24, zone=east")

	run("export SHOP FOLDER").Want(0, "item:key@{zone=east}")
	equal(t, "the exported override",
		readFile(t, filepath.Join(tree, shop, ".rollcall-for", "addr%3A192.0.2.0%2F24", "app.yaml")), "pool: 1\n")
	prints("apply TREE --prune", "no change, still r5")
	run("import shop/qa FOLDER --create").Want(0)
	prints("get shop/qa app.yaml --keys --for zone=east --for id:web1", `"db": "east", "pool": "9", "log": "debug"`)

	run("set shop/qa app.yaml pool 12 --for zone=east --draft").Want(0)
	run("draft save shop/qa --item db=west --for zone=west").Want(0)
	lacks(t, "the draft", run("draft discard shop/qa --for zone=west").Want(0).Stdout, "west")
	run("draft publish shop/qa").Want(0, "zone=east matches no live instance")
	run("promote shop/qa SHOP").Want(0, "an override that was not named")
	run("promote shop/qa SHOP --for zone=east").Want(0)
	east.AwaitFile("app.yaml", "db: \"east\"\npool: 12\nlog: debug\n")
	contains(t, run("apply TREE --check").Want(3).Stdout, "app.yaml@{zone=east}")

	run("publish shop/child --extends SHOP --create").Want(0)
	run("overrides drop shop/child id:web1").Want(1, "rollcall overrides drop "+shop+" id:web1")
	run("set SHOP app.yaml hosts[0] a --for id:web1").Want(0)
	run("overrides drop SHOP id:web1 app.yaml#hosts app.yaml#log").Want(0)
	run("overrides drop SHOP zone=east --wait").Want(0)
	east.AwaitFile("app.yaml", "db: \"main\"\npool: 5\nlog: info\n")
	lacks(t, "the list", run("overrides SHOP").Want(0).Stdout, "zone=east", "id:web1")
}
