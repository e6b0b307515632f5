package change

import (
	"cmp"
	"math"
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// pastValues is how many of an item's values count, since it may have changed while its file was being edited.
const pastValues = 20

const editOwnText = "edit the text that 'rollcall get --own' gives"

// literalGuard refuses a file that was read as instances get it, and is now written back as the scope's own.
type literalGuard struct {
	Intake
	after release.Layers

	// secrets are the current ones that the writer may reveal, once listed is set.
	secrets []release.Entry
	listed  bool
	// pasts holds the earlier values of items, by their names.
	pasts map[string][]release.Entry
}

// checkContent is for an entry whose whole content is given.
func (g *literalGuard) checkContent(ref wire.Ref) ([]problem.Finding, error) {
	if ref.Kind == wire.Item || !g.mayReadLayers(ref) {
		return g.checkValues(ref, nil)
	}
	copied := g.next.Under(g.Before).Copied(g.after.Own()[ref])
	literals, lost := g.newLiterals(ref)
	secretsFirst := func(a, b release.Literal) int { return cmp.Compare(g.rank(a), g.rank(b)) }
	for _, literal := range slices.SortedStableFunc(slices.Values(literals), secretsFirst) {
		// A child may give a key a value of its own, whatever its parent has there.
		overrides := literal.Key != "" && !g.published()[ref].RefersTo(literal.Item) && copied.Keys == 0
		message, err := g.objectionTo(literal, overrides)
		if err != nil {
			return nil, err
		}
		if message.Text != "" {
			return g.objection(ref, literal.Key, problem.Say("%s: "+editOwnText, message)), nil
		}
	}
	found, err := g.checkValues(ref, lost)
	if len(found) == 0 && ref.IsOverride() && copied.Keys > 0 {
		const text = "repeats %d of the values in %s, which its instances then no longer follow: " +
			"an override needs only the keys that differ"
		return []problem.Finding{release.Warn(ref.Name, text, copied.Keys, copied.From)}, err
	}
	if len(found) > 0 || err != nil || !copied.Whole || copied.Keys < 2 {
		return found, err
	}
	message := problem.Say("repeats %d keys that it inherits, which then stop following %s: "+editOwnText,
		copied.Keys, copied.From)
	if _, hadOwn := g.published()[ref]; !hadOwn { // a first file of its own is as likely to be meant whole
		return []problem.Finding{release.Warn(ref.Name, "%s", message)}, nil
	}
	return g.objection(ref, "", message), nil
}

func (g *literalGuard) rank(literal release.Literal) int {
	if item, _ := g.stable.Item(literal.Item); item.Secret {
		return 0
	}
	return 1
}

// checkEdits is for a file in which keys are set. Whoever names a key means to replace what it has.
func (g *literalGuard) checkEdits(ref wire.Ref) ([]problem.Finding, error) {
	found, err := g.checkValues(ref, nil)
	if len(found) > 0 || err != nil || g.after.Own()[ref].Secret || !g.mayReadLayers(ref) {
		return found, err
	}
	literals, _ := g.newLiterals(ref)
	for _, literal := range literals {
		if item, _ := g.stable.Item(literal.Item); item.Secret {
			const text = "%s is now plain text in place of the secret %s: to change that, use --secret %[2]s=@FILE"
			found = append(found, release.Warn(ref.Name, text, literal.Key, literal.Item))
		}
	}
	return found, nil
}

// newLiterals finds where text has replaced a reference, and names the items that have lost one.
func (g *literalGuard) newLiterals(ref wire.Ref) (literals []release.Literal, lost []string) {
	refers := func(layer release.Layer) bool { return layer.Entries[ref].RefersTo("") }
	if !slices.ContainsFunc(g.stable.Having(ref), refers) { // which spares most files their parse
		return nil, nil
	}
	before, after := g.stable.Written(ref), g.after.Written(ref)
	// What a draft has already was admitted when it was saved.
	admitted := map[[2]string]bool{}
	if release.Differs(g.published(), g.Before, ref) {
		for _, literal := range release.Literals(before, g.stable.Under(g.Before).Written(ref)) {
			admitted[[2]string{literal.Item, literal.Key}] = true
		}
	}
	literals = slices.DeleteFunc(release.Literals(before, after), func(literal release.Literal) bool {
		return admitted[[2]string{literal.Item, literal.Key}]
	})
	return literals, release.LostReferences(before, after)
}

func (g *literalGuard) objection(ref wire.Ref, key string, message problem.Phrase) []problem.Finding {
	if g.after.Own()[ref].Secret {
		key = ""
	}
	found := release.Fault(ref.Name, "%s; if the text is meant, %s", message, g.wayToSay("--literal", "literal", ref))
	found.Key, found.Waiver = key, problem.Literal
	return []problem.Finding{found}
}

// objectionTo looks at the value of a secret only for a writer who may reveal it. For others, any text may be that.
func (g *literalGuard) objectionTo(literal release.Literal, overrides bool) (problem.Phrase, error) {
	was, _ := g.stable.Item(literal.Item)
	item, stays := g.after.Item(literal.Item)
	switch secret := was.Secret || item.Secret; {
	case secret && (!overrides || g.isBeyondWriter(was)):
		return problem.Say("has text in place of ${rollcall:%s}, which is secret", literal.Item), nil
	case !stays:
		return problem.Phrase{}, nil
	}
	past, err := g.pastOf(literal.Item)
	spelt := slices.ContainsFunc(append([]release.Entry{was}, past...), func(value release.Entry) bool {
		readable := !value.Secret || !g.isBeyondWriter(value)
		return value.Kind != "" && readable && literal.Spells(string(value.Content))
	})
	if !spelt {
		return problem.Phrase{}, err
	}
	return problem.Say("has the value of ${rollcall:%s} in place of the reference, and would stop following that item",
		literal.Item), err
}

// checkValues finds a secret wherever it has gone in a plain entry. The earlier values of the lost items count too.
func (g *literalGuard) checkValues(ref wire.Ref, lost []string) ([]problem.Finding, error) {
	entry := g.after.Own()[ref]
	if entry.Secret {
		return nil, nil
	}
	// An entry that is told to stop being secret may keep its value.
	secrets := slices.DeleteFunc(slices.Clone(g.currentSecrets()), func(secret release.Entry) bool {
		return secret.Ref == ref && len(secret.Inherited) == 0
	})
	for _, item := range lost {
		if current, _ := g.stable.Item(item); !current.Secret {
			continue
		}
		past, err := g.pastOf(item)
		if err != nil {
			return nil, err
		}
		secrets = append(secrets, slices.DeleteFunc(slices.Clone(past), g.isBeyondWriter)...)
	}
	secret, spilled := release.Spilled(g.Before[ref], entry, secrets)
	if !spilled {
		return nil, nil
	}
	wayOut := problem.Say("write ${rollcall:%s} for it, in the text that 'rollcall get --own' gives", secret.Base().Name)
	if ref.Kind == wire.Item || secret.Kind == wire.File {
		wayOut = problem.Say("make it secret too (--mark-secret), or edit only what 'rollcall get --own' gives")
	}
	message := problem.Say("holds the value of the secret %s, which every viewer could then read: %s",
		secret.Ref, wayOut)
	return g.objection(ref, "", message), nil
}

func (g *literalGuard) currentSecrets() []release.Entry {
	if g.listed {
		return g.secrets
	}
	g.listed = true
	layers := slices.Clone(g.stable)
	for _, layer := range g.next {
		if !slices.ContainsFunc(layers, func(known release.Layer) bool { return known.Scope == layer.Scope }) {
			layers = append(layers, layer)
		}
	}
	for _, layer := range layers {
		for _, ref := range release.Refs(layer.Entries) {
			secret := layer.Entries[ref]
			if layer.Scope != "" {
				secret.Inherited = []string{layer.Scope}
			}
			if !g.isBeyondWriter(secret) {
				g.secrets = append(g.secrets, secret)
			}
		}
	}
	return g.secrets
}

// isBeyondWriter is true of all but the secrets that the writer may reveal.
func (g *literalGuard) isBeyondWriter(entry release.Entry) bool {
	forbidden := func(ancestor string) bool { return !g.Writer.Can(access.Reveal, access.Split(ancestor)) }
	revealsHere := g.Writer.Can(access.Reveal, g.Scope.Name())
	return !entry.Secret || !revealsHere || slices.ContainsFunc(entry.Inherited, forbidden)
}

// mayReadLayers says whether the writer may read each layer of a file. A secret one's keys and references are secret.
func (g *literalGuard) mayReadLayers(ref wire.Ref) bool {
	var whole release.Entry
	for _, layer := range slices.Concat(g.stable.Having(ref), g.next.Having(ref)) {
		if !layer.Entries[ref].Secret {
			continue
		}
		whole.Secret = true
		if layer.Scope != "" {
			whole.Inherited = append(whole.Inherited, layer.Scope)
		}
	}
	return !whole.Secret || !g.isBeyondWriter(whole)
}

// pastOf reads the last values that an item has had for the scope's instances.
func (g *literalGuard) pastOf(name string) ([]release.Entry, error) {
	if past, known := g.pasts[name]; known || g.unpublished {
		return past, nil
	}
	ref := wire.Ref{Kind: wire.Item, Name: name}
	history, err := g.Queries.EntryHistory(g.Scope.ID, store.Resolved, ref, math.MaxInt64, pastValues)
	if err != nil {
		return nil, err
	}
	var past []release.Entry
	// The oldest that is kept has a value too, though nothing tells who gave it that.
	for _, header := range append(history.Changes, store.Release{Revision: history.Unknown}) {
		found, err := g.Queries.ResolvedEntry(g.Scope.ID, header.Revision, ref)
		if header.Revision == 0 || store.IsPruned(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		past = append(past, found[ref])
	}
	if g.pasts == nil {
		g.pasts = map[string][]release.Entry{}
	}
	g.pasts[name] = past
	return past, nil
}
