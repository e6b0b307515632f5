package coord

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	maxAttempts = 3
	// avoidFor is how long a provider that has failed is the last choice.
	avoidFor = 5 * time.Second
)

// Transport is an [http.RoundTripper] that sends requests for the host of a service's name, such as
// http://billing/invoices, to that service's HTTP providers. Requests for other hosts pass unchanged.
// A provider's URL supplies the scheme, the host and any path prefix.
//
// A provider that has died stays listed until its session ends. So if one gives no answer, up to two others are tried,
// but only where that is safe: if no connection could be made, or the method is GET, HEAD, OPTIONS or TRACE, or the
// request has an Idempotency-Key. A request with a body also needs GetBody. An answer of any status is final.
//
// The fields must not change once it is in use.
type Transport struct {
	// Providers is required.
	Providers *Group
	// Balancer defaults to [RoundRobin].
	Balancer Balancer
	// Key gives the balancer its key. The default is the request's path.
	Key func(*http.Request) string
	// Base makes the requests. The default uses no proxy, and gives up on a connection after two seconds.
	Base http.RoundTripper

	prepare  sync.Once
	balancer Balancer
	base     http.RoundTripper

	mu       sync.Mutex
	failedAt map[string]time.Time // by host and port
}

func (t *Transport) fillDefaults() {
	t.balancer, t.base, t.failedAt = t.Balancer, t.Base, map[string]time.Time{}
	if t.balancer == nil {
		t.balancer = RoundRobin()
	}
	if t.base == nil {
		t.base = &http.Transport{
			DialContext: (&net.Dialer{Timeout: 2 * time.Second}).DialContext, TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: 90 * time.Second,
		}
	}
}

// RoundTrip implements [http.RoundTripper]. The response's Request shows which provider answered.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.prepare.Do(t.fillDefaults)
	service := t.Providers.service
	if !strings.EqualFold(request.URL.Host, service) {
		return t.base.RoundTrip(request)
	}
	untried := slices.DeleteFunc(slices.Clone(t.Providers.current.Load().usable), func(m Member) bool {
		return m.URL.Scheme != "http" && m.URL.Scheme != "https"
	})
	if len(untried) == 0 {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, fmt.Errorf("%s: %w with an HTTP URL", service, ErrNoProvider)
	}
	key := request.URL.Path
	if t.Key != nil {
		key = t.Key(request)
	}

	var failures []error
	for body := request.Body; ; {
		provider := t.balancer(t.preferred(untried), key)
		outgoing := addressed(request, provider)
		outgoing.Body = body
		response, err := t.base.RoundTrip(outgoing)
		if err == nil {
			return response, nil
		}
		if request.Context().Err() != nil {
			if errors.Is(request.Context().Err(), context.DeadlineExceeded) {
				t.avoid(provider)
			}
			return nil, err
		}
		t.avoid(provider)
		failures = append(failures, fmt.Errorf("provider %s: %w", provider.URL.Host, err))
		untried = slices.DeleteFunc(untried, func(m Member) bool { return m.URL.Host == provider.URL.Host })
		if len(untried) == 0 || len(failures) == maxAttempts || !mayRepeat(request, err) {
			return nil, errors.Join(failures...)
		}
		if request.GetBody != nil {
			if body, err = request.GetBody(); err != nil {
				return nil, errors.Join(append(failures, err)...)
			}
		}
	}
}

// CloseIdleConnections serves [http.Client.CloseIdleConnections].
func (t *Transport) CloseIdleConnections() {
	t.prepare.Do(t.fillDefaults)
	(&http.Client{Transport: t.base}).CloseIdleConnections()
}

// preferred leaves out those that have just failed, unless all have.
func (t *Transport) preferred(members []Member) []Member {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.failedAt, func(_ string, at time.Time) bool { return time.Since(at) > avoidFor })
	if len(t.failedAt) == 0 {
		return members
	}
	sound := slices.DeleteFunc(slices.Clone(members), func(m Member) bool { return !t.failedAt[m.URL.Host].IsZero() })
	if len(sound) == 0 {
		return members
	}
	return sound
}

func (t *Transport) avoid(provider Member) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failedAt[provider.URL.Host] = time.Now()
}

func addressed(request *http.Request, provider Member) *http.Request {
	outgoing := request.Clone(request.Context())
	if request.Host == request.URL.Host { // else the caller has chosen the header
		outgoing.Host = ""
	}
	u := outgoing.URL
	u.Scheme, u.Host = provider.URL.Scheme, provider.URL.Host
	u.RawPath = strings.TrimSuffix(provider.URL.EscapedPath(), "/") + u.EscapedPath()
	u.Path = strings.TrimSuffix(provider.URL.Path, "/") + u.Path
	return outgoing
}

func mayRepeat(request *http.Request, err error) bool {
	if request.Body != nil && request.Body != http.NoBody && request.GetBody == nil {
		return false
	}
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return true
	}
	_, keyed := request.Header["Idempotency-Key"]
	return keyed || slices.Contains([]string{"", http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace}, request.Method)
}
