package upgrade

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// This file holds the intended differences that come of merging by key.

func TestChangesToDifferentKeysAreMerged(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) bool {
		do(t, c, adminapi.Publish, to(child, changing(file(settings, "x=1\ny=1\n"))))
		do(t, c, adminapi.Publish, to(child, changing(file(settings, "x=2\ny=1\n"))))
		stale := changing(file(settings, "x=1\ny=2\n"))
		stale.Base = new(int64(1))
		return ask(t, c, adminapi.Publish, to(child, stale)).refused()
	})
	equal(t, "who refuses a stale base", []bool{before, now}, []bool{true, false})
}

func TestADeletedOverrideKeepsAKeyThatItGainedMeanwhile(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) string {
		do(t, c, adminapi.Publish, to(parent, changing(file(layered, "max: 1\n"))))
		do(t, c, adminapi.Publish, to(child, extending(changing(file(layered, "max: 2\n")), parent)))
		drafted := adminapi.DraftRequest{Changes: []adminapi.Change{deletion(wire.Ref{Kind: wire.File, Name: layered})}}
		stamp := do(t, c, adminapi.SaveDraft, to(child, drafted)).Stamp
		do(t, c, adminapi.Publish, to(child, editing(adminapi.KeyEdit{Key: "min", Value: "2"})))
		if ask(t, c, adminapi.Publish, to(child, adminapi.PublishRequest{Draft: stamp})).refused() {
			return "refused"
		}
		return textIn(t, c, child)
	})
	equal(t, "on the released server", before, "refused")
	equal(t, "on today's", now, "max: 1\nmin: 2\n")
}

var doomWarning = regexp.MustCompile(`^((schedule|change request) \d+ \(.*\) will |this will fail at its time)`)

// aConflictSaysMore drops its keys, its authors and the way to settle it, and the warnings of one that a schedule
// or a change request will meet.
func aConflictSaysMore(a *answer) {
	eachObject(*a, func(o object) {
		if detail, _ := o["detail"].(string); o["code"] == string(adminapi.Conflict) {
			detail, _, _ = strings.Cut(detail, ". To settle it, ")
			o["detail"], _, _ = strings.Cut(detail, ". Both change ")
		}
		if o["conflict"] == true {
			delete(o, "inKeys")
			delete(o, "keys")
			delete(o, "authors")
		}
		if warnings, warned := o["warnings"].([]any); warned {
			o["warnings"] = slices.DeleteFunc(warnings, func(found any) bool {
				message, _ := found.(object)["message"].(string)
				return doomWarning.MatchString(message)
			})
		}
	})
}

// aRequestsStampIsByKey drops its value. That today's server takes the released one's shows when it is acted on.
func aRequestsStampIsByKey(a *answer) {
	if request, _ := a.Body.(object); request["notes"] != nil && request["stamp"] != nil && request["stamp"] != "" {
		request["stamp"] = "given"
	}
}

// aDraftedFileMayMerge lets today's server find no conflict in a file with keys. An override that is deleted,
// and has gained a key meanwhile, is then changed to that key alone.
func aDraftedFileMayMerge(e exchange) {
	eachPair(e.released.Body, e.today.Body, func(before, now object) {
		if name, _ := now["name"].(string); before["conflict"] == true && hasKeys(name) {
			if now["conflict"] != true && before["change"] == "deleted" && now["change"] == "changed" {
				now["change"] = "deleted"
			}
			now["conflict"] = true
		}
	})
}

func hasKeys(name string) bool {
	return slices.Contains(fileNames, name) && !strings.HasSuffix(name, ".txt")
}

// discardWhatMerges takes out of a draft the files that today's server shows merged.
func (h *history) discardWhatMerges(user, scope string) {
	drafts := map[*side]adminapi.Draft{}
	for _, s := range h.sides() {
		drafts[s] = as[adminapi.Draft](h.t, ask(h.t, h.team.client(s.server, user), adminapi.GetDraft, at(scope)).Body)
	}
	for i, change := range drafts[h.released].Changes {
		if change.Conflict && hasKeys(change.Name) && !drafts[h.today].Changes[i].Conflict {
			h.count("left out: a draft merges", true)
			query := adminapi.DiscardQuery{ScopePath: at(scope), Kind: "file", Name: change.Name}
			both(h, user, adminapi.DiscardDraft, query)
		}
	}
}

// mergesMore says whether the released server has refused over a file with keys, in which today's finds no conflict.
// Histories leave those out.
func (h *history) mergesMore(before, now *adminapi.Problem) bool {
	merges := before != nil && slices.ContainsFunc(before.Conflicts, func(was adminapi.EntryDiff) bool {
		stays := func(is adminapi.EntryDiff) bool { return is.Ref == was.Ref }
		return hasKeys(was.Name) && (now == nil || !slices.ContainsFunc(now.Conflicts, stays))
	})
	h.count("left out: merged by key", merges)
	return merges
}

func differsByMerging[In, Out any](
	h *history, user string, op adminapi.Operation[In, Out], dryRun func(*side) In,
) bool {
	refusalOn := func(s *side) *adminapi.Problem {
		return as[*adminapi.Problem](h.t, ask(h.t, h.team.client(s.server, user), op, meantLiterally(s, dryRun(s))).Refusal)
	}
	before := refusalOn(h.released)
	return before != nil && len(before.Conflicts) > 0 && h.mergesMore(before, refusalOn(h.today))
}

// withdrawIfItMerges ends a change request that only today's server merges, or finds still approved.
func (h *history) withdrawIfItMerges(id int64) bool {
	before := look(h, adminapi.GetReview, reviewNumber(id))
	now := as[adminapi.ReviewDetail](h.t, ask(h.t, h.today.site.Admin(), adminapi.GetReview, reviewNumber(id)).Body)
	staysApproved := false
	for i, note := range before.Notes {
		staysApproved = staysApproved || note.Void && !now.Notes[i].Void
	}
	h.count("left out: an approval stands", staysApproved)
	if !staysApproved && !h.mergesMore(before.Blocked, now.Blocked) {
		return false
	}
	both(h, before.Author, adminapi.ActOnReview, act(id, "withdraw", ""))
	return true
}
