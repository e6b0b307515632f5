package upgrade

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// submit makes a dry run and then the publish itself. It counts the kinds if that made a release.
func submit[In any](
	h *history, user string, op adminapi.Operation[In, adminapi.Outcome],
	input func(s *side, dryRun bool) In, kinds ...string,
) (outcome adminapi.Outcome) {
	h.t.Helper()
	if differsByRollouts(h, user, op, input(h.released, true)) {
		return outcome
	}
	if differsByMerging(h, user, op, func(s *side) In { return input(s, true) }) {
		return outcome
	}
	if leavesAnIdleOverride(h, user, op, input(h.today, true)) {
		return outcome
	}
	makesSecret := strings.Contains(spell(input(h.today, true)), `"secret":true`)
	maySpare := op.ID == adminapi.Rollback.ID || op.ID == adminapi.Apply.ID || makesSecret
	if maySpare && h.sparesAChild(ask(h.t, h.today.site.Admin(), op, input(h.today, true))) {
		return outcome
	}
	dry := each(h, user, op, func(s *side) In { return input(s, true) })
	if preview := as[adminapi.Outcome](h.t, dry.Body); !preview.NeedsReview && h.partsTheStores(preview) {
		return outcome
	}
	done := each(h, user, op, func(s *side) In { return input(s, false) })
	if h.today.site.Programs == today {
		h.checkDryRunToldTheTruth(dry, done)
	}
	outcome = as[adminapi.Outcome](h.t, done.Body)
	scheduled := outcome.Schedule != nil && outcome.Schedule.Kind == "publish"
	h.count("change request opened", outcome.Review != 0)
	h.count("schedule", scheduled)
	h.count("temporary change", outcome.Schedule != nil && !scheduled)
	h.count("hidden descendant", outcome.Hidden > 0)
	h.count("kept secrets", len(outcome.KeptSecrets) > 0)
	h.count("specific key skipped", len(outcome.Skipped) > 0)
	h.countRefusal(done)
	if outcome.NeedsReview || scheduled {
		return outcome
	}
	made := h.checkReleases(user, dry, outcome)
	for _, kind := range append(kinds, op.ID) {
		h.count(kind, made)
	}
	return outcome
}

func (h *history) countRefusal(a answer) {
	text := spell(a.Refusal)
	h.count("cycle", strings.Contains(text, "extend itself") || strings.Contains(text, "cycle"))
	h.count("stale base", a.Refusal["conflicts"] != nil)
	h.count("invalid content refused", strings.Contains(text, `"line"`))
	h.count("schema refused", strings.Contains(text, "maximum"))
}

// checkReleases compares the scopes that got a release, and holds what was stored against the preview's diffs.
func (h *history) checkReleases(user string, preview answer, outcome adminapi.Outcome) (made bool) {
	h.t.Helper()
	preview = as[answer](h.t, preview)
	spellOutSameAs(preview)
	for i, scope := range outcome.Scopes {
		if !scope.Changed {
			continue
		}
		made = true
		h.count("descendant", scope.Inherited)
		h.count("staged", scope.Plan != nil)
		h.count("staged descendant", scope.Plan != nil && scope.Inherited)
		both(h, user, adminapi.ListReleases, historyOf(scope.Scope, 2))
		h.compareDelivery(scope.Scope, "")
		stored := both(h, user, adminapi.GetDiff, adminapi.DiffQuery{ScopePath: at(scope.Scope), To: scope.Revision})
		// Marking an entry secret hides it in earlier releases too, so the stored diff tells less than the preview did.
		if h.today.site.Programs == today && !marksSecret(preview) {
			shown := objectsIn(preview.Body, "scopes")[i]
			h.checkDiffWasStored(objectsIn(shown, "diff"), objectsIn(stored.Body, "entries"))
		}
	}
	return made
}

