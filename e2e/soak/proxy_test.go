//go:build linux

package soak

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/rollcall-config/rollcall/internal/wire"
)

const proxyTarget = "proxy"

// refusal is what a proxy does with a request for an upgrade. It says whether the request goes on.
type refusal func(http.ResponseWriter, *http.Request) (pass bool)

var refusals = map[string]refusal{
	"status": func(answer http.ResponseWriter, _ *http.Request) bool {
		http.Error(answer, "this proxy allows no upgrade", http.StatusForbidden)
		return false
	},
	"stripping": func(_ http.ResponseWriter, r *http.Request) bool {
		r.Header.Del("Upgrade")
		r.Header.Del("Connection")
		return true
	},
	"dropping": func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
}

// proxyFaults put a proxy between each replica and its relay, and end the open connections so that clients meet it.
func (w *world) proxyFaults() (faults []fault) {
	var refusing atomic.Pointer[refusal]
	proxies := map[*replica]string{}
	for _, r := range w.replicas {
		proxies[r] = w.startProxy(r, &refusing)
	}
	for name, refuse := range refusals {
		faults = append(faults, fault{kind: "refuse upgrades by " + name, target: proxyTarget, inject: func() func() {
			refusing.Store(&refuse)
			for r, proxy := range proxies {
				r.front.Redirect(proxy)
			}
			for r := range proxies {
				r.front.HangUp()
			}
			return w.outlasting(func() {
				refusing.Store(nil)
				for r := range proxies {
					r.front.Redirect(r.address())
				}
			})
		}})
	}
	return faults
}

func (w *world) startProxy(r *replica, refusing *atomic.Pointer[refusal]) (address string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: r.address()})
	proxy.Transport = &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	proxy.ModifyResponse = func(answer *http.Response) error {
		isStream := strings.HasSuffix(answer.Request.URL.Path, wire.StreamRoute) && answer.StatusCode == http.StatusOK
		if isStream && refusing.Load() != nil {
			w.paths.fallbacks.Add(1)
		}
		return nil
	}
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		if refuse := refusing.Load(); refuse == nil || request.Header.Get("Upgrade") == "" || (*refuse)(answer, request) {
			proxy.ServeHTTP(answer, request)
		}
	}))
	w.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.Listener.Addr().String()
}
