package spring

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/rollcall-config/rollcall/internal/wire"
)

func flatten(t *testing.T, name, text string) []properties {
	t.Helper()
	documents, err := readDocuments(wire.Entry{Ref: wire.Ref{Kind: wire.File, Name: name}, Content: []byte(text)})
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return documents
}

func same(t *testing.T, what string, got any, want string) {
	t.Helper()
	if text, err := json.Marshal(got); err != nil || string(text) != want {
		t.Errorf("%s: got %s (%v), want %s", what, text, err, want)
	}
}

// The values are SnakeYAML 1.33's, but for dates, which Spring Boot leaves as text, and for what JSON cannot hold.
func TestYAMLScalarsAreTypedAsInSpring(t *testing.T) {
	for text, want := range map[string]string{
		"NO": `false`, "on": `true`, "y": `"y"`, "'yes'": `"yes"`, "!!str 1": `"1"`, "~": `""`, "": `""`, "[]": `""`, "|\n  1": `"1"`,
		"0072": `58`, "0089": `"0089"`, "0o17": `"0o17"`, "0x1F": `31`, "-0b101": `-5`, "+1_000": `1000`, "0": `0`, "0_": `"0_"`, "22:22": `1342`, "-1:30.5": `-90.5`,
		"9007199254740993": `9007199254740993`, "1.10": `1.1`, "1.": `1.0`, ".5": `0.5`, "1e3": `1000.0`, "1.2.3": `"1.2.3"`,
		"2024-01-02": `"2024-01-02"`, ".inf": `".inf"`, "1e999": `"1e999"`,
	} {
		document := flatten(t, "application.yml", "a: "+text)[0]
		same(t, text, document[0].value, want)
		view, err := yaml.Dump(nest(document).yaml())
		if err != nil {
			t.Fatal(err)
		}
		same(t, text+" through the YAML view", flatten(t, "application.yml", string(view))[0][0].value, want)
	}
}

func TestYAMLIsFlattenedAsInSpring(t *testing.T) {
	for text, want := range map[string]string{
		"z: {b: 1}\nl: [x, {k: y}, [1]]\na.b: 1\ne: {}":             `[{"z.b":1,"l[0]":"x","l[1].k":"y","l[2][0]":1,"a.b":1}]`,
		"a: {'[x.y]': 1, 404: x, '500': y}":                         `[{"a[x.y]":1,"a[404]":"x","a.500":"y"}]`,
		"a: &a {x: 1, y: 1}\nb: &b {y: 2}\nc: {x: 3, <<: [*b, *a]}": `[{"a.x":1,"a.y":1,"b.y":2,"c.x":3,"c.y":2}]`,
		"\ufeffa.b: 1\r\na: {b: 2}\r\n---\r\n- x\r\n---\r\n":        `[{"a.b":2},{"document[0]":"x"},{}]`,
		"# nothing\n": `null`,
	} {
		same(t, text, flatten(t, "application.yml", text), want)
	}
}

func TestPropertiesSplitOnlyAtASeparatorThatStandsAlone(t *testing.T) {
	const text = "a=1\n#---\n# a heading\nb=1\n#----\nc=1\r\n!--- \r\n# next\r\na=2"
	same(t, text, flatten(t, "application.PROPERTIES", text), `[{"a":"1","b":"1","c":"1"},{"a":"2"}]`)
}

func TestNestingLosesNoKey(t *testing.T) {
	for text, want := range map[string]string{
		"a.b=1\nl[2].k=x\nl[0]=y\nm[x.y]=1":          `{"a":{"b":"1"},"l":["y",null,{"k":"x"}],"m":{"x.y":"1"}}`,
		"log=info\nlog.web=debug":                    `{"log":"info","log.web":"debug"}`,
		"log.web=debug\nlog=info":                    `{"log":"info","log.web":"debug"}`,
		"l[0]=x\nl.size=1\ne[404]=y\ne[999999999]=z": `{"l":["x"],"l.size":"1","e":{"404":"y","999999999":"z"}}`,
		"a..b=1\nc.=2\n=3\nd[=4":                     `{"a":{".b":"1"},"c":{"":"2"},"":"3","d":{"[":"4"}}`,
	} {
		same(t, text, nest(flatten(t, "application.properties", text)[0]).json(), want)
	}
}

func TestPlaceholders(t *testing.T) {
	known := flatten(t, "application.properties", "a=1\nb=${a}${a}\nkey1=x\nloop=<${loop}>\nc\\:d=colon")[0]
	for text, want := range map[string]string{
		"${b} ${key${a}} ${c:d}": "11 x colon", "${none:http://h:${a}/{p}} ${a:2} ${none:}": "http://h:1/{p} 1 ",
		`${none} \${a} $a ${a`: "${none} ${a} $a ${a", "${loop}": "<${loop}>",
	} {
		if got, err := newResolver(known).resolve(text); got != want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", text, got, err, want)
		}
	}
	var bomb properties
	for i := range 40 {
		bomb = append(bomb, property{fmt.Sprint(i), strings.Repeat(fmt.Sprintf("${%d}", i+1), 10)})
	}
	for _, text := range []string{"${0}", strings.Repeat("${", 1000) + strings.Repeat("}", 1000)} {
		if _, err := newResolver(bomb).resolve(text); err == nil {
			t.Errorf("%.20s is resolved", text)
		}
	}
}
