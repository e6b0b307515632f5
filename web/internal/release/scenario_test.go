package release_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/format/schema"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/scenario"
)

func TestScenarios(t *testing.T) {
	scenario.Run(t, func(*testing.T) scenario.Commands {
		w := &world{schemas: map[string]*schema.Schema{}}
		return scenario.Commands{
			"publish": w.publish, "restore": w.restore, "revert": w.revert, "promote": w.promote,
			"schema": w.setSchema, "specific": w.markSpecific,
			"show": w.show, "show-for": w.showFor, "reaches": w.reaches, "overrides": w.overrides,
			"origins": w.origins, "ancestors": w.ancestors,
			"diff": w.diff, "compare": w.compare, "search": w.search, "look-up": lookUp,
		}
	})
}

// world keeps releases in memory. A scope's release reaches its children only when they next name their parents.
type world struct {
	// scopes are by their ids.
	scopes  []*scope
	schemas map[string]*schema.Schema
}

type scope struct {
	id   int64
	name wire.Scope
	// releases are by their revisions, from the empty r0.
	releases []release.Snapshot
	specific []release.Mark
}

func (sc *scope) stable() release.Snapshot { return sc.releases[len(sc.releases)-1] }

// scope finds a scope, or makes it.
func (w *world) scope(s *scenario.Step, word string) *scope {
	name := s.ParseScope(word)
	for _, sc := range w.scopes {
		if sc.name == name {
			return sc
		}
	}
	made := &scope{id: int64(len(w.scopes)), name: name, releases: make([]release.Snapshot, 1)}
	w.scopes = append(w.scopes, made)
	return made
}

func (w *world) layers(s *scenario.Step, of release.Snapshot) release.Layers {
	layers, err := release.LayersOf(of.Ancestors, of.Own, func(scopeID, revision int64) (release.Set, error) {
		return w.scopes[scopeID].releases[revision].Own, nil
	})
	s.Must(err)
	return layers
}

// publish SCOPE [--extends=(SCOPE, …)] [--prune [--keep=(ENTRY, …)]] lays the input's changes over the scope.
func (w *world) publish(s *scenario.Step) error {
	sc := w.scope(s, s.Words[0])
	stable := sc.stable()
	own, named, err := w.layers(s, stable).Apply(stable.Resolved, s.Changes())
	if err != nil {
		return err
	}
	if s.Has("prune") {
		release.Prune(own, named, s.List("keep"))
	}
	if !s.Has("extends") {
		return w.release(s, sc, own, stable.Ancestors)
	}
	var parents []release.Lineage
	for _, name := range s.List("extends") {
		parent := w.scope(s, name)
		parents = append(parents, release.Lineage{
			Parent:    release.Ancestor{ScopeID: parent.id, Scope: parent.name, Revision: parent.stable().Revision},
			Ancestors: parent.stable().Ancestors,
		})
	}
	return w.release(s, sc, own, release.Linearize(sc.id, parents))
}

// release checks the scope's next release, keeps it, and prints what changes for instances.
func (w *world) release(s *scenario.Step, sc *scope, own release.Set, ancestors []release.Ancestor) error {
	stable := sc.stable()
	if len(release.Changed(stable.Own, own)) == 0 && slices.Equal(stable.Ancestors, ancestors) {
		s.Printf("no change")
		return nil
	}
	next := release.Snapshot{Revision: stable.Revision + 1, Own: own, Ancestors: ancestors}
	resolved, findings, err := release.Check(stable, w.layers(s, next), w.schemas, release.Shortcuts{})
	if err != nil {
		return err
	}
	if err := release.Refusal(findings); err != nil {
		return err
	}
	next.Resolved = resolved
	sc.releases = append(sc.releases, next)
	delta := release.Delta{Before: stable.Resolved, After: resolved}
	listed := delta.WithoutRepeats(release.Changed(delta.Before, delta.After))
	s.Printf("r%d: %s", next.Revision, scenario.Summarize(release.Summary(stable.Resolved, resolved, listed)))
	_, warnings := release.Split(findings)
	s.PrintWarnings(warnings)
	return nil
}

// restore SCOPE REVISION [--with-secrets]
func (w *world) restore(s *scenario.Step) error {
	sc := w.scope(s, s.Words[0])
	chosen := sc.releases[s.ParseNumber(s.Words[1])]
	own, kept := release.Restore(sc.stable().Own, chosen.Own, s.Has("with-secrets"))
	for _, ref := range kept {
		s.Printf("kept %s", ref)
	}
	return w.release(s, sc, own, chosen.Ancestors)
}

