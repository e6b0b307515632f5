package disconf

import (
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func entry(kind wire.Kind, name, content string) wire.Entry {
	return wire.Entry{Ref: wire.Ref{Kind: kind, Name: name}, Content: []byte(content), Digest: wire.Digest([]byte(content))}
}

func TestReportsAreComparedByDisconfsRules(t *testing.T) {
	file := entry(wire.File, "a.properties", "port=6379\nratio=0.5f\nurl=a=b \non=true\nname=\\u4e2d\nhex=0x10\n")
	hidden := file
	hidden.Secret = true
	for _, c := range []struct {
		entry   wire.Entry
		data    string
		want    []string
		curable bool
	}{
		{file, `{}`, nil, false},
		{file, `{"port":6379,"ratio":0.5009,"url":" a\u003db","on":true,"name":"中"}`, nil, false},
		{file, `{"port":"6.379e3"}`, nil, false},
		{file, `{"ratio":0.502,"on":"TRUE","hex":16,"port":null}`, []string{"a.properties#hex", "a.properties#on", "a.properties#port", "a.properties#ratio"}, true},
		{file, `{"deleted":1}`, []string{"a.properties#deleted"}, false},
		{file, `10.0.0.7`, []string{"a.properties"}, false},
		{hidden, `{"port":1}`, []string{"a.properties"}, true},
		{entry(wire.File, "a.properties", `a=\ue9`), `{}`, []string{"a.properties"}, false},
		{entry(wire.File, "a.xml", `<a>\ue9</a>`), `{}`, nil, false},
		{entry(wire.Item, "rate", "0.5\n"), " 0.5", nil, false},
		{entry(wire.Item, "rate", "0.5"), "0.50", []string{"item:rate"}, true},
	} {
		got := compare(c.entry, []byte(c.data), func() *format.Document {
			document, _ := compat.As(c.entry, format.Properties).Parse()
			return document
		})
		if !slices.Equal(got.names, c.want) || got.curable != c.curable {
			t.Errorf("%s against %s: got %+v, want %q, curable %t", c.data, c.entry.Ref, got, c.want, c.curable)
		}
	}
}

func TestTouchesAreBoundedForOneReportAndForOneContent(t *testing.T) {
	address, prefix := testenv.SharedZooKeeper(t)
	s := &Survey{Prefix: prefix, Logger: slog.New(slog.DiscardHandler)}
	s.Conn = zkconn.Open(zkconn.Options{Servers: []string{address}, Logger: s.Logger})
	defer s.Conn.Close()
	scope, rate := &surveyed{name: wire.Scope{App: "shop", Version: "1", Env: "prod"}, touching: map[wire.Ref]*touching{}}, entry(wire.Item, "rate", "1")
	path := wire.EntryNode(prefix, scope.name, rate.Ref)
	if err := s.Conn.Persist(t.Context(), func() error { return s.Conn.Create(t.Context(), path, []byte("1")) }); err != nil {
		t.Fatal(err)
	}
	// touchesAfter surveys a client that never catches up, as if an hour lay between any two rounds.
	touchesAfter := func(digest string, curable bool) int32 {
		for more := true; more; {
			var err error
			seen := &sighting{entry: rate, digest: digest, difference: difference{curable: curable}}
			if more, err = s.touchAgain(t.Context(), scope, delivery.Release{Entries: []wire.Entry{rate}}, []*sighting{seen, seen}); err != nil {
				t.Fatal(err)
			}
			for _, waiting := range scope.touching {
				waiting.since = waiting.since.Add(-time.Hour)
			}
		}
		_, version, _ := s.Conn.Get(t.Context(), path)
		return version
	}
	got := []int32{touchesAfter("incurable", false), touchesAfter("same", true), touchesAfter("same", true)}
	for i := range 4 {
		got = append(got, touchesAfter(fmt.Sprint(i), true))
	}
	rate = entry(wire.Item, "rate", "2")
	if got, want := append(got, touchesAfter("same", true)), []int32{0, 3, 3, 6, 9, 10, 10, 13}; !slices.Equal(got, want) {
		t.Errorf("the node's versions are %v, want %v", got, want)
	}
}
