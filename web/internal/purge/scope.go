package purge

import (
	"cmp"
	"context"
	"strconv"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/review"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// PreviewScope says what [Purger.Scope] would do.
func (p *Purger) PreviewScope(ctx context.Context, caller *access.Principal, name wire.Scope) (adminapi.Purge, error) {
	s, err := p.lookAtScope(ctx, caller, name, "")
	return s.describe(false), err
}

// lookAtScope does all that reads much content, with no lock.
func (p *Purger) lookAtScope(ctx context.Context, caller *access.Principal, name wire.Scope, leaked string,
) (s scopeSurvey, err error) {
	err = p.Changer.Browse(ctx, func(q store.Queries) error {
		scope, err := catalog.FindTo(q, caller, access.Own, name)
		if err != nil {
			return err
		}
		supplied, err := parseLeak(leaked)
		if err != nil {
			return err
		}
		if s, err = surveyScope(q, caller, scope); err != nil {
			return err
		}
		return s.findPasswords(q, caller, supplied)
	})
	return s, err
}

// findPasswords settles what is masked in the texts that outlast the scope.
func (s *scopeSurvey) findPasswords(q store.Queries, caller *access.Principal, supplied leak) error {
	remnants, hasSecret := secrettext.NewRemnants(wire.Entry{}), false
	err := q.EachOwnContent(s.scope.ID, func(entry release.Entry) {
		remnants.Add(asWired(entry))
		hasSecret = hasSecret || entry.Secret
	})
	if err != nil {
		return err
	}
	s.masks = masks{caller, remnants.Secrets(), supplied}
	blind := hasSecret && !caller.Can(access.Reveal, s.scope.Name())
	count, err := s.masks.tell(q, &s.account, []store.Scope{s.scope}, blind)
	s.masked = append(s.masked, problem.Say("Its passwords, wherever the audit log or a change request that stays "+
		"quotes one. Audit records that change: %d", count.Audit))
	return err
}

// Scope deletes an archived scope with all that it has, but for its audit records.
func (p *Purger) Scope(ctx context.Context, caller *access.Principal, name wire.Scope, request adminapi.PurgeRequest,
) (adminapi.Purge, error) {
	seen, err := p.lookAtScope(ctx, caller, name, request.Leaked)
	if err != nil || request.DryRun {
		return seen.describe(false), err
	}
	err = p.Changer.WriteScope(ctx, caller, access.Own, name, func(tx *store.Tx, scope store.Scope) error {
		if typed, err := wire.ParseScope(request.Confirm); err != nil || typed != name {
			return unconfirmed(name.String())
		}
		s, err := surveyScope(tx.Queries, caller, scope)
		if err != nil {
			return err
		}
		if err := cmp.Or(s.check(request.Stamp), s.check(seen.stamp())); err != nil {
			return err
		}
		masked, _, err := seen.masks.apply(tx, []store.Scope{scope})
		if err != nil {
			return err
		}
		for _, row := range s.reviews {
			if err := review.DropScope(tx, caller, row, name); err != nil {
				return err
			}
		}
		if err := tx.PurgeScope(scope); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "scope.purge", name.String(),
			"releases: %d, drafts: %d, schedules: %d, from texts: %d%s",
			s.counts.Releases, s.counts.Drafts, s.counts.Schedules, masked, seen.masks.leak.note())
	})
	if err != nil {
		return adminapi.Purge{}, err
	}
	return p.finish(ctx, seen.account), nil
}

// unconfirmed does not repeat what was typed, which may be the very password.
func unconfirmed(name string) error {
	return problem.Refuse(problem.Invalid, "nothing was purged: to confirm, type %s", name).At("confirm")
}

type scopeSurvey struct {
	account
	counts  store.Belongings
	reviews []store.Review
	masks   masks
}

func surveyScope(q store.Queries, caller *access.Principal, scope store.Scope) (s scopeSurvey, err error) {
	s.scope = scope
	if !scope.Archived {
		s.obstacles = append(s.obstacles, problem.Say("%s is not archived: archive it first", scope.Name()))
	}
	heirs, err := q.Heirs(scope.ID)
	if err != nil {
		return s, err
	}
	if len(heirs) > 0 {
		s.obstacles = append(s.obstacles, problem.Say("The history of scopes that extend it, or once did, is made of "+
			"its releases: %s. Purge those first, or wait until retention has pruned that part of their history",
			named(caller, heirs)))
	}
	if s.counts, err = q.Belongings(scope.ID); err != nil {
		return s, err
	}
	s.goes = append(s.goes, problem.Say("%s with its znodes. Releases: %d, drafts: %d, schedules: %d",
		scope.Name(), s.counts.Releases, s.counts.Drafts, s.counts.Schedules),
		problem.Say("Its roll call, and its messages in the delivery log"))
	if s.reviews, err = q.ReviewsNaming(scope.Name().String()); err != nil {
		return s, err
	}
	s.tellOfReviews(caller)
	s.stays = append(s.stays,
		problem.Say("Its records in the audit log, and content that another scope has too"),
		problem.Say("Grants, tokens, protections and Nacos routes that cover its name. "+
			"They will apply to a new scope of that name"),
		beyondReach())
	return s, nil
}

func (s *scopeSurvey) tellOfReviews(caller *access.Principal) {
	ids, counts := map[review.Fate][]string{}, map[review.Fate]int{}
	for _, row := range s.reviews {
		fate := review.FateOf(row, s.scope.Name())
		counts[fate]++
		if review.SeenBy(caller, row) {
			ids[fate] = append(ids[fate], strconv.FormatInt(row.ID, 10))
		}
	}
	listed := func(fate review.Fate) problem.Phrase {
		if len(ids[fate]) == 0 {
			return problem.Say("requests that you may not read")
		}
		return catalog.Listed(ids[fate], counts[fate])
	}
	if counts[review.Deleted] > 0 {
		s.goes = append(s.goes, problem.Say("The change requests to it alone: %s", listed(review.Deleted)))
	}
	if counts[review.Withdrawn] > 0 {
		s.goes = append(s.goes, problem.Say("Its part in pending change requests, which are withdrawn: %s",
			listed(review.Withdrawn)))
	}
	if counts[review.Trimmed] > 0 {
		s.goes = append(s.goes, problem.Say("Its part in other change requests, which keep the rest: %s",
			listed(review.Trimmed)))
	}
}
