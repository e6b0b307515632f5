package render

import (
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func namesOf(pairs []pair) string {
	var names []string
	for _, p := range pairs {
		names = append(names, p.Name)
	}
	return strings.Join(names, " ")
}

func TestKeysOfAWholeNameAreThoseBelowIt(t *testing.T) {
	const beside = "hosts_old: [x]\nhostsTimeout: 5\n"
	for _, c := range []struct{ format, text, prefix, want string }{
		{"yaml", "hosts: [a, b]\n" + beside, "hosts", "hosts[0] hosts[1]"},
		{"yaml", beside + "hosts: {a: 1}\n", "hosts", "hosts.a"},
		{"yaml", "hosts: []\n" + beside, "hosts", ""},
		{"yaml", "hosts: a\n" + beside, "hosts", "hosts"},
		{"yaml", "hosts: [a]\n" + beside, "host", "hosts[0] hosts_old[0] hostsTimeout"},
		{"yaml", "hosts: [a]\n" + beside, "hosts_", "hosts_old[0]"},
		{"yaml", "hosts: [a]\n" + beside, "", "hosts[0] hosts_old[0] hostsTimeout"},
		{"jsonc", `{"a": {"b": [1], /* old */ "b2": [2],}}`, "a.b", "a.b[0]"},
		{"properties", "db.1=a\ndb.10=b\ndb.1.port=1\n", "db.1", "db.1 db.1.port"},
		{"properties", "db.[x]=a\ndb.y=b\n", "db.", "db.[x] db.y"},
		{"properties", "server1=a\nserver2=b\n", "server", "server1 server2"},
		{"ini", "[db]\nhost=a\n[db2]\nhost=b\n", "db", "db.host"},
		{"env", "DB_HOST=a\nDB_PORT=1\n", "DB", "DB_HOST DB_PORT"},
	} {
		file := wire.Entry{Ref: wire.Ref{Kind: wire.File, Name: "f"}, Format: c.format, Content: []byte(c.text)}
		pairs, err := newLookup(&client.Release{Entries: []wire.Entry{file}}, nil).keys("f", c.prefix)
		if got := namesOf(pairs); err != nil || got != c.want {
			t.Errorf("%q in %q: got %q and %v, want %q", c.prefix, c.text, got, err, c.want)
		}
	}
}

func TestItemsOfAWholeNameLeaveOutASecretBesideIt(t *testing.T) {
	l := newLookup(&client.Release{Entries: []wire.Entry{
		{Ref: wire.Ref{Kind: wire.File, Name: "db.yaml"}},
		{Ref: wire.Ref{Kind: wire.Item, Name: "db.host"}},
		{Ref: wire.Ref{Kind: wire.Item, Name: "dba.password"}, Secret: true},
	}}, nil)
	if got := namesOf(l.items("db")); got != "db.host" || l.secret {
		t.Errorf("got %q, secret: %t", got, l.secret)
	}
	if got := namesOf(l.items("d")); got != "db.host dba.password" || !l.secret {
		t.Errorf("got %q, secret: %t", got, l.secret)
	}
}

func TestARepeatedINIKeyIsAListAndItsLastValue(t *testing.T) {
	file := wire.Entry{Ref: wire.Ref{Kind: wire.File, Name: "f"}, Format: "ini", Content: []byte("[s]\na=1\na=2\n")}
	l := newLookup(&client.Release{Entries: []wire.Entry{file}}, nil)
	pairs, _ := l.keys("f", "s.a")
	if last, err := l.key("f", "s.a"); err != nil || last != "2" || namesOf(pairs) != "s.a[0] s.a[1]" {
		t.Errorf("got %q, %v and %v", last, err, pairs)
	}
}
