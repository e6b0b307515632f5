package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// importNacos gives the report of an import that exits with a code, and shows no secret.
func importNacos(t *testing.T, site *rig.Site, code int, args ...string) string {
	t.Helper()
	result := importing(t, site, stubPassword, append([]string{"nacos"}, args...)...).Want(code)
	lacks(t, "the output", result.Stdout+result.Stderr, stubPassword, url.QueryEscape(stubPassword), stubToken)
	return result.Stdout + result.Stderr
}

// routedTo reads "SCOPE STATE" for NAMESPACE/GROUP/DATAID.
func routedTo(t *testing.T, site *rig.Site, address string) string {
	t.Helper()
	parts := strings.Split(address, "/")
	query := adminapi.NacosAddressQuery{Namespace: parts[0], Group: parts[1], DataID: parts[2]}
	destination, err := adminapi.ResolveNacosAddress.Call(t.Context(), site.Admin(), query)
	must(t, err)
	return destination.Scope + " " + destination.State
}

func TestImportFromNacosReadsEachVersionWhole(t *testing.T) {
	t.Parallel()
	const exact = "\ufeffname: 北京\r\nport: 0072 \r\n\r\n"
	for major := 1; major <= 3; major++ {
		t.Run(fmt.Sprint(major), func(t *testing.T) {
			t.Parallel()
			configs := map[string]stubConfig{
				"7f3a/DEFAULT_GROUP/shop":               {content: exact, kind: "yaml"},
				"7f3a/DEFAULT_GROUP/a:b.json":           {content: "{", kind: "json"},
				"7f3a/DEFAULT_GROUP/cipher-aes-db.yaml": {content: "password: opensesame", kind: "yaml"},
			}
			for i := range 130 {
				configs[fmt.Sprint("public/SEATA_GROUP/key.", i)] = stubConfig{content: "1", kind: "text"}
			}
			nacos := startNacosStub(t, major, files{"7f3a": "prod", "e0": "空"}, configs)
			nacos.change(func() { nacos.shifting = true })
			site := rig.Embedded(t)
			site.StartServer()
			contains(t, importNacos(t, site, 0, nacos.URL, "--dry-run"), "route 7f3a -> env prod: would be added")
			equal(t, "what a dry run leaves", site.Must("scopes")+site.Must("nacos", "route", "list"), "")

			report := importNacos(t, site, 0, nacos.URL)
			contains(t, report, "and 125 more", "not valid json", "2 scopes, 1 route, 1 warning, 1 skipped, 0 failed")
			equal(t, "the address", routedTo(t, site, "7f3a//shop"), "DEFAULT_GROUP/default/prod served")
			equal(t, "the bytes", site.Must("get", "DEFAULT_GROUP/prod", "shop"), exact)
			contains(t, site.Must("get", "DEFAULT_GROUP/prod", "shop", "--keys"), `"name": "北京"`)
			site.Run("get", "DEFAULT_GROUP/prod", "cipher-aes-db.yaml").Want(1, "secret")
			contains(t, site.Must("get", "DEFAULT_GROUP/prod", "cipher-aes-db.yaml", "--reveal"), "opensesame")
			equal(t, "unchanged scopes", strings.Count(importNacos(t, site, 0, nacos.URL+"/nacos/#/"), "no change"), 2)

			nacos.change(func() { delete(configs, "7f3a/DEFAULT_GROUP/shop"); nacos.uncounted = 1 })
			contains(t, importNacos(t, site, 1, nacos.URL), "its pages hold 2 configs, and Nacos counts 3")
			nacos.change(func() { nacos.uncounted, nacos.denied = 0, "7f3a" })
			contains(t, importNacos(t, site, 1, nacos.URL), "failed: namespace prod (7f3a): listing its configs")
			equal(t, "after partial reads", routedTo(t, site, "7f3a//shop"), "DEFAULT_GROUP/default/prod served")
			nacos.change(func() { nacos.denied = "" })
			importNacos(t, site, 0, nacos.URL, "--namespace", "prod")
			equal(t, "once deleted", routedTo(t, site, "7f3a//shop"), "DEFAULT_GROUP/default/prod noFile")

			importing(t, site, "", "nacos", nacos.URL).Want(1, "403", "ROLLCALL_IMPORT_SECRET")
			contains(t, importNacos(t, site, 1, strings.Replace(nacos.URL, "//", "//bob@", 1)), `check the user "bob"`)
			contains(t, importNacos(t, site, 1, nacos.URL+"/other"), "404", "8848/nacos")
			contains(t, importNacos(t, site, 2, "nacos:"+stubPassword+"@127.0.0.1"), "is like http://")
		})
	}
}

