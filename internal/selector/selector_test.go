package selector

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestEachSelectorHasOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		" zone = east + tier=web ":                 "tier=web+zone=east",
		"app.kubernetes.io/name=a=b":               "app.kubernetes.io/name=a=b",
		"canary=":                                  "canary=",
		"id:web2+web1+web2":                        "id:web1+web2",
		"addr:10.1.2.3/16+10.1.9.9+10.0.0.1/32":    "addr:10.0.0.1+10.1.0.0/16",
		"addr:2001:DB8:0::1+10.0.0.0/8+10.0.0.0/9": "addr:10.0.0.0/8+2001:db8::1",
	} {
		if got, err := ForOverride(text); err != nil || got.String() != want {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
	for _, bad := range []string{
		"", "east", "10%", "3", "id:", "id:a++b", "addr:10.0.0", "=a", "a=1+a=2", "a=1+b", "a=1,b=2", "a={b}", "a=b\nc",
		"zone!=east", "id:a+id:b", "zone=east+id:a", "id:web1+zone=east", "zone=east+id:a=b", "a=\xff", "a=" + strings.Repeat("b", MaxLength),
	} {
		if got, err := ForOverride(bad); err == nil {
			t.Errorf("%q passed as %q", bad, got)
		}
	}
}

func TestIDsBeatAddressesWhichBeatLabels(t *testing.T) {
	weakestFirst, _ := ParseAll([]string{"z=1", "a=1+b=1", "addr:0.0.0.0/0", "id:a+b+c"})
	for i, stronger := range weakestFirst[1:] {
		if stronger.Rank(weakestFirst[i]) <= 0 {
			t.Errorf("%s does not beat %s", stronger, weakestFirst[i])
		}
	}
}

// Every instance of a small world is tried, so a combination that is missing, or a wrong implication, shows.
func TestCombinationsAreWhatInstancesCanMatch(t *testing.T) {
	pool, _ := ParseAll([]string{
		"a=1", "a=2", "b=1", "c=1", "a=1+b=1", "a=2+c=1", "a=1+b=1+c=1", "b=2+c=1", "id:x", "id:y", "id:x+y", "id:y+z",
		"addr:10.0.0.0/8", "addr:10.1.0.0/16", "addr:10.1.0.1", "addr:10.1.0.0/16+11.0.0.0/8", "addr:::1",
	})
	var world []Who
	for _, id := range []string{"", "x", "y", "z"} {
		for _, address := range []string{"9.0.0.1", "10.0.0.1", "10.1.0.1", "10.1.0.2", "11.0.0.1", "::1"} {
			for n := range 18 {
				labels := map[string]string{"a": fmt.Sprint(n % 3), "b": fmt.Sprint(n / 3 % 3), "c": fmt.Sprint(n / 9)}
				world = append(world, Who{id, netip.MustParseAddr(address), labels})
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		chosen := slices.DeleteFunc(slices.Clone(pool), func(Selector) bool { return random.IntN(2) == 0 })
		slices.SortFunc(chosen, Selector.Compare)
		combinations, fits := Combinations(chosen, 1000)
		listed := map[string]bool{"[]": true}
		for _, combination := range combinations {
			listed[fmt.Sprint(combination)] = true
		}
		if !fits || len(listed) != len(combinations)+1 {
			t.Fatalf("%v: %d combinations, of which %d differ", chosen, len(combinations), len(listed)-1)
		}
		for _, who := range world {
			matched, sound := chosen.In(chosen.Variant(who))
			if !sound || !listed[fmt.Sprint(matched.Minimal())] || !matched.Possible() {
				t.Fatalf("%v: %v matches %v, which is not among %v", chosen, who, matched, combinations)
			}
			for _, s := range chosen {
				if matched.Minimal().Implies(s) != s.Matches(who) || matched.Has(s) != s.Matches(who) {
					t.Fatalf("%v is all that %v matches, and is wrong about %s", matched, who, s)
				}
			}
		}
	}
}

func TestTooManyCombinationsAreNotListed(t *testing.T) {
	var independent, exclusive []Selector
	for i := range 500 {
		all, _ := ParseAll([]string{fmt.Sprintf("k%03d=1", i), fmt.Sprintf("zone=%03d", i)})
		independent, exclusive = append(independent, all[0]), append(exclusive, all[1])
	}
	if _, fits := Combinations(independent, 1000); fits {
		t.Error("500 label names fit")
	}
	if combinations, _ := Combinations(exclusive, 500); len(combinations) != 500 {
		t.Errorf("500 zones have %d combinations", len(combinations))
	}
}

func TestAVariantThatNoInstanceWasGivenIsUnsound(t *testing.T) {
	all, _ := ParseAll([]string{"a=1", "b=1", "c=1"})
	for _, variant := range []string{"0", "8", "-1", "+1", "01", "!", strings.Repeat("1", 1000)} {
		if _, sound := all.In(variant); sound {
			t.Errorf("%.10q is taken", variant)
		}
	}
}
