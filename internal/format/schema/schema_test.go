package schema

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/internal/format"
)

func check(t *testing.T, schema string, f format.Format, text string) []format.Problem {
	t.Helper()
	s, err := Compile([]byte(schema))
	if err != nil {
		t.Fatal(err)
	}
	doc, err := format.File{Format: f, Content: []byte(text)}.Parse()
	if err != nil {
		t.Fatal(err)
	}
	return s.Check(f, doc)
}

const (
	nested = `{"type": "object", "required": ["pool"], "properties": {"pool": {"type": "object", "required": ["max"], "additionalProperties": false,
		"properties": {"max": {"type": "integer", "maximum": 100}, "lazy": {"type": "boolean"}, "name": {"type": "string"}}},
		"ports": {"type": "array", "items": {"type": "integer"}, "maxItems": 2}}}`
	flat = `{"required": ["pool.max"], "additionalProperties": false,
		"properties": {"pool.max": {"type": "integer", "maximum": 100}, "pool.lazy": {"type": "boolean"}, "pool": {"type": "string"}}}`
	indirect = `{"$defs": {"port": {"allOf": [{"type": "integer"}, {"minimum": 1}]}}, "properties": {"port": {"$ref": "#/$defs/port"},
		"size": {"anyOf": [{"type": "integer", "maximum": 5}, {"enum": ["auto", "99"]}]}, "level": {"enum": [1, 2]}, "code": {"enum": ["1"]},
		"tls": {"const": true}, "ratio": {"maximum": 1}},
		"if": {"properties": {"tls": {"const": true}}, "required": ["tls"]}, "then": {"required": ["cert"]}}`
)

func TestViolationsAreReportedByKeyAndLine(t *testing.T) {
	for name, c := range map[string]struct {
		schema string
		format format.Format
		text   string
		want   []string
	}{
		"valid YAML":                  {nested, format.YAML, "pool:\n  max: 0x10\n  lazy: true\n", nil},
		"YAML":                        {nested, format.YAML, "a: 1\npool:\n  max: 101\n  odd: 1\nports:\n- 1\n- x\n- 3\n", []string{"3 pool.max", "4 pool.odd", "5 ports", "7 ports[1]"}},
		"missing key at its parent":   {nested, format.YAML, "a: 1\npool:\n  # note\n  lazy: true\n", []string{"2 pool.max"}},
		"missing in an empty file":    {nested, format.YAML, "", []string{"1 pool"}},
		"each YAML document":          {nested, format.YAML, "pool: {max: 1}\n---\npool: {max: 101}\n---\n", []string{"3 #2.pool.max"}},
		"through an alias":            {nested, format.YAML, "a: &a {max: 101}\npool: *a\n", []string{"2 pool.max"}},
		"typed formats do not coerce": {nested, format.JSON, "{\"pool\": {\n\"max\": \"5\"}}", []string{"2 pool.max"}},
		"huge numbers":                {nested, format.JSON, `{"pool": {"max": 1e999999999}}`, []string{"1 pool.max"}},
		"infinity":                    {nested, format.TOML, "[pool]\nmax = inf\n", []string{"2 pool.max"}},
		"TOML":                        {nested, format.TOML, "\n[pool]\nname = 1\n", []string{"2 pool.max", "3 pool.name"}},
		"flat file, nested schema":    {nested, format.Properties, "pool.max=5\npool.lazy=TRUE\npool.name=007\nports[0]=1\nports[1]=2\n", nil},
		"the same, broken":            {nested, format.Properties, "pool.max=x\npool.a.b=1\nports[0]=1\nports[1]=1.5\n", []string{"1 pool.max", "2 pool.a.b", "4 ports[1]"}},
		"a list with a gap":           {nested, format.Properties, "pool.max=5\nports[999999999]=1\n", []string{"2 ports"}},
		"flat file, flat schema":      {flat, format.Properties, "pool=main\npool.max=100\npool.lazy=false\n", nil},
		"flat schema, broken":         {flat, format.Properties, "pool.lazy=maybe\npool.odd=1\n", []string{"1 pool.lazy", "1 pool.max", "2 pool.odd"}},
		"INI, nested schema":          {nested, format.INI, "[pool]\nmax = 101\n", []string{"2 pool.max"}},
		"INI, flat schema":            {flat, format.INI, "[pool]\nmax = 101\n", []string{"2 pool.max"}},
		"INI, a list of one line":     {nested, format.MySQLINI, "ports = x\n[pool]\nmax = 1\nlazy\n", []string{"1 ports"}},
		"INI, repeated keys":          {nested, format.INI, "ports=1\nports=x\n[pool]\nmax=102\nmax=101\n", []string{"2 ports[1]", "5 pool.max[1]"}},
		"indirect types":              {indirect, format.Env, "port=80\nsize=99\nlevel=2\ncode=1\ntls=true\ncert=x\nratio=0.5\n", nil},
		"indirect types, broken":      {indirect, format.Env, "port=0\nsize=6\nlevel=3\ntls=true\nratio=2\n", []string{"1 cert", "1 port", "2 size", "3 level", "5 ratio"}},
		"maps of objects": {`{"additionalProperties": {"properties": {"max": {"type": "integer"}}}}`, format.Properties,
			"a.max=1\nb.max=x\n", []string{"2 b.max"}},
		"patterns on flat names": {`{"patternProperties": {"\\.port$": {"type": "integer"}}}`, format.Properties,
			"a.b.port=1\nc.port=x\n", []string{"2 c.port"}},
		"key names": {`{"properties": {"a": {"propertyNames": {"maxLength": 2}}}}`, format.YAML, "a:\n  ok: 1\n  long: 2\n", []string{"3 a.long"}},
		"no keys":   {nested, format.Text, "hello", []string{"0 "}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			problems := check(t, c.schema, c.format, c.text)
			for _, p := range problems {
				got = append(got, fmt.Sprintf("%d %s", p.Line, p.Key))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("%s\n%+v", diff, problems)
			}
		})
	}
}