// keepGetting asks for a config again and again until it is stopped, and wants it each time.
func keepGetting(t *testing.T, address string) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var getting sync.WaitGroup
	getting.Go(func() {
		for pace := time.Tick(5 * time.Millisecond); ctx.Err() == nil; <-pace {
			response, err := http.Get(address)
			if err != nil {
				t.Errorf("getting the config: %v", err)
				return
			}
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				t.Errorf("a client was answered %s", response.Status)
				return
			}
		}
	})
	return func() {
		cancel()
		getting.Wait()
	}
}

func TestSplittingANacosGroupLosesNoConfigAndNoEdit(t *testing.T) {
	onBothStores(t, func(t *testing.T, site *rig.Site) {
		configs := map[string]stubConfig{"7f3a/DEFAULT_GROUP/pay.yaml": {content: "a: 1", app: "billing"}}
		const dataIDs = "shop shop.yaml shop-prod.yaml pay-prod.yaml order.yaml order-service.yaml"
		for dataID := range strings.FieldsSeq(dataIDs) {
			configs["7f3a/DEFAULT_GROUP/"+dataID] = stubConfig{content: "a: 1"}
		}
		nacos := startNacosStub(t, 2, files{"7f3a": "prod"}, configs)
		address := testenv.NacosAddress(t)
		site.StartServer("--nacos-listen", address)
		importNacos(t, site, 0, nacos.URL)
		site.Must("set", "DEFAULT_GROUP/prod", "order.yaml", "a", "2")
		defer keepGetting(t, "http://"+address+"/nacos/v1/cs/configs?tenant=7f3a&group=DEFAULT_GROUP&dataId=shop.yaml"+
			"&accessToken="+site.ClientToken())()
		contains(t, importNacos(t, site, 2, nacos.URL, "--split", "DEFAULT"), "--split")

		split := []string{nacos.URL, "--split", "DEFAULT_GROUP"}
		const summary = "4 scopes, 6 routes, 0 warnings, 3 skipped, 0 failed"
		contains(t, importNacos(t, site, 0, append(split, "--dry-run")...), summary)
		contains(t, importNacos(t, site, 0, split...), summary, "file:order.yaml: it does not move",
			"DEFAULT_GROUP/default/prod: imported as r3: deleting file:order-service.yaml")
		for dataID, app := range (files{
			"shop": "shop", "shop.yaml": "shop", "shop-prod.yaml": "shop",
			"pay.yaml": "billing", "pay-prod.yaml": "billing",
			"order-service.yaml": "order-service", "order.yaml": "DEFAULT_GROUP",
		}) {
			equal(t, dataID, routedTo(t, site, "7f3a//"+dataID), app+"/default/prod served")
		}
		lacks(t, "the old place", site.Must("entries", "DEFAULT_GROUP/prod"), "shop")
		contains(t, importNacos(t, site, 0, append(split, "--overwrite")...), "order.yaml -> app order: added")

		// Routes are honoured with no flag, and an app whose last config is deleted is pruned too.
		nacos.change(func() {
			delete(configs, "7f3a/DEFAULT_GROUP/order-service.yaml")
			configs["7f3a/DEFAULT_GROUP/shop"] = stubConfig{content: "b"}
		})
		contains(t, importNacos(t, site, 0, nacos.URL), "shop/default/prod: imported as r2: file:shop\n", "0 routes")
		equal(t, "once deleted", routedTo(t, site, "7f3a//order-service.yaml"), "order-service/default/prod noFile")
	})
}