// revert SCOPE REVISION takes that release's change out of the newest one.
func (w *world) revert(s *scenario.Step) error {
	sc, revision := w.scope(s, s.Words[0]), s.ParseNumber(s.Words[1])
	own, clashes := release.Revert(sc.releases[revision-1].Own, sc.releases[revision].Own, sc.stable().Own)
	for _, clash := range clashes {
		s.Printf("a later change is in the way of %s", clash)
	}
	if len(clashes) > 0 {
		return nil
	}
	return w.release(s, sc, own, sc.stable().Ancestors)
}

// promote FROM TO [KEY…]
func (w *world) promote(s *scenario.Step) error {
	from, to := w.scope(s, s.Words[0]), w.scope(s, s.Words[1])
	chosen := scenario.ParseKeys(s.Words[2:])
	own, skipped, err := release.Promote(from.stable(), to.stable(), chosen, release.NewSpecific(to.specific, to.stable().Resolved))
	if err != nil {
		return err
	}
	if err := w.layers(s, to.stable()).Under(own).CheckPromotion(from.stable(), to.stable()); err != nil {
		return err
	}
	for _, key := range skipped {
		s.Printf("skipped %s", scenario.SpellKey(key))
	}
	return w.release(s, to, own, to.stable().Ancestors)
}

// schema FILE has the schema as its input.
func (w *world) setSchema(s *scenario.Step) (err error) {
	w.schemas[s.Words[0]], err = schema.Compile([]byte(s.Input))
	return err
}

// specific SCOPE KEY… replaces the scope's marks.
func (w *world) markSpecific(s *scenario.Step) error {
	sc := w.scope(s, s.Words[0])
	sc.specific = scenario.ParseSpecific(s.Words[1:]).Marks(sc.stable().Resolved)
	return nil
}

// show SCOPE [NAME…] prints what instances get or, with --own, what the scope has itself.
// With --to-people it prints the form that people see.
func (w *world) show(s *scenario.Step) error {
	stable := w.scope(s, s.Words[0]).stable()
	entries := stable.Resolved
	switch {
	case s.Has("own"):
		entries = stable.Own
	case s.Has("to-people"):
		entries = w.layers(s, stable).Shown(entries)
	}
	s.PrintEntries(entries, s.Words[1:])
	return nil
}

// origins SCOPE FILE says which scope gives each key its value.
func (w *world) origins(s *scenario.Step) error {
	stable, ref := w.scope(s, s.Words[0]).stable(), wire.Ref{Kind: wire.File, Name: s.Words[1]}
	origins := w.layers(s, stable).KeyOrigins(ref)
	for _, key := range stable.Resolved[ref].Document().Keys {
		origin := origins[key.Name]
		line := cmp.Or(origin.From, "its own") + over(origin.Overrides)
		if origin.For != "" {
			line += "; for " + origin.For
		}
		if origin.WrittenIn != origin.From {
			line += "; written in " + origin.WrittenIn
		}
		for _, item := range origin.Items {
			line += "; item " + item.Name + ": " + cmp.Or(item.From, "its own") + over(item.Overrides)
			if item.For != "" {
				line += ", for " + item.For
			}
		}
		s.Printf("%s: %s", key.Name, line)
	}
	return nil
}

func over(overridden *release.Overridden) string {
	if overridden == nil {
		return ""
	}
	text := " over " + cmp.Or(overridden.Scope, "its own")
	if overridden.Value != nil {
		text += " = " + *overridden.Value
	}
	if overridden.Key != "" {
		text += ", with all of " + overridden.Key
	}
	return text
}

// ancestors SCOPE prints its layers from the lowest up, and then its parents.
func (w *world) ancestors(s *scenario.Step) error {
	ancestors := w.scope(s, s.Words[0]).stable().Ancestors
	for _, ancestor := range ancestors {
		s.Printf("%s r%d", ancestor.Scope, ancestor.Revision)
	}
	s.Printf("parents: %s", strings.Join(release.Spell(release.ParentNames(ancestors)), ", "))
	return nil
}

// search SCOPE TEXT [--limit=N], where the limit is for each entry.
func (w *world) search(s *scenario.Step) error {
	own, limit := w.scope(s, s.Words[0]).stable().Own, cmp.Or(int(s.Number("limit")), 100)
	found := 0
	for _, ref := range release.Refs(own) {
		for _, match := range release.Search(own[ref], s.Words[1], limit) {
			s.Printf("%s, line %d: %s", scenario.SpellKey(match.KeyRef), match.Line, match.Value)
			found++
		}
	}
	s.Printf("%d found", found)
	return nil
}

// look-up NAME misses the name among those of the input.
func lookUp(s *scenario.Step) error {
	return release.Unknown("name", s.Words[0], strings.Fields(s.Input))
}
