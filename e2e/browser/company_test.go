package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/oauth2-proxy/mockoidc"
)

const pathPrefix = "/tools/rollcall"

// startInCompany starts the server as a company would run it: with single sign-on, behind a proxy
// that passes on nothing but one path prefix. It returns the public URL.
func (s *stage) startInCompany() string {
	provider, err := mockoidc.NewServer(nil)
	must(s.t, err)
	// Rollcall is a client with no secret here, which the provider does not know of.
	must(s.t, provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.ParseForm() == nil {
				r.Form.Set("client_secret", provider.ClientSecret)
			}
			next.ServeHTTP(w, r)
		})
	}))
	must(s.t, provider.Start(listen(s.t), nil))
	s.t.Cleanup(func() { provider.Server.Close() })
	s.provider = provider

	routes := http.NewServeMux()
	proxy := httptest.NewServer(routes)
	s.t.Cleanup(proxy.Close)
	public := proxy.URL + pathPrefix
	s.server = s.site.StartServer("--public-url", public,
		"--oidc-issuer", provider.Issuer(), "--oidc-client-id", provider.ClientID, "--oidc-scopes", "profile,email,groups")
	target, err := url.Parse(s.server.URL)
	must(s.t, err)
	routes.Handle(pathPrefix+"/", httputil.NewSingleHostReverseProxy(target))
	return public
}

func (s *stage) signOnNext(name string, groups []string) {
	s.provider.QueueUser(&mockoidc.MockUser{Subject: "id-" + name, PreferredUsername: name, Email: name, EmailVerified: true, Groups: groups})
}
