package format

import "testing"

func TestEditsChangeOnlyTheirOwnText(t *testing.T) {
	for _, c := range []struct {
		name       string
		format     Format
		text, want string
		edits      []Edit
	}{
		{"escapes elsewhere stay", Properties, "dir=C:\\\\new\\\\tmp\nx=1\n", "dir=C:\\\\new\\\\tmp\nx=2\n", []Edit{set("x", "2")}},
		{"continuation", Properties, "zones=east,\\\n   west\nmy\\ key : 7\nbare\n", "zones=all\nmy\\ key : 7\nbare\n", []Edit{set("zones", "all")}},
		{"bare key", Properties, "bare\n", "bare=1\n", []Edit{set("bare", "1")}},
		{"separator and line end", Properties, "a = 1\r\n", "a = 1\r\nb\\ c = \\ 2\r\n", []Edit{set("b c", " 2")}},
		{"no final newline", Properties, "a=1", "a=1\nb=2", []Edit{set("b", "2")}},
		{"duplicates go together", Properties, "a=1\nb=2\na=3\n", "b=2\n", []Edit{del("a")}},
		{"escaped scripts stay escaped", Properties, "a=\\u5317", "a=\\u4EAC", []Edit{set("a", "京")}},
		{"first document", Properties, profiles, "db=base\ny=1\n#---\n" + onProfile + "=dev\ndb=dev\n", []Edit{set("y", "1")}},
		{"each document", Properties, profiles, "db=1\n#---\n" + onProfile + "=dev\ndb=2\nz=3\n",
			[]Edit{set("db", "1"), set("#2.db", "2"), set("#2.z", "3")}},
		{"separator stays one", Properties, "# c\n" + profiles, "# c\n\n#---\n" + onProfile + "=dev\ndb=dev\n", []Edit{del("db")}},
		{"no comment comes below a separator", Properties, "#---\na=1\n# c\n" + onProfile + "=dev\n", "# c\n\n#---\n" + onProfile + "=dev\n", []Edit{del("#2.a")}},
		{"separator as decoration", Properties, "a=1\n#---\nb=2\n", "a=1\n#---\nb=3\nc=4\n", []Edit{set("b", "3"), set("c", "4")}},
		{"same value", Properties, "a=\\u0041", "a=\\u0041", []Edit{set("a", "A")}},

		{"types and quotes stay", YAML, "a: 8080 # c\nb: \"1\"\nc: 'x'\nd: word\ne: true\n", "a: 9090 # c\nb: \"2\"\nc: 'it''s'\nd: \"12\"\ne: false\n",
			[]Edit{set("a", "9090"), set("b", "2"), set("c", "it's"), set("d", "12"), set("e", "false")}},
		{"doubtful scalars", YAML, "a: SE\nb: yes\nc: 0644\nd: 1\ne: 1.9\n", "a: \"NO\"\nb: no\nc: 0755\nd: \"0072\"\ne: 1.10\n",
			[]Edit{set("a", "NO"), set("b", "no"), set("c", "0755"), set("d", "0072"), set("e", "1.10")}},
		{"missing parents", YAML, "a:\n    b: 1\n# end\n", "a:\n    b: 1\n    c:\n        d:\n            - e: 2\n# end\n", []Edit{set("a.c.d[0].e", "2")}},
		{"below a null", YAML, "a: # c\nb: ~\n", "a: # c\n  x: 1\nb:\n  - 2\n", []Edit{set("a.x", "1"), set("b[0]", "2")}},
		{"dotted siblings", YAML, "pool.max: 1\n", "pool.max: 2\npool.min: 0\n", []Edit{set("pool.max", "2"), set("pool.min", "0")}},
		{"map of dotted keys", YAML, "labels:\n  k8s.io/name: a\n", "labels:\n  k8s.io/name: a\n  example.com/team: b\n", []Edit{set("labels.example.com/team", "b")}},
		{"placeholder has no type", YAML, "port: ${PORT:8080}\n", "port: 9090\n", []Edit{set("port", "9090")}},
		{"exact name", YAML, "hosts:\n  a: 1\n", "hosts:\n  a: 1\n  b.example: 2\n", []Edit{set(`hosts["b.example"]`, "2")}},
		{"last key of a map", YAML, "a: # c\n  b: 1\nz: 1\n", "a: {} # c\nz: 1\n", []Edit{del("a.b")}},
		{"last key of the file", YAML, "# c\na: 1\n", "# c\n", []Edit{del("a")}},
		{"whole map", YAML, "a:\n  b: 1\n  c: 2\nz: 1\n", "z: 1\n", []Edit{del("a")}},
		{"first key of an item", YAML, "- a: 1\n  b: 2\n- c: 3\n", "- b: 2\n- {}\n", []Edit{del("[0].a"), del("[1].c")}},
		{"indexes hold for one call", YAML, "l: [a, b, c]\n", "l: [x, d]\n", []Edit{del("l[0]"), del("l[1]"), set("l[2]", "x"), set("l[3]", "d")}},
		{"block scalar", YAML, "a: | # c\n   x\nb: 1\n", "a: |- # c\n   y\n\n   z\nb: 1\n", []Edit{set("a", "y\n\nz")}},
		{"after a last block scalar", YAML, "a: |\n  x", "a: |-\n  x\nb: 1", []Edit{set("b", "1")}},
		{"after kept blank lines", YAML, "a: |+\n  x\n\n", "a: |+\n  x\n\nb: 1\n", []Edit{set("b", "1")}},
		{"empty file", YAML, "", "a:\n  b: x\n", []Edit{set("a.b", "x")}},
		{"documents", YAML, "a: 1\n---\na: 2\n---\n", "{}\n---\na: 3\n---\nb: 4\n", []Edit{del("a"), set("#2.a", "3"), set("#3.b", "4")}},
		{"anchor and tag stay", YAML, "a: &x !vault old\nb: !!int 1\n", "a: &x !vault new\nb: x\n", []Edit{set("a", "new"), set("b", "x")}},
		{"override of a merged key", YAML, "d: &d\n  x: 1\np:\n  <<: *d\n", "d: &d\n  x: 1\np:\n  <<: *d\n  x: 2\n", []Edit{set("p.x", "2")}},
		{"aliases follow their anchor", YAML, "k: &k 1\nu: *k\n", "k: &k 2\nu: *k\n", []Edit{set("k", "2")}},
		{"merges follow their anchor", YAML, "d: &d\n  x: 1\n  z: 1\np:\n  <<: *d\n", "d: &d\n  x: 2\n  n1: 3\np:\n  <<: *d\n",
			[]Edit{set("d.x", "2"), del("d.z"), set("d.n1", "3")}},
		{"alias itself", YAML, "a: &x 1\nb: *x\n", "a: &x 1\nb: 2\n", []Edit{set("b", "2")}},
		{"flow key with no value", YAML, "{a, b: }", "{a: 1, b: 2 }", []Edit{set("a", "1"), set("b", "2")}},
		{"value becomes a map", YAML, "a: 1\nb: 2\n", "a:\n  c: 3\nb: 2\n", []Edit{del("a"), set("a.c", "3")}},

		{"types stay", JSON, `{"a":1,"b":"1","c":2}`, `{"a":2,"b":"2","c":"x","d":true}`, []Edit{set("a", "2"), set("b", "2"), set("c", "x"), set("d", "true")}},
		{"missing parents", JSON, "{\n\t\"a\": 1\n}\n", "{\n\t\"a\": 1,\n\t\"b\": {\n\t\t\"c\": \"0072\"\n\t}\n}\n", []Edit{set("b.c", "0072")}},
		{"last member", JSON, "{\n  \"a\": 1,\n  \"b\": 2\n}", "{\n  \"a\": 1\n}", []Edit{del("b")}},
		{"only member", JSON, "{\"o\": {\n  \"a\": 1\n}}", `{"o": {}}`, []Edit{del("o.a")}},
		{"empty file", JSON, "", "{\n  \"a\": 1\n}\n", []Edit{set("a", "1")}},
		{"reference for a number", JSON, `{"a": 1, "b": "x"}`, `{"a": ${rollcall:n}, "b": "${rollcall:n}"}`, []Edit{set("a", "${rollcall:n}"), set("b", "${rollcall:n}")}},

		{"types stay", TOML, "a = 0x1F # c\nb = '1'\nd = 2024-01-02\n", "a = 0x2F # c\nb = '2'\nd = 2025-01-02\n", []Edit{set("a", "0x2F"), set("b", "2"), set("d", "2025-01-02")}},
		{"new table", TOML, "a=1\n", "a=1\nz=3\n\n[b]\nc.d=2\n", []Edit{set("b.c.d", "2"), set("z", "3")}},
		{"root key above tables", TOML, "# file\n\n# table\n[t]\n", "# file\n\na = 1\n\n# table\n[t]\n", []Edit{set("a", "1")}},
		{"dotted keys", TOML, "a.b = 1\nc.d = 2\n", "a.b = 1\na.e = 3\n", []Edit{set("a.e", "3"), del("c.d")}},
		{"table with no header", TOML, "[a.b]\nc = 1\n", "[a.b]\nc = 1\n\n[a]\nd = 2\n", []Edit{set("a.d", "2")}},
		{"inline table", TOML, "t = { a = 1, b = 2 }\n", "t = { b = 2, c = \"x\" }\n", []Edit{del("t.a"), set("t.c", "x")}},
		{"array of tables", TOML, "[[t]]\na = 1\n[t.s]\nb = 2\n[z]\n", "[[t]]\na = 1\n[t.s]\nb = 2\n\n[[t]]\na = 3\n[z]\n", []Edit{set("t[1].a", "3")}},
		{"array with comments", TOML, "l = [\n  1, # one\n  2, # two\n]\n", "l = [\n  2, # two\n  3,\n]\n", []Edit{del("l[0]"), set("l[2]", "3")}},
		{"empty file", TOML, "", "[a]\nb = 1\n", []Edit{set("a.b", "1")}},

		{"export, quotes and comments", Env, "A=1 # c\nB='x'\nexport C=\"y\"\n", "A=\"a b\" # c\nB='z'\nexport C='q\"'\nexport D=4\n",
			[]Edit{set("A", "a b"), set("B", "z"), set("C", `q"`), set("D", "4")}},
		{"export without a value", Env, "A=1\nexport A # c\n", "A=2\nexport A # c\n", []Edit{set("A", "2")}},
		{"dollars", Env, "URL=${HOST}/a\nPASS=x\nREF=x\n", "URL=${HOST}/b\nPASS='a$b'\nREF=${rollcall:r}\n", []Edit{set("URL", "${HOST}/b"), set("PASS", "a$b"), set("REF", "${rollcall:r}")}},

		{"sections", INI, "; a\n[a]\nx=1 ; c\n\n[b]\n", "top=0\n\n; a\n[a]\nx=2 ; c\ny.z=3\n\n[b]\nk=4\n\n[c]\nk=5\n",
			[]Edit{set("c.k", "5"), set("a.x", "2"), set("a.y.z", "3"), set("b.k", "4"), set("top", "0")}},
		{"named section", INI, "[a]\nx=1\n", "[a]\nx=2\n\n[Date]\ndate.timezone=UTC\n", []Edit{set(`["Date"].date.timezone`, "UTC"), set(`["a"].x`, "2")}},
		{"spacing of an empty value", INI, "a =\nb=1\n", "a = x\nb=1\n", []Edit{set("a", "x")}},
		{"comment markers, where the reader knows quotes", INI, "b = \"x\"\nc = #fff\n", "b = \"p#q\"\nc = #000\n", []Edit{set("b", "p#q"), set("c", "#000")}},
		{"comment markers, where it may not", INI, "a = 1\n", "a = p;q\n", []Edit{set("a", "p;q")}},
		{"quotes only where they were", INI, "a = 1\nb = 'x'\n", "a = x y\nb = 'z'\n", []Edit{set("a", "x y"), set("b", "z")}},
	} {
		t.Run(string(c.format)+" "+c.name, func(t *testing.T) {
			got, err := fileOf(c.format, c.text).Edit(c.edits...)
			wantContent(t, got, err, c.want)
		})
	}
}

