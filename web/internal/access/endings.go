package access

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// The ways in which a token ends. Rotated ends one secret of it, and Disabled lasts while its creator is.
const (
	Revoked  = "revoked"
	Expired  = "expired"
	Rotated  = "rotated"
	Disabled = "disabled"
)

// rememberRevoked is how long the holder of a revoked token is told so, once no instance is listed under it.
const rememberRevoked = 30 * 24 * time.Hour

// Credential names one secret of a token.
type Credential struct{ TokenID, SecretNumber int64 }

// Ending says whether a secret has stopped working, and why.
type Ending struct {
	Credential
	Token, Creator string
	// Cause is empty while it works. At is 0 for a user whom an earlier version has disabled.
	Cause string
	At    store.Millis
}

// Ending is that of a secret as of now. It never waits for the database, and is zero for one that is unknown.
func (d *Directory) Ending(of Credential) Ending {
	if p := d.known.Load().byCredential[of]; p != nil {
		return p.ending(store.Now())
	}
	return Ending{}
}

// CatchUp learns of an ending that another replica has only just stored.
func (d *Directory) CatchUp(ctx context.Context) {
	_ = d.reread.Do(ctx) // without the database, what is known must do
}

// EndingIn finds the ending for which a caller was refused. There is none for a token that is unknown.
func EndingIn(err error) (Ending, bool) {
	if refusal, refused := errors.AsType[*problem.Error](err); refused {
		ending, found := refusal.Evidence.(Ending)
		return ending, found
	}
	return Ending{}, false
}

// describeWithEnding counts no holder of an ended secret as live, however lately it has reported.
func (d *Directory) describeWithEnding(row store.Token, held Held, cutOff int) adminapi.Token {
	cause := func(number int64) string { return d.Ending(Credential{row.ID, number}).Cause }
	held = maps.Clone(held)
	maps.DeleteFunc(held, func(number int64, _ int) bool { return cause(number) != "" })
	described := describeToken(row, held)
	described.CutOffInstances = cutOff
	if ended := cause(row.SecretNumber); ended != "" {
		described.Ended, described.Overlap, described.Warnings = ended, nil, nil
	}
	return described
}

// TimeLeft is how long the caller's secret will still work, unless someone ends it. It is at most limit.
func (p *Principal) TimeLeft(limit time.Duration) time.Duration {
	for _, end := range []store.Millis{p.expires, p.overlapEnds} {
		if end != 0 {
			limit = min(limit, -end.Age())
		}
	}
	return limit
}

func (p *Principal) credential() Credential { return Credential{p.TokenID, p.SecretNumber} }

// ending names the cause that is the hardest to undo.
func (p *Principal) ending(now store.Millis) Ending {
	e := Ending{Credential: p.credential(), Token: p.tokenName, Creator: p.User}
	switch {
	case p.revoked != 0:
		e.Cause, e.At = Revoked, p.revoked
	case p.expires != 0 && p.expires <= now:
		e.Cause, e.At = Expired, p.expires
	case p.overlapEnds != 0 && p.overlapEnds <= now:
		e.Cause, e.At = Rotated, p.overlapEnds
	case p.disabled:
		e.Cause, e.At = Disabled, p.disabledAt
	}
	return e
}

// checkGood refuses a token that has ended, in a way that [EndingIn] reads.
func (p *Principal) checkGood(now store.Millis) error {
	e := p.ending(now)
	if e.Cause == "" {
		return nil
	}
	var refusal *problem.Error
	switch at := e.At.Time().Format(time.RFC3339); e.Cause {
	case Revoked:
		refusal = problem.Refuse(problem.Unauthorized, "the token %q has been revoked", e.Token)
	case Expired:
		refusal = problem.Refuse(problem.Unauthorized, "the token %q expired at %s", e.Token, at)
	case Rotated:
		refusal = problem.Refuse(problem.Unauthorized,
			"the token %q has been rotated, and this secret stopped working at %s: use the new one", e.Token, at)
	default:
		refusal = problem.Refuse(problem.Unauthorized,
			"the token %q was created by %s, who is disabled", e.Token, e.Creator)
	}
	refusal.Evidence = e
	return refusal
}
