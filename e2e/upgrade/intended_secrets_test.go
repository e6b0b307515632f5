package upgrade

import (
	"slices"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// This file holds the intended differences that come of keeping secrets secret.

func TestARevealedFileIsRefused(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) bool {
		do(t, c, adminapi.Publish, to(child, changing(secret(item("pw", "x")), file(settings, "pw=${rollcall:pw}\n"))))
		return ask(t, c, adminapi.Publish, to(child, changing(file(settings, "pw=x\n")))).refused()
	})
	equal(t, "who refuses it", []bool{before, now}, []bool{false, true})
}

func TestANewPrivateKeyIsSecret(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) bool {
		do(t, c, adminapi.Publish, to(child, changing(file("tls.key", "-----BEGIN PRIVATE KEY-----\nbm90IG9uZQ\n"))))
		return do(t, c, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(child), Name: "tls.key"}).Secret
	})
	equal(t, "who makes it secret", []bool{before, now}, []bool{false, true})
}

// meantLiterally tells today's server what the released one takes for granted: that text may replace a reference.
func meantLiterally[In any](s *side, in In) In {
	if s.site.Programs != today {
		return in
	}
	literal := func(changes []adminapi.Change) []adminapi.Change {
		changes = slices.Clone(changes)
		for i := range changes {
			changes[i].Literal = true
		}
		return changes
	}
	switch request := any(&in).(type) {
	case *adminapi.ScopeBody[adminapi.PublishRequest]:
		request.Body.Changes = literal(request.Body.Changes)
	case *adminapi.ScopeBody[adminapi.DraftRequest]:
		request.Body.Changes = literal(request.Body.Changes)
	case *adminapi.ScopeBody[adminapi.ImportRequest]:
		request.Body.Entries = literal(request.Body.Entries)
	case *adminapi.WithBody[adminapi.ApplyRequest]:
		request.Body.Scopes = slices.Clone(request.Body.Scopes)
		for i, scope := range request.Body.Scopes {
			request.Body.Scopes[i].Changes = literal(scope.Changes)
		}
	}
	return in
}

// withdrawIfItGuesses ends a request that gives a secret the value that it has. Today's server counts that as
// a change unless the author may reveal it, so that no answer confirms a guess.
func (h *history) withdrawIfItGuesses(id int64) bool {
	before := look(h, adminapi.GetReview, reviewNumber(id))
	now := as[adminapi.ReviewDetail](h.t, ask(h.t, h.today.site.Admin(), adminapi.GetReview, reviewNumber(id)).Body)
	guesses := before.Author != admin && changedSecrets(now.Outcome) > changedSecrets(before.Outcome)
	h.count("left out: a request repeats a secret", guesses)
	if guesses {
		both(h, before.Author, adminapi.ActOnReview, act(id, "withdraw", ""))
	}
	return guesses
}

func changedSecrets(outcome adminapi.Outcome) (count int) {
	for _, scope := range outcome.Scopes {
		for _, diff := range scope.Diff {
			if diff.Secret && diff.Change == "changed" {
				count++
			}
		}
	}
	return count
}