func TestUnsafeEditsAreRefusedByName(t *testing.T) {
	const shared = "d: &d\n  x: 1\n  m: {z: 1}\np:\n  <<: *d\nq: *d\n"
	for _, c := range []struct {
		format Format
		text   string
		edit   Edit
		cause  string
	}{
		{YAML, "a: &x 1\nb: &x 2\nc: *x\n", del("b"), `"c": this key shares the value through a YAML anchor`},
		{YAML, "d: &d {x: 1}\np:\n  <<: *d\n  x: 2\n", del("p.x"), "would not read back"},
		{YAML, shared, del("d"), "unknown anchor"},
		{YAML, shared, set("q.x", "2"), "alias"},
		{YAML, shared, set("p.m.z", "2"), "alias"},
		{YAML, shared, del("p.x"), "merge key"},
		{YAML, "a: 1\n", set("#2.a", "1"), "no such document"},
		{Properties, "a=1\n", set("#2.a", "1"), "no such document"},
		{Properties, profiles, del("#2." + onProfile), "number of documents"},
		{YAML, "a: 1\n", set("a.b", "2"), "delete it first"},
		{YAML, "a: {b: 1}\n", set("a", "2"), "holds other keys"},
		{JSON, `{"l": [1]}`, set("l[999999999]", "2"), "next item is [1]"},
		{JSON, `{"l": [1]}`, set("l.a", "2"), "has a list"},
		{JSON, `{}`, set("a..b", "2"), "malformed"},
		{JSON, `{}`, del("a"), "no such key"},
		{JSON, `{}`, set("a", "\xff"), "Unicode"},
		{TOML, "[[t]]\na = 1\n", set("t[1]", "2"), "only tables"},
		{Env, "", set("A B", "1"), "a name in a .env file"},
		{INI, "", set("a", "x\n\ny"), "no escapes"},
		{INI, "", set("a=b", "1"), "a key in an INI file"},
		{INI, "[a.b]\nc = 1\n", set(`["a"].b.c`, "2"), "another section"},
		{XML, "<a/>", set("a", "1"), "no keys"},
	} {
		t.Run(c.edit.Key, func(t *testing.T) {
			_, err := fileOf(c.format, c.text).Edit(c.edit)
			wantProblem(t, err, c.cause)
			if c.format.Structured() {
				wantProblem(t, err, excerpt(c.edit.Key))
			}
		})
	}
}

