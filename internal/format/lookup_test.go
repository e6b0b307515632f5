package format

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// namesToAsk returns a document's keys, and names near them that it may lack.
func namesToAsk(doc *Document) []string {
	names := map[string]bool{}
	const common = `a b c a.a a.b a.c b.a a.b.c a[0] a[1] [0] [1] [0].a #2 #2.a #3.a << a.<< . ["a"]`
	for name := range strings.FieldsSeq(common) {
		names[name] = true
	}
	for _, key := range doc.Keys {
		for _, suffix := range []string{"", "x", ".a", "[0]"} {
			names[key.Name+suffix] = true
		}
		for i, c := range key.Name {
			if c == '.' || c == '[' {
				names[key.Name[:i]], names[key.Name[i+1:]] = true, true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// checkKeyReader compares KeyReader with Parse and Lookup, and reports whether the file parses.
// If it does not, the reader only has to return.
func checkKeyReader(t testing.TB, f File, more ...string) bool {
	t.Helper()
	doc, err := f.Parse()
	if err != nil {
		for _, name := range append(more, "a", "a.b", "[0]") {
			NewKeyReader(name).Value(f)
		}
		return false
	}
	for _, name := range append(namesToAsk(doc), more...) {
		want, wantFound := doc.Lookup(name)
		got, found := NewKeyReader(name).Value(f)
		if got != want.Value || found != wantFound {
			t.Fatalf("%s %q: %q is %q, %v; want %q, %v", f.Format, f.Content, name, got, found, want.Value, wantFound)
		}
	}
	return true
}

// hostileFiles are valid, and hold text that looks like a key and is none, or keys that do not look like their names.
var hostileFiles = map[Format][]string{
	Properties: {
		"a=1\nb=x\\\na=2\n", "a=1\n# c\\\na=2\n", "b=x\\\\\na=2\n", "\\u0061=1\n\\b 2\n", "a\\\n  .b=1\n",
		"\\\n#a=1\n\\\n\na:2", "\f a\f1\rab=2\r\ra.b", "a=1\\", "a=1\n\\\n", "a\\ b\\=c=1\n=2\n", "a=1\nb=\\\r\n",
	},
	Env: {
		"a=1\nb=\"x\na=2\n\"\n", "a=1\nb='x\\'\na=2\n", "a=1\nb=\"x\\\"\na=2\n\"", "b=\"x\\\\\"\na=2\n",
		"export a=1\nexport a # a=\"\nexport =2\n", "# b=\"\na=1\n# \"\n", "b=x\"\na = 'y' # '\rc=\"\r\n\"",
	},
	INI: {
		"a=1\nb=\n  a=2\n", "b=1\n  a=2\n  c\n", "b=1\n  ; c\n  a\n\n  c\n", "b='1'\n  a\n", "b\n  a\n    c\n",
		"[a]\nb.c=1\n[a.b]\nc=2\n[a]\nb.c=3\n", "a.b=1\n[a]\nb=2\n", "b=\n  [a] ; c\n  b:2\r[ a ];x\rb=3",
	},
	JSON: {
		`{"a": {"b": 1}, "a": 2}`, `{"a": {"b": 1}, "\u0061": {}}`, `{"a.b": 1, "a": {"b": 2}}`, `1`, `{}`, `[[], {}]`,
		`{"b": ["\"]", "\\", ${rollcall:],[}], "a": ${rollcall:x,y}}`, `{"": {"": 1, "a": [2]}, "a[0]": 3, "[\"a": 4}`,
		`{"a": {"b.c": 1}, "a.b": {"c": 2}}`, `{"b": {"a": 1}, "a": "\ud800\n"}`,
	},
	JSONC: {
		"{\"b\": [/* ] \" */ 1, // ]\n], \"a\": 2,}", `/* {"a": 1} */ {"b": "/*", "a"/**/:/**/2/**/, "c": "*/"}`,
		"{\"a\": {\"b\": 1, // \"b\": 2\r}, \"c\": [/**/],} // }", `{"b": ${rollcall://}, "a": [1,],}`,
	},
	TOML: {
		"b = '''\na = 1\n[c]\n'''\nc = 2\n", "b = [\n[1],\n[[2]],\n]\na = []\nc = {}\n", "[a]\n[b]\n[a.b]\n",
		"[[a]]\n[[a.b]]\nc = 1\n[[a]]\n[[a.b]]\n[[a.b]]\nc = 2\n[a.c]\na = 3\n", "'a.b' = 1\n[a]\nb = 2\n",
		"[['a.b']]\nc = 1\n[[a.b]]\na = 2\n[['a.b']]\nb = 3\n", "\"\\u0061\" . b = 1979-05-27 07:32:00\n'' = true\n",
		"[['a.b'.c]]\na = 1\n[[a.'b.c']]\nb = 2\n", "[[a]]\n['a[0]'.b]\nc = 1\n[[a.b]]\nc = 2\n",
		"a = [${rollcall:]}, {b.c = \"${rollcall:#}\"}]\n${rollcall:k} = 1\n", "a = \"\"\"\r\nx\r\ny\"\"\"\r\n",
	},
	YAML: {
		"b: \"x\na: 1\n\"\nc: 'y''\na: 2'\n", "b: |\n  \"\n  a: 1\na: 2\nc: x\"\n", "b: x\n  \"y\na: 2\nc: x\"\n",
		"b: [x,\n\"]\", y'z, # ]\n {\"k\":\"}\"}]\na: 1\n", "a: |+\n  x\n\n\n# c\n\nb: >2\n    y\n   \nc: |+\n\n  ",
		"a:\n  b: |+\n\n  c: |\n    # x\n   # y\n", "a:\n- b: 1\n  c:\n  - - x\n    - y\n-\n- \n  z\nb:\n",
		"b: &x {a: 1}\na: *x\nc:\n  <<: *x\n  b: 2\n", "b: &x\n  a: {b: 1}\n<<: *x\na.b: 2\n",
		"a: &x 1\nb: &x 2\nc: *x\n",
		"'<<': {a: 1}\n", "!!merge b: {a: 1}\n", "b: &x a\n*x : 1\n", "- &x a: 1\n  b: 2\n- &y\n  a: 3\n",
		"? a\n: 1\n", "a: !!str\nb: !t\n  c: 1\nc:\n  !!str 2\n", "# c\n---\n---\na: 1\n--- # c\n- 2\n---\n",
		"a: 1\n...\n---\na: 2\n", "--- |\n a: 1\n--- x\n", "%TAG !e! tag:x,2000:\n---\na: !e!t 1\n",
		"'#2': {a: 1}\n---\na: 2",
		"a.b: 1\na:\n  b: 2\n", "a.b: {c.a: 1, c: {a: 2}}\n", "\"\\x61\": 1\n'b''': 2\n\"c\" : 3\n", "'': {a: 1}\n",
		"a:b: 1\na#c: 2\n", "a\t: 1\nb:\t2\n\t\nc:\n \t3\n", "a: 1\rb: 2\r", "  a: 1\n  ---: 2\n  b:\n  - 3\n",
		"${rollcall:a: #}: 1\nb: [${rollcall:]}, ${rollcall:北}]\na: 2\n", "a: ${rollcall:x #${rollcall:y}}\n",
		"b: x\u2028a\na: \U0010FFF1\n", "b: ${rollcall:x}\na: \"9\\x3527845000000\"\n",
		"{a: 1,\nb: 2}\n", "a:\n|\n b: 1\n", "b: &x:y [\"k\":\"]\"]\nc: [*x:y, ::1]\na: 1\n",
		"b: [\"k\":\"]\nc: 1\"]\na: 2\n", "b: &x 1\nc: [*x, '\na: 2']\n", "b: [&x ']\na: [']\n",
	},
}

func TestKeyReaderAgreesWithParseOnHostileFiles(t *testing.T) {
	for format, texts := range hostileFiles {
		for _, text := range texts {
			mustParse(t, fileOf(format, text))
			for _, variant := range []string{text, "\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n")} {
				checkKeyReader(t, fileOf(format, variant))
			}
			for end := range len(text) {
				checkKeyReader(t, fileOf(format, text[:end]))
			}
		}
	}
	for _, format := range []Format{XML, Text, Binary, "unknown"} {
		checkKeyReader(t, fileOf(format, "<a>a=1</a>"))
	}
}

func TestKeyReaderAgreesWithParseOnEditedFiles(t *testing.T) {
	for _, format := range structuredFormats {
		for variant, f := range savedAs(t, format, sample(t, format)) {
			r := rand.New(rand.NewPCG(5, uint64(len(variant))))
			for version := range 4 {
				checkKeyReader(t, f)
				f = mutated(t, r, f, 100*version)
			}
		}
	}
}

// lineParts are the choices for each part of a random line, from left to right.
var lineParts = map[Format][][]string{
	Properties: {
		{"", "", " ", "\f", "#", "!", "\\"}, {"a", "b", "a.b", "\\u0061", ""},
		{"=", " ", ":", ""}, {"1", "", "\\", "\\\\"},
	},
	Env: {
		{"", "", "", " ", "# ", "export "}, {"a=", "b=", "a.b = ", "a"},
		{"1", "", `"`, "'", `"x"`, `"x\"`, `"\\"`, `'x\'`, `x"`}, {"", "", ` # "`},
	},
	INI: {
		{"", "", " ", "  ", "\t"}, {"a", "b", "b.c", "c", "a.b", "[a]", "[a.b]", "; a", ""},
		{"", "", "=", "=1", ": 2", "='3'", " ; c"},
	},
	TOML: {{
		"[a]", "[[a]]", "[[a]]", "[a.b]", "[[a.b]]", "['a.b']", "[[b]]", "[b.a]", "a = 1", "b = {}",
		"b.c = 2", "c = []", "'b.c' = 3", "c = [1, {a = 2}]", "a = '''", "'''", "b = [", "]", "# c",
	}},
	YAML: {
		{"", "", "", "", " ", "  ", "  ", "    "},
		{"", "", "", "", "", "- ", "- ", "- - ", "-  "},
		{"a: ", "a: ", "b: ", "b: ", "c: ", "a.b: ", `"a": `, "'c' : ", "<<: ", "", "", ""},
		{
			"", "", "", "", "", "", "", "", "1", "2", "x y", "x'", `x"`, `"`, "'", `"q"`, `"\"`, "'q''",
			"|", "|+", ">-", "|2", "[", "]", "{", "}", "[]", "[1, 'x]']", "{a: 1}", `{"a":"`, "[x '", "x,",
			"&x", "&x 3", "&x {b: 4}", "*x", "!t", "---",
			"...", "? a", ": 5", "\t", "-", "${rollcall:a: '['}", "${rollcall: #]}",
		},
		{"", "", "", "", " ", " # c: \""},
	},
}

// randomLine returns a line that is valid only in some surroundings.
func randomLine(r *rand.Rand, format Format) string {
	var line strings.Builder
	for _, choices := range lineParts[format] {
		line.WriteString(pick(r, choices))
	}
	return line.String() + pick(r, []string{"\n", "\n", "\n", "\r\n"})
}

// Each file grows by lines at random places, and keeps those with which it still parses.
// Two go in at a time, so that one may close what the other opens.
func TestKeyReaderAgreesWithParseOnRandomLines(t *testing.T) {
	for format := range lineParts {
		for seed := range uint64(40) {
			r := rand.New(rand.NewPCG(seed, 6))
			var lines []string
			for try := 0; try < 80 && len(lines) < 12; try++ {
				longer := slices.Clone(lines)
				for range 1 + r.IntN(2) {
					longer = slices.Insert(longer, r.IntN(len(longer)+1), randomLine(r, format))
				}
				if checkKeyReader(t, fileOf(format, strings.Join(longer, ""))) {
					lines = longer
				}
			}
		}
	}
}

func TestKeyReaderGivesUpOnEndlessNesting(t *testing.T) {
	search := keySearch{key: "a"}
	if search.run(fileOf(YAML, strings.Repeat("- ", 10*maxDepth))) {
		t.Error("the search went past the depth limit")
	}
}

func FuzzKeyReader(f *testing.F) {
	for i, format := range structuredFormats {
		for _, text := range hostileFiles[format] {
			f.Add(uint8(i), text, "a.b")
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text, key string) {
		checkKeyReader(t, fileOf(structuredFormats[int(which)%len(structuredFormats)], text), key)
	})
}
