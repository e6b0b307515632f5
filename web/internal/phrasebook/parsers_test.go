package phrasebook

import (
	"errors"
	"testing"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
)

// mistakes are the usual ones in the formats that a library parses, and whose messages are therefore in no source here.
var mistakes = map[format.Format][]string{
	format.YAML: {
		"a: b: c", "a: 1\n b: 2", "a:\n  b: 1\n c: 2", "a:\n\tb: 1", "a: 1\nb\nc: 2", `a: "b`, "a: [1, 2", "a: {b: 1",
		"a: @b", "- a\nb: 1", "a: 1\n- b", "a: - b", `a: "\q"`, "a: *b", "a: [,]", "a: |x\n b", "a: &\n", "a: b\n\tc: d",
		"a: \"b\n---\n", `a: "\xZZ"`, "a: \x01", "a: |\n\tb",
	},
	format.TOML: {
		"a = b", "a = ", "a", "a b = 1", `a = "b`, "a = \"b\nc = 1", "a = 'b", "a = 'b\n", "[a", "[a\n", "[[a]", "a = [1 2]", "a = [1,",
		"a = {b = 1", "a = {b = 1 c = 2}", "a = 1 2", `a = "\q"`, "= 1", "a = tru", "a = fals",
		`a = """b`, "a = 01", "a = \n", "a: 1",
	},
	format.XML: {
		"<a b=c/>", "<a b/>", "<a>&b;</a>", "<a>x & y</a>", "<a", "< a/>", `<a b="<"/>`, "<a><!-- x -- y --></a>", "<a></>",
		"<a b='1' =/>", "<a/ >", "<a><![CDATA[x</a>",
	},
}

// saidByParsers has the template of each phrase, and of each part of one, that the mistakes are refused with.
func saidByParsers(t *testing.T) map[string]bool {
	t.Helper()
	said := map[string]bool{}
	var note func(problem.Phrase)
	note = func(phrase problem.Phrase) {
		said[phrase.Template] = true
		if _, listed := byTemplate()[phrase.Template]; !listed && phrase.Template != "" {
			t.Errorf("list this message of a parser: %s", phrase.Template)
		}
		for _, arg := range phrase.Args {
			note(arg)
		}
	}
	for f, texts := range mistakes {
		for _, text := range texts {
			_, err := format.File{Format: f, Content: []byte(text)}.Parse()
			flaw, refused := errors.AsType[*format.Problem](err)
			if !refused {
				t.Fatalf("%q is taken as %s", text, f)
			}
			note(flaw.Phrase)
		}
	}
	return said
}
