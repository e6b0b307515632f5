package e2e

import (
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// nacosClient is one of Nacos's own clients, which does what it is told.
type nacosClient struct {
	*rig.Process
	t     *testing.T
	input io.WriteCloser
	// seen matches the output so far, so that a line counts only after those that were awaited before it.
	seen string
}

func startNacosClient(t *testing.T, cmd *exec.Cmd) *nacosClient {
	input, err := cmd.StdinPipe()
	must(t, err)
	return &nacosClient{Process: rig.Start(t, cmd), t: t, input: input, seen: "(?s)"}
}

func startNacosGo(t *testing.T, env []string, servers, token, namespace string) *nacosClient {
	program := testenv.Build(t, "e2e/nacosclient")
	return startNacosClient(t, rig.Command(t, program, env,
		"-servers", servers, "-password", token, "-namespace", namespace, "-app", "shop", "-dir", t.TempDir()))
}

func startNacosNode(t *testing.T, servers, token, namespace string) *nacosClient {
	script := testenv.NodeScript(t, "e2e/testdata/clients/nacos.js")
	return startNacosClient(t, rig.Command(t, testenv.Program(t, "node"), nil, script, servers, token, namespace))
}

func (c *nacosClient) prints(text string) {
	c.t.Helper()
	c.seen += ".*" + regexp.QuoteMeta(text)
	c.AwaitOutput(c.seen)
}

func (c *nacosClient) do(command, result string) {
	c.t.Helper()
	_, err := fmt.Fprintln(c.input, command)
	must(c.t, err)
	c.prints(result)
}

func awaitNacosStates(site *rig.Site, scope string, want ...string) adminapi.RollCall {
	return site.AwaitRoll(scope, fmt.Sprint(want), func(roll adminapi.RollCall) bool {
		var got []string
		for _, instance := range roll.Instances {
			got = append(got, fmt.Sprintf("%s %s r%d", instance.Watch, instance.State, instance.Revision))
		}
		slices.Sort(got)
		return slices.Equal(got, want)
	})
}

func TestTheRealNacosClientsFollowChangesOverReplicasAndRestarts(t *testing.T) {
	t.Parallel()
	site := rig.Postgres(t)
	addresses := []string{testenv.NacosAddress(t), testenv.NacosAddress(t)}
	a := site.StartServer("--heartbeat", "2s", "--nacos-listen", addresses[0])
	const scope, file = "shop/public", "app.yaml"
	site.Publish(scope, file, "city: 北京\r\n")
	site.Publish(scope, "dropped.txt", "1")

	token, servers := site.ClientToken(), strings.Join(addresses, ",")
	labels := []string{"nacos_config_gray_label=canary", "nacos_app_conn_labels=zone=a"}
	inGo := startNacosGo(t, labels, servers, token, "")
	inNode := startNacosNode(t, servers, token, "public")
	both := []*nacosClient{inGo, inNode}
	bothGet := func(content string) {
		t.Helper()
		for _, client := range both {
			client.prints(fmt.Sprintf("change %s %q", file, content))
		}
	}
	inGo.do("listen shop/dropped.txt", "listen")
	for _, client := range both {
		client.do("get shop/"+file, `get app.yaml "city: 北京\r\n"`)
		client.do("get shop/absent.yaml", `get absent.yaml ""`)
		client.do("listen shop/"+file, "listen")
	}
	for _, client := range both {
		client.do("publish shop/"+file, "failed: Rollcall takes no writes")
	}
	inGo.do("register shop/orders", "For service discovery keep Nacos")
	roll := awaitNacosStates(site, scope, "poll fetched r2", "stream fetched r2")
	for _, instance := range roll.Instances {
		if instance.Watch == "stream" {
			equal(t, "the Go client's id", instance.ID, instance.Address+"/shop/label=canary/zone=a")
			equal(t, "its kind", strings.Split(instance.ClientVersion, ":")[0], "Nacos-Go-Client")
		}
	}

	site.Run("set", scope, file, "city", "Paris", "--wait").Want(0, "0 of 2 applied, 2 fetched")
	bothGet("city: Paris\r\n")
	site.Run("set", scope, file, "city", "Rome", "--stages", "zone=a", "--bake", "0s", "--manual").Want(0)
	inGo.prints(`change app.yaml "city: Rome\r\n"`)
	awaitNacosStates(site, scope, "poll fetched r3", "stream fetched r4")
	site.Must("rollout", "abort", scope)
	inGo.prints(`change app.yaml "city: Paris\r\n"`)

	site.Run("publish", scope, "--delete", file, "--wait").Want(0, "2 fetched")
	bothGet("")
	site.Publish(scope, file, "\ufeffcity: Oslo\n", "--wait")
	inGo.prints(`change app.yaml "\ufeffcity: Oslo\n"`)
	inNode.prints(`city: Oslo\n"`)
	site.Publish(scope, file, "", "--wait")
	bothGet("")

	// Go's client does not tell the server that it has stopped listening.
	inGo.do("cancel shop/dropped.txt", "cancel")
	site.Publish(scope, "dropped.txt", "2", "--wait")

	b := site.StartServer("--heartbeat", "2s", "--nacos-listen", addresses[1])
	a.Stop()
	site.Publish(scope, file, "city: Bern\n")
	bothGet("city: Bern\n")
	b.Kill()
	b.Start()
	site.Publish(scope, file, "city: Lima\n")
	bothGet("city: Lima\n")

	for _, client := range both {
		must(t, client.input.Close())
		lacks(t, "what the client was given", client.Wait().Stdout, `"written"`)
	}
	awaitNacosStates(site, scope, "poll gone r10", "stream gone r10")
	lacks(t, "the logs", a.Log()+b.Log(), token)
}

func TestTheRealNacosClientsKeepTheirSnapshotsWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	relay, database := relayTo(t, testenv.Postgres(t))
	site, address := rig.OnDatabase(t, database), testenv.NacosAddress(t)
	server := site.StartServer("--nacos-listen", address)
	site.Publish("shop/prod", "app.yaml", "n: 1\n")
	token := site.ClientToken()
	both := []*nacosClient{startNacosGo(t, nil, address, token, "prod"), startNacosNode(t, address, token, "prod")}
	for _, client := range both {
		client.do("get shop/app.yaml", `get app.yaml "n: 1\n"`)
	}

	// A replica that has just started holds nothing of the scope.
	server.Stop()
	server.Start()
	relay.Cut()
	for _, client := range both {
		client.do("get shop/app.yaml", `get app.yaml "n: 1\n"`)
		client.do("get shop/absent.yaml", "get absent.yaml failed")
	}
	relay.Restore()
}
