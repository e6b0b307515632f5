package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/cli"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// tour is one user's way through every admin command. A step is a command line, and texts that its stdout holds.
// Those of a line that starts with "!" are on stderr, and it exits 1. One that starts with "@" is run by bob, who has logged in.
var tour = [][]string{
	{"login", "Logged in", "as admin"},
	{"logout"},
	{"whoami", "admin"},
	{"!publish shop/qa DIR/app.yaml", "--create"},
	{"scopes create shop/qa", "shop/default/qa: created"},
	{"!export shop/qa DIR/out.zip", "no release"},
	{"schema set shop app.yaml DIR/schema.json", "attached"},
	{"schema list shop", "app.yaml"},
	{"retention set --releases 90d --audit 365d", "now drops: nothing"},
	{"retention show", "each scope's newest 20"},
	{"schema get shop app.yaml", `"maximum"`},
	{"check shop/qa DIR/app.yaml", "valid yaml"},
	{"publish shop/qa DIR/app.yaml --item rate=1 --secret key=opensesame -m first", "published r1"},
	{"publish shop/qa DIR/app.yaml", "no change, still r1"},
	{"!set shop/qa app.yaml pool 500", "app.yaml:2", "pool"},
	{"schema delete shop app.yaml", "detached"},
	{"scopes copy shop/qa shop/prod", "created from shop/default/qa"},
	{"scopes", "shop/default/prod", "r1"},
	{"nacos route add --namespace 7f3a --env prod", "7f3a -> env prod: added"},
	{"nacos route list", "7f3a", "env prod"},
	{"nacos resolve app.yaml --namespace 7f3a --group shop", "shop/default/prod file:app.yaml (served)", "7f3a"},
	{"!nacos route remove --namespace 7f3a", "7f3a/shop/app.yaml", "--force"},
	{"nacos route remove --namespace 7f3a --force", "removed", "now missing: 7f3a/shop/app.yaml"},
	{"set shop/qa app.yaml pool 6 --draft", "changed", "file:app.yaml"},
	{"draft save shop/qa --item extra=1", "added", "item:extra"},
	{"draft settle shop/qa app.yaml mine", "changed", "file:app.yaml"},
	{"draft discard shop/qa extra", "file:app.yaml"},
	{"draft show shop/qa", "file:app.yaml"},
	{"diff shop/qa --draft", "-pool: 5", "+pool: 6"},
	{"draft publish shop/qa", "published r2"},
	{"!set shop/qa app.yaml pool 7 --base 1", "+pool: 6"},
	{"set shop/qa app.yaml host qa", "published r3"},
	{"get shop/qa app.yaml --revision 1", "pool: 5"},
	{"get shop/qa app.yaml --keys", `"pool": "6"`},
	{"entries shop/qa", "app.yaml", "rate", adminapi.Masked},
	{"entries shop/qa app.yaml", "host", "own"},
	{"history shop/qa", "r3 (stable)", "first"},
	{"diff shop/qa 1 3 --keys", "- pool = 5", "+ host = qa"},
	{"search POOL", "shop/default/prod", "app.yaml#pool"},
	{"specific mark shop/prod app.yaml#host", "app.yaml#host"},
	{"specific list shop/prod", "app.yaml#host"},
	{"compare shop/qa shop/prod", "app.yaml#pool", "db (specific)"},
	{"envs shop --all", "shop/default/qa r3", "item:rate"},
	{"promote shop/qa shop/prod", "shop/default/prod: published r2"},
	{"get shop/prod app.yaml", "host: db\npool: 6\n"},
	{"specific unmark shop/prod app.yaml#host"},
	{"export shop/prod DIR/out.zip", "exported r2"},
	{"import shop/2/prod DIR/out.zip --create", "published r1 (new scope)"},
	{"apply DIR/tree", "pay/default/prod: published r1"},
	{"publish pay/prod --extends shop/2/prod", "extends shop/2/prod"},
	{"scopes show shop/2/prod", "extended by pay/default/prod"},
	{"scopes archive shop/qa", "archived"},
	{"!publish shop/qa --item rate=2", "archived"},
	{"scopes list --archived", "archived"},
	{"scopes unarchive shop/qa", "unarchived"},
	{"get shop/qa key --reveal", "opensesame"},
	{"make-secret shop/qa app.yaml host --dry-run", "+host: ${rollcall:host}"},
	{"audit --action secret --since 1h", "secret.reveal", "item:key"},
	{"blame shop/qa app.yaml#pool", "r2", "first"},
	{"rename shop/qa app.yaml main.yml --dry-run", "renamed file:app.yaml to main.yml"},
	{"rename shop/2/prod item:rate ratio", "shop/2/prod: published r2", "through a parent"},
	{"blame shop/2/prod ratio", "renamed (rate to ratio)", "added"},
	{"recent --since 1h", "pay/default/prod"},
	{"publish shop/qa --item rate=2 --at 1h", "will publish at", "schedule 1"},
	{"schedule list shop/qa", "waiting", "item:rate"},
	{"schedule cancel shop/qa 1", "cancelled"},
	{"schedule show shop/qa 1", "cancelled by admin", "+2"},
	{"schedule draft shop/qa 1", "is in your draft", "rollcall draft publish shop/default/qa --at "},
	{"draft discard shop/qa"},
	{"plan set qa --stages 1", "(bake 1m0s)"},
	{"plan set qa --probation 5m --require-verdict", "bake 1m0s; requires a verdict; probation 5m0s"},
	{"publish shop/qa --item rate=7", "published r4 (at once, as it has had no lasting instance for an hour)"},
	{"history shop/qa", "on probation until"},
	{"!dismiss shop/qa", "no cut-off instance to dismiss"},
	{"keep shop/qa", "r4: kept by admin"},
	{"rollback shop/qa", "published r5 (back to r3)"},
	{"plan delete qa"},
	{"plan set prod --stages zone=none,100% --bake 2m --manual", "zone=none,100% (bake 2m0s; manual)"},
	{"plan list", "zone=none"},
	{"rollout preview shop/prod", "the rollout would wait here"},
	{"publish shop/prod --item rate=3", "published r3", "in stages zone=none"},
	{"rollout pause shop/prod", "paused"},
	{"rollout status shop/prod", "paused"},
	{"rollout resume shop/prod", "stage 1 of 2"},
	{"overview", "Rollouts:", "shop/default/prod"},
	{"rollout abort shop/prod", "turned back"},
	{"!publish shop/prod --item rate=4 --wait", "r4: no instance is listening"},
	{"rollout promote shop/prod", "rolled out"},
	{"plan delete prod", "no default plan"},
	{"rollback shop/prod 2", "published r5"},
	{"wait shop/prod"},
	{"status shop/prod", "r5", "no instance is listening"},
	{"token create ci --role admin --expires 90d"},
	{"token list", "ci"},
	{"token rotate ci --overlap 1h", "rc_"},
	{"token list", "the old secret works until"},
	{"token end-overlap ci", "refused from now on"},
	{"token hand-over ci admin", "handed over to admin"},
	{"token revoke ci", "revoked"},
	{"user create eve"},
	{"user reset eve"},
	{"user disable eve", "disabled"},
	{"user list", "eve", "disabled"},
	{"user enable eve", "enabled"},
	{"user rename eve Ève#EXT#@corp.example", "eve is now ève#ext#@corp.example"},
	{"user rename ève#ext#@corp.example eve", "is now eve"},
	{"group set shop bob eve", "bob, eve"},
	{"group list", "bob, eve"},
	{"!@scopes show shop/prod", "viewer"},
	{"grant set group:shop publisher shop/*/*", "group:shop is publisher on shop/*/*"},
	{"grant list", "group:shop"},
	{"protection set */*/prod", "protected"},
	{"protection list", "*/*/prod"},
	{"!@publish shop/prod --item rate=5 --wait", "change request 1 waits"},
	{"review list", "open (waits for you)"},
	{"review show 1", "+5", "stamp "},
	{"review comment 1 -m why", "open"},
	{"review reject 1", "rejected"},
	{"@review list", "rejected (waits for you)", "rejected by admin"},
	{"@review dismiss 1", "dismissed"},
	{"@review draft 1", "copied into your draft", "--review"},
	{"@draft publish shop/prod --amend 1", "change request 1: waits"},
	{"!@review approve 1", "is yours"},
	{"review approve 1", "+5", "approved"},
	{"@review publish 1", "published r6"},
	{"@rollback shop/prod 5", "change request 2"},
	{"@review withdraw 2", "withdrawn"},
	{"rollback shop/prod 5 --emergency outage", "published r7"},
	{"history shop/prod", "EMERGENCY: outage", "change request 1"},
	{"protection lift */*/prod", "lifted"},
	{"grant delete group:shop shop/*/*"},
	{"group delete shop", "deleted"},
	{"@password", "changed"},
	{"!@whoami", "revoked"},
	{"target set hook webhook --url RECEIVER", "whsec_"},
	{"target list", "webhook"},
	{"target test hook", "delivered"},
	{"notification list", "tests the target"},
	{"notification retry 1"},
	{"notification dismiss 1", "dismissed"},
	{"target delete hook", "deleted"},
	{"publish tmp/qa --item pw=hunter22 --create"},
	{"!purge entry tmp/qa pw --confirm pw", "nothing was purged"},
	{"publish tmp/qa --item pw=changed --probation 0s"},
	{"purge entry tmp/qa pw --dry-run", "Goes for good:", "item:pw in r1"},
	{"!purge entry tmp/qa pw --confirm yes", "to confirm, type pw"},
	{"purge entry tmp/qa pw --confirm pw", "purged the past contents of item:pw"},
	{"!get tmp/qa pw --revision 1", "was purged"},
	{"blame tmp/qa pw", "(purged)", "purged: item:pw"},
	{"scopes archive tmp/qa"},
	{"purge scope tmp/qa --confirm tmp/qa", "tmp/default/qa: purged"},
	{"publish east/qa --item rate=1 --create"},
	{"publish east/qa --item rate=2 --for zone=east"},
	{"overrides east/qa", "zone=east", "item:rate"},
	{"overrides drop east/qa zone=east", "published r3"},
	{"health", "database: postgres, up"},
	{"znodes", "shop_default_prod"},
	{"services"},
}