func (h *history) publish(user, scope string, request adminapi.PublishRequest, kinds ...string) adminapi.Outcome {
	h.t.Helper()
	return submit(h, user, adminapi.Publish, func(_ *side, dryRun bool) adminapi.ScopeBody[adminapi.PublishRequest] {
		request.DryRun = dryRun
		return to(scope, request)
	}, kinds...)
}

// anyPublish changes a scope's entries in any way, now or later.
func (h *history) anyPublish(scope string) (adminapi.PublishRequest, []string) {
	changes, kinds := h.changes(scope)
	request := changing(changes...)
	request.Delivery, request.Base, request.Create = h.delivery(), h.base(scope), h.chance(80)
	if request.Emergency != "" {
		kinds = append(kinds, "emergency")
	}
	if h.chance(8) {
		request.Prune, request.Keep, kinds = true, h.secretsOf(scope), append(kinds, "prune")
	}
	if h.chance(8) {
		request.At = new(farOff.Add(time.Duration(h.step) * time.Minute))
	}
	if h.chance(8) {
		request.RevertAfterSeconds = int64((2 * day).Seconds())
	}
	return request, kinds
}

func (h *history) publishEntries() {
	scope := h.anyScope()
	request, kinds := h.anyPublish(scope)
	h.publish(h.anyone(), scope, request, kinds...)
}

func (h *history) changeParents() {
	scope := h.anyScope()
	if slices.Contains(importedScopes, scope) {
		return
	}
	parents := []string{}
	for range pick(h, 0, 1, 1, 2, 2) {
		parents = append(parents, pick(h, h.anyScope(), pick(h, commonScopes...), pick(h, commonScopes...)))
	}
	request := extending(changing(), parents...)
	request.Delivery = h.delivery()
	if h.chance(30) {
		request.Changes, _ = h.changes(scope)
	}
	h.publish(h.anyone(), scope, request, "parents changed")
}

func (h *history) catchUp() {
	scope := h.anyScope()
	for _, other := range h.scopes {
		parents := look(h, adminapi.GetScope, at(other)).Parents
		if slices.ContainsFunc(parents, func(parent adminapi.Parent) bool { return parent.Behind }) {
			scope = other
		}
	}
	h.publish(h.anyone(), scope, adminapi.PublishRequest{CatchUp: true, Delivery: h.delivery()}, "catch-up")
}

func (h *history) rollBack() {
	scope := h.anyScope()
	request := adminapi.RollbackRequest{
		Passage: h.passage(), Revision: max(1, look(h, adminapi.GetScope, at(scope)).Revision+1-h.Int64N(7)),
		WithSecrets: h.chance(30), Base: h.base(scope),
	}
	submit(h, h.anyone(), adminapi.Rollback, func(s *side, dryRun bool) adminapi.ScopeBody[adminapi.RollbackRequest] {
		// With these flags today's server does as the released one: see TestARollbackRestoresWhatInstancesHeld.
		asBefore := s.site.Programs == today
		request.DryRun, request.KeepInherited, request.KeepSecrets = dryRun, asBefore, asBefore && !request.WithSecrets
		return to(scope, request)
	})
}

func (h *history) anyKey(scope string) adminapi.KeyRef {
	key := adminapi.KeyRef{Ref: pick(h, h.ownEntries(scope)...).Ref}
	if key.Kind == "file" && h.chance(60) {
		key.Key = pick(h, keyNames...)
	}
	return key
}

func (h *history) promote() {
	scope := h.anyScope()
	if slices.Contains(importedScopes, scope) {
		return
	}
	request := adminapi.PromoteRequest{Delivery: h.delivery(), From: h.anyScope(), Base: h.base(scope)}
	if h.chance(40) {
		request.Keys = []adminapi.KeyRef{h.anyKey(request.From)}
	}
	if h.chance(50) {
		marks := adminapi.SpecificRequest{Keys: []adminapi.KeyRef{h.anyKey(request.From)}, Specific: h.chance(85)}
		both(h, h.anyone(), adminapi.MarkSpecific, to(scope, marks))
	}
	submit(h, h.anyone(), adminapi.Promote, func(_ *side, dryRun bool) adminapi.ScopeBody[adminapi.PromoteRequest] {
		request.DryRun = dryRun
		return to(scope, request)
	})
}

