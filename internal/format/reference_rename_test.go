package format_test

import (
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/format"
)

func TestRenameReferencesChangesNoOtherByte(t *testing.T) {
	// In text, @ is the key that is renamed.
	for _, c := range []struct {
		format            format.Format
		charset, text, to string
		refusal           string
	}{
		{format: format.Text, text: "\ufeff${rollcall:@}\r\n${rollcall:old.too} ${old} old ${rollcall:@}", to: "新"},
		{format: format.YAML, text: "a: ${rollcall:@} # ${rollcall:old}\nb: |\n  ${rollcall:@}\n", to: "x.y"},
		{format: format.JSON, text: `{"a": ${rollcall:@}, "b": "\u00e9${rollcall:@}"}`, to: "x"},
		{format: format.TOML, text: "a = '${rollcall:@}'\n", to: "x"},
		{format: format.Env, text: "A=\"${rollcall:@}\"\n", to: "x"},
		{format: format.INI, text: "; ${rollcall:old}\n[s]\na = ${rollcall:@}\n", to: "x"},
		{format: format.XML, text: `<a b="${rollcall:@}"><!-- ${rollcall:old} -->${rollcall:@}</a>`, to: "x"},
		{format: format.Properties, charset: "iso-8859-1", text: "a=\xe9${rollcall\\:@}\r\n", to: "x"},
		{format: format.Binary, text: "${rollcall:old}", to: "x"},
		{format: format.Text, charset: "iso-8859-1", text: "${rollcall:@}", to: "新", refusal: "lacks the character"},
		{format: format.Text, text: "${rollcall:@}", to: `x"y`, refusal: "would not be read"},
		{format: format.YAML, text: "a: ${rollcall:@}\n", to: "x}", refusal: "would not be read"},
		{format: format.YAML, text: "a: [${rollcall:@}\n", to: "x", refusal: "line"},
	} {
		file := format.File{Format: c.format, Charset: c.charset, Content: []byte(strings.ReplaceAll(c.text, "@", "old"))}
		renamed, err := file.RenameReferences(map[string]string{"old": c.to})
		switch want := strings.ReplaceAll(c.text, "@", c.to); {
		case c.refusal != "":
			if err == nil || !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("%q: got %v, want a refusal with %q", c.text, err, c.refusal)
			}
		case err != nil || string(renamed.Content) != want:
			t.Errorf("got %q, %v; want %q", renamed.Content, err, want)
		}
	}
}
