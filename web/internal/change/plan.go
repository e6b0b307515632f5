package change

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Plan is what an intent would do to the store as it stood at one moment. It never changes, and is the same for
// every caller: it tells of all the scopes that it reaches, and of what stands in its way. So nothing of it may
// be shown before [Vet] or [Authorize] has passed it, and then only of the scopes that the caller sees.
type Plan struct {
	// Intent has its message settled.
	Intent Intent
	// Targets are in the order of the intent's.
	Targets []Edited
	// Steps has the targets and the descendants that their releases reach, parents first.
	Steps []Step
	// Fingerprint identifies every resolved diff and every rollout plan. KeyFingerprint does so whatever the other keys
	// of the changed files are, if the plan can come to need a review. An approval names one of the two.
	Fingerprint, KeyFingerprint string
	// KeptSecrets is what a rollback leaves current, and Skipped what a promotion leaves out.
	KeptSecrets []wire.Ref
	Skipped     []release.KeyRef
	// StayDeleted are those of the kept secrets that have been deleted.
	StayDeleted []wire.Ref
	// Withheld is what an apply leaves out.
	Withheld []Withheld
	// Size is about how many bytes the diffs of a preview hold.
	Size int

	// needs are the rights that its edits rest on, beside those to draft and publish the targets.
	needs []need
	// failure is the refusal at which planning stopped, or nil.
	failure *failure
	// edited says that planning came past the targets' edits.
	edited bool
	// guarded says that a target or one of their descendants is protected, whether or not it changes.
	guarded bool
	// remarks are warnings about the targets' edits.
	remarks []problem.Finding
	// hotfixes are those that an apply may not overwrite, and applied the records that it leaves.
	hotfixes []problem.Finding
	applied  []applied
	// hasFamily says that the targets and their descendants are more than one scope.
	hasFamily bool

	basis      basis
	awaited    awaited
	aborts     []abort
	releases   []nextRelease
	postponed  []postponed
	heldBehind []heldBehind
}

// Edited is what the edits make of a target's own entries and parents.
type Edited struct {
	// Scope is as it was read. One that is to be made has a negative id.
	Scope   store.Scope
	Created bool
	// Touched are the own entries that change, and Frozen is those changes. A preview has no Frozen.
	Touched []wire.Ref
	Frozen  []store.Held
	// Extends is nil if the parents stay.
	Extends    *[]string
	CatchUp    bool
	RollbackOf int64
	// Pins are the revisions of parents, by their names, that it takes whichever is stable there.
	Pins map[string]int64
	// Follows names the parents that it catches up with, where that is not all.
	Follows []string
	// Replayed is how many releases its history becomes.
	Replayed int
}

// Step is what a plan does to one scope.
type Step struct {
	Scope store.Scope
	// Changed says that it gets a release. Revision is that one's, or else the newest that it holds out.
	Changed  bool
	Revision int64
	// Inherited says that only an ancestor's change reaches it.
	Created, Inherited, Protected bool
	// Extends is nil if the parents stay.
	Extends *[]string
	// Stages is nil if the release goes to everyone at once.
	Stages *rollout.Spec
	// ByDefault says that those are its env's default plan.
	ByDefault bool
	// CatchesUp says that it gets no release now, but follows its parents later. Diff is then what that would change today.
	CatchesUp bool
	// Aborted is the revision whose rollout ends, and RollbackOf the one that a rollback returns to. Either may be 0.
	Aborted, RollbackOf int64
	// Probation is how its release is watched.
	Probation probation.Terms
	// Diff is what changes for instances. Outside a preview it holds names only.
	Diff []release.EntryDiff
	// Reach is nil unless overrides keep the change from some instances.
	Reach *release.Reach

	findings, dooms []problem.Finding
}

// failure is a refusal, with the scope that it tells of.
type failure struct {
	scope   wire.Scope
	refusal *problem.Error
}

// abort is a rollout that the plan ends.
type abort struct {
	scopeID, revision int64
	why               string
}

// nextRelease is all that committing one release takes.
type nextRelease struct {
	store.NewRelease
	// changed are the entries that differ for instances.
	changed []wire.Ref
	stages  *rollout.Plan
	// byDefault says that those are its env's default plan.
	byDefault bool
	probation probation.Terms
	// quiet keeps it from the notification targets.
	quiet   bool
	secrets newSecrets
}

// newSecrets are the own entries that a release makes secret.
type newSecrets struct {
	refs []wire.Ref
	// inHistory says that an earlier release has one of them in plain text.
	inHistory bool
	// werePlain are those that the stable release has in plain text.
	werePlain []release.Entry
	// identities are those of refs, and aliases the other names under which the history has one of them, or of past.
	identities []wire.Ref
	aliases    []store.Alias
	// past are those that the release lacks, and hidings the files whose values it moves into secret items.
	past    []wire.Ref
	hidings []*release.Hiding
}

// Changes says whether any scope gets a release.
func (p *Plan) Changes() bool {
	return slices.ContainsFunc(p.Steps, func(step Step) bool { return step.Changed })
}

// Has says whether a fingerprint is one of the plan's.
func (p *Plan) Has(fingerprint string) bool {
	return fingerprint == p.Fingerprint || fingerprint == p.KeyFingerprint
}

// StepOf finds the step of a scope, which every target has.
func (p *Plan) StepOf(name wire.Scope) Step {
	for _, step := range p.Steps {
		if step.Scope.Name() == name {
			return step
		}
	}
	return Step{}
}

// Protected lists the protected scopes that get a release.
func (p *Plan) Protected() []wire.Scope {
	var names []wire.Scope
	for _, step := range p.Steps {
		if step.Changed && step.Protected {
			names = append(names, step.Scope.Name())
		}
	}
	return names
}

// ForApproval is Protected with the protected scopes that catch up later.
// Those alone ask for no review, but one that takes place covers them.
func (p *Plan) ForApproval() []wire.Scope {
	names := p.Protected()
	for _, step := range p.Steps {
		if step.CatchesUp && step.Protected {
			names = append(names, step.Scope.Name())
		}
	}
	return names
}

// Warnings lists those about the scopes that a caller sees.
func (p *Plan) Warnings(sees func(wire.Scope) bool) []problem.Finding {
	var findings []problem.Finding
	for _, step := range p.Steps {
		if sees(step.Scope.Name()) {
			findings = append(findings, step.findings...)
		}
	}
	_, warnings := release.Split(findings)
	return slices.Concat(p.Dooms(sees), warnings, p.remarks)
}

// placed says which scope findings are about, where that is not plain.
func (p *Plan) placed(name wire.Scope, findings []problem.Finding) []problem.Finding {
	if p.hasFamily {
		for i := range findings {
			findings[i].Scope = name.String()
		}
	}
	return findings
}
