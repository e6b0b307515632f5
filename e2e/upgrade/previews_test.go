package upgrade

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
)

// This file holds today's previews against what their publishes then do.

var (
	// notInADryRun are the refusals that no version's dry run gives. It asks what a publisher could do,
	// so that an editor can see that too, and it does not look at the change request that is to be amended.
	notInADryRun = regexp.MustCompile(`ask for a review instead|can amend change request|publish without amending it|` +
		`is for other scopes|there is no change request`)
	// foundByStoring are the warnings that no version's dry run gives.
	foundByStoring = regexp.MustCompile(`asks for this already|^is now encrypted`)
)

func (h *history) checkDryRunToldTheTruth(dry, done answer) {
	h.t.Helper()
	if notInADryRun.MatchString(spell(done.Refusal)) {
		return
	}
	// An emergency that may not be hears of that first, where its dry run tells of other obstacles, or of no change.
	idle := !strings.Contains(spell(dry.Body), `"changed":true`)
	if idle && strings.Contains(spell(done.Refusal), "only owners act in an emergency") {
		return
	}
	said, did := as[answer](h.t, dry), as[answer](h.t, done)
	for _, a := range []answer{said, did} {
		withoutNoise("", a)
		anOutcomeHoldsNamesOnly(&a)
		aDryRunsScheduleHasNoID(&a)
	}
	if outcome, ok := did.Body.(object); ok {
		delete(outcome, "review") // a dry run opens none
		outcome["warnings"] = slices.DeleteFunc(outcome["warnings"].([]any), func(warning any) bool {
			return foundByStoring.MatchString(warning.(object)["message"].(string))
		})
	}
	if outcome, _ := said.Body.(object); outcome["needsReview"] == true {
		delete(outcome, "schedule") // the revert is scheduled only when the change request is published
	}
	if diff := cmp.Diff(said, did); diff != "" {
		h.fail("on today's server (-dry run +publish):\n%s", diff)
	}
	h.reached["dry run held against its publish"]++
}

// marksSecret says whether a preview makes a plain entry secret.
func marksSecret(preview any) bool { return strings.Contains(spell(preview), "it becomes secret") }

func (h *history) checkDiffWasStored(shown, stored []object) {
	h.t.Helper()
	for i := range min(len(shown), len(stored)) {
		dropWithheldTexts(stored[i], shown[i])
	}
	if diff := cmp.Diff(shown, stored); diff != "" {
		h.fail("on today's server (-preview +stored):\n%s", diff)
	}
	h.reached["preview held against the stored diff"]++
}
