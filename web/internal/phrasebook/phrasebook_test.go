package phrasebook

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
)

func entries(t *testing.T) []entry {
	t.Helper()
	all, err := read()
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestTheBookHasWhatTheServerSaysAndNoMore(t *testing.T) {
	said := readSources(t)
	for _, at := range said.variable {
		t.Errorf("%s: the format is no constant: pass what varies as an argument", at)
	}
	for _, template := range slices.Sorted(maps.Keys(said.formats)) {
		if _, listed := byTemplate()[template]; !listed && template != "%s" {
			t.Errorf("%s: list this message, as CONTRIBUTING.md says: %s", said.formats[template], template)
		}
	}
	ofParsers := saidByParsers(t)
	for _, e := range entries(t) {
		if !said.constants[e.template()] && !ofParsers[e.template()] {
			t.Errorf("%s is no longer used: delete it, or give it the code's new text", e.code)
		}
	}
}

func placeholdersOf(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(placeholder.FindAllString(text, -1))))
}

var (
	codeSpelling = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	ofTheCLI     = regexp.MustCompile(`(^|[ (（])--[a-z]|\brollcall [a-z]`)
	kinds        = []string{"", "time", "duration", "seconds", "number", "term"}
)

func TestEachMessageHasItsChineseWithTheSameArguments(t *testing.T) {
	var headings map[string]string
	content, err := os.ReadFile(root + "/frontend/src/ui/en.json")
	if err == nil {
		err = json.Unmarshal(content, &headings)
	}
	if err != nil {
		t.Fatal(err)
	}
	codes, templates := map[string]bool{}, map[string]string{}
	for _, e := range entries(t) {
		if codes[e.code] || !codeSpelling.MatchString(e.code) && !strings.HasPrefix(e.code, "term-") {
			t.Errorf("the code %s is misspelt, or listed twice", e.code)
		}
		if other, taken := templates[e.template()]; taken {
			t.Errorf("%s and %s have the same English", e.code, other)
		}
		codes[e.code], templates[e.template()] = true, e.code

		hasWords := strings.ContainsFunc(placeholder.ReplaceAllString(e.English, ""), unicode.IsLetter)
		isHan := func(r rune) bool { return unicode.Is(unicode.Han, r) }
		if e.Chinese == "" || hasWords && !strings.ContainsFunc(e.Chinese, isHan) {
			t.Errorf("%s lacks its Chinese", e.code)
		}
		// The console's wording may leave out what only a command needs, and then the Chinese does so too.
		shown := e.English
		if e.Console != "" {
			shown = e.Console
		}
		if got, want := placeholdersOf(e.Chinese), placeholdersOf(shown); !slices.Equal(got, want) {
			t.Errorf("%s takes %s in Chinese, and %s in English", e.code, got, want)
		}
		for _, taken := range placeholder.FindAllStringSubmatch(shown, -1) {
			if !strings.Contains(e.English, taken[0]) || !slices.Contains(kinds, taken[2]) {
				t.Errorf("%s takes %s, which the server does not send, or which is of no known kind", e.code, taken[0])
			}
		}
		if !e.Operator && (ofTheCLI.MatchString(shown) || ofTheCLI.MatchString(e.Chinese)) {
			t.Errorf("%s speaks of the command line: give it a wording for the console", e.code)
		}
		if e.Heading != "" && headings["heading-"+e.Heading] == "" {
			t.Errorf("%s has the heading %s, which the console lacks", e.code, e.Heading)
		}
	}
}

func TestAPhraseIsCodedWithItsParts(t *testing.T) {
	refusal := problem.Refuse(problem.Exists, "scope %s already exists", "shop/default/prod")
	refusal.Reword("%s: %s", "tree.zip", refusal)
	want := &adminapi.Phrase{
		Text: "tree.zip: scope shop/default/prod already exists", Code: "about",
		Args: map[string]adminapi.Phrase{
			"subject": {Text: "tree.zip"},
			"text": {
				Text: "scope shop/default/prod already exists", Code: "scope-exists",
				Args: map[string]adminapi.Phrase{"scope": {Text: "shop/default/prod"}},
			},
		},
	}
	if got := Coded(refusal.Phrased()); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if got := Coded(problem.Say("nobody says %d", 1)); got != nil {
		t.Errorf("a message that the book lacks is coded as %+v", got)
	}
	refusal.Detail += ", and more"
	if got := Coded(refusal.Phrased()); got != nil {
		t.Errorf("a text that has left its phrase behind is coded as %+v", got)
	}
}