func TestANacosImportGetsAroundNeitherReviewNorAdmins(t *testing.T) {
	t.Parallel()
	nacos := startNacosStub(t, 3, files{"7f3a": "prod"}, map[string]stubConfig{
		"7f3a/DEFAULT_GROUP/shop.yaml": {content: "a: 1"}, "7f3a/DEFAULT_GROUP/pay.yaml": {content: "a: 1"},
	})
	site := rig.Embedded(t)
	site.StartServer()
	token := strings.TrimSpace(site.Must("token", "create", "ci", "--role", "publisher", "--scope", "*/*/*"))
	contains(t, importNacos(t, site, 1, nacos.URL, "--token", token),
		"imported as r1", "only an admin", "rollcall nacos route add --namespace 7f3a --env prod")
	contains(t, importNacos(t, site, 0, nacos.URL), "no change", "route 7f3a -> env prod: added")

	site.Must("protection", "set", "pay/*/*")
	split := []string{nacos.URL, "--split", "DEFAULT_GROUP"}
	contains(t, importNacos(t, site, 1, append(split, "--token", token)...), "only an admin")
	equal(t, "with no route", routedTo(t, site, "7f3a//shop.yaml"), "DEFAULT_GROUP/default/prod served")
	contains(t, importNacos(t, site, 0, split...), "change request 1 waits", "clients stay at the old place")
	equal(t, "with its route", routedTo(t, site, "7f3a//shop.yaml"), "shop/default/prod served")
	equal(t, "in review", routedTo(t, site, "7f3a//pay.yaml"), "DEFAULT_GROUP/default/prod served")
}

func TestANacosNamespaceMovesToAnotherEnvAllAtOnce(t *testing.T) {
	t.Parallel()
	nacos := startNacosStub(t, 1, files{}, map[string]stubConfig{
		"public/DEFAULT_GROUP/shop.yaml": {content: "a: 1"}, "public/PAY/pay.yaml": {content: "a: 1"},
	})
	site := rig.Embedded(t)
	site.StartServer()
	importNacos(t, site, 0, nacos.URL)
	site.Must("set", "PAY/public", "pay.yaml", "a", "2")
	move := []string{nacos.URL, "--env", "public=dev", "--split", "DEFAULT_GROUP"}
	contains(t, importNacos(t, site, 1, move...), "it leads to PAY/default/public now")
	move = append(move, "--overwrite")
	contains(t, importNacos(t, site, 0, append(move, "--dry-run")...), "2 scopes, 2 routes")
	importNacos(t, site, 0, move...)
	equal(t, "the address", routedTo(t, site, "//shop.yaml"), "shop/default/dev served")
	contains(t, importNacos(t, site, 1, nacos.URL, "--env", "qa"), "its route leads to the env dev")
}

func TestASplitDropsNeitherAParentsKeysNorARollout(t *testing.T) {
	t.Parallel()
	nacos := startNacosStub(t, 2, files{}, map[string]stubConfig{
		"public/G/shop.yaml": {content: "a: 1"}, "public/G/pay.yaml": {content: "a: 1"},
	})
	site := rig.Embedded(t)
	site.StartServer()
	importNacos(t, site, 0, nacos.URL)
	site.Publish("common/all", "shop.yaml", "b: 1")
	site.Publish("G/public", "mine.txt", "1", "--extends", "common/all")
	site.StartAgent("G/public")
	site.AwaitApplied("G/public", 2, 1)
	site.Must("set", "G/public", "pay.yaml", "a", "2", "--stages", "1", "--manual")
	contains(t, importNacos(t, site, 1, nacos.URL, "--split", "G"), "it is not split: a release is rolling out")
	site.Must("rollout", "abort", "G/public")
	contains(t, importNacos(t, site, 0, nacos.URL, "--split", "G"), "file:shop.yaml: it does not move")
	equal(t, "laid over a parent's", routedTo(t, site, "/G/shop.yaml"), "G/default/public served")
	equal(t, "the other", routedTo(t, site, "/G/pay.yaml"), "pay/default/public served")
}

