package decode

import (
	"log/slog"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rollcall-config/rollcall/internal/format"
)

func into(t *testing.T, f format.Format, text string, secret bool, target any) ([]string, error) {
	t.Helper()
	document, err := format.File{Format: f, Content: []byte(text)}.Parse()
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	Defaults(target)
	return Source{Tree: document.Tree(), Flat: f.Flat(), Secret: func(format.Key) bool { return secret }}.Into(target)
}

type backend struct {
	Host   string `config:"host,required"`
	Weight int
}

func (b *backend) SetDefaults() { b.Weight = 1 }

type common struct{ Branch string }

type service struct {
	common
	MaxConns int `config:"pool.max"`
	Pool     struct{ IdleTimeout time.Duration }
	Zones    []string
	Backends []backend
	Levels   map[string]slog.Level
	Debug    *bool
	Spare    *backend
	Skipped  string `config:"-"`
}

func TestEveryFormatFillsTheSameValue(t *testing.T) {
	want := service{
		common: common{"0072"}, MaxConns: 7, Zones: []string{"east", "NO"}, Backends: []backend{{"a", 1}, {"b", 3}},
		Levels: map[string]slog.Level{"com.acme": slog.LevelDebug, "com": slog.LevelWarn}, Debug: new(true),
	}
	want.Pool.IdleTimeout = 90 * time.Second
	const flat = "branch=0072\npool.max=007 \npool.idle-timeout=1m30s\nzones=east, NO\nbackends[0].host=a\nbackends[1].host=b\n" +
		"backends[1].weight=3\nlevels.com=warn\nlevels.com.acme=debug\ndebug=Yes\nskipped=x\nunknown=1\n"
	for _, c := range []struct {
		format format.Format
		text   string
	}{
		{format.Properties, flat},
		{format.Properties, "\ufeff\r\n" + strings.ReplaceAll(flat, "\n", "\r\n\r\n")},
		{format.INI, "branch=0072\nzones=east,NO\ndebug=on\n[Pool]\nmax=7\nidle_timeout=90s\n[backends[0]]\nhost=a\n[backends[1]]\nhost=b\nweight=3\n[levels]\ncom=WARN\ncom.acme=DEBUG\n"},
		{format.YAML, "branch: 0072\npool: {max: 0x7, idleTimeout: 90s}\nzones: [east, NO]\nspare:\nbackends:\n- host: a\n- {host: b, weight: 3}\nlevels: {com: warn, com.acme: debug}\ndebug: true\n"},
		{format.JSON, `{"branch":"0072","pool.max":7,"pool":{"IdleTimeout":"90s"},"zones":["east","NO"],"backends":[{"host":"a","weight":null},{"host":"b","weight":"3"}],"levels":{"com":"warn","com.acme":"debug"},"debug":true}`},
		{format.TOML, "branch='0072'\nzones=['east','NO']\ndebug=true\n[pool]\nmax=7\nidle_timeout='90s'\n[[backends]]\nhost='a'\n[[backends]]\nhost='b'\nweight=3\n[levels]\ncom='warn'\n'com.acme'='debug'\n"},
	} {
		var got service
		if _, err := into(t, c.format, c.text, false, &got); err != nil {
			t.Errorf("%s: %v", c.format, err)
		} else if diff := cmp.Diff(want, got, cmp.AllowUnexported(service{})); diff != "" {
			t.Errorf("%s: %s", c.format, diff)
		}
	}
}

func TestEnvironmentNamesMatchDottedTags(t *testing.T) {
	var got service
	if _, err := into(t, format.Env, "export POOL_MAX=7\nBRANCH='a b'\n", false, &got); err != nil || got.MaxConns != 7 || got.Branch != "a b" {
		t.Errorf("got %+v, %v", got, err)
	}
}

type assorted struct {
	Big     int64
	Small   int8
	Count   uint
	Ratio   float32
	On      bool
	Wait    time.Duration
	Address netip.Addr
	When    time.Time
	Link    *url.URL
	Raw     []byte
	Pair    [2]int
	Ports   map[int]string
	Groups  map[string][]string
	First   string `config:"hosts[0]"`
	Extra   any
	Nested  struct{ Depth int }
	Notify  func()
}

