package cli_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func folderOf(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestABadSelectorIsRefusedBeforeAnyCall(t *testing.T) {
	serveNothing(t)
	for _, line := range []string{
		"set a/b f k v", "set a/b f k --delete", "set a/b f k v --draft", "publish a/b --item f=1",
		"publish a/b --delete f", "draft discard a/b f",
		"publish a/b --secret f=1", "publish a/b --mark-secret f", "draft save a/b --item f=1",
		"draft settle a/b f mine", "make-secret a/b f k", "purge entry a/b f",
	} {
		for name, flags := range map[string][]string{
			`"f@{}"`:             {"--for", ""},
			`"f@{ }"`:            {"--for", " "},
			`"f@{--message=hi}"`: {"--for", "--message=hi"},
			`"f@{east}"`:         {"--for", "east"},
			`"f@{a=1,b=2}"`:      {"--for", "a=1,b=2"},
			`"f@{a=1}@{b=2}"`:    {"--for", "a=1", "--for", "b=2"},
		} {
			got := run(t, nil, append(strings.Fields(line), flags...)...)
			if got.code != 2 || !strings.Contains(got.stderr, "the override "+name) {
				t.Errorf("%s %q: %+v", line, flags, got)
			}
		}
	}
	dir := folderOf(t, map[string]string{"child/.rollcall.yaml": "extends: [a/c]", "own/.rollcall-for/a=1/f": ""})
	for line, cause := range map[string]string{
		"draft discard a/b --for=":                            "has no selector",
		"promote a/b a/c --for=":                              "has no selector",
		"promote a/b a/c --for a=1 --for b=2":                 "once",
		"overrides drop a/b east":                             "write labels",
		"get a/b f --for=":                                    "has no selector",
		"get a/b f --instance=":                               "--instance is empty",
		"get a/b f --instance web1 --for a=1":                 "excludes",
		"get a/b f --instance-token t":                        "needs --instance",
		"entries a/b --own --for a=1 --for b=2":               "one selector",
		"publish a/b --create --for a=1":                      "nothing to publish",
		"publish a/b --item k=v --for a=1 --catch-up":         "--for excludes",
		"publish a/b --for a=1 --extends a/c":                 "--for excludes",
		"publish a/b --item k@{a=1}":                          "KEY=VALUE",
		"publish a/b --item k@{a=1}=v --for b=2":              "more than one selector",
		"publish a/b DIR/child --for a=1":                     "has extends",
		"publish a/b DIR/own --for b=2":                       "more than one selector",
		"publish a/b DIR/own/.rollcall-for/a=1/f":             "would go to every instance",
		"import a/b DIR/own/.rollcall-for/a=1":                "would go to every instance",
		"import a/b DIR/own --prune --for a=1":                "unknown flag",
		"publish a/b --delete k@{id:a+b} --delete k@{id:b+a}": "twice",
	} {
		got := run(t, nil, strings.Fields(strings.ReplaceAll(line, "DIR", dir))...)
		if got.code != 2 || !strings.Contains(got.stderr, cause) {
			t.Errorf("%s: %+v, want exit 2 with %q", line, got, cause)
		}
	}
}

// serveOverrides has the same overrides in every scope, and hands over the body of each write.
func serveOverrides(t *testing.T, outcome adminapi.Outcome) <-chan []byte {
	file, item := wire.Ref{Kind: wire.File, Name: "f#1"}, wire.Ref{Kind: wire.Item, Name: "k"}
	list := adminapi.OverrideList{Revision: 7, Overrides: []adminapi.Override{
		{For: "id:web1", Below: 1, Entries: []adminapi.OverrideEntry{{Ref: item, Entry: "k@{id:web1}", Secret: true}}},
		{For: "a=1", Instances: 2, Entries: []adminapi.OverrideEntry{
			{Ref: file, Entry: "f#1@{a=1}", Keys: []adminapi.KeyValue{
				{Key: "l[0]"}, {Key: "l[1]"}, {Key: "m", Value: "5"},
			}},
			{Ref: file, Entry: "f#1@{a=1}", From: "p/1/b", Keys: []adminapi.KeyValue{{Key: "n", Value: "6"}}},
			{Ref: item, Entry: "k@{a=1}", Value: new("v"), EndsAt: new(time.Date(2031, 6, 15, 0, 0, 0, 0, time.Local))},
		}},
		{For: "a=2", Idle: true, Entries: []adminapi.OverrideEntry{
			{Ref: file, Entry: "f#1@{a=2}", From: "p/1/b", Whole: true},
		}},
	}}
	writes := make(chan []byte, 1)
	serve(t, func(r *http.Request) any {
		switch path.Base(r.URL.Path) {
		case "overrides":
			return list
		case "entry":
			return adminapi.EntryDetail{Entry: adminapi.Entry{Format: "properties"}}
		case "entries":
			return adminapi.EntryList{Entries: []adminapi.Entry{{Ref: file}}} // only overrides have the item
		}
		var body json.RawMessage
		_ = json.NewDecoder(r.Body).Decode(&body)
		writes <- body
		return outcome
	})
	return writes
}

func sent[T any](t *testing.T, writes <-chan []byte, line string) (request T) {
	t.Helper()
	if got := run(t, nil, strings.Fields(line)...); got.code != 0 {
		t.Fatalf("%s: %+v", line, got)
	}
	if err := json.Unmarshal(<-writes, &request); err != nil {
		t.Fatal(err)
	}
	return request
}

func TestEveryChangeOfAPublishGoesToTheOverride(t *testing.T) {
	writes := serveOverrides(t, adminapi.Outcome{})
	dir := folderOf(t, map[string]string{"conf/a": "", "conf/.rollcall.yaml": "items: {m: 1}", "key": ""})
	for line, want := range map[string][]string{
		"publish a/b DIR/conf --secret-file DIR/key --item i=1 --secret s=2 --delete d --mark-secret i --for id:b+a": {
			"a@{id:a+b}", "m@{id:a+b}", "key@{id:a+b}", "i@{id:a+b}", "s@{id:a+b}", "d@{id:a+b}",
		},
		"publish a/b --item i@{z=1+a=2}=x}=y --item j=@{a=1}=2": {"i@{a=2+z=1}", "j"},
	} {
		var names []string
		for _, change := range sent[adminapi.PublishRequest](t, writes, strings.ReplaceAll(line, "DIR", dir)).Changes {
			names = append(names, change.Name)
		}
		if diff := cmp.Diff(want, names); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
	}
}

func TestDropDeletesOnlyWhatTheScopeHasItself(t *testing.T) {
	writes := serveOverrides(t, adminapi.Outcome{})
	file := adminapi.Change{Kind: wire.File, Name: "f#1@{a=1}", Delete: true}
	item := adminapi.Change{Kind: wire.Item, Name: "k@{a=1}", Delete: true}
	keys := adminapi.Change{Kind: wire.File, Name: file.Name, Edits: []adminapi.KeyEdit{
		{Key: "l[1]", Delete: true}, {Key: "l[0]", Delete: true}, {Key: "m", Delete: true},
	}}
	for names, want := range map[string][]adminapi.Change{
		"": {file, item}, "item:k@{a=1}": {item}, "f#1#m f#1": {file}, "f#1#l f#1#m f#1#l": {keys},
	} {
		request := sent[adminapi.PublishRequest](t, writes, "overrides drop a/b a=1 "+names)
		if diff := cmp.Diff(want, request.Changes); diff != "" || *request.Base != 7 {
			t.Errorf("%q: base %d, %s", names, *request.Base, diff)
		}
	}
	for rest, cause := range map[string]string{
		"a=2":          "rollcall overrides drop p/1/b a=2",
		"a=1 k f#1#n":  "rollcall overrides drop p/1/b a=1 'f#1#n'",
		"a=1 f#1#l[1]": "overridden whole: drop f#1#l,",
		"a=2 k":        `"k" has no override for a=2`,
		"a=3":          "no override for a=3 in r7, only for id:web1, a=1, a=2",
	} {
		got := run(t, nil, strings.Fields("overrides drop a/b "+rest)...)
		if got.code != 1 || !strings.Contains(got.stderr, cause) || len(writes) > 0 {
			t.Errorf("%s: %+v, want %q", rest, got, cause)
		}
	}
}

func TestPromoteForNamesOverridesAndNeverEverything(t *testing.T) {
	writes := serveOverrides(t, adminapi.Outcome{})
	for rest, want := range map[string]string{
		"--for a=1":                         "file:f#1@{a=1} l, file:f#1@{a=1} m, item:k@{a=1} ",
		"--for id:web1 k f#1#m":             "item:k@{id:web1} , file:f#1@{id:web1} m",
		"f#1@{addr:10.1.2.3/8}#m k@{a=b#c}": "file:f#1@{addr:10.0.0.0/8} m, item:k@{a=b#c} ",
		"file:new@{a=b#c}#m":                "file:new@{a=b#c} m",
	} {
		var keys []string
		for _, key := range sent[adminapi.PromoteRequest](t, writes, "promote a/b a/c "+rest).Keys {
			keys = append(keys, key.String()+" "+key.Key)
		}
		if got := strings.Join(keys, ", "); got != want {
			t.Errorf("%s: got %q", rest, got)
		}
	}
	for selector, cause := range map[string]string{"id:web1": "as a secret", "a=2": "inherited", "a=3": "no override"} {
		got := run(t, nil, "promote", "a/b", "a/c", "--for", selector)
		if got.code != 1 || !strings.Contains(got.stderr, cause) || len(writes) > 0 {
			t.Errorf("%s: %+v", selector, got)
		}
	}
}

func TestOnlyAWrittenSelectorThatMatchesNobodyIsWarnedOf(t *testing.T) {
	writes := serveOverrides(t, adminapi.Outcome{Scopes: []adminapi.ScopeOutcome{{Scope: "a/default/b", Revision: 7}}})
	for rest, want := range map[string]bool{
		"v --for a=2": true, "v --for a=1": false, "v --for id:web1": false, "v": false,
		"--delete --for a=2": false, "v --for a=2 --dry-run": false,
	} {
		got := run(t, nil, strings.Fields("set a/b f k "+rest)...)
		if <-writes; got.code != 0 || strings.Contains(got.stderr, "matches no live instance") != want {
			t.Errorf("%s: %+v", rest, got)
		}
	}
}

func TestOverridesListsEachKeyOnALine(t *testing.T) {
	serveOverrides(t, adminapi.Outcome{})
	got := strings.Join(strings.Fields(strings.ReplaceAll(run(t, nil, "overrides", "a/b").stdout, "\n", " | ")), " ")
	for _, row := range []string{
		"id:web1 item:k ******** own 0, and 1 below - - |", "a=1 f#1#m 5 own 2 - - |", "a=1 f#1#n 6 p/1/b 2 - - |",
		"a=1 item:k v own 2 2031-06-15 00:00:00", "a=2 file:f#1 (the whole file) p/1/b 0 - IDLE: has matched nobody",
	} {
		if !strings.Contains(got, row) {
			t.Errorf("want %q in %s", row, got)
		}
	}
}

func TestStatusSaysWhoGetsAndWhoMissesOverrides(t *testing.T) {
	serve(t, func(*http.Request) any {
		return adminapi.RollCall{Counts: adminapi.Counts{MissOverrides: 1}, Instances: []adminapi.Instance{
			{ID: "web1", Overrides: []string{"a=1", "id:web1"}}, {ID: "web2", MissesOverrides: "labels"},
		}}
	})
	got := run(t, nil, "status", "a/b", "--state", "misses-overrides").stdout
	for _, text := range []string{"1 may miss overrides", "OVERRIDES", "a=1,id:web1", "its labels were not known"} {
		if !strings.Contains(got, text) {
			t.Errorf("want %q in %s", text, got)
		}
	}
}
