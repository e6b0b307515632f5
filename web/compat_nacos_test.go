package web_test

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web"
)

func TestNacosClientsGetAFilesTextWithNoByteChanged(t *testing.T) {
	t.Parallel()
	r := start(t, withNacos(t, embedded(t)))
	inGBK := file("gbk.properties", "city=\xb1\xb1\xbe\xa9\n")
	inGBK.Charset = "gbk"
	r.publish("base/public", secret(item("db.password", "hunter2-hunter2")), file("app.yaml", "pool: 5\n"))
	r.extend("DEFAULT_GROUP/public", "base/public", inGBK, file("empty.txt", ""),
		file("db.properties", "\ufeffpassword = ${rollcall:db.password}\r\n\r\n"), file("page.html", "<p>a & b\u2028</p>"))
	link := r.nacosDial("10.0.0.1").setUp()
	for name, want := range map[string][2]string{
		"//app.yaml":                    {"pool: 5\n", "yaml"},
		"public/DEFAULT_GROUP/app.yaml": {"pool: 5\n", "yaml"},
		"//db.properties":               {"\ufeffpassword = hunter2-hunter2\r\n\r\n", "properties"},
		"//gbk.properties":              {"city=北京\n", "properties"},
		"//page.html":                   {"<p>a & b\u2028</p>", "html"},
		"//empty.txt":                   {"", "text"},
	} {
		answer := r.nacosGet(name)
		equal(t, name, [2]string{answer.body, answer.header.Get("Config-Type")}, want)
		equal(t, "its type", answer.header.Get("Content-Type"), "text/plain;charset=UTF-8")
		message := link.query(name)
		equal(t, name+" over gRPC", [2]string{message.Content, message.ContentType}, want)
		equal(t, "its MD5", message.MD5, md5Of(want[0]))
		equal(t, "changes", link.listen(inNacos(name).holding(want[0])), "")
	}
	for _, name := range []string{"//APP.yaml", "//db.password", "qa//app.yaml", "/other/app.yaml", "*/a:b/../x"} {
		equal(t, name, r.nacosGet(name).status, http.StatusNotFound)
		equal(t, name+" over gRPC", link.query(name).outcome(), "ConfigQueryResponse 500 300")
	}
	contains(t, r.nacosGet("qa//app.yaml").body, "DEFAULT_GROUP/default/qa")
	equal(t, "news for clients that hash otherwise", r.nacosNews(inNacos("//empty.txt"),
		inNacos("//db.properties").holding("password = hunter2-hunter2\r\n\r\n")), "")
	equal(t, "each client's own spelling", r.nacosNews(inNacos("/DEFAULT_GROUP/app.yaml"),
		inNacos("public/DEFAULT_GROUP/app.yaml"), inNacos("qa/shop/gone").holding("1"), inNacos("qa/shop/absent")),
		"app.yaml|DEFAULT_GROUP;app.yaml|DEFAULT_GROUP|public;gone|shop|qa;")
}

func TestNacosClientsFollowChangesMadeOnAnyReplica(t *testing.T) {
	eachStore(t, func(t *testing.T, settings web.Settings) {
		r := start(t, withNacos(t, settings))
		writer := r
		if settings.Database != "" {
			writer = start(t, settings)
		}
		link, held := r.nacosDial("10.0.0.1").setUp(), inNacos("prod/shop/app.txt")
		equal(t, "changes", link.listen(held), "")
		for _, step := range []struct {
			what, content string
			missing       bool
		}{
			{what: "a new scope", content: "1"}, {what: "a change", content: "2"}, {what: "a deletion", missing: true},
			{what: "an empty file in its place"}, {what: "content again", content: "3"},
		} {
			poll := r.nacosPoll(t.Context(), []nacosConfig{held, inNacos("prod/shop/absent")})
			r.awaitHeld(2)
			if step.missing {
				writer.publish("shop/prod", deletion("app.txt"))
			} else {
				writer.publish("shop/prod", item("unrelated", step.what))
				writer.publish("shop/prod", file("app.txt", step.content))
			}
			equal(t, "the poll after "+step.what, next(t, poll).body, "app.txt|shop|prod;")
			equal(t, "the content after "+step.what, link.follow(held), step.content)
			held = held.holding(step.content)
			if step.missing {
				held.MD5 = ""
			}
		}
		writer.publish("shop/prod", file("app.txt", "4"))
		equal(t, "a get at once", r.nacosGet("prod/shop/app.txt").body, "4")
		first, second := next(t, link.pushes), next(t, link.pushes)
		equal(t, "a push that is not acted on", second.nacosConfig, first.nacosConfig)
	})
}