func TestAssortedTypes(t *testing.T) {
	var got assorted
	_, err := into(t, format.YAML, `
big: 9007199254740993
ratio: .5
small: 25.00
address: "::1"
when: 2026-01-02T03:04:05Z
link: https://shop.example/x
raw: " bytes "
pair: 1, 2
ports: {80: http}
groups: {a.example: [x], empty: []}
hosts: [first, second]
extra: {list: [1, 1.5, true, null, "1"], huge: 99999999999999999999}
`, false, &got)
	want := assorted{
		Big: 9007199254740993, Small: 25, Ratio: 0.5, Address: netip.IPv6Loopback(), When: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Link: &url.URL{Scheme: "https", Host: "shop.example", Path: "/x"}, Raw: []byte(" bytes "), Pair: [2]int{1, 2},
		Ports: map[int]string{80: "http"}, Groups: map[string][]string{"a.example": {"x"}, "empty": {}}, First: "first",
		Extra: map[string]any{"list": []any{int64(1), 1.5, true, nil, "1"}, "huge": "99999999999999999999"},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestMalformedValueIsNamedAndNeverZero(t *testing.T) {
	for text, want := range map[string]string{
		"big: 1O":                     `line 1: Big: "1O" is not a whole number`,
		"big: ''":                     `"" is not a whole number`,
		"big: 1.5":                    "not a whole number",
		"big: 1,000":                  "not a whole number",
		"big: '1.000'":                "not a whole number",
		"big: true":                   "not a whole number",
		"small: 128":                  "not within the range of int8",
		"count: -1":                   "0 or more",
		"ratio: 1e99":                 "not within the range of float32",
		"ratio: 0,5":                  "not a number",
		"ratio: .nan":                 "not a number",
		"on: maybe":                   "not true or false",
		"wait: 30":                    "a duration with a unit",
		"address: x":                  "not a valid netip.Addr",
		"link: ':'":                   "not a URL",
		"pair: [1]":                   "Pair: has 1 values, where 2 are expected",
		"pair: [1, x]":                `Pair[1]: "x" is not`,
		"pair: {a: 1}":                "where a list is expected",
		"ports: {http: x}":            `"http" is not a whole number`,
		"big: [1]":                    "Big: is a list, where one value is expected",
		"big: {a: 1}":                 "where one value is expected",
		"nested: 5":                   "Nested: is one value, where keys are expected",
		"hosts: x":                    "hosts: is one value",
		"notify: x":                   "cannot be bound to a func()",
		"BIG: 1\nbig: 2":              `spelled both "BIG" and "big"`,
		"- a":                         "is a list, where keys are expected",
		"Nested: {a: 1}\nNested.a: 2": "given twice",
	} {
		if _, err := into(t, format.YAML, text, false, new(assorted)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
}

func TestRequiredKeysAndGapsInLists(t *testing.T) {
	for text, want := range map[string]string{
		"backends[0].weight=2":                   "Backends[0].host: is required",
		"spare.weight=2":                         "Spare.host: is required",
		"backends[0].host=a\nbackends[2].host=b": "has no [1]",
	} {
		if _, err := into(t, format.Properties, text, false, new(service)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v, want %q", text, err, want)
		}
	}
	if _, err := into(t, format.JSON, "{}", false, new(struct{ Main backend })); err == nil || err.Error() != "Main.host: is required" {
		t.Errorf("a missing section: %v", err)
	}
}

func TestErrorsQuoteNoSecret(t *testing.T) {
	for _, key := range []string{"big", "on", "wait", "address", "when", "link", "pair", "nested", "ports"} {
		if _, err := into(t, format.Properties, key+"=:xyzzy", true, new(assorted)); err == nil || strings.Contains(err.Error(), "xyzzy") {
			t.Errorf("%s: %v", key, err)
		}
	}
}

var (
	sharedLimits = map[string]int{"a": 1}
	sharedSpare  = &backend{Host: "default"}
)

type sharing struct {
	Limits map[string]int
	Spare  *backend
}

func (s *sharing) SetDefaults() { s.Limits, s.Spare = sharedLimits, sharedSpare }

func TestSharedDefaultsAreLeftAlone(t *testing.T) {
	var got sharing
	if _, err := into(t, format.Properties, "limits.b=2\nspare.host=x", false, &got); err != nil {
		t.Fatal(err)
	}
	if !cmp.Equal(got.Limits, map[string]int{"b": 2}) || got.Spare.Host != "x" || len(sharedLimits) != 1 || sharedSpare.Host != "default" {
		t.Errorf("got %+v, leaving %v and %v", got, sharedLimits, sharedSpare)
	}
}

func TestUsedKeysTellValuesApart(t *testing.T) {
	used := func(text string) []string {
		list, err := into(t, format.YAML, text, false, new(assorted))
		if err != nil {
			t.Fatal(err)
		}
		return list
	}
	if !slices.Equal(used("big: 1\nother: 1"), used("# note\nother: 2\nbig: 1")) {
		t.Error("a comment or an unbound key counts as a change")
	}
	for _, pair := range [][2]string{
		{"big: 1", "big: 2"}, {"big: 1", "count: 1"}, {"big: 1", "big:"}, {"extra: 1", "extra: '1'"}, {"extra: [1]", "extra: [1.0]"},
		{"groups: {a: [x]}", "groups: {a: [x, null]}"}, {"groups: {a: }", "groups: {b: }"},
	} {
		if slices.Equal(used(pair[0]), used(pair[1])) {
			t.Errorf("%q counts as %q", pair[0], pair[1])
		}
	}
}

func TestRepeatedAndBareINIKeys(t *testing.T) {
	type settings struct {
		Databases []string `config:"mysqld.replicate-do-db"`
		Port      int      `config:"mysqld.port"`
		Skips     bool     `config:"mysqld.skip-name-resolve"`
		Client    map[string]string
	}
	text := "[mysqld]\nreplicate-do-db=a\nport=1\nreplicate-do-db=b\nport=2\nport.x=0\nskip-name-resolve\n" +
		"[client]\n" + strings.Repeat("user=old\n", 10) + "user=new\n!includedir /x\n"
	var got settings
	_, err := into(t, format.MySQLINI, text, false, &got)
	if want := (settings{[]string{"a", "b"}, 2, true, map[string]string{"user": "new"}}); err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}
