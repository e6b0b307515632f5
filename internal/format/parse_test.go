package format

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheNameDecidesTheFormatInAnyLetterCase(t *testing.T) {
	for name, want := range map[string]Format{
		"a/APP.Properties": Properties, "x.YML": YAML, ".env": Env, "x.env": Env, "a/.ENV.prod": Env, ".env.json": JSON,
		"pom.xml": XML, "nginx.conf": Text, "keys.jks": Binary, "Makefile": "", "x.unknown": "",
	} {
		if got, known := ByName(name); got != want || known != (want != "") {
			t.Errorf("ByName(%q) = %q, %v", name, got, known)
		}
	}
	if f, err := ParseFormat("YML"); f != YAML || err != nil {
		t.Errorf("ParseFormat(YML) = %q, %v", f, err)
	}
	if _, err := ParseFormat("hocon"); err == nil {
		t.Error("an unknown format was accepted")
	}
}

func TestKeysAreListedInFileOrderAsWritten(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{Properties, "z=1\na=2\nm=3\nz=4\n", "2 a=2 string|3 m=3 string|4 z=4 string"},
		{YAML, "branch: 0072\ncountry: NO\nver: 1.10\nid: 9007199254740993\n", "1 branch=0072 number|2 country=NO string|3 ver=1.10 number|4 id=9007199254740993 number"},
		{YAML, "a.b: '1'\nl:\n- c: ~\n- []\n", "1 a.b=1 string|3 l[0].c=~ null|4 l[1]=[] list"},
		{YAML, "a: 1\n---\na: 2\n---\n", "1 a=1 number|3 #2.a=2 number"},
		{YAML, "d: &d {x: 1, z: 2}\np:\n  <<: *d\n  z: 3\nq: *d\n", "1 d.x=1 number|1 d.z=2 number|3 p.x=1 number|4 p.z=3 number|5 q.x=1 number|5 q.z=2 number"},
		{YAML, "p:\n  <<: [{x: 1}, {x: 2, z: 3}]\n", "2 p.x=1 number|2 p.z=3 number"},
		{YAML, "%YAML 1.2\n---\na: !!str 1\nb: !vault x\n", "3 a=1 string|4 b=x string"},
		{YAML, "a: \"x\u2028y\"\nb: 1\n", "1 a=x\u2028y string|2 b=1 number"},
		{YAML, "a: [${rollcall:x}, b${rollcall:北}]\nb: 1", "1 a[0]=${rollcall:x} string|1 a[1]=b${rollcall:北} string|2 b=1 number"},
		{YAML, "# nothing\n", ""},
		{YAML, "a.b: 1\na:\n  b: 2\n", `1 ["a.b"]=1 number|3 a.b=2 number`},
		{YAML, "'#2': {a: 1}\n---\na: 2\n", `1 ["#2"].a=1 number|3 #2.a=2 number`},
		{JSON, `{"l": [1], "l[0]": 2, "[\"x\"]": 3}`, `1 l[0]=1 number|1 ["l[0]"]=2 number|1 ["[\"x\"]"]=3 number`},
		{JSON, `[1.10, null, ${rollcall:n}, "\ud83d\ude00"]`, "1 [0]=1.10 number|1 [1]=null null|1 [2]=${rollcall:n} string|1 [3]=😀 string"},
		{JSON, `{"a": {"b": 1}, "a": 2}`, "1 a=2 number"},
		{TOML, "[a]\nx = 0x1F\n[b]\nd = 2024-01-02 03:04:05Z\n[a.c]\nr = ${rollcall:n}\n", "2 a.x=0x1F number|4 b.d=2024-01-02 03:04:05Z datetime|6 a.c.r=${rollcall:n} string"},
		{Env, "export A=1 # c\nB=a#b\nC=\"x\\ny\\q\"\nD='\\n'\nexport=2", "1 A=1 string|2 B=a#b string|3 C=x\ny\\q string|4 D=\\n string|5 export=2 string"},
		{INI, "t=1\n[s]\na = x;y ; c\n  more\nb: \"q ; r\"\nbare\n", "1 t=1 string|3 s.a=x;y\nmore string|5 s.b=q ; r string|6 s.bare= flag"},
		{INI, "[a]\nb.c=1\n  d=3\n[a.b]\nc=2\n", `2 a.b.c=1 string|3 a.d=3 string|5 ["a.b"].c=2 string`},
	} {
		var got []string
		for _, key := range mustParse(t, fileOf(c.format, c.text)).Keys {
			got = append(got, fmt.Sprintf("%d %s=%s %s", key.Line, key.Name, key.Value, key.Type))
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s %q:\n got %q\nwant %q", c.format, c.text, strings.Join(got, "|"), c.want)
		}
	}
}

