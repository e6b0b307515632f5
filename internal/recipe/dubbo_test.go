package recipe

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func nodesOf(urls string) (nodes []string) {
	for text := range strings.FieldsSeq(urls) {
		nodes = append(nodes, url.QueryEscape(text))
	}
	return nodes
}

func TestRulesOverrideAProvidersWeight(t *testing.T) {
	const (
		plain     = "dubbo://10.0.0.5:20880/Shop?application=shop&zone=a"
		versioned = plain + "&version=1&default.group=g"
		all, own  = "override://0.0.0.0/Shop?", "override://10.0.0.5:20880/Shop?"
	)
	for _, c := range []struct {
		provider, rules string
		want            int
	}{
		{plain, own + "category=configurators&dynamic=false&enabled=true&disabled=true", 0},
		{plain, "override://10.0.0.5/Shop?disabled=TRUE", 0},
		{plain, "override://0.0.0.0:20880/Shop?weight=7", 7},
		{plain, "override://10.0.0.6:20880/Shop?weight=7 override://10.0.0.5:20881/Shop?weight=7", 100},
		{plain, "override://10.0.0.5/Shop?side=consumer&weight=7", 100},
		{plain, all + "providerAddresses=10.0.0.6:20880,10.0.0.5:20880&weight=7", 7},
		{plain, all + "providerAddresses=10.0.0.6:20880&weight=7", 100},

		{plain, all + "enabled=false&disabled=true", 100},
		{plain, all + "disabled=true empty://0.0.0.0/Shop", 100},
		{plain, all + "weight=heavy route://0.0.0.0/Shop?weight=7 no-url %zz", 100},
		{plain + "&disabled=true&weight=7", own + "disabled=false", 7},
		{plain + "&enabled=false", own + "disabled=false", 0},
		{plain + "&enabled=true", own + "disabled=true", 0},
		{plain + "&default.weight=7", "", 7},

		{plain, own + "weight=7 " + all + "weight=8&priority=9", 7},
		{plain, all + "priority=10&weight=7 " + all + "priority=9&weight=8", 7},
		{plain, "absent://0.0.0.0/Shop?weight=7", 7},
		{plain + "&weight=8", "absent://0.0.0.0/Shop?weight=7", 8},

		{plain, "override://0.0.0.0/Pay?weight=7 " + all + "version=1&weight=7", 100},
		{versioned, all + "weight=7 " + all + "version=1&weight=7", 100},
		{versioned, all + "version=1&group=g&weight=7", 7},
		{versioned, "override://0.0.0.0/*?weight=7", 7},

		{plain, all + "application=shop&side=provider&weight=7", 7},
		{plain, all + "application=*&side=consumer&weight=7", 7},
		{plain, all + "application=web&weight=7 override://web@0.0.0.0/Shop?weight=7", 100},
		{plain, all + "application=shop&side=consumer&weight=7", 100},
		{plain, all + "~zone=a&~other=*&weight=7", 7},
		{plain, all + "~zone=b&weight=7", 100},
	} {
		m, err := ParseMember(c.provider)
		if got := rulesOf("Shop", nodesOf(c.rules)).weigh(m); err != nil || got != c.want {
			t.Errorf("%s under %s: got %d, %v; want %d", c.provider, c.rules, got, err, c.want)
		}
	}
}

func hostsChosen(c *chooser, urls string) string {
	chosen, undecided := c.choose(membersOf(nodesOf(urls)))
	var hosts string
	for _, m := range chosen {
		hosts += m.Host
	}
	return fmt.Sprint(hosts, map[bool]string{true: "?"}[undecided])
}

func TestAQueryChoosesByVersionAndGroup(t *testing.T) {
	const urls = "dubbo://a dubbo://b?version=1 dubbo://c?version=1&group=x dubbo://d?group=y http://e?version=2"
	for query, want := range map[Query]string{
		{Version: "1"}: "b", {Version: "1", Group: "x"}: "c", {Version: "*"}: "abe", {Group: "*"}: "ad",
		{Version: "*", Group: "x, y"}: "cd", {Version: "*", Group: "*"}: "abcde", {Version: "3"}: "",
	} {
		if got := hostsChosen(&chooser{Query: query}, urls); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestAQueryThatNamesNeitherNeverMixesDubbosVariants(t *testing.T) {
	const none, one, two = " dubbo://n", " dubbo://1?version=1", " rest://2?interface=Shop&version=2"
	c := new(chooser)
	for _, step := range [][2]string{
		{"http://a?version=1 http://b?version=2", "ab"},
		{one + two, "?"}, {one, "1"}, {one + two, "1"}, {two, ""}, {none + one, "n"}, {one, ""},
	} {
		if got := hostsChosen(c, step[0]); got != step[1] {
			t.Errorf("of%s: got %q, want %q", step[0], got, step[1])
		}
	}
}