func TestNacosGoClientIsRemindedOfAListenThatItMayHaveLost(t *testing.T) {
	t.Parallel()
	r := start(t, withNacos(t, embedded(t)))
	r.publish("shop/prod", file("a.txt", "1"), file("b.txt", "1"))
	link := r.nacosDial("10.0.0.1")
	link.version = "Nacos-Go-Client:v2.3.2"
	link.setUp().query("prod/shop/a.txt")
	link.query("prod/shop/b.txt")
	link.listen(inNacos("prod/shop/a.txt").holding("1"))
	equal(t, "the reminder", next(t, link.pushes).nacosConfig, inNacos("prod/shop/b.txt"))

	held := inNacos("prod/shop/b.txt").holding("1")
	link.listen(held)
	r.publish("shop/prod", file("b.txt", "2"))
	equal(t, "the change", link.follow(held), "2")
}

func TestANacosClientsPasswordIsAToken(t *testing.T) {
	t.Parallel()
	settings := withNacos(t, embedded(t))
	settings.AnonymousFrom, settings.AnonymousScopes = []string{"10.0.0.0/8"}, []string{"pay/*/prod"}
	settings.TrustedProxies = []string{"127.0.0.1"}
	r := start(t, settings)
	for _, scope := range []string{"shop/prod", "pay/prod", "shop/qa"} {
		r.publish(scope, file("app.txt", scope))
	}
	client := r.newToken("shop", "client", "shop/*/prod")
	logIn := func(path, password string, headers ...string) (status int, token string) {
		answer := r.nacosSend(http.MethodPost, path+"?username=any", url.Values{"password": {password}}, headers...)
		var granted struct {
			AccessToken string
			TokenTTL    int
		}
		if json.Unmarshal([]byte(answer.body), &granted) == nil && granted.TokenTTL > 0 {
			return answer.status, granted.AccessToken
		}
		return answer.status, ""
	}
	for _, path := range []string{"/nacos/v1/auth/users/login", "/nacos/v3/auth/user/login", "/v1/auth/users/login"} {
		_, token := logIn(path, client.token)
		equal(t, "a get after a login", r.as(token).nacosGet("prod/shop/app.txt").body, "shop/prod")
	}
	// Java's client logs its access token.
	_, pass := logIn("/nacos/v1/auth/users/login", client.token)
	lacks(t, pass, client.token)
	equal(t, "the pass elsewhere", r.as(pass).send(http.MethodGet, clientPath("shop/prod", wire.PullRoute), "").status, 401)
	listed := []string{"X-Forwarded-For", "10.1.2.3"}
	_, token := logIn("/nacos/v1/auth/users/login", "the old server's", listed...)
	equal(t, "a listed address", r.as(token).nacosGet("prod/pay/app.txt", listed...).body, "pay/prod")

	// Spring asks for names that nobody has made, in a group that the token is not for.
	equal(t, "a missing one in its env", client.nacosGet("prod/DEFAULT_GROUP/shop").status, http.StatusNotFound)
	forbidden, own := inNacos("prod/pay/app.txt"), inNacos("prod/shop/app.txt")
	equal(t, "news of its own alone", client.nacosNews(forbidden, own), "app.txt|shop|prod;")
	equal(t, "news for a right guess", client.nacosNews(forbidden.holding("pay/prod"), own), "app.txt|shop|prod;")

	allAtOnce(t, map[string]func(*testing.T){
		"a wrong password": func(t *testing.T) {
			status, _ := logIn("/nacos/v1/auth/users/login", "wrong")
			equal(t, "the status", status, http.StatusForbidden)
		},
		"a pass as the password": func(t *testing.T) {
			status, _ := logIn("/nacos/v1/auth/users/login", pass)
			equal(t, "the status", status, http.StatusForbidden)
		},
		"another app":           refusedSlowly(client, "prod/pay/app.txt", "is for shop/*/prod"),
		"a missing one in qa":   refusedSlowly(client, "qa/shop/absent", "is for shop/*/prod"),
		"no token":              refusedSlowly(r.as(""), "prod/shop/app.txt", "a client token as its password"),
		"an anonymous login's":  refusedSlowly(r.as(token), "prod/pay/app.txt", "a client token as its password"),
		"a token for no config": refusedSlowly(r.newToken("watch", "monitor"), "prod/shop/app.txt", "monitor"),
		"a poll": func(t *testing.T) {
			refused := next(t, client.nacosPoll(t.Context(), []nacosConfig{forbidden}))
			equal(t, "the status", refused.status, http.StatusForbidden)
		},
		"a listen": func(t *testing.T) {
			answer := r.as("wrong").nacosDial("").setUp().tryListen(true, own)
			equal(t, "the answer", answer.outcome(), "ConfigChangeBatchListenResponse 500 403")
		},
	})
	lacks(t, r.log.String(), client.token)
}

