package problem

import (
	"errors"
	"fmt"
	"reflect"
	"testing"
)

func TestAPhraseKeepsWhatEachVerbPrinted(t *testing.T) {
	inner := Say("r%d", 7)
	for _, c := range []struct {
		got      Phrase
		template string
		args     []Phrase
	}{
		{Say("%.3q is 10%% of %d", "hunter2", 5), "%s is 10%% of %s", []Phrase{{Text: `"hun"`}, {Text: "5"}}},
		{Say("%s, %s and %[1]s", "a", "b"), "%s, %s and %s", []Phrase{{Text: "a"}, {Text: "b"}, {Text: "a"}}},
		{Say("in %v", Errorf("r%d", 7)), "in %s", []Phrase{inner}},
		{Say("%v", Refuse(Invalid, "r%d", 7)), inner.Template, inner.Args},
		{Say("cut to %.1s", inner), "cut to %s", []Phrase{{Text: "r"}}},
		{Say("by %v", errors.New("a library")), "by %s", []Phrase{{Text: "a library"}}},
		{Join("%s or %s", []string{"a", "b", "c"}), "%s or %s", []Phrase{{Text: "a"}, Say("%s or %s", "b", "c")}},
	} {
		if c.got.Template != c.template || !reflect.DeepEqual(c.got.Args, c.args) {
			t.Errorf("got %#v, want the template %q with %v", c.got, c.template, c.args)
		}
		texts := make([]any, len(c.got.Args))
		for i, arg := range c.got.Args {
			texts[i] = arg.Text
		}
		if again := fmt.Sprintf(c.got.Template, texts...); again != c.got.Text {
			t.Errorf("%q is put together again as %q", c.got.Text, again)
		}
	}
}

func TestNamingAFieldLeavesASharedRefusalAsItIs(t *testing.T) {
	shared := Refuse(Invalid, "no")
	if named := Final(At("name", shared)); named.Field != "name" || shared.Field != "" {
		t.Errorf("the copy is at %q, and the original at %q", named.Field, shared.Field)
	}
	if err := At("name", nil); err != nil {
		t.Errorf("no error has become %v", err)
	}
}
