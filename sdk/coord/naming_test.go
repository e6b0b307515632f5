package coord_test

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/recipe"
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

func dubbosRulesAreHonoured(s *site) {
	const (
		a, b, newer = "dubbo://a:1/shop?version=1", "dubbo://b:1/shop?version=1", "dubbo://c:1/shop?version=2"
		disableA    = "override://a:1/shop?category=configurators&version=1&disabled=true"
	)
	node := func(dir, text string) string { return s.root + "/shop/" + dir + "/" + url.QueryEscape(text) }
	create := func(dir, text string) { s.must(s.raw.Create(s.patient(), node(dir, text), nil)) }
	p := s.peer("p", longSession)
	follow := func(version string) *coord.Group {
		group, err := p.ProvidersOf(s.patient(), "shop", coord.Selection{Version: version})
		s.must(err)
		return group
	}
	picks := func(group *coord.Group) string {
		balancer, picked := coord.RoundRobin(), map[string]int{}
		for range 3 {
			m, err := group.Pick(balancer, "")
			s.must(err)
			picked[m.URL.Hostname()] = m.Weight
		}
		return fmt.Sprint(picked)
	}
	unnamed := s.providers(p)
	awaitPicks := func(want string) { s.await(want, func() bool { return picks(unnamed) == want }) }

	create("providers", a)
	s.awaitList(unnamed, false, a)
	create("providers", newer)
	create("providers", b)
	s.awaitList(unnamed, false, a, b)
	s.awaitList(follow("2"), false, newer)
	events := unnamed.Events(s.Context())
	receive(s, events)
	receive(s, events)

	create("configurators", disableA)
	awaitPicks("map[b:100]")
	left, joined := receive(s, events), receive(s, events)
	if left.Joined || !joined.Joined || joined.Member.Weight != 0 {
		s.Errorf("the events are %+v and %+v", left, joined)
	}
	if got := picks(follow("*")); got != "map[b:100 c:100]" {
		s.Errorf("the first list gives %s", got)
	}
	survey, err := recipe.Tree{Conn: s.raw, Root: s.root}.Survey(s.patient())
	s.must(err)
	if listed := survey.Services[0].Providers[0]; listed.URL != a || listed.Weight != 0 {
		s.Errorf("the survey lists %+v", listed)
	}

	create("configurators", "override://0.0.0.0/shop?version=1&weight=7")
	s.must(s.raw.Delete(s.patient(), node("configurators", disableA), -1))
	awaitPicks("map[a:7 b:7]")

	// Rules that may not be read keep nobody from the providers.
	s.must(s.raw.SetACL(s.patient(), s.root+"/shop/configurators", zk.WorldACL(zk.PermAdmin)))
	s.awaitList(follow("2"), false, newer)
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