// allAtOnce is for checks that only wait, which need none of the few places of parallel tests.
func allAtOnce(t *testing.T, checks map[string]func(*testing.T)) {
	done := make(chan struct{})
	for name, check := range checks {
		go func() {
			defer func() { done <- struct{}{} }()
			t.Run(name, check)
		}()
	}
	for range checks {
		<-done
	}
}

// slowly fails if an answer comes so soon that a client which repeats its request would spin.
func slowly[T any](t *testing.T, ask func() T) T {
	t.Helper()
	began := time.Now()
	answer := ask()
	if took := time.Since(began); took < time.Second {
		t.Errorf("the answer came after %s: %+v", took, answer)
	}
	return answer
}

func (r *replica) in(t *testing.T) *replica {
	other := *r
	other.t = t
	return &other
}

func refusedSlowly(r *replica, name, words string) func(*testing.T) {
	return bothAnswer(r, name, http.StatusForbidden, "ConfigQueryResponse 500 403", words)
}

func bothAnswer(r *replica, name string, status int, outcome, words string) func(*testing.T) {
	return func(t *testing.T) {
		allAtOnce(t, map[string]func(*testing.T){
			"HTTP": func(t *testing.T) {
				answer := slowly(t, func() response { return r.in(t).nacosGet(name) })
				equal(t, "the status", answer.status, status)
				contains(t, answer.body, words)
			},
			"gRPC": func(t *testing.T) {
				link := r.in(t).nacosDial("").setUp()
				message := slowly(t, func() nacosMessage { return link.query(name) })
				equal(t, "the answer", message.outcome(), outcome)
				contains(t, message.Message, words)
			},
		})
	}
}

