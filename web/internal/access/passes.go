package access

import (
	"context"
	"crypto/subtle"
	"fmt"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

const passPrefix = "rcpass_"

// IsPass tells a pass from a token.
func IsPass(text string) bool { return strings.HasPrefix(text, passPrefix) }

// Pass stands for a token's caller for a while, for a client that writes its credentials into its log. Only
// RecognizePass accepts it. It is stored nowhere, holds on every replica, and ends with its token at the latest.
func (d *Directory) Pass(p *Principal, life time.Duration) string {
	return d.pass(p, store.Now().Add(life))
}

// pass is keyed by the data key too, so that whoever reads the database cannot make one and fetch secrets with it.
func (d *Directory) pass(p *Principal, ends store.Millis) string {
	secretHash := p.secretHash
	if p == settingsPrincipal {
		secretHash = d.settings
	}
	claim := fmt.Sprintf("%s%d_%d_%d_", passPrefix, p.TokenID, p.SecretNumber, ends)
	proof := d.store.With(context.Background()).Fingerprint([]byte(claim + secretHash))
	return claim + hash(proof)
}

// RecognizePass finds the caller of a pass or a token that was shown at some time. It never waits for the database.
func (d *Directory) RecognizePass(text string, shown store.Millis) (*Principal, error) {
	if !IsPass(text) {
		return d.recognize(text)
	}
	var of Credential
	var ends store.Millis
	claim := strings.ReplaceAll(text[len(passPrefix):], "_", " ")
	_, err := fmt.Sscan(claim, &of.TokenID, &of.SecretNumber, &ends)
	p := d.known.Load().byCredential[of]
	if of == (Credential{}) && d.settings != "" {
		p = settingsPrincipal
	}
	genuine := err == nil && p != nil && subtle.ConstantTimeCompare([]byte(text), []byte(d.pass(p, ends))) == 1
	if !genuine {
		return nil, problem.Refuse(problem.Unauthorized, "the access token is not from a login to this Rollcall")
	}
	// The token's end comes first, since that is why its client has got no new pass.
	if _, err := p.use(); err != nil {
		return nil, err
	}
	if shown > ends {
		return nil, problem.Refuse(problem.Unauthorized, "the access token has run out: log in again")
	}
	return p, nil
}
