package format

import (
	"fmt"
	"strings"
	"testing"
)

// ordinaryFile is a head, many numbered entries and a tail, with the name of a key in entry number n.
type ordinaryFile struct {
	name              string
	format            Format
	head, entry, tail string
	key               string
}

const yamlService = `# Service %[2]d
service%[2]d:
  host: "host-%[2]d.example.com" # quoted
  note: 'it''s 北京'
  password: ${rollcall:password}
  tags: [a, "b c"]
  ports:
  - 80
  - name: admin
    port: %[1]d
  script: |
    echo "%[2]d

`

var ordinaryFiles = []ordinaryFile{
	{"flat", Properties, "", "app.key%[2]d=value %[1]d\n", "", "app.key%d"},
	{"escapes", Properties, "", "# note\nkey%[2]d=\\u5317 %[1]d\nlist%[2]d=a,\\\n  b\n", "", "key%d"},
	{"flat", Env, "", "KEY%[2]d=\"value %[1]d\"\n", "", "KEY%d"},
	{"exports", Env, "", "# note\nexport KEY%[2]d=%[1]d # note\nNAME%[2]d='a b'\n", "", "KEY%d"},
	{"flat", INI, "[all]\n", "key%[2]d = value %[1]d\n", "", "all.key%d"},
	{"sections", INI, "", "; note\n[s%[2]d]\nport = %[1]d\nhost = \"a\"\ndeps =\n  one\n  two\n\n", "", "s%d.port"},
	{"flat", JSON, "{\n", "  \"key%[2]d\": \"value %[1]d\",\n", "  \"z\": 0\n}\n", "key%d"},
	{"list", JSON, `{"all":[`, `{"id":%[2]d,"tags":["a","b"],"port":%[1]d},`, "{}]}", "all[%d].port"},
	{"flat", TOML, "", "key%[2]d = \"value %[1]d\"\n", "", "key%d"},
	{"tables", TOML, "", "# note\n[all.s%[2]d]\nport = %[1]d\ntags = [\"a\", 'b']\n\n", "", "all.s%d.port"},
	{"list", TOML, "", "[[all]]\nid = %[2]d\nport = %[1]d\n\n", "", "all[%d].port"},
	{"flat", YAML, "---\n", "key%[2]d: value %[1]d # note\n", "", "key%d"},
	{"CRLF", YAML, "\uFEFF", "app.key%[2]d: \"value %[1]d\"\r\n", "", "app.key%d"},
	{"many roots", YAML, "", yamlService, "", "service%d.ports[1].port"},
	{"one root", YAML, "all:\n", strings.ReplaceAll("\n"+yamlService, "\n", "\n  ") + "\n", "", "all.service%d.host"},
	{"list", YAML, "all:\n", "  - id: %[2]d\n    port: %[1]d\n", "", "all[%d].port"},
	{"merges", YAML, "base: &base\n  a: 1\n", "s%[2]d:\n  <<: *base\n  port: %[1]d\n", "", "s%d.port"},
	{"documents", YAML, "", "---\nid: %[2]d\nport: %[1]d\n", "", "#%d.port"},
}

// ofSize returns the file at about the given size, and a key from its middle.
func (o ordinaryFile) ofSize(size int) (File, string) {
	entries := size / len(fmt.Sprintf(o.entry, 10_000, 10_000))
	return fileOf(o.format, o.head+repeated(entries, o.entry)+o.tail), fmt.Sprintf(o.key, entries/2)
}

func TestKeyReaderParsesLittleOfAnOrdinaryFile(t *testing.T) {
	for _, o := range ordinaryFiles {
		t.Run(string(o.format)+"/"+o.name, func(t *testing.T) {
			f, key := o.ofSize(64 << 10)
			doc := mustParse(t, f)
			for name, matches := range map[string]int{key: 1, "absent": 0} {
				want, _ := doc.Lookup(name)
				search := keySearch{key: name}
				if !search.run(f) {
					t.Fatalf("%s needs the full parse", name)
				}
				if search.matches != matches || search.value != want.Value {
					t.Errorf("%s: %d matches, %q; want %q", name, search.matches, search.value, want.Value)
				}
				const limit = 200
				if search.parsed > limit {
					t.Errorf("%s took a parse of %d bytes, and may take %d", name, search.parsed, limit)
				}
			}
		})
	}
}
