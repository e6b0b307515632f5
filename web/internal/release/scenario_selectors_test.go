package release_test

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/scenario"
)

// parseWho reads an instance such as id:web1,addr:10.0.0.1,zone=east, or "-" for one of which nothing is known.
func parseWho(word string) selector.Who {
	who := selector.Who{Labels: map[string]string{}}
	for term := range strings.SplitSeq(word, ",") {
		if id, found := strings.CutPrefix(term, "id:"); found {
			who.ID = id
		} else if address, found := strings.CutPrefix(term, "addr:"); found {
			who.Address = netip.MustParseAddr(address)
		} else if key, value, found := strings.Cut(term, "="); found {
			who.Labels[key] = value
		}
	}
	return who
}

// show-for SCOPE NAME INSTANCE… prints what each gets for one entry.
func (w *world) showFor(s *scenario.Step) error {
	resolved := w.scope(s, s.Words[0]).stable().Resolved
	for _, word := range s.Words[2:] {
		who := parseWho(word)
		entry, err := resolved.For(func(chosen selector.Selector) bool { return chosen.Matches(who) }).Find("", s.Words[1])
		if err != nil {
			s.Printf("%s: nothing", word)
		} else {
			s.Printf("%s: %q", word, entry.Content)
		}
	}
	return nil
}

// reaches SCOPE INSTANCE… names those that get other files or items by the newest release.
func (w *world) reaches(s *scenario.Step) error {
	sc := w.scope(s, s.Words[0])
	delta := release.Delta{Before: sc.releases[len(sc.releases)-2].Resolved, After: sc.stable().Resolved}
	isReached := release.ReachOf(delta, release.Changed(delta.Before, delta.After), wire.Digest).Test()
	var reached []string
	for _, word := range s.Words[1:] {
		if isReached(parseWho(word)) {
			reached = append(reached, word)
		}
	}
	s.Printf("%s", cmp.Or(strings.Join(reached, " "), "nobody"))
	return nil
}

// overrides SCOPE lists them as they are written.
func (w *world) overrides(s *scenario.Step) error {
	for _, written := range w.layers(s, w.scope(s, s.Words[0]).stable()).WrittenOverrides() {
		var keys []string
		for _, key := range written.Keys {
			keys = append(keys, key.Name+"="+key.Value)
		}
		s.Printf("%s, %s: %v", written.Ref, cmp.Or(written.Scope, "its own"), keys)
	}
	return nil
}
