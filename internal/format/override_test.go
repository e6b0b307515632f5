package format

import (
	"strings"
	"testing"
)

func TestEditOver(t *testing.T) {
	const dev = "a: 1\n---\n@: dev\nport: \"1\"\n"
	services := documents(object("Service", "web", "port: 1\n"), object("Service", "db", "port: 2\n"))
	const db = "apiVersion: v1\nkind: Service\nmetadata:\n  name: db\nport: 3\n"
	for _, c := range []struct {
		name              string
		format            Format
		parent, own, want string
		edit              Edit
	}{
		{"the parent's type", JSON, `{"port": "8080"}`, "", "{\n  \"port\": \"9090\"\n}\n", set("port", "9090")},
		{"the parent's type", YAML, "v: '1.0'\n", "", "v: '2'\n", set("v", "2")},
		{"the parent's type", TOML, "[s]\nv = \"1\"\n", "", "[s]\nv = \"2\"\n", set("s.v", "2")},
		{"the parent's way to say yes", YAML, "v: yes\n", "", "v: no\n", set("v", "no")},
		{"its own type", JSON, `{"port": "8080"}`, `{"port": 1}`, `{"port": 2}`, set("port", "2")},
		{"the parent's dots", YAML, "labels:\n  k8s.io/a: x\n", "", "labels:\n  k8s.io/b: z\n", set("labels.k8s.io/b", "z")},
		{"the parent's section", INI, "[Date]\ndate.timezone = UTC\n", "", "[Date]\ndate.timezone = CET\n", set("Date.date.timezone", "CET")},
		{"last key of a map", YAML, "db: {a: 1}\n", "db:\n  pool:\n    max: 2\nz: 1\n", "z: 1\n", del("db.pool.max")},
		{"last key of a map", JSON, `{"z": 0}`, `{"db": {"a": 2}, "z": 1}`, `{"z": 1}`, del("db.a")},
		{"last key of a table", TOML, "z = 0\n", "z = 1\n[db]\na = 2\n", "z = 1\n", del("db.a")},
		{"last item of a list", YAML, "l: [1]\n", "l: [2]\n", "l: []\n", del("l[0]")},
		{"a profile", YAML, dev, "", "@: dev\nport: \"2\"\n", set("#2.port", "2")},
		{"a profile beside others", YAML, dev, "a: 2\n", "a: 2\n---\n@: dev\nport: \"2\"\n", set("#2.port", "2")},
		{"the main document", YAML, dev, "@: dev\nport: 2\n", "a: 2\n---\n@: dev\nport: 2\n", set("a", "2")},
		{"last key of a profile", YAML, dev, "a: 2\n---\n@: dev\nport: 2\n", "a: 2\n", del("#2.port")},
		{"last key of a profile", Properties, profiles, "@=dev\ndb=x\n", "", del("#2.db")},
		{"an object", YAML, services, "", db, set("#2.port", "3")},
		{"last key of an object", YAML, services, db, "", del("#2.port")},
	} {
		t.Run(string(c.format)+" "+c.name, func(t *testing.T) {
			got, err := spell(c.format, c.own).EditOver(spell(c.format, c.parent), c.edit)
			wantContent(t, got, err, string(spell(c.format, c.want).Content))
		})
	}
	_, err := fileOf(YAML, "").EditOver(fileOf(YAML, "a: 1\n---\na: 2\n"), set("#2.a", "3"))
	wantProblem(t, err, "would not arrive in that document")
	_, err = fileOf(YAML, "").EditOver(spell(YAML, dev), set("#2."+onProfile, "prod"))
	wantProblem(t, err, "would not arrive in that document")
}

func TestAnItemOfAnInheritedListChangesAsItWouldInTheParent(t *testing.T) {
	const toml = "x = [\n  1, # one\n  2, # two\n]\n[[s]]\n# first\nn=\"a\"\nw=0x10\n[[s]]\nn=\"b\" # bee\nw=2\n"
	const yaml = "s:\n  # first\n  - name: a   # keep\n    w: 1\n\n  - {name: b,w: 2}\nx: [1,  2]\n"
	const json = "{\n  \"s\": [\n    {\"n\": \"a\", \"w\": 1},\n    {\"n\": \"b\", \"w\": 2}\n  ],\n  \"x\": [1,2]\n}\n"
	for format, text := range map[Format]string{TOML: toml, YAML: yaml, JSON: json} {
		for _, key := range []string{"s[0].w", "s[1].w", "x[1]"} {
			t.Run(string(format)+" "+key, func(t *testing.T) {
				parent := fileOf(format, text)
				want, err := parent.Edit(set(key, "3"))
				child, errOver := fileOf(format, "").EditOver(parent, set(key, "3"))
				if err != nil || errOver != nil {
					t.Fatal(err, errOver)
				}
				got, err := Overlay(parent, child)
				wantContent(t, got, err, string(want.Content))
			})
		}
	}
}

