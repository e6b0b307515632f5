package web_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

func basic(token string) []string {
	return []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+token))}
}

func (r *replica) springSources(path string) (names []string) {
	r.t.Helper()
	var environment struct{ PropertySources []struct{ Name string } }
	equal(r.t, "decoding "+path, json.Unmarshal([]byte(r.refuses("/spring/"+path, http.StatusOK, basic(r.token)...)), &environment), nil)
	for _, source := range environment.PropertySources {
		names = append(names, strings.TrimSuffix(source.Name, "/application.yml"))
	}
	return names
}

func TestSpringSourcesFollowSpringsPrecedence(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	for _, scope := range []string{"shop/a", "shop/b", "shop/default", "application/a", "application/b", "application/default", "shop/release_2/a", "pay/a"} {
		r.publish(scope, file("application.yml", "n: 1"))
	}
	all := []string{"shop-b/default", "application-b/default", "shop-a/default", "application-a/default", "shop/default", "application/default"}
	release := []string{"shop-a/release_2", "application-a/default", "application/default"}
	for path, want := range map[string][]string{
		"shop/a,b": all, "shop/a%2Cb/main": all, "shop/a,unknown,b/master/": all, "shop/default": all[4:], "unknown/unknown": all[5:],
		"shop/a/release(_)2": release, "shop/a/release%2F2": release, "shop/a/unknown,release_2": release,
		"shop,pay/a": {"pay-a/default", "shop-a/default", "application-a/default", "shop/default", "application/default"},
	} {
		equal(t, path, r.springSources(path), want)
	}
	narrow := r.newToken("narrow", "client", "shop/*/a")
	equal(t, "what a narrow token gets", narrow.springSources("shop/a,unknown"), []string{"shop-a/default"})
	r.answers("/spring/shop/default", http.StatusOK,
		`{"name":"shop","profiles":["default"],"label":null,"version":null,"state":null,"propertySources":[{"name":"empty","source":{}}]}`, basic(narrow.token)...)
	r.answers("/spring/shop/a/release(_)2", http.StatusOK,
		`{"name":"shop","profiles":["a"],"label":"release/2","version":"1","state":null,"propertySources":[{"name":"shop-a/release_2/application.yml","source":{"n":1}}]}`,
		append(basic(narrow.token), "Accept", "application/vnd.spring-cloud.config-server.v2+json")...)
	for path, status := range map[string]int{
		"shop/a/unknown": http.StatusNotFound, "shop": http.StatusNotFound, "shop/a/main/none.txt": http.StatusNotFound, "shop/a,b": http.StatusForbidden, "pay/a": http.StatusForbidden,
		"shop/a,": http.StatusBadRequest, "shop/-a": http.StatusBadRequest, "shop/a/..(_)x": http.StatusBadRequest, "shop/a/main/%2E%2E/x": http.StatusBadRequest,
		"shop/" + strings.Repeat("a,", 1000) + "a": http.StatusBadRequest,
	} {
		r.refuses("/spring/"+path, status, basic(narrow.token)...)
	}
	equal(t, "the challenge", r.as("").send(http.MethodGet, "/spring/shop/a", "").header.Get("WWW-Authenticate"), `Basic realm="rollcall"`)

	r.publish("docs/a", file("application.properties", "n=1\r\n#---\r\nspring.config.activate.on-profile=b\r\nn=2\r\n"), file("application.JSON", `{"n":1.50}`),
		file("application.yml", "n: 1\n---\nspring.config.activate.on-profile: a & !(b | c)\n---\nspring: {profiles: [x, b]}\n---\n"))
	const place = "docs-a/default/application."
	docs := r.newToken("docs", "client", "docs/*/*")
	equal(t, "documents", docs.springSources("docs/a"), []string{place + "properties (document #0)", place + "yml (document #1)", place + "yml (document #0)", place + "json"})
	equal(t, "documents", docs.springSources("docs/a,b")[:3], []string{place + "properties (document #1)", place + "properties (document #0)", place + "yml (document #2)"})
}

func TestSpringViewsMergeAndResolve(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.publish("my-shop/default", file("application.yml", "hosts: [a, b, c]\ndb: {port: 5432, url: 'pg://${db.host}:${db.port}'}\n"), file("conf/nginx.conf", "default"))
	r.publish("my-shop/prod", file("application.yml", "hosts: [x]\ndb: {host: 'a\"b: c'}\ndebug: off\ncode: '0072'\n"), file("conf/nginx.conf", "\ufefflisten ${db.port}; ${none} \\${db.port} $host\r\n"), file("logo.png", "\x89${db.port}"))
	r.publish("my-shop/eu", file("conf/nginx.conf", "eu"))
	auth := basic(adminToken)
	for path, body := range map[string]string{
		"my-shop-prod.properties": "db.port: 5432\ndb.url: pg://a\"b: c:5432\nhosts[0]: x\ndb.host: a\"b: c\ndebug: false\ncode: 0072",
		"main/my-shop-prod.json":  `{"db":{"port":5432,"url":"pg://a\"b: c:5432","host":"a\"b: c"},"hosts":["x"],"debug":false,"code":"0072"}`,
		"my-shop-prod.yml":        "db:\n  port: 5432\n  url: 'pg://a\"b: c:5432'\n  host: 'a\"b: c'\nhosts:\n- x\ndebug: false\ncode: '0072'\n",
		"none-prod.yaml":          "{}\n",

		"my-shop-qa.json?resolvePlaceholders=false":  `{"hosts":["a","b","c"],"db":{"port":5432,"url":"pg://${db.host}:${db.port}"}}`,
		"my-shop/prod,eu/main/conf/nginx.conf":       "listen 5432; ${none} ${db.port} $host\r\n",
		"my-shop/eu,prod/main/conf/nginx.conf":       "eu",
		"my-shop/qa/conf/nginx.conf?useDefaultLabel": "default",
		"my-shop/prod/main/logo.png":                 "\x89${db.port}",
	} {
		r.answers("/spring/"+path, http.StatusOK, body, auth...)
	}
	const conf = "/spring/my-shop/prod/main/conf/nginx.conf"
	r.answers(conf, http.StatusOK, "\ufefflisten ${db.port}; ${none} \\${db.port} $host\r\n", append(auth, "Accept", "application/octet-stream")...)

	since := func() []string {
		return append(basic(adminToken), "If-Modified-Since", r.send(http.MethodGet, conf, "").header.Get("Last-Modified"))
	}
	testenv.Eventually(t, "a 304", func() bool {
		status, _ := r.get(conf, since()...)
		return status == http.StatusNotModified
	})
	for i := range 3 { // within one second, as a rule
		held := since()
		r.publish("my-shop/prod", file("conf/nginx.conf", fmt.Sprint(i)))
		r.answers(conf, http.StatusOK, fmt.Sprint(i), held...)
	}
}
