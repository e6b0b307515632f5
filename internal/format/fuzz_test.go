package format

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
)

// fuzzFormat checks that no input panics, that names are unique, and that an edit which is accepted reads back.
// isValid, if not nil, is another parser's verdict on the text.
func fuzzFormat(f *testing.F, format Format, isValid func([]byte) bool, seeds ...string) {
	if format.Structured() {
		seeds = append(seeds, sample(f, format.Family()))
	}
	for i, seed := range seeds {
		f.Add([]byte(seed), uint8(i), "a: 'b'\n")
	}
	f.Fuzz(func(t *testing.T, content []byte, which uint8, value string) {
		file := File{Format: format, Content: content}
		doc, err := file.Parse()
		if text := string(content); isValid != nil && utf8.Valid(content) && !strings.Contains(text, referenceStart) && !strings.HasPrefix(text, "\uFEFF") {
			if pastLimit := err != nil && strings.Contains(err.Error(), "limit"); !pastLimit && isValid(content) != (err == nil) {
				t.Fatalf("another parser disagrees; we say %v", err)
			}
		}
		if err != nil {
			if _, ok := errors.AsType[*Problem](err); !ok {
				t.Fatalf("%v is no *Problem", err)
			}
			return
		}
		if doc.Tree(); len(values(doc)) != len(doc.Keys) {
			t.Fatalf("two keys share a name: %v", doc.Keys)
		}
		if resolved, err := file.Resolve(func(string) (string, bool) { return value, true }); err == nil {
			mustParse(t, resolved)
		}
		if len(doc.Keys) == 0 {
			return
		}
		name := doc.Keys[int(which)%len(doc.Keys)].Name
		if edited, err := file.Edit(set(name, value)); err == nil {
			want := values(doc)
			want[name] = value
			for key, got := range values(mustParse(t, edited)) {
				if follows := doc.isAliased(key) && got == value; want[key] != got && !follows {
					t.Fatalf("after setting %q, %q is %q", name, key, got)
				}
			}
		}
		for _, edit := range []Edit{del(name), set(name+".new", value), set(name+"x", value)} {
			if edited, err := file.Edit(edit); err == nil {
				if overlaid, err := Overlay(file, edited); err == nil {
					mustParse(t, overlaid)
				}
			}
		}
	})
}

func FuzzProperties(f *testing.F) { fuzzFormat(f, Properties, nil, "a ${rollcall:x}\\\n \\u0041") }

func FuzzEnv(f *testing.F) { fuzzFormat(f, Env, nil, "A=$B${rollcall:x}\nC='${rollcall:x}'") }

func FuzzINI(f *testing.F) { fuzzFormat(f, INI, nil, "[a]\nb.c=${rollcall:x}\n[a.b]\nc='1'") }

func FuzzMySQLINI(f *testing.F) {
	fuzzFormat(f, MySQLINI, nil, "[a]\nb='${rollcall:x}\\s' # c\nb\n!include x")
}

func FuzzPHPINI(f *testing.F) {
	fuzzFormat(f, PHPINI, nil, "a[]=${A} \"${rollcall:x}\\\"\" 'b' ; c\nb=${rollcall:x}")
}

func FuzzPythonINI(f *testing.F) { fuzzFormat(f, PythonINI, nil, "[a]\nb=%(c)s%%\n\n ${rollcall:x}") }

func FuzzJSON(f *testing.F) {
	fuzzFormat(f, JSON, json.Valid, `[${rollcall:x}, "\ud800", -1.5e3, {"a.b": 1, "a": {"b": 2}}]`)
}

func FuzzXML(f *testing.F) {
	fuzzFormat(f, XML, nil, `<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "">]><a b="${rollcall:x}">&e;<![CDATA[${rollcall:x}]]></a>`)
}

func FuzzYAML(f *testing.F) {
	fuzzFormat(f, YAML, nil, "a: &a !t {b: ${rollcall:x}}\nc:\n  <<: *a\n? d\n: [e: 1]\n---\n- |2+\n   ${rollcall:x}\n", "? a\n&k b: !!str\n...\n")
}

func FuzzTOML(f *testing.F) {
	fuzzFormat(f, TOML, func(content []byte) bool { return toml.Unmarshal(content, new(map[string]any)) == nil },
		"a = [${rollcall:x}, 1e3, 07:32:00]\n", "[a.b.c]\n[a]\nb.d = 1\n[[e.f]]\n[e]\ng.h = {}\n")
}