func (h *history) apply() {
	request := adminapi.ApplyRequest{Passage: h.passage(), Prune: h.chance(15), Message: fmt.Sprint("Step ", h.step)}
	for range 2 + h.IntN(2) {
		edit := adminapi.ScopeEdit{Scope: h.anyScope()}
		edit.Changes = h.plainEntries()
		if h.chance(30) {
			edit.Changes, _ = h.changes(edit.Scope)
		}
		if h.chance(15) && !slices.Contains(importedScopes, edit.Scope) {
			edit.Extends = &[]string{pick(h, h.anyScope(), pick(h, commonScopes...))}
		}
		if request.Prune {
			edit.Keep = h.secretsOf(edit.Scope)
		}
		request.Scopes = append(request.Scopes, edit)
	}
	user := h.anyone()
	for range pick(h, 1, 1, 2) {
		submit(h, user, adminapi.Apply, func(s *side, dryRun bool) adminapi.WithBody[adminapi.ApplyRequest] {
			// With these flags today's server does as the released one: see TestAnApplyLeavesHotfixesAndSecrets.
			asBefore := s.site.Programs == today
			request.DryRun, request.Overwrite, request.Retry = dryRun, asBefore, asBefore
			return with(request)
		})
	}
}

// secretsOf lists what a prune must keep, since only the released server would delete it.
func (h *history) secretsOf(scope string) (names []string) {
	for _, entry := range h.ownEntries(scope) {
		if entry.Secret {
			names = append(names, entry.String())
		}
	}
	return names
}

func (h *history) copyScope() {
	name := fmt.Sprintf("shop/v%d/%s", h.IntN(2), pick(h, "prod", "qa"))
	request := adminapi.ScopeRequest{Name: name, CopyFrom: h.anyScope()}
	if both(h, h.anyone(), adminapi.CreateScope, with(request)).refused() {
		return
	}
	h.reached["copy"]++
	h.scopes = append(h.scopes, name)
	h.compareScope(name)
}

func (h *history) importScope() {
	scope, user := pick(h, importedScopes...), h.anyone()
	request := adminapi.ImportRequest{
		Source: pick(h, "disconf", "disconf", "disconf", "apollo"), Entries: h.plainEntries(),
		Prune: h.chance(30), Overwrite: h.chance(20), Review: h.chance(10),
	}
	for i := range pick(h, 0, 2, 3) {
		request.History = append(request.History, adminapi.PastChange{
			Author: pick(h, "", "li"), Message: pick(h, "", "Tune"), Changes: h.plainEntries(),
			At: time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC),
		})
	}
	if request.DryRun = true; differsByRollouts(h, user, adminapi.Import, to(scope, request)) {
		return
	}
	var outcomes []adminapi.ImportOutcome
	for _, request.DryRun = range []bool{true, false} {
		answered := both(h, user, adminapi.Import, to(scope, request))
		outcomes = append(outcomes, as[adminapi.ImportOutcome](h.t, answered.Body))
	}
	said, did := outcomes[0], outcomes[1]
	said.Review = did.Review
	if diff := cmp.Diff(said, did); diff != "" && did.Revision > 0 {
		h.fail("an import (-dry run +import):\n%s", diff)
	}
	h.count("import", len(did.Changed) > 0 && !did.NeedsReview)
	h.count("import with history", did.History > 0)
	h.count("import keeps an entry", len(did.Kept) > 0)
	h.count("import for review", did.Review != 0)
	if did.Revision > 0 && !slices.Contains(h.scopes, scope) {
		h.scopes = append(h.scopes, scope)
	}
	h.compareDelivery(scope, "")
}
