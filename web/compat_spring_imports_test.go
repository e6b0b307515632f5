package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// springFiles publishes files, each given as "NAME" or "NAME=TEXT".
func (r *replica) springFiles(scope string, files ...string) {
	r.t.Helper()
	request := changes()
	for _, given := range files {
		name, text, _ := strings.Cut(given, "=")
		request.Changes = append(request.Changes, file(name, "from: "+name+"\n"+text))
	}
	r.publish(scope, request.Changes...)
}

func (r *replica) wantSpringSources(path string, want ...string) {
	r.t.Helper()
	got := strings.ReplaceAll(strings.Join(r.springSources(path), ", "), "/default", "")
	equal(r.t, path, got, strings.Join(want, ", "))
}

func TestSpringFilesNamedAfterAProfileOrAnAppAreServed(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.springFiles("application/default", "application.yml", "application-prod.yml", "application-default.yml", "shop.yml",
		"shop-prod.yml", "shop-prod.properties", "shop-eu.yaml", "shop-qa.yml", "pay.yml", "shopping.yml", "old/shop.yml")
	r.wantSpringSources("shop/prod,eu", "application/shop-eu.yaml", "application/shop-prod.properties",
		"application/shop-prod.yml", "application/application-prod.yml", "application/shop.yml", "application")
	r.wantSpringSources("shop/default", "application/application-default.yml", "application/shop.yml", "application")

	r.springFiles("my-app/default", "application.yml", "application-prod.yml", "nginx.conf", "nginx-eu.conf")
	r.springFiles("my-app/prod", "application.yml", "application-prod.yml", "application-eu.yml", "my-app.yml")
	r.publish("my-app/prod", file("my-app.json", "[1]"), file("my-app.xml", "<beans/>"),
		file("application-eu.xml", `<?xml version="1.0"?><properties><entry key="x">&lt;</entry></properties>`))
	own := r.newToken("own", "client", "my-app/*/*")
	own.wantSpringSources("my-app/prod,eu", "my-app-prod/application-eu.xml", "my-app-prod/application-eu.yml",
		"my-app-prod/application-prod.yml", "my-app-prod/my-app.yml", "my-app-prod", "my-app/application-prod.yml", "my-app")
	for path, body := range map[string]string{
		"my-app-prod.properties": "from: application-prod.yml", "my-app-prod,eu.properties": "from: application-eu.yml\nx: <",
		"my-app/prod,eu/main/nginx.conf": "from: nginx-eu.conf\n", "my-app/prod/main/nginx.conf": "from: nginx.conf\n",
	} {
		r.answers("/spring/"+path, http.StatusOK, body, basic(own.token)...)
	}
}

func TestSpringImportsAreServedInSpringsOrder(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.springFiles("shop/default", "application.yml=spring.config.import: [db.yml, 'conf/${part}.yml']\npart: mq",
		"application-prod.yml", "db.yml", "db-prod.yml", "unused.yml",
		"conf/mq.yml=spring.config.import: next.properties,../conf/mq.yml", "conf/next.properties")
	early := []string{"shop/conf/next.properties", "shop/conf/mq.yml", "shop/db.yml", "shop"}
	r.wantSpringSources("shop/default", early...)
	r.wantSpringSources("shop/prod", append([]string{"shop/db-prod.yml", "shop/application-prod.yml"}, early...)...)

	r.springFiles("application/default", "common.yml")
	r.springFiles("pay/default", "extra/pay.yml", "extra/other.yml", "bare", "cp.yml", "eu.yml")
	r.springFiles("pay/prod", "application.yml=spring.config.import: [common.yml, extra/, 'bare[.yaml]',"+
		" 'classpath:/cp.yml', 'optional:none.yml', 'optional:file:/etc/x.yml', 'optional:vault://x', 'optional:file:./db.yml']\n"+
		"---\nspring.config: {activate.on-profile: eu, import: eu.yml}")
	r.publish("pay/prod", file("db.yml", "password: ${rollcall:pw}"), secret(item("pw", "hunter2")))
	late := []string{
		"pay-prod/db.yml", "pay/cp.yml", "pay/bare", "pay/extra/pay.yml", "application/common.yml",
		"pay-prod/application.yml (document #0)",
	}
	r.wantSpringSources("pay/prod", late...)
	r.wantSpringSources("pay/prod,eu",
		append([]string{"pay/eu.yml", "pay-prod/application.yml (document #1)"}, late...)...)
	contains(t, r.refuses("/spring/pay-prod.properties", http.StatusOK, basic(adminToken)...), "password: hunter2")
	narrow := r.newToken("narrow", "client", "pay/*/*")
	contains(t, r.refuses("/spring/pay/prod", http.StatusInternalServerError, basic(narrow.token)...),
		"imports common.yml", "let the token read its scope")
}

