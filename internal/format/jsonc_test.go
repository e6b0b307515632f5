package format

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	stringOrComment       = regexp.MustCompile(jsonString + `|//[^\r\n]*|(?s:/\*.*?\*/)`)
	stringOrTrailingComma = regexp.MustCompile(jsonString + `|[\[{][ \t\r\n]*,|,[ \t\r\n]*[\]}]`)
)

// asStrictJSON takes comments and trailing commas out, with none of the parser's code.
func asStrictJSON(text string) string {
	text = stringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '/' {
			return " "
		}
		return match
	})
	return stringOrTrailingComma.ReplaceAllStringFunc(text, func(match string) string {
		return strings.TrimPrefix(match, ",")
	})
}

func TestWellKnownNamesAreJSONCOrXML(t *testing.T) {
	for name, want := range map[string]Format{
		"appsettings.json": JSONC, "api/AppSettings.Production.json": JSONC, "tsconfig.base.json": JSONC,
		".vscode/settings.json": JSONC, "a.jsonc": JSONC, "settings.json": JSON, "package.json": JSON, "a.json5": Text,
		"Web.config": XML, "Web.Release.config": XML, "bin/Shop.exe.config": XML, "NLog.config": XML,
		"sys.config": Text, "db.props": "",
	} {
		if got, _ := ByName(name); got != want {
			t.Errorf("ByName(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestEditsOfJSONCKeepItsCommentsAndCommas(t *testing.T) {
	const two = "{\n  // first\n  \"a\": 1, // one\n  \"b\": 2 // two\n}"
	for _, c := range []struct {
		text string
		edit Edit
		want string
	}{
		{two, set("a", "3"), strings.Replace(two, "1", "3", 1)},
		{two, set("c", "3"), "{\n  // first\n  \"a\": 1, // one\n  \"b\": 2, // two\n  \"c\": 3\n}"},
		{two, del("b"), "{\n  // first\n  \"a\": 1 // one\n}"},
		{"{\n  \"a\": 1,\n}", set("b", "2"), "{\n  \"a\": 1,\n  \"b\": 2,\n}"},
		{"{\n  // none\n}", set("a", "1"), "{\n  // none\n  \"a\": 1\n}"},
		{"{\n  // stays\n  \"a\": 1\n}", del("a"), "{\n  // stays\n}"},
		{`{"url": "x" /* c */}`, set("url", "http://h/*"), `{"url": "http://h/*" /* c */}`},
	} {
		edited, err := fileOf(JSONC, c.text).Edit(c.edit)
		if err != nil || string(edited.Content) != c.want {
			t.Errorf("%+v on %q: got %q and %v, want %q", c.edit, c.text, edited.Content, err, c.want)
		}
	}
}

func TestRefusalsNameTheWayOut(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{JSON, "// c\n{}", "--format jsonc"},
		{JSON, `{"a": 1 /* c */}`, "--format jsonc"},
		{JSON, `{"a": [1,]}`, "--format jsonc"},
		{JSON, `{"a": 1,}`, "--format jsonc"},
		{JSONC, `{"a": 1 /* c}`, "not closed"},
		{JSONC, "# c\n{}", "starts with //"},
		{YAML, "a: @x@\n", "--format text"},
		{YAML, "a:\n  - @project.version@\n", "put it in quotes"},
		{JSON, `{"a": ${x}}`, "--format text"},
		{TOML, "a = {{ x }}\n", "--format text"},
		{XML, "[{kernel, []}].", "another format (--format)"},
	} {
		_, err := fileOf(c.format, c.text).Parse()
		wantProblem(t, err, c.want)
	}
	if _, err := fileOf(JSON, `{"a": "@x@" "b": 1}`).Parse(); err == nil || strings.Contains(err.Error(), "placeholder") {
		t.Errorf("another fault on a line with a quoted placeholder: %v", err)
	}
}

func TestOnlyJSONCThatNeedsItIsDeliveredAsJSONC(t *testing.T) {
	for text, want := range map[string]Format{`{"a": "//"}`: JSON, "\uFEFF{}": JSON, "{} // c": JSONC, "[1,]": JSONC} {
		if got := fileOf(JSONC, text).PlainestFormat(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func FuzzJSONC(f *testing.F) {
	isValid := func(content []byte) bool { return json.Valid([]byte(asStrictJSON(string(content)))) }
	fuzzFormat(f, JSONC, isValid, "[${rollcall:x}/**/, // ${rollcall:y}\n {/* a */}, \"//\",]", "{\"a\": [,]} /*")
}