func TestOverlay(t *testing.T) {
	for _, c := range []struct {
		name                string
		format              Format
		parent, child, want string
	}{
		{"comments stay", Properties, "# p\na = 1\nb = 2\n", "# c\nb=\\u5317\nc=3", "# p\na = 1\n# c\nb = \\u5317\nc = 3\n"},
		{"lists whole", Properties, "l[0]=a\nl[1].x=b\nlater=1\n", "l[0]=c\n", "l[0]=c\nlater=1\n"},
		{"lists whole, types kept", YAML, "a: 1 # c\nl:\n- x\n- z\nm: {k: 1}\n", "a: '2'\nl: [NO]\nm:\n  j: 0072\n", "a: '2' # c\nl:\n- NO\nm: {k: 1, j: 0072}\n"},
		{"dotted and nested", YAML, "a.b: 1\nc:\n  d: 2\n", "a:\n  b: 3\nc.d: 4\n", "a.b: 3\nc:\n  d: 4\n"},
		{"dotted map", YAML, "a:\n  b:\n    c: 1\n    d: 2\n", "a.b:\n  c: 3\n", "a:\n  b:\n    c: 3\n    d: 2\n"},
		{"shape changes", YAML, "a: 1\nb:\n  c: 1\nl: [1]\n", "a: {x: 1}\nb: 2\nl: {k: v}\n", "a:\n  x: 1\nb: 2\nl: {k: v}\n"},
		{"below an alias", YAML, "d: &d\n  x: 1\n  z: 2\nq: *d\n", "q: {x: 3}\n", "d: &d\n  x: 1\n  z: 2\nq:\n  x: 3\n  z: 2\n"},
		{"child's aliases", YAML, "a: 1\n", "a: &x !t 2\nb: *x\n", "a: !t 2\nb: !t 2\n"},
		{"empty child", YAML, "a: 1\n", "# nothing\n", "a: 1\n"},
		{"anchor", YAML, "k: &k 1\nu: *k\n", "k: 2\n", "k: &k 2\nu: *k\n"},
		{"anchor under a merge key", YAML, "d: &d\n  x: 1\np:\n  <<: *d\n", "d: {x: 2}\n", "d: &d\n  x: 2\np:\n  <<: *d\n"},
		{"alias that keeps the old value", YAML, "k: &k 1\nu: *k\nv: *k\n", "u: 1\nk: 2\n", "k: &k 2\nu: 1\nv: *k\n"},
		{"copy of an anchor that changes", YAML, "d: &d {x: 1, z: 1}\nq: *d\n", "q: {z: 3}\nd: {x: 2}\n", "d: &d {x: 2, z: 1}\nq:\n  x: 2\n  z: 3\n"},
		{"chain of merges", YAML, "a: &a {x: 1}\nb: &b {<<: *a}\nc: {<<: *b}\n", "b: {x: 2}\nc: {x: 1}\n",
			"a: &a {x: 1}\nb: &b {<<: *a, x: 2}\nc: {<<: *b, x: 1}\n"},
		{"a map's tag", YAML, "a: !T {x: 1}\nb: !T {x: 1}\n", "a: !U {z: 2}\nb: !T {z: 2}\nc: !T\n  k: 1\n",
			"a: !U {z: 2}\nb: !T {x: 1, z: 2}\nc: !T\n  k: 1\n"},
		{"keys as they are written", YAML, "a: 1\n", "on: 1\n1.5: 2\n'80': 3\n", "a: 1\non: 1\n1.5: 2\n'80': 3\n"},
		{"list as one value", Properties, "l[0]=a\nl[1]=b\nm=a,b\n", "l=c\nm[0]=d\n", "l=c\nm[0]=d\n"},
		{"references stay bare", JSON, `{"a": "x", "o": {"b": 1}}`, `{"a": ${rollcall:n}, "o": {"c.d": null}}`, `{"a": ${rollcall:n}, "o": {"b": 1, "c.d": null}}`},
		{"arrays of tables", TOML, "v = 1\n[[t]]\na = 1\n[[t]]\na = 2\n", "[[t]]\nb = 1.0\n", "v = 1\n\n[[t]]\nb = 1.0\n"},
		{"quoting", Env, "A=1\n", "A=\"${HOME}\"\nB='$x'\n", "A=\"${HOME}\"\nB='$x'\n"},
		{"child's sections", INI, "[a]\nx = 1\n", "[b]\nc.d = 2\n", "[a]\nx = 1\n\n[b]\nc.d = 2\n"},
	} {
		t.Run(string(c.format)+" "+c.name, func(t *testing.T) {
			got, err := Overlay(fileOf(c.format, c.parent), fileOf(c.format, c.child))
			wantContent(t, got, err, c.want)
		})
	}
	_, err := Overlay(fileOf(YAML, ""), fileOf(JSON, "{}"))
	wantProblem(t, err, "cannot be put into")
}

