package bundle_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

type files = map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func zipWith(fill func(*zip.Writer)) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	fill(w)
	must(0, w.Close())
	return data.Bytes()
}

func zipOf(contents files) []byte {
	return zipWith(func(w *zip.Writer) {
		for _, name := range slices.Sorted(maps.Keys(contents)) {
			must(must(w.Create(name)).Write([]byte(contents[name])))
		}
	})
}

func dirOf(t *testing.T, contents files) string {
	dir := t.TempDir()
	for name, content := range contents {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return dir
}

func entriesOf(edit bundle.Scope) files {
	entries := files{}
	for _, change := range edit.Entries {
		entries[string(change.Kind)+":"+change.Name] = string(change.Content)
	}
	return entries
}

func wantRefusal(t *testing.T, err error, code problem.Code, text string) {
	t.Helper()
	if !problem.Is(err, code) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %s with %q", err, code, text)
	}
}

func TestExportRoundTripsExactly(t *testing.T) {
	values := []string{"", "0072", "NO", "1.10", "null", "~", " padded ", "a: b # c", "line\r\nline\n", "${rollcall:x}", "'\"\\", "\x00\x1b\x7f\u0085\u2028\ufeff😀\U000e0001"}
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("a0 .:#-[]{}&*!|>'\"%@`\\\n\r\t$é北\u00a0")
	for range 500 {
		value := make([]rune, random.IntN(12))
		for i := range value {
			value[i] = alphabet[random.IntN(len(alphabet))]
		}
		values = append(values, string(value))
	}
	want := bundle.Scope{Extends: &[]string{"common/default/prod"}, Keep: []string{"file:tls/key.pem", "item:db.password"}, Entries: []bundle.Entry{
		{Kind: wire.File, Name: "conf/empty.txt", Content: []byte{}, Format: "text", Charset: "utf-8"},
		{Kind: wire.File, Name: "conf/北京.conf", Content: []byte("city=\xb1\xb1\xbe\xa9\r\n"), Format: "properties", Charset: "gbk"},
	}}
	items := files{"a": "parent", "a.b": "child", "a[0]": "index", "<<": "merge", "0072": "number", "x: #y": "odd", "${rollcall:k}": "reference"}
	for i, value := range values {
		items[fmt.Sprint("v", i)] = value
	}
	for _, name := range slices.Sorted(maps.Keys(items)) {
		want.Entries = append(want.Entries, bundle.Entry{Kind: wire.Item, Name: name, Content: []byte(items[name])})
	}
	data, dir := must(bundle.WriteZip(want)), filepath.Join(t.TempDir(), "new")
	must(0, bundle.Unpack(data, dir))
	for _, got := range []bundle.Scope{must(bundle.ReadZip(data)), must(bundle.ReadDir(dir))} {
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestManifestValuesAreReadAsWritten(t *testing.T) {
	const text = "extends: common/prod\nitems:\n  branch: 0072\n  country: NO\n  ver: 1.10\n  id: 9007199254740993\n  none: null\n  blank:\n  db.host: a # note\n"
	want := files{"item:branch": "0072", "item:country": "NO", "item:ver": "1.10", "item:id": "9007199254740993", "item:none": "null", "item:blank": "", "item:db.host": "a"}
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + strings.TrimSpace(text)} {
		edit := must(bundle.ReadDir(dirOf(t, files{bundle.Manifest: saved})))
		if diff := cmp.Diff(want, entriesOf(edit)); diff != "" || !slices.Equal(*edit.Extends, []string{"common/prod"}) {
			t.Errorf("%q: extends %v, %s", saved, *edit.Extends, diff)
		}
	}
}

func TestManifestTellsNoParentsFromSilence(t *testing.T) {
	for text, clears := range map[string]bool{"": false, "# nothing\n": false, "---\n": false, "{}": false, "items:\n": false, "extends: []": true, "extends:": true} {
		edit, err := bundle.ReadZip(zipOf(files{bundle.Manifest: text}))
		if err != nil || (edit.Extends != nil) != clears || clears && len(*edit.Extends) > 0 {
			t.Errorf("%q: %v, %v", text, edit.Extends, err)
		}
	}
}

func TestAManifestSaysWhatIsPlainOrLiteral(t *testing.T) {
	manifest := "plain: [file:a]\nliteral: [file:b, item:a]\nitems: {a: x}\n"
	var got []string
	for _, entry := range must(bundle.ReadZip(zipOf(files{bundle.Manifest: manifest, "a": "", "b": ""}))).Entries {
		got = append(got, fmt.Sprintf("%s:%s %t %t", entry.Kind, entry.Name, entry.Plain, entry.Literal))
	}
	if diff := cmp.Diff([]string{"file:a true false", "file:b false true", "item:a false true"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadManifestsAreRefusedByCause(t *testing.T) {
	for text, cause := range map[string]string{
		"itmes: {a: 1}":                       `unknown setting "itmes"`,
		"version: 2\nnovel: x":                `version "2"`,
		"files: {a.txt: {encoding: gbk}}":     `unknown setting "encoding"`,
		"files: {a.txt: {format: excel}}":     `unknown format "excel"`,
		"files: {b.txt: {charset: gbk}}":      `"b.txt", which is not there`,
		"items:\n  db:\n    host: a":          `item "db" must be one value`,
		"items: [a]":                          "items must be a mapping",
		"items:\n  a: 1\n  a: 2":              "3",
		"- a":                                 "must be a mapping",
		"extends: [prod]":                     "not app/version/env",
		"secrets: [hunter2]":                  "names only",
		"secrets: ['file:a.txt']":             "its content is here too",
		"items: {a: 1}\n---\nitems: {b: 2}\n": "one document",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := bundle.ReadZip(zipOf(files{bundle.Manifest: text, "a.txt": "x"}))
			wantRefusal(t, err, problem.Invalid, cause)
		})
	}
}

func TestZipsAsPeopleMakeThem(t *testing.T) {
	want := files{"file:app.yaml": "a: 1", "file:conf/db.ini": "[db]"}
	for name, contents := range map[string]files{
		"flat":    {"app.yaml": "a: 1", "conf/": "", "conf/db.ini": "[db]", ".git/config": "x"},
		"dotted":  {"./app.yaml": "a: 1", "./conf/db.ini": "[db]"},
		"macOS":   {"shop/app.yaml": "a: 1", "shop/conf/db.ini": "[db]", "shop/.DS_Store": "x", "__MACOSX/shop/._app.yaml": "x"},
		"Windows": {`shop\`: "", `shop\app.yaml`: "a: 1", `shop\conf\db.ini`: "[db]", `shop\Thumbs.db`: "x"},
		"deep":    {"home/me/shop/app.yaml": "a: 1", "home/me/shop/conf/db.ini": "[db]", "home/me/shop/.rollcall.yaml": ""},
	} {
		if diff := cmp.Diff(want, entriesOf(must(bundle.ReadZip(zipOf(contents))))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	kept := entriesOf(must(bundle.ReadZip(zipOf(files{bundle.Manifest: "", "conf/db.ini": "[db]"}))))
	if kept["file:conf/db.ini"] == "" {
		t.Errorf("a folder beside the manifest is part of the names, but got %v", kept)
	}
}

func TestHostileZipsAreRefusedInLittleMemory(t *testing.T) {
	declared := func(count int, size uint64) []byte {
		return zipWith(func(w *zip.Writer) {
			for i := range count {
				must(w.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i), Method: zip.Deflate, UncompressedSize64: size}))
			}
		})
	}
	bomb := zipOf(files{"bomb": strings.Repeat("0", 12<<20)})
	understated := zipWith(func(w *zip.Writer) {
		file := must(zip.NewReader(bytes.NewReader(bomb), int64(len(bomb)))).File[0]
		file.UncompressedSize64 = 10
		must(0, w.Copy(file))
	})
	link := &zip.FileHeader{Name: "link"}
	link.SetMode(fs.ModeSymlink)
	for _, c := range []struct {
		data  []byte
		code  problem.Code
		cause string
	}{
		{zipOf(files{"a/../../x": ""}), problem.Invalid, "leaves"},
		{zipOf(files{`..\x`: ""}), problem.Invalid, "leaves"},
		{zipOf(files{"/etc/x": ""}), problem.Invalid, "leaves"},
		{zipOf(files{`C:\x`: ""}), problem.Invalid, "leaves"},
		{zipOf(files{"a/b": "", `a\b`: ""}), problem.Invalid, "twice"},
		{zipOf(files{"a\x1b": ""}), problem.Invalid, "control"},
		{zipOf(files{"\xb1\xb1": ""}), problem.Invalid, "not UTF-8"},
		{zipOf(files{"a/.rollcall.yaml": "", "b/.rollcall.yaml": ""}), problem.Invalid, "scope inside a scope"},
		{zipOf(files{".DS_Store": ""}), problem.Invalid, "no file"},
		{zipWith(func(w *zip.Writer) { must(w.CreateHeader(link)) }), problem.Invalid, "link"},
		{zipWith(func(w *zip.Writer) { must(w.CreateHeader(&zip.FileHeader{Name: "a", Flags: 1})) }), problem.Invalid, "password"},
		{[]byte("<html>"), problem.Invalid, "not a zip"},
		{bomb[:len(bomb)/2], problem.Invalid, "cut short"},
		{understated, problem.Invalid, "cannot read"},
		{bomb, problem.TooLarge, "10 MiB"},
		{declared(1, 1<<63), problem.TooLarge, "10 MiB"},
		{declared(7, wire.MaxFileSize), problem.TooLarge, "64 MiB"},
		{declared(wire.MaxEntries+1, 0), problem.TooLarge, "5000"},
		{declared(100001, 0), problem.TooLarge, "files"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := bundle.ReadZip(c.data)
		runtime.ReadMemStats(&after)
		wantRefusal(t, err, c.code, c.cause)
		if used := after.TotalAlloc - before.TotalAlloc; used > 8<<20 {
			t.Errorf("refusing with %q took %d bytes", err, used)
		}
	}
}

func TestFoldersPublishNeitherRepositoriesNorLinks(t *testing.T) {
	dir := dirOf(t, files{"a.txt": "a", ".env": "A=1", ".git/config": "x", "sub/.git": "gitdir: x", "sub/.gitkeep": ""})
	if diff := cmp.Diff(files{"file:a.txt": "a", "file:.env": "A=1"}, entriesOf(must(bundle.ReadDir(dir)))); diff != "" {
		t.Error(diff)
	}
	must(0, os.Symlink("a.txt", filepath.Join(dir, "b.txt")))
	_, err := bundle.ReadDir(dir)
	wantRefusal(t, err, problem.Invalid, `"b.txt" is a link`)
}

func TestUnpackStaysInItsFolder(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(0, os.Symlink(outside, filepath.Join(dir, "conf")))
	if err := bundle.Unpack(zipOf(files{".git/hooks/pre-commit": "x", "conf/a": "x"}), dir); err == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Errorf("followed a link out of the folder: %v", err)
	}
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		t.Error("wrote into .git")
	}
}

func TestTreesAreReadFromFoldersAndZips(t *testing.T) {
	tree := files{
		"README.md": "x", "LICENSE": "x", ".github/workflows/ci/run.yml": "x", "shop/README.md": "x",
		"shop/1.0/prod/.rollcall.yaml": "items: {a: 1}", "shop/1.0/prod/conf/a.txt": "a", "shop/1.0/qa/.env": "A=1",
	}
	wrapped, oneApp := files{}, files{}
	for name, content := range tree {
		wrapped["config-main/"+name] = content
		if strings.HasPrefix(name, "shop/") {
			oneApp[name] = content
		}
	}
	want := map[string]files{"shop/1.0/prod": {"item:a": "1", "file:conf/a.txt": "a"}, "shop/1.0/qa": {"file:.env": "A=1"}}
	for i, scopes := range [][]bundle.NamedScope{
		must(bundle.ReadTreeDir(dirOf(t, tree))), must(bundle.ReadTreeZip(zipOf(tree))), must(bundle.ReadTreeZip(zipOf(wrapped))), must(bundle.ReadTreeZip(zipOf(oneApp))),
	} {
		got := map[string]files{}
		for _, scope := range scopes {
			got[scope.Name] = entriesOf(scope.Scope)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%d: %s", i, diff)
		}
	}
}

func TestMisshapenTreesAreRefusedByCause(t *testing.T) {
	for cause, tree := range map[string]files{
		"shop/default/prod/":     {"shop/prod/app.yaml": ""},
		"does not name a scope":  {"my shop/1/prod/app.yaml": ""},
		"no app/version/env":     {"app.yaml": ""},
		"may be an app or a":     {"config/shop/1/prod/app.yaml": ""},
		"shop/1/prod/.rollcall.": {"shop/1/prod/.rollcall.yaml": "nonsense: 1"},
		"must be named":          {"shop/1/prod/.rollcall.yml": "items: {a: 1}"},
	} {
		_, err := bundle.ReadTreeZip(zipOf(tree))
		wantRefusal(t, err, problem.Invalid, cause)
	}
}