func TestEveryAdminCommandWorksAsTextAndAsJSON(t *testing.T) {
	t.Parallel()
	for mode, newSite := range map[string]func(testing.TB) *rig.Site{"--json=false": rig.Production, "--json": rig.Embedded} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			site := newSite(t)
			site.ZooKeeper, site.Prefix = testenv.SharedZooKeeper(t)
			site.StartServer()
			receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
			defer receiver.Close()
			homes := map[bool]string{false: t.TempDir(), true: t.TempDir()}
			passwords := map[bool]string{false: site.AdminPassword, true: strings.TrimSpace(site.Must("user", "create", "bob")) + "\r\na new and long password\r\n"}
			run := func(asBob bool, args ...string) rig.Result {
				cmd := site.AdminCommand(args...)
				if cmd.Env = append(cmd.Env, "HOME="+homes[asBob], "XDG_CONFIG_HOME="+homes[asBob]); asBob {
					cmd.Env = append(cmd.Env, "ROLLCALL_TOKEN=")
				}
				cmd.Stdin = strings.NewReader(passwords[asBob])
				return rig.Start(t, cmd).Wait()
			}
			run(true, "login", "bob").Want(0)
			dir := rig.Folder(t, files{
				"app.yaml": "host: db\npool: 5\n", "schema.json": `{"properties": {"pool": {"maximum": 100}}}`, "tree/pay/default/prod/a.txt": "a",
			})
			for _, step := range tour {
				line, fails := strings.CutPrefix(step[0], "!")
				line, asBob := strings.CutPrefix(line, "@")
				switch got := run(asBob, append(strings.Fields(strings.NewReplacer("DIR", dir, "RECEIVER", receiver.URL).Replace(line)), mode)...); {
				case fails:
					got.Want(1, step[1:]...)
				case mode != "--json":
					contains(t, got.Want(0).Stdout, step[1:]...)
				case !json.Valid([]byte(got.Want(0).Stdout)):
					t.Fatalf("%s printed %q", line, got.Stdout)
				}
			}
			if mode != "--json" {
				for _, way := range []string{"--dry-run", "--draft"} {
					site.Run("set", "shop/qa", "app.yaml", "pol", "6", way).Want(0, "new key pol; did you mean pool?")
				}
				site.Run("get", "shop/qa", "app.yaml", "--draft", "--own").Want(0, "give 'draft save' --base r")
			}
			for typed, want := range (files{"get sh": "shop/prod", "get shop/qa a": "app.yaml", "set shop/qa app.yaml p": "pool", "rollback shop/qa r": "r3"}) {
				contains(t, site.Must(append([]string{"__complete"}, strings.Fields(typed)...)...), want+"\n")
			}
		})
	}
}

