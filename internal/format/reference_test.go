package format

import (
	"fmt"
	"strings"
	"testing"
)

func TestReferencesOutsideCommentsAreListed(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{Properties, "#${rollcall:no}\na=北${rollcall:x} ${HOME} ${rollcall\\:y}", "[{x 2 4} {y 2 26}]"},
		{YAML, "a: &a ${rollcall:x} # ${rollcall:no}\nb: *a\nc: | # ${rollcall:no}\n  # ${rollcall:y}\n", "[{x 1 7} {y 4 5}]"},
		{JSON, `[${rollcall:x}, "\u0024{rollcall:no}"]`, "[{x 1 2}]"},
		{TOML, "a = [ # ${rollcall:no}\n${rollcall:x}]", "[{x 2 1}]"},
		{Env, "A=${rollcall:x} # ${rollcall:no}", "[{x 1 3}]"},
		{INI, "; ${rollcall:no}\na = ${rollcall:x}", "[{x 2 5}]"},
		{XML, `<a b="${rollcall:x}"><!-- ${rollcall:no} --></a>`, "[{x 1 7}]"},
		{Text, "# ${rollcall:x}", "[{x 1 3}]"},
		{Binary, "${rollcall:no}", "[]"},
	} {
		if got, err := fileOf(c.format, c.text).References(); fmt.Sprint(got) != c.want || err != nil {
			t.Errorf("%s: got %v, %v, want %s", c.format, got, err, c.want)
		}
	}
}

func TestAReferenceInAKeyIsRefused(t *testing.T) {
	for format, text := range map[Format]string{
		Properties: "${rollcall:x}=1", YAML: "${rollcall:x}: 1", JSON: `{"${rollcall:x}": 1}`, TOML: `["${rollcall:x}".a]`, INI: "[${rollcall:x}]\na=1",
	} {
		_, err := fileOf(format, text).References()
		wantProblem(t, err, "only in a value")
	}
}

func TestResolve(t *testing.T) {
	items := lookupIn(map[string]string{"n": "8080", "b": "true", "oct": "0072", "w": "word", "odd": "a\"'<$]]>\n\\", "again": "${rollcall:n}", "p": "p$w"})
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{YAML, "a: [@n}, @b}, @oct}, @w}, '@n}', x-@w}]", `a: [8080, true, "0072", "word", '8080', x-word]`},
		{YAML, "a: &a @n} # @n}\nb: *a\nc: !!str @n}\nd: !!int @n}", "a: &a 8080 # @n}\nb: *a\nc: !!str \"8080\"\nd: !!int 8080"},
		{YAML, "a: >\n  x\n  @w}\n", "a: >\n  x\n  word\n"},
		{JSON, `[@n}, @oct}, "\u00e9@odd}"]`, `[8080, "0072", "\u00e9a\"'<$]]>\n\\"]`},
		{JSON, `[@missing}, @again}, "@missing}@n}"]`, `[@missing}, "@n}", "@missing}8080"]`},
		{TOML, "a = @b}\nb = @w}\nc = '@odd}'", "a = true\nb = \"word\"\nc = \"a\\\"'<$]]>\\n\\\\\""},
		{Properties, "a=\\u00e9,\\\n  @odd}\nb=${rollcall\\:n}", "a=\\u00e9,\\\n  a\"'<$]]>\\n\\\\\nb=8080"},
		{Env, "A=@p}\nB=$HOME/@p}\nC=\"@p}\"\nD=@n}", "A='p$w'\nB=\"$HOME/p\\$w\"\nC='p$w'\nD=8080"},
		{XML, "<a b='@odd}'><![CDATA[@w} @odd}]]></a>",
			"<a b='a&quot;&apos;&lt;$]]&gt;&#xA;\\'><![CDATA[word ]]>a&quot;&apos;&lt;$]]&gt;&#xA;\\<![CDATA[]]></a>"},
		{Text, "@odd} ${HOME} @again}", "a\"'<$]]>\n\\ ${HOME} @n}"},
		{Binary, "@n}", "@n}"},
	} {
		spell := strings.NewReplacer("@", "${rollcall:").Replace
		got, err := fileOf(c.format, spell(c.text)).Resolve(items)
		wantContent(t, got, err, spell(c.want))
	}
}

func TestAValueThatCannotBeWrittenIsRefusedWithoutQuotingIt(t *testing.T) {
	for value, f := range map[string]File{
		"hunter\x01":  fileOf(XML, "<a>${rollcall:x}</a>"),
		"hunter\n\n2": fileOf(INI, "a=${rollcall:x}"),
		"hunter北":     {Env, "iso-8859-1", []byte("A=${rollcall:x}")},
		"hunter\xff":  fileOf(Text, "${rollcall:x}"),
	} {
		_, err := f.Resolve(lookupIn(map[string]string{"x": value}))
		if p := wantProblem(t, err, ""); strings.Contains(p.Message, "hunter") || strings.Contains(p.Message, "北") {
			t.Errorf("%s: %v", f.Format, p)
		}
	}
}