func TestFilesAsUsersSaveThemHaveTheSameKeys(t *testing.T) {
	for _, format := range structuredFormats {
		text := sample(t, format)
		want := mustParse(t, fileOf(format, text)).Keys
		for variant, f := range savedAs(t, format, text) {
			if format == YAML && variant == "no final newline" {
				continue // it ends in a block scalar, whose value YAML defines to lose that newline
			}
			if diff := cmp.Diff(want, mustParse(t, f).Keys); diff != "" {
				t.Errorf("%s, %s: %s", format, variant, diff)
			}
		}
	}
}

func TestSyntaxErrorsHaveLineColumnAndASafeCause(t *testing.T) {
	for _, c := range []struct {
		format          Format
		text, at, cause string
	}{
		{Properties, "a=1\nhunter=C:\\users", "2:10", "four hex digits"},
		{YAML, "hunter: 1\nb: 2\nhunter: 3\n", "3:1", "already defined on line 1"},
		{YAML, "a:\n\thunter: 1\n", "2:1", "not tabs"},
		{YAML, "a: 1\n北: hunter: c\n", "2:10", "mapping values are not allowed"},
		{YAML, "a: \"hunter\nb: 1\n", "1:4", "unexpected end"},
		{YAML, "a: *hunter\n", "1:4", "unknown anchor"},
		{YAML, "a: &hunter [*hunter]\n", "1:13", "inside the value"},
		{YAML, "a: {{hunter}}\n", "1:5", "put it in quotes"},
		{YAML, "a: !!int hunter\n", "1:10", "its tag"},
		{YAML, "a:\n  <<: hunter\n", "2:3", "merge key"},
		{YAML, "a: 1\nb: \x1bhunter\n", "2:4", "control character"},
		{JSON, "{\n  \"hunter\": 1,\n}", "3:1", "no comma after the last"},
		{JSON, "{\"a\": hunter}", "1:7", "expected a value"},
		{JSON, "// hunter\n{}", "1:1", "no comments"},
		{JSON, "", "1:1", "empty"},
		{JSON, "{} hunter", "1:4", "end of the file"},
		{TOML, "hunter = 1\nhunter = 2\n", "2:1", "already defined on line 1"},
		{TOML, "[hunter]\n[hunter]\n", "2:1", "duplicate"},
		{TOML, "a = {b = 1}\na.hunter = 2\n", "2:1", "duplicate"},
		{TOML, "a = 1\nb = hunter\n", "2:5", "in quotes"},
		{TOML, "a = 2024-13-01\n", "1:5", "date"},
		{Env, "A=1\nhunter two\n", "2:8", "NAME=value"},
		{Env, "A=\"hunter\nB=1\n", "1:3", "never closed"},
		{INI, "[hunter\n", "1:8", "expected ']'"},
		{XML, "<a>\n<hunter></a>", "2:9", "does not match"},
		{XML, "<a/><hunter/>", "1:5", "one root"},
		{XML, "<a hunter='1' hunter='2'/>", "1:1", "duplicate attribute"},
		{XML, "<a>&hunter;</a>", "1:11", "entity"},
		{XML, "<hunter>", "1:9", "not closed"},
		{XML, "hunter", "1:1", "outside the root"},
		{XML, "\n<?xml version='1.0'?><a/>", "2:1", "very start"},
	} {
		t.Run(string(c.format)+" "+c.cause, func(t *testing.T) {
			_, err := fileOf(c.format, c.text).Parse()
			p := wantProblem(t, err, c.cause)
			if at := fmt.Sprintf("%d:%d", p.Line, p.Column); at != c.at || strings.Contains(p.Safe, "hunter") {
				t.Errorf("got %s with the safe cause %q, want %s", at, p.Safe, c.at)
			}
		})
	}
}

