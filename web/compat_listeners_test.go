package web_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web"
)

func freeAddress(t *testing.T) string { return fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t)) }

func (r *replica) on(address string) *replica {
	other := *r
	other.url = "http://" + address
	return &other
}

func TestOwnListenersLetListedAddressesReadListedScopes(t *testing.T) {
	t.Parallel()
	settings, forApollo := embedded(t), freeAddress(t)
	settings.DisconfListen, settings.SpringListen, settings.ApolloListen = freeAddress(t), freeAddress(t), []string{"prod=" + forApollo}
	settings.AnonymousFrom, settings.AnonymousScopes, settings.TrustedProxies = []string{"10.0.0.0/8"}, []string{"shop/*/prod"}, []string{"127.0.0.1"}
	r := start(t, settings)
	for _, scope := range []string{"shop/prod", "pay/prod"} {
		r.publish(scope, file("application.properties", "n=1"))
	}
	disconf, apollo, spring := r.on(settings.DisconfListen), r.on(forApollo), r.on(settings.SpringListen)
	listed, other := []string{"X-Forwarded-For", "10.1.2.3"}, []string{"X-Forwarded-For", "10.1.2.3, 192.0.2.1"}
	for own, path := range map[*replica]string{
		disconf: "/api/config/file?version=default&app=%s&env=prod&key=application.properties",
		apollo:  "/configs/%s/default/application", spring: "/%s/prod",
	} {
		contains(t, own.refuses(fmt.Sprintf(path, "shop"), http.StatusOK, listed...), "1")
		own.refuses(fmt.Sprintf(path, "pay"), http.StatusForbidden, listed...)
		own.refuses(fmt.Sprintf(path, "shop"), http.StatusUnauthorized, other...)
		own.refuses(fmt.Sprintf(path, "shop"), http.StatusUnauthorized)
		lacks(t, own.refuses("/", http.StatusNotFound, listed...), "<html")
	}
	disconf.refuses("/api/v1/scopes", http.StatusNotFound, "Authorization", "Bearer "+adminToken)
	r.refuses("/apollo/prod/configs/shop/default/application", http.StatusUnauthorized, listed...)
	r.refuses("/spring/shop/prod", http.StatusUnauthorized, listed...)

	// Clients go on sending what their old server took, and agollo signs even without a key.
	spring.refuses("/shop/prod", http.StatusOK, append(listed, "Authorization", "Basic b2xkOm9sZA==")...)
	const path = "/configs/shop/default/application"
	apollo.refuses(path, http.StatusOK, append(listed, signed("", path, 0)...)...)
	r.newAccessKey("pay", "pay/*/prod")
	apollo.refuses("/configs/pay/default/application", http.StatusOK, signed(accessKey, "/configs/pay/default/application", 0)...)
	contains(t, apollo.refuses("/services/config", http.StatusOK), `"homepageUrl":"http://`+forApollo+`/"`)
	r.awaitStates("shop/prod", "10.1.2.3 fetched r1", "10.1.2.3/shop fetched r1")
	for _, instance := range r.rollCall("shop/prod").Instances {
		equal(t, "the token of "+instance.ID, instance.Token, "(none)")
	}
}

func TestAnOwnListenerCanUseTheServersCertificate(t *testing.T) {
	t.Parallel()
	settings, certificates, address := embedded(t), testenv.NewCertificates(t), freeAddress(t)
	settings.TLSCertFile, settings.TLSKeyFile, settings.ApolloListen = certificates.CertFile, certificates.KeyFile, []string{"prod=https://" + address}
	r := start(t, settings)
	trusted, err := zkconn.ReadCAs(certificates.CAFile)
	equal(t, "reading the CA", err, nil)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}}
	answer, err := client.Get("https://" + address + "/services/config")
	equal(t, "calling", err, nil)
	defer answer.Body.Close()
	equal(t, "the status", answer.StatusCode, http.StatusOK)
	r.stop()
}

func TestSettingsThatWouldOpenOrHideTheWrongThingAreRefused(t *testing.T) {
	t.Parallel()
	from, scopes := []string{"10.0.0.0/8"}, []string{"shop/*/*"}
	const address = "127.0.0.1:0"
	for words, settings := range map[string]web.Settings{
		"go together":               {SpringListen: address, AnonymousFrom: from},
		"always asks for a token":   {AnonymousFrom: from, AnonymousScopes: scopes},
		"send no credentials":       {DisconfListen: address},
		"ENV=ADDRESS":               {ApolloListen: []string{address}},
		"needs --tls-cert-file":     {SpringListen: "https://" + address},
		"takes HOST:PORT":           {SpringListen: "8888"},
		"addresses and ranges":      {SpringListen: address, AnonymousFrom: []string{"10.*"}, AnonymousScopes: scopes},
		"is no scope pattern":       {SpringListen: address, AnonymousFrom: from, AnonymousScopes: []string{"shop"}},
		"which versions":            {SpringListen: address, AnonymousFrom: from, AnonymousScopes: []string{"shop/*"}},
		"cannot start with /apollo": {PublicURL: "https://example.com/apollo"},
	} {
		settings.DataDir = t.TempDir()
		failsToStart(t, settings, words)
	}
}
