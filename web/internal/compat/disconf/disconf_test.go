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

func TestValuesAreComparedAsTheClientConvertsThem(t *testing.T) {
	for want, cases := range map[outcome][][2]string{
		same: {
			{"FALSE", "false"}, {"True ", "true"}, {"yes", "false"}, {"", "false"}, {"1", "false"},
			{"+5", "5"}, {"007 ", "7"}, {"-0", "0"}, {"１２", "12"}, {"9007199254740993", "9007199254740993"},
			{"1e3", "1000.0"}, {"1.0f", "1.0"}, {".5D\t", "0.5"}, {"10000000000", "1.0E10"}, {"0x1p3", "8.0"},
			{"5.0", "5"}, {"a=b ", `"a\u003db "`}, {"1.0f", `"1.0f"`},
		},
		stale: {
			{"TRUE", "false"}, {"yes", "true"}, {"6", "5"}, {"9007199254740993", "9007199254740992"},
			{"0.0005", "1.0E-4"}, {"1.10", `"1.1"`}, {"007", `"7"`}, {"FALSE", `"false"`}, {"a", `"a "`},
			{"1", "null"}, {"a", `["a"]`},
		},
		trimmed: {{"a ", `"a"`}},
		unconvertible: {
			{"many", "5"}, {"", "5"}, {"1e3", "5"}, {"0x10", "16"}, {"1_0", "10"}, {"9223372036854775808", "1"},
			{"", "0.5"}, {"half", "0.5"}, {"NaN", "0.5"}, {"1e999", "0.5"}, {"inf", "0.5"},
		},
	} {
		for _, c := range cases {
			if got := compareValue(c[0], []byte(c[1])); got != want {
				t.Errorf("%q in the file and %s in the client: got %d, want %d", c[0], c[1], got, want)
			}
		}
	}
}

func TestReportsAreComparedAsTheClientReads(t *testing.T) {
	properties := func(content string) wire.Entry { return entry(wire.File, "a.properties", content) }
	file := properties("port=6379\non=FALSE\nname=\\u4e2d\nsize=big\n")
	hidden, gbk := file, properties("port=1\ncity=\xb1\xb1\n")
	hidden.Secret, gbk.Charset = true, "gbk"
	for _, c := range []struct {
		entry      wire.Entry
		data, want string
	}{
		{file, `{}`, "{[] false []}"},
		{file, `{"port":6379,"on":false,"name":"中","default":"x"}`, "{[] false []}"},
		{file, `{"port":"6379","deleted":"x"}`, "{[] false [a.properties#deleted]}"},
		{file, `{"port":1,"size":1}`, "{[a.properties#port a.properties#size] true []}"},
		{file, `{"size":1}`, "{[a.properties#size] false []}"},
		{file, `10.0.0.7`, "{[a.properties] false []}"},
		{hidden, `{"port":"1","deleted":"x"}`, "{[a.properties] true [a.properties]}"},
		{properties(`a=\ue9`), `{}`, "{[a.properties] false []}"},
		{properties("city=北"), `{"city":"北"}`, "{[] false []}"},
		{gbk, `{"port":1}`, "{[] false []}"},
		{gbk, `{"city":"\ufffd\ufffd"}`, "{[a.properties#city] false []}"},
		{gbk, `{"city":"old"}`, "{[a.properties#city] true []}"},
		{properties("\ufeffport=1"), `{"\ufeffport":"1"}`, "{[a.properties#port] false []}"},
		{properties("\ufeffport=1"), `{"port":80}`, "{[a.properties#port] false []}"},
		{properties("\ufeff# note\nport=1"), `{"\ufeff#":"note","port":"1"}`, "{[] false []}"},
		{properties("\xff\xfea\x00=\x001\x00"), `{}`, "{[a.properties] false []}"},
		{entry(wire.File, "a.conf", `port=\ue9`), `{"port":80}`, "{[] false []}"},
		{entry(wire.Item, "on", "FALSE\n"), "FALSE\n", "{[] false []}"},
		{entry(wire.Item, "on", "FALSE\n"), "FALSE", "{[] false [item:on]}"},
		{properties("port=1\nname=a "), `{"port":1,"name":"a"}`, "{[] false [a.properties#name]}"},
		{entry(wire.Item, "name", "a"), "a ", "{[item:name] true []}"},
	} {
		got := compare(c.entry, []byte(c.data), func() readings {
			meant, _ := compat.As(c.entry, format.Properties).Parse()
			return readings{meant, asClientReads(c.entry, meant)}
		})
		if fmt.Sprint(got) != c.want {
			t.Errorf("%s against %q: got %v, want %s", c.data, c.entry.Content, got, c.want)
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