func TestWellFormedXMLIsAccepted(t *testing.T) {
	for _, text := range []string{
		"\uFEFF<a>你好</a>",
		`<?xml version="1.1" encoding="ISO-8859-1"?><x:a b="1"><![CDATA[<]]></x:a><!-- end -->`,
		`<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>`,
		`<!DOCTYPE a SYSTEM "a.dtd"><a>&nbsp;</a>`,
	} {
		if doc := mustParse(t, fileOf(XML, text)); len(doc.Keys)+len(doc.Warnings) > 0 {
			t.Errorf("%s: got %+v", text, doc)
		}
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		format Format
		text   string
		want   []string
	}{
		{YAML, "a: NO\nb: 0072\nc: 1.10\nd: 22:22\ne: 2024-01-02\nf: 9007199254740993\ng:\n- 1e3\non: 1", []string{"1 a", "2 b", "3 c", "4 d", "5 e", "6 f", "8 g[0]", "9 on"}},
		{YAML, "a: 'NO'\nb: 72\nc: 1.0\nd: 1.2.3\ny: true\ne: !!str 0072\nf: 10.0.0.1:80\n", nil},
		{Properties, "a=1\na=2\nb=\\ud800", []string{"3 b", "2 a"}},
		{JSON, "{\"o\": {\"a\": 1,\n\"a\": 2}}", []string{"2 o.a"}},
		{JSON, "{\"a.b\": 1,\n\"a\": {\"b\": 2}}", []string{`1 ["a.b"]`}},
		{Env, "A=1\nA=2\n", []string{"2 A"}},
		{INI, "[s]\na=1\n[s]\na=2\nb[x]=1\nb[x]=2\n", []string{"6 s.b[x]"}},
		{PHPINI, "[s]\na=1\n[s]\na=2\nextension=a\nextension=b\n", []string{"4 s.a"}},
		{INI, "a =\u00a0On\nb\u00a0= 1\nc = 1\u00a0km\nd = \"\u00a0\"\n", []string{"1 a", "2 b\u00a0"}},
		{XML, `<?xml version="1.0" encoding="GBK"?><a>北</a>`, []string{"1 encoding"}},
	} {
		var got []string
		for _, warning := range mustParse(t, fileOf(c.format, c.text)).Warnings {
			got = append(got, fmt.Sprintf("%d %s", warning.Line, warning.Key))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s %q: %s", c.format, c.text, diff)
		}
	}
}

func TestANoBreakSpaceIsNamedAsTheCause(t *testing.T) {
	for format, text := range map[Format]string{YAML: "a:\u00a01\nb: 2\n", TOML: "a =\u00a01\n", JSON: "{\"a\":\u00a01}", Env: "A\u00a0=1"} {
		_, err := fileOf(format, text).Parse()
		wantProblem(t, err, "line 1 has a no-break space")
	}
}

func plainTree(tree any) any {
	switch t := tree.(type) {
	case map[string]any:
		for key, child := range t {
			t[key] = plainTree(child)
		}
	case []any:
		for i, child := range t {
			t[i] = plainTree(child)
		}
	case Key:
		return t.Value
	}
	return tree
}

func TestTree(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{Properties, "a=1\na.b=2\nl[1]=y\nl[0].c=x\n", "map[a:map[:1 b:2] l:[map[c:x] y]]"},
		{Properties, "gap[999999999]=1\na.=2\na=3\nx[01]=4\n", "map[a:3 a.:2 gap:map[[999999999]:1] x[01]:4]"},
		{Properties, "", "map[]"},
		{YAML, "a.b: 1\nl: [{c: x}, []]\n---\nz: 2\n", "map[#2:map[z:2] a.b:1 l:[map[c:x] []]]"},
		{TOML, "[[t]]\na = 1\n[x]\n[[t]]\na = 2\n", "map[t:[map[a:1] map[a:2]] x:{}]"},
		{JSON, "[]", "[]"},
		{JSON, "7", "7"},
	} {
		if got := fmt.Sprint(plainTree(mustParse(t, fileOf(c.format, c.text)).Tree())); got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.format, c.text, got, c.want)
		}
	}
}

func TestDecimal(t *testing.T) {
	for text, want := range map[string]string{"0x1F": "31", "0o17": "15", "1_000": "1000", "+007": "7", "-.5": "-0.5", "1.e3": "1e3", ".inf": ""} {
		if got, ok := (Key{Value: text, Type: Number}).Decimal(); got != want || ok != (want != "") {
			t.Errorf("%s: got %q, %v", text, got, ok)
		}
	}
}
