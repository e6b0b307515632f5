package format

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var structuredFormats = []Format{Properties, YAML, JSON, JSONC, TOML, Env, INI}

func fileOf(f Format, text string) File { return File{Format: f, Content: []byte(text)} }

func sample(t testing.TB, f Format) string {
	t.Helper()
	content, err := os.ReadFile("testdata/sample." + string(f))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func mustParse(t testing.TB, f File) *Document {
	t.Helper()
	doc, err := f.Parse()
	if err != nil {
		t.Fatalf("%v in\n%.2000s", err, f.Content)
	}
	return doc
}

func values(doc *Document) map[string]string {
	all := map[string]string{}
	for _, key := range doc.Keys {
		all[key.Name] = key.Value
	}
	return all
}

func set(key, value string) Edit { return Edit{Key: key, Value: value} }

func del(key string) Edit { return Edit{Key: key, Delete: true} }

func lookupIn(items map[string]string) func(string) (string, bool) {
	return func(key string) (string, bool) {
		value, ok := items[key]
		return value, ok
	}
}

func wantProblem(t testing.TB, err error, cause string) Problem {
	t.Helper()
	problem, ok := errors.AsType[*Problem](err)
	if !ok || !strings.Contains(problem.Message, cause) || problem.Safe == "" {
		t.Fatalf("got error %v, want a *Problem that says %q", err, cause)
	}
	return *problem
}

func wantContent(t testing.TB, got File, err error, want string) {
	t.Helper()
	if err != nil || string(got.Content) != want {
		t.Errorf("got %q, %v\nwant %q", got.Content, err, want)
	}
}
