package bundle_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

func TestAnOverrideStandsInItsSelectorsFolder(t *testing.T) {
	for selector, folder := range map[string]string{
		"tier=web+zone=east": "tier=web+zone=east",
		"addr:10.1.0.0/16":   "addr%3A10.1.0.0%2F16",
		`k=%\<>"|?* 北.`:      "k=%25%5C%3C%3E%22%7C%3F%2A 北%2E",
		"._k=v":              "%2E_k=v",
	} {
		file := bundle.Entry{Kind: wire.File, Name: "conf/a.yaml@{" + selector + "}"}
		packed := must(bundle.Unzip(must(bundle.WriteZip(bundle.Scope{Entries: []bundle.Entry{file}}))))
		want := []string{".rollcall-for/" + folder + "/conf/a.yaml", bundle.Manifest}
		if diff := cmp.Diff(want, slices.Sorted(maps.Keys(packed))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOverridesRoundTripUnderPortableNames(t *testing.T) {
	selectors := []string{
		"zone=east", "addr:10.0.0.1", "addr:10.0.0.0/8+fd00::/8", "id:a:b", "k=" + strings.Repeat("/", 198),
	}
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune(`a0 .._%/\:<>"|?*#@北`)
	for range 100 {
		value := make([]rune, random.IntN(150))
		for i := range value {
			value[i] = alphabet[random.IntN(len(alphabet))]
		}
		selectors = append(selectors, "k="+string(value))
	}
	want := bundle.Scope{Keep: []string{"item:key@{id:web1}"}}
	for _, selector := range slices.Compact(slices.Sorted(slices.Values(selectors))) {
		name := must(wire.OverrideName("8/a.conf", selector))
		want.Entries = append(want.Entries,
			bundle.Entry{Kind: wire.File, Name: name, Content: []byte(selector), Format: "properties", Charset: "gbk"},
			bundle.Entry{Kind: wire.Item, Name: name, Content: []byte(selector)})
	}
	data, dir := must(bundle.WriteZip(want)), t.TempDir()
	for path := range must(bundle.Unzip(data)) {
		for part := range strings.SplitSeq(path, "/") {
			if strings.ContainsAny(part, `\:<>"|?*`) || strings.TrimRight(part, ". ") != part || len(part) > 255 {
				t.Errorf("%q does not check out everywhere", path)
			}
		}
	}
	must(0, bundle.Unpack(data, dir))
	anyOrder := cmpopts.SortSlices(func(a, b bundle.Entry) bool {
		return string(a.Kind)+a.Name < string(b.Kind)+b.Name
	})
	for _, got := range []bundle.Scope{must(bundle.ReadZip(data)), must(bundle.ReadDir(dir))} {
		if diff := cmp.Diff(want, got, anyOrder); diff != "" {
			t.Error(diff)
		}
	}
}

func TestSelectorsAreReadInAnySpelling(t *testing.T) {
	got := must(bundle.ReadDir(dirOf(t, files{
		".rollcall-for/zone=a + tier=web/a.conf":  "labels",
		".rollcall-for/id:b+a/a.conf":             "ids",
		".rollcall-for/addr:10.1.2.3%2f16/a.conf": "range",
		".rollcall-for/.DS_Store":                 "",
		"a.conf":                                  "all",
		bundle.Manifest: `
items:
  db.host@{id:b+a}: 0072
files:
  a.conf@{zone=a+tier=web}: {charset: gbk}
  dropped.yaml@{zone=a}: {format: yaml, charset: utf-8}
plain: ["file:a.conf@{id:b+a}"]
literal:
  - item:db.host@{id:b + a}
secrets: ["item:key@{id:b+a}"]
`,
	})))
	want := bundle.Scope{Keep: []string{"item:key@{id:a+b}"}, Entries: []bundle.Entry{
		{Kind: wire.File, Name: "a.conf", Content: []byte("all")},
		{Kind: wire.File, Name: "a.conf@{addr:10.1.0.0/16}", Content: []byte("range")},
		{Kind: wire.File, Name: "a.conf@{id:a+b}", Content: []byte("ids"), Plain: true},
		{Kind: wire.File, Name: "a.conf@{tier=web+zone=a}", Content: []byte("labels"), Charset: "gbk"},
		{Kind: wire.Item, Name: "db.host@{id:a+b}", Content: []byte("0072"), Literal: true},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestMisplacedOverridesAreRefused(t *testing.T) {
	for cause, contents := range map[string]files{
		`"a.yaml@{east}": write labels`:      {".rollcall-for/east/a.yaml": ""},
		"neither an address nor a range":     {".rollcall-for/addr%3Ahere/a.yaml": ""},
		"more than one selector":             {".rollcall-for/a=b/a.yaml@{c=d}": ""},
		"write / as %2F":                     {".rollcall-for/addr:10.0.0.0/8/a.yaml": ""},
		"write % as %25":                     {".rollcall-for/load=50%/a.yaml": ""},
		`a.yaml" is in no selector's folder`: {".rollcall-for/a.yaml": ""},
		`for" is in no selector's folder`:    {".rollcall-for": ""},
		"must be named .rollcall-for":        {".Rollcall-For/a=b/a.yaml": ""},
		"belongs at the top":                 {"conf/.rollcall-for/a=b/a.yaml": "", "a.yaml": ""},
		"is not read":                        {".rollcall-for/a=b/.rollcall.yaml": "", ".rollcall-for/a=b/a.yaml": ""},
		`both the override "a@{id:a+b}"`:     {".rollcall-for/id:a+b/a": "", ".rollcall-for/id%3Ab+a/a": ""},
		`both the override "a@{a=b}"`:        {".rollcall-for/a=b/a": "", "a@{a=b}": ""},
		"two spellings":                      {bundle.Manifest: "items:\n  k@{id:a+b}: 1\n  k@{id:b+a}: 2\n"},
		`"k@{id:}": an id is empty`:          {bundle.Manifest: "items:\n  k@{id:}: 1\n"},
		`"key@{=a}": labels are KEY=VALUE`:   {bundle.Manifest: "secrets: ['item:key@{=a}']\n"},
	} {
		_, err := bundle.ReadDir(dirOf(t, contents))
		wantRefusal(t, err, problem.Invalid, cause)
		_, err = bundle.ReadZip(zipOf(contents))
		wantRefusal(t, err, problem.Invalid, cause)
	}
}

func TestTheOverridesFolderIsNeitherAWrapperNorHidden(t *testing.T) {
	const override = ".rollcall-for/zone=east/a.yaml"
	want := files{"file:a.yaml@{zone=east}": "k: 1"}
	for _, wrapper := range []string{"", "shop/", "config/shop/"} {
		got := must(bundle.ReadZip(zipOf(files{wrapper + override: "k: 1"})))
		if diff := cmp.Diff(want, entriesOf(got)); diff != "" {
			t.Errorf("in %q: %s", wrapper, diff)
		}
	}
	tree := files{"shop/default/prod/" + override: "k: 1"}
	for _, scopes := range [][]bundle.NamedScope{
		must(bundle.ReadTreeDir(dirOf(t, tree))),
		must(bundle.ReadTreeZip(zipOf(tree))),
		must(bundle.ReadTreeZip(zipOf(files{"config/shop/default/prod/" + override: "k: 1"}))),
	} {
		if len(scopes) != 1 || scopes[0].Name != "shop/default/prod" || !maps.Equal(want, entriesOf(scopes[0].Scope)) {
			t.Errorf("got %+v", scopes)
		}
	}
	for _, above := range []string{"", "shop/", "shop/default/"} {
		tree := files{above + override: "", "shop/default/prod/a.yaml": ""}
		_, err := bundle.ReadTreeDir(dirOf(t, tree))
		wantRefusal(t, err, problem.Invalid, "not inside an app/version/env folder")
		_, err = bundle.ReadTreeZip(zipOf(tree))
		wantRefusal(t, err, problem.Invalid, "not inside an app/version/env folder")
	}
}
