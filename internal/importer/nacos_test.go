package importer

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestAStemLosesItsExtensionAndItsProfileAndNoMore(t *testing.T) {
	for dataID, want := range map[string]string{
		"shop": "shop", "shop.yml": "shop", "shop-PROD.properties": "shop", "shop-eu-prod.json": "shop",
		"order-service": "order-service", "order-service-dev.yaml": "order-service", "prod.yaml": "prod",
		"cipher-aes-shop.yaml": "shop", "cipher-order-service.yaml": "order-service",
		"com.acme.service": "com.acme.service",
	} {
		if got := stemOf(dataID, append([]string{"eu-prod"}, usualProfiles...)); got != want {
			t.Errorf("%s has the stem %s, want %s", dataID, got, want)
		}
	}
}

// namespaceOf gives each GROUP/DATAID a content of its own.
func namespaceOf(id, name string, paths ...string) NacosNamespace {
	namespace := NacosNamespace{ID: id, Name: name}
	for _, path := range paths {
		group, dataID, _ := strings.Cut(path, "/")
		config := NacosConfig{Group: group, DataID: dataID, Content: []byte(id + path)}
		namespace.Configs = append(namespace.Configs, config)
	}
	return namespace
}

func TestWhatANacosImportPlans(t *testing.T) {
	toProd := nacosroute.NewTable(nacosroute.Route{Match: nacosroute.Match{Namespace: "a"}, Target: "prod"})
	a, b := namespaceOf("a", "prod", "G/x"), namespaceOf("b", "Prod", "G/y")
	for name, c := range map[string]struct {
		shape      Nacos
		namespaces []NacosNamespace
		want       string
		notes      []string
	}{
		"one display name twice":  {Nacos{}, []NacosNamespace{a, b}, "", []string{"--env a=ENV", "--env b=ENV"}},
		"an env that another has": {Nacos{Routes: toProd}, []NacosNamespace{b}, "", []string{"with the namespace a"}},
		"a merge that was asked for": {
			Nacos{Routes: toProd, Envs: map[string]string{"b": "prod"}, Prune: true}, []NacosNamespace{a, b},
			"b>prod G/default/prod:2 pruned", nil,
		},
		"a part of a merge": {
			Nacos{Routes: toProd, Envs: map[string]string{"b": "Prod"}, Prune: true}, []NacosNamespace{b},
			"b>Prod G/default/Prod:1", nil,
		},
		"one file from both": {
			Nacos{Routes: toProd, Envs: map[string]string{"b": "prod"}},
			[]NacosNamespace{a, namespaceOf("b", "b", "G/x")}, "b>prod", []string{"a/G/x and b/G/x differ"},
		},
		"a name that is no env": {
			Nacos{}, []NacosNamespace{namespaceOf("a", "生产", "G/x")}, "", []string{"--env a=ENV"},
		},
		"an env in another case": {
			Nacos{Scopes: []wire.Scope{{App: "pay", Env: "prod"}}}, []NacosNamespace{b}, "b>prod G/default/prod:1", nil,
		},
		"names that Rollcall cannot hold": {
			Nacos{}, []NacosNamespace{namespaceOf("a", "a", "G/a:b", "a:b/x", "H/..x", "H/y", "i/x", "I/y")},
			"G/default/a:1", []string{"--group a:b --app APP", "starts with '..'", "differ only in letter case"},
		},
		"a split beside a group of that name": {
			Nacos{Split: []string{"G"}}, []NacosNamespace{namespaceOf("a", "a", "G/Shop.txt", "G/订单", "shop/x")},
			"Shop-G/default/a:1 a/G/Shop.txt>Shop-G shop/default/a:1 G/default/a:1",
			[]string{"it stays with its group"},
		},
	} {
		if c.shape.Routes == nil {
			c.shape.Routes = nacosroute.NewTable()
		}
		r := new(Reading)
		if got := spellPlan(c.shape.Plan(r, c.namespaces)); got != c.want || len(r.Notes) != len(c.notes) {
			t.Errorf("%s: got %q with %v, want %q", name, got, r.Notes, c.want)
		}
		for _, words := range c.notes {
			if !strings.Contains(fmt.Sprint(r.Notes), words) {
				t.Errorf("%s: %v lacks %q", name, r.Notes, words)
			}
		}
	}
}

func spellPlan(envs []NacosEnv) string {
	var words []string
	spell := func(routes []nacosroute.Route) {
		for _, route := range routes {
			words = append(words, route.String()+">"+route.Target)
		}
	}
	for _, env := range envs {
		spell(env.Routes)
		for _, scope := range env.Scopes {
			if words = append(words, fmt.Sprint(scope.Name, ":", len(scope.Request.Entries))); scope.Request.Prune {
				words = append(words, "pruned")
			}
			spell(scope.Routes)
		}
	}
	return strings.Join(words, " ")
}

func TestNacosZipsAsPeopleHandThemOn(t *testing.T) {
	const metadata = "metadata:\n- {appName: shop, dataId: '1.10', desc: null, group: G, type: yaml}\n"
	const windows = "\ufeff" + "metadata:\r\n- appName: shop\r\n  dataId: 1.10\r\n  group: G\r\n  type: yaml\r\n"
	for _, c := range []struct {
		want  string
		files []string
	}{
		{"G/1.10 yaml shop", []string{"G/1.10", "x", ".metadata.yml", metadata}},
		{"G/1.10 yaml shop", []string{`export\G\1.10`, "x", `export\.metadata.yml`, windows, "__MACOSX/._G", "x"}},
		{"G/1.10  a=b", []string{"G/1.10", "x", ".meta.yml", "\ufeffG.1~10.app = a=b\n\n"}},
		{"the zip lacks it", []string{"G/other", "x", ".metadata.yml", metadata}},
		{"no list named metadata", []string{"G/a", "x", ".metadata.yml", "other: 1"}},
		{"line 2 is not", []string{"G/a", "x", ".meta.yml", "G.a.app=x\r\nrubbish"}},
		{"only GROUP/DATAID", []string{"app.yaml", "x"}},
		{"leaves", []string{"../G/a", "x"}},
		{"twice", []string{"G/a", "x", "G/a", "y"}},
		{"limit of 10 MiB", []string{"G/a", strings.Repeat("0", wire.MaxFileSize+1)}},
	} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		for i := 0; i < len(c.files); i += 2 {
			w, _ := archive.Create(c.files[i])
			_, _ = w.Write([]byte(c.files[i+1]))
		}
		_ = archive.Close()
		r := new(Reading)
		configs, err := ReadNacosZip(r, packed.Bytes())
		got := fmt.Sprint(err, r.Notes)
		for _, config := range configs {
			got += config.path() + " " + config.Type + " " + config.App
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.files[0], got, c.want)
		}
	}
}