func TestTransfer(t *testing.T) {
	for _, c := range []struct {
		name, from, to string
		keys           []string
		want           string
	}{
		{"only the named keys", "a: '1'\nb: NO\nc: 3\n", "a: 1 # c\nc: 4\nid: 0072\n", []string{"a", "b"}, "a: '1' # c\nc: 4\nid: 0072\nb: NO\n"},
		{"emptied maps go", "z: 1\n", "a:\n  b:\n    c: 1\nz: 1\n", []string{"a.b.c"}, "z: 1\n"},
		{"list grows in order", "l: [1, 2, 3]\n", "l: [1]\n", []string{"l[2]", "l[1]"}, "l: [1, 2, 3]\n"},
		{"list shrinks", "l:\n- a: 1\n", "l:\n- a: 1\n- a: 2\n", []string{"l[1].a"}, "l:\n- a: 1\n"},
		{"keys with dots", "h:\n  a.example: 1\n", "z: 1\n", []string{"h.a.example"}, "z: 1\nh:\n  a.example: 1\n"},
		{"anchor with its users", "d: &d {x: 2}\nq: *d\ns: &s 2\nt: *s\n", "d: &d {x: 1}\nq: *d\ns: &s 1\nt: *s\n", []string{"d.x", "q.x", "s", "t"},
			"d: &d {x: 2}\nq: *d\ns: &s 2\nt: *s\n"},
		{"merged keys", "d: &d {x: 2}\np:\n  <<: *d\n", "d: &d {x: 1, z: 1}\np:\n  <<: *d\n", []string{"d.x", "p.x", "d.z", "p.z"}, "d: &d {x: 2}\np:\n  <<: *d\n"},
		{"tags of maps and lists", "a: !U {x: 1}\nl: !If [c, !Sub [d]]\n", "a: !T {x: 1}\n", []string{"a.x", "l[0]", "l[1][0]"},
			"a: !U {x: 1}\nl: !If\n  - c\n  - !Sub\n    - d\n"},
		{"alias follows", "s: &s 2\nt: *s\n", "s: &s 1\nt: *s\n", []string{"s"}, "s: &s 2\nt: *s\n"},
		{"alias that the source has otherwise", "s: 2\nt: 1\n", "s: &s 1\nt: *s\nu: *s\n", []string{"s"}, "s: &s 2\nt: 1\nu: *s\n"},
		{"new key with its comment", "# theirs\na: 2\n# why\nb: 3 # unit\n", "a: 1\n", []string{"a", "b"}, "a: 2\n# why\nb: 3 # unit\n"},
		{"one item of an unmoved list", "l: [1, 5, 6]\n", "l: [1, 2, 3]\n", []string{"l[1]"}, "l: [1, 5, 3]\n"},
		{"alias alone", "d: {x: 1}\nq: {x: 2}\n", "d: &d {x: 1}\nq: *d\n", []string{"q.x"}, "d: &d {x: 1}\nq:\n  x: 2\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := Transfer(fileOf(YAML, c.from), fileOf(YAML, c.to), c.keys)
			wantContent(t, got, err, c.want)
		})
	}
}

