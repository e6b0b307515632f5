package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// get sends no token, and returns the status and the body without a last line end that JSON has.
func (r *replica) get(path string, headers ...string) (int, string) {
	r.t.Helper()
	answer := r.as("").send(http.MethodGet, path, "", headers...)
	if strings.HasPrefix(answer.header.Get("Content-Type"), "application/json") {
		return answer.status, strings.TrimSuffix(answer.body, "\n")
	}
	return answer.status, answer.body
}

func (r *replica) answers(path string, status int, body string, headers ...string) {
	r.t.Helper()
	if gotStatus, gotBody := r.get(path, headers...); gotStatus != status || gotBody != body {
		r.t.Errorf("%s:\ngot  %d %q\nwant %d %q", path, gotStatus, gotBody, status, body)
	}
}

func (r *replica) refuses(path string, status int, headers ...string) (body string) {
	r.t.Helper()
	got, body := r.get(path, headers...)
	if got != status {
		r.t.Errorf("%s: got %d %s, want %d", path, got, body, status)
	}
	return body
}

func TestDisconfRoutesHaveDisconfsShapesAndStatuses(t *testing.T) {
	t.Parallel()
	r := start(t, embedded(t))
	gbk := file("city.properties", "city=\xb1\xb1\xbe\xa9\r\n")
	gbk.Charset = "gbk"
	r.publish(shop, gbk, file("a+b c.xml", "\ufeff<a>你好</a>"), file("empty.txt", ""), item("rate", `<0.5> \u4e2d`), item("a+b", "plus"), secret(item("key", "opensesame")))
	r.publish("pay/1.0/prod", item("rate", "1"))
	token := r.newToken("shop", "client", "shop/*/*").token
	base, admin := "/disconf/"+token+"/api/", "/disconf/"+adminToken+"/api/"
	const in = "?version=1.0&app=shop&env=prod&key="
	const noConfig, noScope = `{"status":0,"message":"cannot find this config","value":""}`, `{"status":0,"message":null,"value":""}`
	for path, body := range map[string]string{
		base + "config/file" + in + "city.properties&type=0":        "city=\xb1\xb1\xbe\xa9\r\n",
		base + "config/file" + in + "a+b%20c.xml":                   "\ufeff<a>你好</a>",
		base + "config/file" + in + "a%2Bb+c.xml":                   "\ufeff<a>你好</a>",
		base + "config/file" + in + "empty.txt":                     "",
		base + "config/item" + in + "rate&type=1":                   `{"status":1,"message":"","value":"<0.5> \\u4e2d"}`,
		base + "config/item" + in + "a+b":                           `{"status":1,"message":"","value":"plus"}`,
		base + "config/item?version=1.0&app=SHOP&env=Prod&key=KEY":  `{"status":1,"message":"","value":"opensesame"}`,
		base + "config/item" + in + "empty.txt":                     noConfig,
		base + "config/item?version=2&app=shop&env=prod&key=rate":   noConfig,
		base + "config/item?version=1.0&app=shop&env=qa&key=rate":   noScope,
		admin + "config/item?version=1.0&app=none&env=prod&key=any": noScope,
		base + "config/item" + in:                                   noScope,
		base + "zoo/hosts":                                          `{"status":0,"message":"this server was started without --zookeeper, so clients get no live reloads","value":""}`,
	} {
		r.answers(path, http.StatusOK, body)
	}
	header := r.send(http.MethodGet, base+"config/file"+in+"a+b%20c.xml", "").header
	equal(t, "the file's headers", []string{header.Get("Content-Disposition"), header.Get("Content-Length")}, []string{"attachment; filename=a%2Bb+c.xml", "16"})

	for _, query := range []string{in + "rate", in, "?version=2&app=shop&env=prod&key=empty.txt", "?key=empty.txt", ""} {
		r.answers(base+"config/file"+query, http.StatusNotFound, "")
	}
	for path, status := range map[string]int{
		base + "config/file?version=1.0&app=pay&env=prod&key=x": http.StatusForbidden,
		"/disconf/wrong/api/config/file" + in + "empty.txt":     http.StatusUnauthorized,
		"/disconf/api/config/file" + in + "empty.txt":           http.StatusNotFound,
		"/disconf/" + token + "//api/config/file":               http.StatusNotFound,
		"/apollo/prod/t/" + token + "/nothing":                  http.StatusNotFound,
		base + "config/file" + in + "100%":                      http.StatusUnprocessableEntity,
		"/spring":                                               http.StatusNotFound,
	} {
		lacks(t, r.refuses(path, status), token, "<html")
	}

	varying := regexp.MustCompile(`("(?:id|appId|envId)":)\d+|("sessionId":)"[-\da-f]{36}"|(Time":)"\d{14}"`)
	list := func(path string) string { return varying.ReplaceAllString(r.refuses(path, http.StatusOK), "$1$2${3}_") }
	const start, row = `{"message":{},"page":{"footResult":null,"order":null,"orderBy":null,"pageNo":null,"pageSize":null,"result":[`, `,"appId":_,"version":"1.0","envId":_,"createTime":_,"updateTime":_}`
	equal(t, "the list", list(admin+"config/list?app=pay&env=prod&version=1.0"), start+`{"id":_,"type":1,"status":1,"name":"rate","value":"1"`+row+`],"totalCount":1},"sessionId":_,"success":"true"}`)
	contains(t, list(base+"config/list"+in), `"type":0,"status":1,"name":"city.properties","value":"city=北京\r\n"`, `"totalCount":6`)
	contains(t, list(base+"config/simple/list"+in), `"name":"rate","value":null`)
	contains(t, list(base+"config/list?app=shop&env=prod&version=2"), start+`],"totalCount":0}`)
	for field, query := range map[string]string{"app": "app=none&env=prod&version=1.0", "env": "app=shop&env=qa&version=1.0", "version": "app=shop&env=prod"} {
		contains(t, list(admin+"config/list?"+query), `{"message":{"field":{"`+field+`":"`, `"status":2000,"success":"false"`)
	}

	call(r, adminapi.ArchiveScope, at(shop))
	r.answers(base+"config/file"+in+"empty.txt", http.StatusNotFound, "")
	lacks(t, r.log.String()+r.send(http.MethodGet, "/metrics", "").body, token)
}

func TestForeignClientsGetWhatAnyReplicaCommittedAndOutlastTheDatabase(t *testing.T) {
	t.Parallel()
	direct := postgres(t)
	relayed, relay := throughRelay(t, direct)
	a, b := start(t, direct), start(t, relayed)
	const scope = "shop/default/prod"
	fetch := func(value string) {
		t.Helper()
		b.answers("/disconf/"+adminToken+"/api/config/file?version=default&app=shop&env=prod&key=application.properties", http.StatusOK, "n="+value)
		b.answers("/apollo/prod/t/"+adminToken+"/configfiles/json/shop/east/application", http.StatusOK, `{"n":"`+value+`"}`)
		b.answers("/spring/shop-prod,other.properties", http.StatusOK, "n: "+value, "Authorization", "Bearer "+adminToken)
	}
	for _, value := range []string{"1", "2", "3", "4", "5"} {
		a.publish(scope, file("application.properties", "n="+value))
		fetch(value)
	}
	relay.Cut()
	a.publish(scope, file("application.properties", "n=6"))
	fetch("5")
	relay.Restore()
	testenv.Eventually(t, "the replica to catch up", func() bool {
		_, body := b.get("/apollo/prod/t/" + adminToken + "/configfiles/shop/default/application")
		return body == "n=6\n"
	})
}