func TestOverlayKeepsTheChildsComments(t *testing.T) {
	for _, c := range []struct {
		name                string
		format              Format
		parent, child, want string
	}{
		{"above and behind", YAML, "db:\n    max: 1\n", "# the db\ndb: # ours\n  # for sales\n  max: 2 # per node\n  min: 0 # new\n",
			"# the db\ndb: # ours\n    # for sales\n    max: 2 # per node\n    min: 0 # new\n"},
		{"beside the parent's", YAML, "# p\na: 1 # theirs\n", "# c\na: 2 # mine\n", "# p\n# c\n# mine\na: 2 # theirs\n"},
		{"copies of the parent's", YAML, "# top\n\nz: 0\n# p\na: 1 # s\n", "# top\nb: 1\n# p\na: 2 # s\n", "# top\n\nz: 0\n# p\na: 2 # s\nb: 1\n"},
		{"in a list", YAML, "l:\n  - x\n", "l:\n  # first\n  - a # one\n  - k: v # two\n", "l:\n  # first\n  - a # one\n  - k: v # two\n"},
		{"in brackets", YAML, "m: {a: 1, b: 1}\n", "m:\n  # c\n  a: 2\n", "# c\nm: {a: 2, b: 1}\n"},
		{"dotted", YAML, "a.b: 1\n", "# c\na:\n  b: 2\n", "# c\na.b: 2\n"},
		{"text is no comment", YAML, "b: 1\ns: x\n", "s: |\n  # text\nb: 2\n", "b: 2\ns: \"# text\\n\"\n"},
		{"text is no comment", Properties, "b=1\n", "a=x\\\n#y\nb=2\n", "b=2\na=x#y\n"},
		{"both markers", Properties, "a=1\r\n", "! one\n# two\na=2\n", "! one\r\n# two\r\na=2\r\n"},
		{"tables", TOML, "[db]\nmax = 1\n", "# the db\n[db] # ours\n# why\nmax = 2 # each\n", "# the db\n[db] # ours\n# why\nmax = 2 # each\n"},
		{"dotted", TOML, "[db]\nmax = 1\n", "# why\ndb.max = 2\n", "[db]\n# why\nmax = 2\n"},
		{"above, for every reader", Env, "A=1\n", "# why\nA=2 # more\n", "# why\n# more\nA=2\n"},
		{"in a section", INI, "[s]\na = 1\n", "[s]\n; why\na = 2\n", "[s]\n; why\na = 2\n"},
		{"both kinds", JSONC, "{\n  \"a\": 1,\n  \"b\": 1\n}", "{\n/* one\ntwo */\n// three\n\"a\": 2, // four\n\"c\": 3 /* five */\n}",
			"{\n  /* one\n  two */\n  // three\n  \"a\": 2, // four\n  \"b\": 1,\n  \"c\": 3 /* five */\n}"},
		{"an entry is no comment", JSONC, "{\n\"b\": 1\n}", "{\n/* c */ \"a\": 2,\n\"b\": 2\n}", "{\n\"b\": 2,\n\"a\": 2\n}"},
	} {
		t.Run(string(c.format)+" "+c.name, func(t *testing.T) {
			got, err := Overlay(fileOf(c.format, c.parent), fileOf(c.format, c.child))
			wantContent(t, got, err, c.want)
		})
	}
}

func TestTwoSpellingsOfOneName(t *testing.T) {
	for _, c := range []struct {
		format              Format
		parent, child, want string
	}{
		{YAML, "db:\n  max-pool: 1", "db:\n  maxPool: 2", `"db.maxPool" is spelled "db.max-pool" in the parent`},
		{JSON, `{"Logging": {"a": 1}}`, `{"logging": {"b": 2}}`, `"logging" is spelled "Logging"`},
		{YAML, "db: {x: 1}\ndb.max-pool: 1", "db: {max_pool: 2}", `"db.max_pool" is spelled "db.max-pool"`},
		{YAML, "a: 1\n---\n@: dev\nmax-pool: 1", "@: dev\nMaxPool: 2", `"MaxPool" is spelled "max-pool"`},
		{Properties, "my-hosts[0]=a", "myHosts[0]=b", `"myHosts" is spelled "my-hosts"`},
		{INI, "[mysqld]\nmax_connections = 1", "[mysqld]\nmax-connections = 2", `is spelled "mysqld.max_connections"`},
		{YAML, "a: 1\nA: 2", "A: 3", ""},
		{YAML, "a: 1", "a: 1\nA: 3", ""},
		{YAML, "max-pool: 1", "@: dev\nmaxPool: 2", ""},
		{YAML, "v1_10: 1", "v11_0: 2", ""},
		{Env, "HTTP_PROXY=a", "http_proxy=a", ""},
	} {
		parent, child := spell(c.format, c.parent), spell(c.format, c.child)
		result, err := Overlay(parent, child)
		if err != nil {
			t.Fatal(err)
		}
		sources := func() []*Document { return []*Document{mustParse(t, parent), mustParse(t, child)} }
		found := CheckSpelling(mustParse(t, result), say("the parent"), sources)
		if (len(found) > 0) != (c.want != "") || len(found) > 0 && !strings.Contains(found[0].Message, c.want) {
			t.Errorf("%q over %q: got %v, want %q", c.child, c.parent, found, c.want)
		}
	}
}
