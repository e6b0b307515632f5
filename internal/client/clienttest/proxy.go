package clienttest

import (
	"encoding/pem"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
)

// BehindProxy also serves over TLS and below a path. It returns that URL, and the file of the CA to trust.
func (s *Server) BehindProxy(prefix string) (base, caFile string) {
	s.t.Helper()
	target, _ := url.Parse(s.URL) // start made it
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewUnstartedServer(http.StripPrefix(prefix, forward))
	proxy.Config.ErrorLog = log.New(s.t.Output(), "", 0)
	proxy.EnableHTTP2 = true
	proxy.StartTLS()
	s.t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	// httptest's certificate is its own CA.
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})
	caFile = filepath.Join(s.t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, ca, 0o600); err != nil {
		s.t.Fatal(err)
	}
	return proxy.URL + prefix, caFile
}