func TestWhatNacosClientsCannotHaveIsRefusedSlowlyAndWithAdvice(t *testing.T) {
	t.Parallel()
	r := start(t, withNacos(t, embedded(t)))
	keystore := file("keys.bin", "\xff\x00\xfe")
	keystore.Format = "binary"
	r.publish("shop/prod", keystore, file("app.txt", "1"))
	equal(t, "news of a file that is not text", r.nacosNews(inNacos("prod/shop/keys.bin")), "")

	overHTTP := func(method, path string, form url.Values, status int, words string) func(*testing.T) {
		return func(t *testing.T) {
			answer := slowly(t, func() response { return r.in(t).nacosSend(method, path, form, "accessToken", r.token) })
			equal(t, "the status", answer.status, status)
			contains(t, answer.body, words)
		}
	}
	overGRPC := func(ask func(*nacosLink) nacosMessage, outcome, words string) func(*testing.T) {
		return func(t *testing.T) {
			link := r.in(t).nacosDial("")
			message := slowly(t, func() nacosMessage { return ask(link) })
			equal(t, "the answer", message.outcome(), outcome)
			contains(t, message.Message, words)
		}
	}
	calling := func(kind string, body any) func(*nacosLink) nacosMessage {
		return func(l *nacosLink) nacosMessage { return l.setUp().call(kind, body) }
	}
	sending := func(framed string) func(*nacosLink) nacosMessage {
		return func(l *nacosLink) nacosMessage { return l.callWith([]byte(framed)) }
	}
	listening := func(records string) url.Values { return url.Values{"Listening-Configs": {records}} }
	many := make([]nacosConfig, 10_001)
	for i := range many {
		many[i].DataID = fmt.Sprint(i)
	}
	const configs, listener, post = "/nacos/v1/cs/configs", "/nacos/v1/cs/configs/listener", http.MethodPost
	const write, discover, unparsable = "`rollcall publish`", "For service discovery keep Nacos", "ErrorResponse 500 502"
	allAtOnce(t, map[string]func(*testing.T){
		"not text":       bothAnswer(r, "prod/shop/keys.bin", 500, "ErrorResponse 500 500", "is not text"),
		"a publish":      overHTTP(post, configs, url.Values{"dataId": {"app.txt"}, "content": {"2"}}, 403, write),
		"a deletion":     overHTTP(http.MethodDelete, configs+"?dataId=app.txt", nil, 403, write),
		"a later API":    overHTTP(post, "/nacos/v2/cs/config", nil, 403, write),
		"a registration": overHTTP(post, "/nacos/v1/ns/instance", nil, 501, discover),
		"another path":   overHTTP(http.MethodGet, "/other/v1/cs/configs?dataId=app.txt", nil, 501, "/other/v1"),
		"a search":       overHTTP(http.MethodGet, configs+"?search=blur&dataId=", nil, 400, "search"),
		"no dataId":      overHTTP(http.MethodGet, configs, nil, 400, "dataId"),
		"a bad record":   overHTTP(post, listener, listening("a\x02b\x01"), 400, "%02"),
		"many records":   overHTTP(post, listener, listening(strings.Repeat("a\x02b\x02\x01", 10_001)), 400, "10000"),
		"a long name":    overHTTP(post, listener, listening(strings.Repeat("a", 3000)+"\x02b\x02\x01"), 400, "bytes"),

		"a publish call":      overGRPC(calling("ConfigPublishRequest", nil), "ConfigPublishResponse 500 403", write),
		"a removal call":      overGRPC(calling("ConfigRemoveRequest", nil), "ConfigRemoveResponse 500 403", write),
		"a registration call": overGRPC(calling("InstanceRequest", nil), "ErrorResponse 500 302", discover),
		"other JSON":          overGRPC(calling("ConfigQueryRequest", []int{1}), unparsable, "JSON"),
		"no message":          overGRPC(sending(""), unparsable, "Payload"),
		"no protobuf":         overGRPC(sending("\x00\x00\x00\x00\x02\xff\xff"), unparsable, "Payload"),
		"a cut message":       overGRPC(sending("\x00\x00\x00\x00\x09\x12"), unparsable, "Payload"),
		"a huge message":      overGRPC(sending("\x00\x7f\x00\x00\x00"), unparsable, "2 MiB"),
		"many listens": overGRPC(func(l *nacosLink) nacosMessage { return l.setUp().tryListen(true, many...) },
			unparsable, "10000"),
		"no setup": overGRPC(func(l *nacosLink) nacosMessage { return l.query("prod/shop/app.txt") },
			"ErrorResponse 500 301", "forward TCP"),

		"the same news again and again": func(t *testing.T) {
			link, stale := r.in(t).nacosDial("10.0.0.1").setUp(), inNacos("prod/shop/app.txt").holding("0")
			for range 3 {
				link.listen(stale)
				r.in(t).nacosNews(stale)
			}
			equal(t, "the news", slowly(t, func() string { return link.listen(stale) }), "app.txt")
			equal(t, "the news", slowly(t, func() string { return r.in(t).nacosNews(stale) }), "app.txt|shop|prod;")
		},
	})
	equal(t, "the file", r.nacosGet("prod/shop/app.txt").body, "1")
}

