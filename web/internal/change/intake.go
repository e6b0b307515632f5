package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Intake keeps secrets out of the plain text that someone writes to a scope, in a publish or in a draft.
type Intake struct {
	Queries store.Queries
	// Writer is held only against the secrets that they may reveal, so that no answer confirms a guess.
	Writer *access.Principal
	Scope  store.Scope
	// Before are the own entries that the changes are laid over: those of the stable release, or of a draft.
	Before release.Set

	// stable are the layers of the stable release, and next the same under the parents that the scope is to have.
	stable, next release.Layers
	// unpublished says that stable is an imported past, which is stored together with these changes.
	unpublished bool
	origin      store.Origin
}

// Taken is what an [Intake] has made of changes.
type Taken struct {
	Own      release.Set
	Named    []wire.Ref
	Warnings []problem.Finding
}

// Apply is [release.Layers.Apply] and then admit, for changes that no plan takes.
func (in Intake) Apply(stable release.Snapshot, changes []release.Change) (Taken, error) {
	for _, change := range changes {
		if change.Delete && change.Secret != nil && *change.Secret {
			const text = "a draft cannot make the history of a deleted entry secret: publish that by itself"
			return Taken{}, problem.Refuse(problem.Invalid, text)
		}
	}
	layers, err := in.Queries.Layers(stable.Ancestors, stable.Own)
	if err != nil {
		return Taken{}, err
	}
	own, named, err := layers.Under(in.Before).Apply(stable.Resolved, changes)
	if err != nil {
		return Taken{}, err
	}
	in.stable, in.next = layers, layers
	warnings, err := in.admit(own, changes, named)
	return Taken{own, named, warnings}, err
}

// admit takes what [release.Layers.Apply] made of changes. It marks new private keys and keystores in own as secret,
// and says so. It refuses a reference that has turned into its value, and the value of a secret.
// It also tells of the keys that edits add.
func (in Intake) admit(own release.Set, changes []release.Change, named []wire.Ref) ([]problem.Finding, error) {
	// What is renamed is held against what it was.
	in.Before = release.RenamesBetween(in.Before, own).Follow(in.Before)
	in.stable = in.stable.Under(release.RenamesBetween(in.published(), own).Follow(in.published()))
	var findings []problem.Finding
	guard := literalGuard{Intake: in, after: in.next.Under(own)}
	for i, ref := range named {
		change := changes[i]
		if change.Delete || !release.Differs(in.Before, own, ref) {
			continue
		}
		material, err := in.markByNature(own, ref, change)
		if err != nil {
			return nil, err
		}
		if material != "" {
			findings = append(findings, release.Warn(ref.Name, "holds a %s, so it is stored as a secret", material))
		}
		var found []problem.Finding
		switch {
		case change.Literal:
		case change.Content != nil || change.Text != nil:
			found, err = guard.checkContent(ref)
		case len(change.Edits) > 0:
			found, err = guard.checkEdits(ref)
		}
		if err != nil {
			return nil, err
		}
		findings = append(findings, found...)
		if len(change.Edits) > 0 && guard.mayReadLayers(ref) {
			findings = append(findings, in.next.Under(in.Before).WarnOfEdits(ref, change.Edits)...)
		}
	}
	errs, remarks := release.Split(findings)
	return remarks, release.Refusal(errs)
}

// wayToSay words how the writer says something of an entry: with a flag of publish, or in a folder's manifest.
func (in Intake) wayToSay(flag, setting string, ref wire.Ref) problem.Phrase {
	switch in.origin {
	case store.ByApply:
		return problem.Say("list %s under %s in %s", ref, setting, bundle.Manifest)
	case store.ByPerson, "":
		return problem.Say("say so with %s %s", flag, ref.Name)
	}
	return problem.Say("publish it by itself, with %s %s", flag, ref.Name)
}

func (in Intake) published() release.Set { return in.stable.Own() }

func (in Intake) markByNature(own release.Set, ref wire.Ref, change release.Change) (secrettext.Material, error) {
	if _, exists := in.published()[ref]; exists && !in.unpublished {
		return "", nil
	}
	entry := own[ref]
	material := release.SecretByNature(in.Before[ref], entry, change)
	if material == "" {
		return "", nil
	}
	entry.Secret = true
	ifPlain := problem.Say("if every viewer may read it, %s", in.wayToSay("--unmark-secret", "plain", ref))
	if in.origin == store.ByApply {
		const text = "%s holds a %s, and apply carries no secrets: publish it with --secret-file or --secret, " +
			"take it out of the tree, and list %s under secrets in %s; %s"
		return "", problem.Refuse(problem.Invalid, text, ref.Name, material, ref, bundle.Manifest, ifPlain)
	}
	if refusal := problem.Final(in.Queries.CheckStorable(release.Set{ref: entry})); refusal != nil {
		found := release.Fault(ref.Name, "holds a %s, so %s; %s", material, refusal, ifPlain)
		found.Waiver = problem.Plain
		return "", release.Refusal([]problem.Finding{found})
	}
	own[ref] = entry
	return material, nil
}

// Admit is what an [Intake] does, for the own entries and parents that an edit has just made of these changes.
func (w *Work) Admit(changes []release.Change, named []wire.Ref) error {
	if len(named) == 0 {
		return nil
	}
	p := w.planner
	stable, err := p.layers(w.Stable.Ancestors, w.Stable.Own)
	if err != nil {
		return err
	}
	in := Intake{
		Queries: p.q, Writer: p.asker, Scope: w.Scope, stable: stable, next: stable, Before: w.Stable.Own,
		unpublished: w.stored.Revision == 0, origin: p.plan.Intent.Origin,
	}
	if w.newParents() != nil {
		if in.next, err = w.layersOfNewParents(); err != nil {
			return err
		}
	}
	remarks, err := in.admit(w.Own, changes, named)
	w.remarkAll(remarks)
	return err
}

// remarkAll names the scope where the plan has several targets.
func (w *Work) remarkAll(remarks []problem.Finding) {
	for _, remark := range remarks {
		if len(w.planner.plan.Intent.Targets) > 1 {
			remark.Scope = w.Scope.Name().String()
		}
		w.remark(remark)
	}
}

// flagExposed warns of the private keys, keystores and new passwords that the edits leave in plain text.
func (w *Work) flagExposed(touched []wire.Ref) {
	before := release.RenamesBetween(w.Stable.Own, w.Own).Move(w.Stable.Own)
	for _, ref := range touched {
		if entry, kept := w.Own[ref]; kept {
			w.remarkAll(release.WarnOfExposed(before[ref], entry))
		}
	}
}

// layersOfNewParents leaves out a parent that is missing, or that the same plan makes.
func (w *Work) layersOfNewParents() (release.Layers, error) {
	var joined release.Layers
	for _, name := range w.Parents {
		parent, err := w.planner.occupant(name)
		if err != nil {
			return nil, err
		}
		if parent.ID <= 0 {
			continue
		}
		ancestors, err := w.planner.ancestors(parent.ID, parent.Stable)
		if err != nil {
			return nil, err
		}
		itself := release.Ancestor{ScopeID: parent.ID, Scope: parent.Name(), Revision: parent.Stable}
		line := append(slices.Clone(ancestors), itself)
		layers, err := w.planner.layers(line, nil)
		if err != nil {
			return nil, err
		}
		joined = append(joined, layers[:len(line)]...)
	}
	return append(joined, release.Layer{Entries: w.Stable.Own}), nil
}
