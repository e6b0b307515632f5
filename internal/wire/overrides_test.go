package wire

import (
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"
)

func TestOnlyASelectorAtItsEndMakesANameAnOverride(t *testing.T) {
	for name, want := range map[string]string{
		"app.yaml@{zone=east}":             "app.yaml [zone=east]",
		"conf/a@b@{a=1}@{addr:10.0.0.0/8}": "conf/a@b [a=1 addr:10.0.0.0/8]",
		"main@{yesterday}":                 "main@{yesterday} []",
		"@{a=1}":                           "@{a=1} []",
		"a@{b=1}.txt":                      "a@{b=1}.txt []",
		"a@{b=${c}}":                       "a@{b=${c}} []",
	} {
		if ref := (Ref{Name: name}); fmt.Sprint(ref.Base().Name, " ", ref.Selectors()) != want {
			t.Errorf("%s: got %s %v, want %s", name, ref.Base().Name, ref.Selectors(), want)
		}
	}
	if err := (Ref{File, "../a@{b=1}"}).Check(); err == nil {
		t.Error("an override's file may leave the folder")
	}
}

func TestACursorTellsNoLabelsFromUnknownOnes(t *testing.T) {
	for _, labels := range []map[string]string{{}, {"zone": "east & west=1", "empty": ""}} {
		query, _ := url.ParseQuery(Cursor{Labels: LabelsOf(labels)}.Query())
		cursor, err := ParseCursor(query)
		if err != nil || cursor.Labels == "" || !maps.Equal(cursor.Labels.Map(), labels) {
			t.Errorf("%v came back as %q, %v", labels, cursor.Labels, err)
		}
	}
	long := map[string]string{}
	for i := range MaxLabels {
		long[fmt.Sprint(i)] = strings.Repeat("v", MaxLabelLength)
	}
	if query := (Cursor{Labels: LabelsOf(long)}).Query(); strings.Contains(query, "label") {
		t.Errorf("a query of %d bytes", len(query))
	}
	if _, err := ParseCursor(url.Values{"label": {"east"}}); err == nil {
		t.Error("a label with no name passed")
	}
}
