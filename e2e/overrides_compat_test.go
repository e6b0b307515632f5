package e2e

import (
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestTheRealNacosClientsGetTheirOverrides(t *testing.T) {
	t.Parallel()
	site, address := rig.Postgres(t), testenv.NacosAddress(t)
	site.StartServer("--heartbeat", "2s", "--nacos-listen", address)
	const scope, file = "shop/public", "app.yaml"
	site.Publish(scope, file, "pool: 1\n")
	site.Must("set", scope, file, "pool", "2", "--for", "zone=east")
	token := site.ClientToken()
	inGo := startNacosGo(t, []string{"nacos_app_conn_labels=zone=east"}, address, token, "")
	inNode := startNacosNode(t, address, token, "public")
	inGo.do("get shop/"+file, `get app.yaml "pool: 2\n"`)
	inNode.do("get shop/"+file, `get app.yaml "pool: 1\n"`)
	inGo.do("listen shop/"+file, "listen")
	inNode.do("listen shop/"+file, "listen")
	awaitNacosStates(site, scope, "poll fetched r2", "stream fetched r2")

	site.Run("set", scope, file, "pool", "3", "--for", "zone=east", "--wait").Want(0, "2 fetched")
	inGo.prints(`change app.yaml "pool: 3\n"`)
	site.Run("publish", scope, "--delete", file+"@{zone=east}", "--wait").Want(0, "2 fetched")
	inGo.prints(`change app.yaml "pool: 1\n"`)
	site.Run("set", scope, file, "pool", "4", "--for", "id:127.0.0.1", "--wait").Want(0, "2 fetched")
	inNode.prints(`change app.yaml "pool: 4\n"`)

	must(t, inGo.input.Close())
	must(t, inNode.input.Close())
	lacks(t, "what Go's client was given", inGo.Wait().Stdout, "pool: 4")
	lacks(t, "what npm's client was given", inNode.Wait().Stdout, "pool: 2", "pool: 3")
}

func TestOverridesLeaveADisconfClientAlone(t *testing.T) {
	t.Parallel()
	site := rig.Production(t)
	server := site.StartServer()
	site.Publish(shop, limits, "pool.max=5\n", "--item", "rate=1")
	awaitZnode(t, site, limits, 1)
	pool, rate := fileRef(limits), itemRef("rate")
	client := newJavaClient(t, disconfBase(site, server), shop, "web1").start(pool, rate)
	client.awaitListed(site, wire.Applied)

	override := func(selector, misses string) {
		t.Helper()
		site.Run("set", shop, limits, "pool.max", "6", "--for", selector, "--wait").Want(0)
		listed := client.awaitListed(site, wire.Applied)
		equal(t, "its overrides", len(listed.Overrides), 0)
		equal(t, "why it may miss one for "+selector, listed.MissesOverrides, misses)
		site.Must("publish", shop, "--delete", limits+"@{"+selector+"}")
	}
	override("id:another", "")
	override("id:"+client.id, "client")
	override("addr:10.0.0.0/8", "client")
	override("zone=east", "client")

	// The mirror writes in order, so any touch of the file's node came before this one.
	site.Must("publish", shop, "--item", "rate=2")
	client.await(rate, "2", 1)
	client.await(pool, "pool.max=5\n", 0)
	tree := openTree(t, site)
	tree.awaitRevision(limits, 1)
	files, err := tree.conn.Children(t.Context(), tree.node("/file"))
	must(t, err)
	equal(t, "the files' znodes", files, []string{limits})
}
