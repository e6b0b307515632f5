package clienttest

import (
	"crypto/tls"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

// BehindProxy also serves over TLS and below a path. It returns that URL, and the file of the CA to trust.
func (s *Server) BehindProxy(prefix string) (base, caFile string) {
	s.t.Helper()
	certificates := testenv.NewCertificates(s.t)
	pair, err := tls.LoadX509KeyPair(certificates.CertFile, certificates.KeyFile)
	if err != nil {
		s.t.Fatal(err)
	}
	target, _ := url.Parse(s.URL) // start made it
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewUnstartedServer(http.StripPrefix(prefix, forward))
	proxy.Config.ErrorLog = log.New(s.t.Output(), "", 0)
	proxy.TLS, proxy.EnableHTTP2 = &tls.Config{Certificates: []tls.Certificate{pair}}, true
	proxy.StartTLS()
	s.t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	return proxy.URL + prefix, certificates.CAFile
}