func TestAListWhoseItemsAreElsewhereGoesOnlyWhole(t *testing.T) {
	for _, c := range []struct {
		format        Format
		from, to, key string
	}{
		{YAML, "l: [1]", "l: [1, 2, 3]", "l[1]"},
		{YAML, "l: [new, a, b]", "l: [a, b]", "l[2]"},
		{YAML, "l: [b, a]", "l: [a, b]", "l[0]"},
		{YAML, "l: [a, b]", "z: 1", "l[0]"},
		{YAML, "l: [{name: b, p: 3}, {name: a, p: 4}]", "l: [{name: a, p: 1}, {name: b, p: 2}]", "l[0].p"},
		{YAML, "l: [{m: [new, a]}]", "l: [{m: [a]}]", "l[0].m[1]"},
		{Properties, "l[0]=new\nl[1]=a", "l[0]=a", "l[1]"},
		{Properties, "l=a,b", "l[0]=a", "l"},
	} {
		from, to := fileOf(c.format, c.from), fileOf(c.format, c.to)
		_, err := Transfer(from, to, []string{c.key})
		wantProblem(t, err, "goes only whole")
		lists := WholeLists(mustParse(t, from), mustParse(t, to), []string{c.key})
		whole, err := Transfer(from, to, lists[0].Differing)
		if err != nil {
			t.Fatal(err)
		}
		if left := WholeLists(mustParse(t, from), mustParse(t, whole), []string{c.key}); len(left) > 0 {
			t.Errorf("%s into %s gave %s", c.from, c.to, whole.Content)
		}
	}
}