func TestSafeCausesHoldNoTextOfTheFile(t *testing.T) {
	problems := check(t, `{"additionalProperties": false, "properties": {"a": {"pattern": "^x"}, "b": {"maximum": 1}, "c": {"enum": ["x"]},
		"d": {"anyOf": [{"pattern": "^x"}, {"type": "integer"}]}, "e": {"not": {"type": "string"}}}}`,
		format.Properties, "a=hunter\nb=777\nc=hunter\nd=hunter\ne=hunter\nhunter=1\n")
	if len(problems) != 6 || !strings.Contains(problems[0].Message, "hunter") {
		t.Fatalf("got %+v", problems)
	}
	for _, p := range problems {
		if p.Safe == "" || strings.Contains(p.Safe, "hunter") || strings.Contains(p.Safe, "777") {
			t.Errorf("unsafe cause %q", p.Safe)
		}
	}
}

func TestSchemasLoadNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema was fetched") }))
	defer server.Close()
	path := filepath.Join(t.TempDir(), "other.json")
	if err := os.WriteFile(path, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, keyword := range []string{"$ref", "$schema"} {
		for _, target := range []string{server.URL + "/other.json", "file://" + path} {
			if _, err := Compile(fmt.Appendf(nil, "{%q: %q}", keyword, target)); err == nil || !strings.Contains(err.Error(), "load nothing") {
				t.Errorf("%s %s: got %v", keyword, target, err)
			}
		}
	}
	if _, err := Compile([]byte("\xef\xbb\xbf" + `{"$schema": "http://json-schema.org/draft-07/schema#"}`)); err != nil {
		t.Errorf("a standard draft, saved with a BOM: %v", err)
	}
}

func TestBadSchemasAreRefused(t *testing.T) {
	doubling := `{"$ref": "#/$defs/d0", "$defs": {`
	for i := range 40 {
		doubling += fmt.Sprintf(`"d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]},`, i, i+1)
	}
	for text, want := range map[string]string{
		"{\n\"type\": }":         "line 2, column 9",
		`{"type": "whole"}`:      "not valid",
		`{"$ref": "other.json"}`: `"other.json"`,
		doubling + `"d40": {}}}`: "10,000",
	} {
		if _, err := Compile([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %q", text, err, want)
		}
	}
}