func TestAReplicaWithoutItsDatabaseCallsNoNacosConfigMissing(t *testing.T) {
	t.Parallel()
	settings := postgres(t)
	settings.Heartbeat = time.Second
	healthy := start(t, settings)
	healthy.publish("shop/prod", file("app.txt", "1"))
	healthy.publish("pay/prod", file("app.txt", "1"))
	address, err := url.Parse(settings.Database)
	equal(t, "the address", err, nil)
	relay := testenv.NewRelay(t, address.Host)
	address.Host = relay.Addr
	settings.Database = address.String()
	r := start(t, withNacos(t, settings))
	held := inNacos("prod/shop/app.txt").holding("1")
	link := r.nacosDial("10.0.0.1").setUp()
	link.listen(held)
	poll := r.nacosPoll(t.Context(), []nacosConfig{held})
	r.awaitHeld(2)

	relay.Cut()
	healthy.publish("shop/prod", file("app.txt", "2"), file("new.txt", "1"))
	healthy.publish("cart/prod", file("app.txt", "1"))
	unsure := func(r *replica, name string) func(*testing.T) {
		return bothAnswer(r, name, http.StatusInternalServerError, "ErrorResponse 500 500", "database")
	}
	allAtOnce(t, map[string]func(*testing.T){
		"a new file":         unsure(r, "prod/shop/new.txt"),
		"a new scope":        unsure(r, "prod/cart/app.txt"),
		"a scope never read": unsure(r, "prod/pay/app.txt"),
		"a new token":        unsure(r.as(healthy.newToken("new", "client", "*/*/*").token), "prod/shop/app.txt"),
	})
	equal(t, "what it holds", r.nacosGet("prod/shop/app.txt").body, "1")
	equal(t, "news for a client that has had more from another replica",
		r.nacosNews(held.holding("2"), inNacos("prod/shop/new.txt").holding("1"),
			inNacos("prod/cart/app.txt").holding("1")), "")

	// Its clients are sent to look for a better one.
	sentAway := next(t, poll)
	equal(t, "the poll's end", sentAway.status, http.StatusInternalServerError)
	testenv.Eventually(t, "the stream to end with no push", func() bool {
		select {
		case push, open := <-link.pushes:
			equal(t, "a push", push.kind, "")
			return !open
		default:
			return false
		}
	})
	relay.Restore()
	testenv.Eventually(t, "the change", func() bool { return r.nacosNews(held) == "app.txt|shop|prod;" })
}

func TestNacosIsServedOverTLSOnBothPorts(t *testing.T) {
	t.Parallel()
	settings, certificates := withNacos(t, embedded(t)), testenv.NewCertificates(t)
	address := settings.NacosListen
	settings.TLSCertFile, settings.TLSKeyFile = certificates.CertFile, certificates.KeyFile
	settings.NacosListen = "https://" + address
	r := start(t, settings)
	trusted, err := zkconn.ReadCAs(certificates.CAFile)
	equal(t, "reading the CA", err, nil)
	link := r.nacosDial("")
	for _, base := range []string{strings.Replace(link.base, "http:", "https:", 1), "https://" + address} {
		link.base = base
		link.transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, ForceAttemptHTTP2: true}
		t.Cleanup(link.transport.CloseIdleConnections)
		equal(t, "a query", link.setUp().query("prod/shop/app.txt").outcome(), "ConfigQueryResponse 500 300")
		link.hangUp()
	}
}

func TestNacosNeedsThePortForGRPCToo(t *testing.T) {
	t.Parallel()
	settings := withNacos(t, embedded(t))
	port := netip.MustParseAddrPort(settings.NacosListen).Port() + 1000
	taken, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	equal(t, "listening", err, nil)
	defer taken.Close()
	failsToStart(t, settings, fmt.Sprint("--nacos-listen: clients look for gRPC 1000 ports higher, on ", port))
}