func TestImportFromANacosZipDeletesOnlyWhatItMoves(t *testing.T) {
	t.Parallel()
	site := rig.Embedded(t)
	site.StartServer()
	dir := rig.Folder(t, files{
		"new.zip": string(zipOf(files{
			"G/shop": "a=1\r\n", "G/pay.yaml": "a: 1",
			".metadata.yml": "metadata:\n- appName: ''\n  dataId: shop\n  desc: null\n  group: G\n  type: properties\n",
		})),
		"old.zip": string(zipOf(files{"G/db.v2.yaml": "a: 1", ".meta.yml": "G.db.v2~yaml.app=store\r\n"})),
	})
	newZip, oldZip := filepath.Join(dir, "new.zip"), filepath.Join(dir, "old.zip")
	contains(t, importNacos(t, site, 2, newZip), "--namespace")
	contains(t, importNacos(t, site, 0, newZip, "--namespace", "7f3a", "--env", "prod"), "route 7f3a -> env prod")
	contains(t, site.Must("get", "G/prod", "shop", "--keys"), `"a": "1"`)
	importNacos(t, site, 0, oldZip, "--env", "prod", "--split", "G")
	equal(t, "by its appName", routedTo(t, site, "7f3a/G/db.v2.yaml"), "store/default/prod served")
	equal(t, "what the zip lacks", routedTo(t, site, "7f3a/G/pay.yaml"), "G/default/prod served")
	contains(t, importNacos(t, site, 0, oldZip, "--env", "qa"), "only in the namespace with the id qa")
	contains(t, importNacos(t, site, 0, oldZip, "--namespace", "9b1c", "--dry-run"), "the env is 9b1c")

	importNacos(t, site, 0, rig.Folder(t, files{"more.zip": string(zipOf(files{"G/cart.yaml": "a: 1"}))})+"/more.zip",
		"--env", "prod")
	site.Must("set", "G/prod", "pay.yaml", "a", "2")
	split := []string{newZip, "--env", "prod", "--split", "G"}
	contains(t, importNacos(t, site, 0, split...), "deleting file:shop\n", "file:pay.yaml: it does not move")
	contains(t, importNacos(t, site, 0, append(split, "--overwrite")...), "deleting file:pay.yaml\n")
	equal(t, "what no split named", routedTo(t, site, "7f3a/G/cart.yaml"), "G/default/prod served")
}

func TestASplitWaitsForTheTokensInUse(t *testing.T) {
	t.Parallel()
	site, address := rig.Embedded(t), testenv.NacosAddress(t)
	site.StartServer("--nacos-listen", address)
	zip := filepath.Join(rig.Folder(t, files{"a.zip": string(zipOf(files{"G/shop.yaml": "a: 1"}))}), "a.zip")
	importNacos(t, site, 0, zip, "--env", "prod")
	token := strings.TrimSpace(site.Must("token", "create", "old", "--role", "client", "--scope", "G/*/prod"))
	stop := keepGetting(t, "http://"+address+"/nacos/v1/cs/configs?tenant=prod&group=G&dataId=shop.yaml"+
		"&accessToken="+token)
	testenv.Eventually(t, "the client", func() bool { return strings.Contains(site.Must("status", "G/prod"), "nacos") })

	split := []string{zip, "--env", "prod", "--split", "G"}
	contains(t, importNacos(t, site, 1, append(split, "--dry-run")...),
		"the token old has Nacos clients in G/default/prod")
	contains(t, importNacos(t, site, 1, split...), "old (shop/default/prod)", "--force")
	stop()
	contains(t, importNacos(t, site, 0, append(split, "--force")...), "-> app shop: added", "deleting file:shop.yaml")
}