func TestSpringIncludesAndGroupsActivateProfiles(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	r.springFiles("shop/default", "application-mq.yml", "application-unused.yml", "application.yml=spring.profiles:\n"+
		"  active: unused\n  include: ${extra}\n  group: {prod: [db, mq], db: prod}\nextra: common")
	r.springFiles("shop/prod", "application.yml", "page.txt=${from}")
	r.springFiles("shop/db", "application.yml")
	r.springFiles("shop/common", "application.yml=spring.profiles.include: [deep, common]")
	r.springFiles("shop/deep", "application.properties")
	r.wantSpringSources("shop/prod",
		"shop-deep/application.properties", "shop-common", "shop/application-mq.yml", "shop-db", "shop-prod", "shop")
	r.awaitStates("shop/common", "127.0.0.1/shop fetched r1")
	r.answers("/spring/shop/prod/main/page.txt", http.StatusOK, "from: page.txt\napplication.properties",
		basic(adminToken)...)
	// The Java client's two requests.
	r.wantSpringSources("shop/default", "shop")
	r.wantSpringSources("shop/common,qa", "shop-deep/application.properties", "shop-common", "shop")

	narrow := r.newToken("narrow", "client", "shop/*/prod", "shop/*/default", "shop/*/db")
	contains(t, r.refuses("/spring/shop/prod", http.StatusForbidden, basic(narrow.token)...), "shop/default/common")
}

func TestSpringFilesThatCannotBeServedFailWithTheCause(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprint("p", i))
	}
	const imports = "application.yml=spring.config.import: "
	const onProfile = "application.yml=spring.config.activate.on-profile: "
	for i, row := range [][2]string{
		{imports + "none.yml", "imports none.yml, but none of the scopes"},
		{imports + "none/", "none of the scopes"},
		{imports + "../pay/application.yml", "outside the scopes"},
		{imports + "file:/none/x.yml", "outside the scopes"},
		{imports + "configtree:/none/", "outside the scopes"},
		{imports + "notes.txt", "none of the extensions"},
		{imports + "optional:conf/*/", "wildcards"},
		{imports + strings.Repeat("optional:x.yml,", 201), "200 imports"},
		{onProfile + "qa\nspring.profiles.include: x", "in a document that a profile activates"},
		{onProfile + "prod\nspring.profiles.group.a: x", "in a document that a profile activates"},
		{"application.yml=spring.profiles: prod\nspring.profiles.include: x", "in a document that a profile activates"},
		{"application-prod.yml=spring.profiles.include: x", "the file of a profile"},
		{"application-prod.yml=spring.profiles.active: x", "the file of a profile"},
		{"application.yml=spring.profiles.include: a/b", "invalid name"},
		{"application.yml=spring.profiles.include: " + strings.Join(many, ","), "100 profiles"},
	} {
		app := fmt.Sprint("app", i)
		r.springFiles(app+"/prod", row[0])
		for _, path := range []string{app + "/prod", app + "-prod.yml"} {
			body := r.refuses("/spring/"+path, http.StatusInternalServerError, basic(adminToken)...)
			contains(t, body, ".yml of "+app+"/default/prod", row[1])
		}
		equal(t, "the counts", r.rollCall(app+"/prod").Counts, adminapi.Counts{Outdated: 1})
	}

	r.publish("pay/prod", file("application.yml", "spring.config.import: vault://${rollcall:pw}"),
		secret(item("pw", "hunter2")))
	lacks(t, r.refuses("/spring/pay/prod", http.StatusInternalServerError, basic(adminToken)...), "hunter2")

	// Only a profile has the file, so the Java client's first request must do without it.
	r.springFiles("shop/default", imports+"db.yml")
	r.springFiles("shop/prod", "db.yml")
	r.wantSpringSources("shop/default", "shop")
	r.wantSpringSources("shop/prod", "shop-prod/db.yml", "shop")
}
