package coord_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/sdk/coord"
)

func (s *site) provide(p *peer, url string) *coord.Registration {
	s.Helper()
	registration, err := p.Provide(s.patient(), "shop", url)
	s.must(err)
	return registration
}

func (s *site) providers(p *peer) *coord.Group {
	s.Helper()
	group, err := p.Providers(s.patient(), "shop")
	s.must(err)
	return group
}

func (s *site) awaitList(group *coord.Group, wantStale bool, want ...string) {
	s.Helper()
	s.await(fmt.Sprintf("the list %q, stale: %t", want, wantStale), func() bool {
		members, stale := group.Members()
		return stale == wantStale && slices.EqualFunc(members, want, func(m coord.Member, url string) bool { return m.URL.String() == url })
	})
}

func registrationReturns(s *site) {
	provider, watcher := s.peer("provider", shortSession), s.peer("watcher", longSession)
	group := s.providers(watcher)
	_, err := group.Pick(coord.RoundRobin(), "")
	s.wantError(err, coord.ErrNoProvider)
	steady := s.provide(s.peer("steady", longSession), "http://a")
	s.awaitList(group, false, "http://a")
	events := group.Events(s.Context())
	expect := func(url string, joined bool) {
		s.Helper()
		for got := receive(s, events); got.Member.URL.String() != url || got.Joined != joined; got = receive(s, events) {
			if got.Member.URL.Host != "b" { // on a busy machine its short session can expire unasked
				s.Fatalf("got %+v, want %s, joined: %t", got, url, joined)
			}
		}
	}
	expect("http://a", true)
	s.provide(provider, "http://b")
	expect("http://b", true)
	provider.network((*testenv.Relay).Cut)
	expect("http://b", false)
	provider.network((*testenv.Relay).Restore)
	expect("http://b", true)

	watcher.network((*testenv.Relay).Cut)
	steady.Close()
	s.awaitList(group, true, "http://a", "http://b")
	_, err = group.Pick(coord.RoundRobin(), "")
	s.must(err)
	watcher.network((*testenv.Relay).Restore)
	expect("http://a", false)
	s.awaitList(group, false, "http://b")
}

func listSurvivesAWipe(s *site) {
	provider, watcher := s.peer("provider", shortSession), s.peer("watcher", shortSession)
	s.provide(provider, "http://a")
	group := s.providers(watcher)
	s.awaitList(group, false, "http://a")
	provider.network((*testenv.Relay).Cut)
	s.ensemble.Wipe()
	s.lock(watcher, "proof of a session")
	s.awaitList(group, true, "http://a")
	provider.network((*testenv.Relay).Restore)
	s.awaitList(group, false, "http://a")
}

func layoutIsDubbos(s *site) {
	const (
		dir  = "com.example.Greeter/providers"
		url  = "dubbo://10.0.0.5:20880/com.example.Greeter?methods=hi,bye&weight=7"
		node = "dubbo%3A%2F%2F10.0.0.5%3A20880%2Fcom.example.Greeter%3Fmethods%3Dhi%2Cbye%26weight%3D7"
	)
	for _, name := range []string{node, "dubbo%3A%2F%2F10.0.0.6%3A20880%3Fenabled%3Dfalse", "no-url", "http%3A%2F%2Fa%3B%20evil"} {
		s.must(s.raw.Create(s.patient(), s.root+"/"+dir+"/"+name, nil))
	}
	p := s.peer("p", longSession)
	group, err := p.Providers(s.patient(), "com.example.Greeter")
	s.must(err)
	s.awaitList(group, false, url, "dubbo://10.0.0.6:20880?enabled=false")
	for balancer := range slices.Values(slices.Repeat([]coord.Balancer{coord.RoundRobin()}, 2)) {
		if m, err := group.Pick(balancer, ""); err != nil || m.Weight != 7 {
			s.Errorf("picked %+v, %v", m, err)
		}
	}

	registration, err := p.Consume(s.patient(), "com.example.Greeter", url)
	s.must(err)
	if got := s.nodes("com.example.Greeter/consumers"); !slices.Equal(got, []string{node}) {
		s.Errorf("the consumers are %q", got)
	}
	consumers, err := p.Consumers(s.patient(), "com.example.Greeter")
	s.must(err)
	s.awaitList(consumers, false, url)
	registration.Close()
	s.awaitList(consumers, false)
}

func TestBadInputIsNamed(t *testing.T) {
	t.Setenv("ROLLCALL_ZOOKEEPER", "")
	nowhere := fmt.Sprint("127.0.0.1:", testenv.FreePort(t))
	check := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error = %v, want one with %q", err, want)
		}
	}
	for want, options := range map[string]coord.Options{
		"ROLLCALL_ZOOKEEPER": {},
		"chroot":             {Servers: nowhere + "/app"},
		"start with '/'":     {Servers: nowhere, Root: "dubbo"},
		"a second":           {Servers: nowhere, SessionTimeout: 10},
		"USER:PASSWORD":      {Servers: nowhere, Auth: "hunter2"},
		"control character":  {Servers: nowhere, Owner: "a\nb"},
	} {
		_, err := coord.New(options)
		check(err, want)
	}

	client, err := coord.New(coord.Options{Servers: nowhere})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for url, want := range map[string]string{
		"10.0.0.5:8080": "SCHEME://", "http://0.0.0.0:80": "others reach", "http://me:hunter2@a": "password",
		"http://a?weight=heavy": "whole number", "http://a:70000": "65535", "http://a/" + strings.Repeat("x", 9000): "8 KiB",
	} {
		_, err := client.Provide(t.Context(), "shop", url)
		check(err, want)
	}
	for name, want := range map[string]string{"": "empty", ".locks": "starts with", strings.Repeat("x", 201): "200 bytes"} {
		_, err := client.Lock(t.Context(), name)
		check(err, want)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = client.Lock(ctx, "job")
	check(err, "no ZooKeeper session")
}
