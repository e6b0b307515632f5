package e2e

import (
	"encoding/json"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func startNode(t *testing.T, script string, args ...string) *rig.Process {
	return rig.Start(t, rig.Command(t, testenv.Program(t, "node"), nil, append([]string{testenv.NodeScript(t, "e2e/testdata/clients/"+script)}, args...)...))
}

func TestTheRealApolloClientForNodeReadsAndFollowsChanges(t *testing.T) {
	t.Parallel()
	site := rig.Embedded(t)
	server := site.StartServer("--heartbeat", "4s")
	const scope = "shop/prod"
	site.Publish(scope, "application.properties", "pool.max=5\ncity=北京\n")
	site.Publish(scope, "db.yml", "host: db\n")
	client := startNode(t, "apollo.js", server.URL+"/apollo/prod/t/"+site.ClientToken(), "east")
	client.AwaitOutput(`ready application \{"pool.max":"5","city":"北京"\}`)
	client.AwaitOutput(`ready db.yml \{"content":"host: db\\n"\}`)

	// Only a poll that is held, and so has the ids, can count for a release that changes neither namespace.
	site.Run("publish", scope, "--item", "unrelated=1", "--wait").Want(0, "0 of 1 applied, 1 fetched")
	site.Run("set", scope, "application.properties", "pool.max", "6", "--wait").Want(0, "1 fetched")
	client.AwaitOutput(`change application pool.max "6"`)
	site.Run("set", scope, "db.yml", "host", "canary", "--stages", "addr:10.0.0.7", "--bake", "0s", "--manual").Want(0)
	client.AwaitOutput(`change db.yml content "host: canary\\n"`)
	site.Must("rollout", "abort", scope)
	client.AwaitOutput(`change db.yml content "host: db\\n"`)
	site.AwaitRoll(scope, "the client to have fetched", func(roll adminapi.RollCall) bool {
		return roll.Counts == adminapi.Counts{Live: 1, Fetched: 1} && roll.Instances[0].ID == "10.0.0.7" && roll.Instances[0].Client == "apollo"
	})
	site.Publish("shop/east/prod", "application.properties", "pool.max=7\ncity=北京\n")
	client.AwaitOutput(`change application pool.max "7"`)
	lacks(t, "the log", server.Log(), site.ClientToken())
}

func TestTheRealSpringClientForNodeReads(t *testing.T) {
	t.Parallel()
	site := rig.Embedded(t)
	server := site.StartServer()
	site.Publish("application/default", "application.properties", "log.level=info")
	site.Publish("shop/release_2/default", "application.yml", "hosts: [a, b]\ndb: {port: 5432, tls: off}\n")
	site.Publish("shop/release_2/prod", "application.yml", "hosts: [x]\ndb: {tls: on}\n")
	load := func(label, password string) rig.Result {
		options, err := json.Marshal(map[string]any{
			"endpoint": server.URL + "/spring", "name": "shop", "profiles": []string{"prod", "eu"}, "label": label, "auth": map[string]string{"user": "shop", "pass": password},
		})
		must(t, err)
		return startNode(t, "spring.js", string(options)).Wait()
	}
	var config map[string]any
	must(t, json.Unmarshal([]byte(load("release/2", site.ClientToken()).Want(0).Stdout), &config))
	equal(t, "the config", config, map[string]any{"hosts": []any{"x"}, "db": map[string]any{"port": 5432.0, "tls": true}, "log": map[string]any{"level": "info"}})
	load("release/2", "wrong").Want(1, "401")
	load("release/3", site.ClientToken()).Want(1, "404")

	const scope = "shop/release_2/prod"
	contains(t, site.Must("status", scope), "0 of 1 applied, 1 fetched", "127.0.0.1/shop", "spring")
	site.Run("set", scope, "application.yml", "db.tls", "off", "--wait").
		Want(0, "no instance is listening, 1 outdated (yet to fetch again: 127.0.0.1/shop)")
	contains(t, site.Must("status", scope, "--state", "outdated"), "1 outdated", "outdated until it fetches again")
	load("release/2", site.ClientToken()).Want(0)
	site.Run("wait", scope).Want(0, "0 of 1 applied, 1 fetched")
}
