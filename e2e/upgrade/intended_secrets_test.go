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