func TestTheTourLeavesOutNoCommand(t *testing.T) {
	root := cli.Root()
	var toured []*cobra.Command
	for _, step := range tour {
		command, _, err := root.Find(strings.Fields(strings.TrimLeft(step[0], "!@")))
		must(t, err)
		toured = append(toured, command)
	}
	// These need another system to read from, and have tests of their own.
	for _, source := range []string{"disconf", "apollo", "nacos"} {
		command, _, err := root.Find([]string{"import", source})
		must(t, err)
		toured = append(toured, command)
	}
	var walk func(*cobra.Command)
	walk = func(command *cobra.Command) {
		if command.Runnable() && !slices.Contains(toured, command) {
			t.Errorf("the tour lacks %s", command.CommandPath())
		}
		for _, child := range command.Commands() {
			walk(child)
		}
	}
	walk(root)
}

func TestScheduledAndTemporaryChangesHappenByThemselves(t *testing.T) {
	onBothStores(t, func(t *testing.T, site *rig.Site) {
		site.StartServer()
		site.Publish(shop, limits, "level=info")
		agent := site.StartAgent(shop)
		site.Must("set", shop, limits, "level", "warn", "--at", "2s")
		agent.AwaitFile(limits, "level=warn")
		site.Must("set", shop, limits, "level", "debug", "--revert-after", "1s")
		site.AwaitApplied(shop, 4, 1)
		equal(t, "the agent's file", agent.File(limits), "level=warn")
		equal(t, "the temporary release", site.Must("get", shop, limits, "--revision", "3"), "level=debug")
	})
}

func TestWaitNamesTheInstanceThatDoesNotAnswer(t *testing.T) {
	t.Parallel()
	site := rig.Embedded(t)
	server := site.StartServer("--heartbeat", "1m")
	site.Publish(shop, limits, "pool.max=5")
	link := testenv.NewRelay(t, strings.TrimPrefix(server.URL, "http://"))
	site.StartAgent(shop, "--instance", "cut-off", "--server", "http://"+link.Addr)
	site.AwaitApplied(shop, 1, 1)
	link.Silence()
	site.Run("set", shop, limits, "pool.max", "6", "--wait", "--timeout", "2s").Want(1, "gave up after 2s", "no answer from cut-off")
}
