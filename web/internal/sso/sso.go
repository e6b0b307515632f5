// Package sso logs people in through an OpenID Connect provider, by the code flow with PKCE.
package sso

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/rollcall-config/rollcall/web/internal/access"
)

// Settings name the provider, and Rollcall as its client.
type Settings struct {
	Issuer, ClientID, ClientSecret string
	// Scopes are asked for besides "openid".
	Scopes []string
	// NameClaim and GroupsClaim are claims of the ID token.
	NameClaim, GroupsClaim string
}

// Provider is found when it is first needed, so that its outage cannot keep the server from starting.
type Provider struct {
	settings    Settings
	redirectURL string
	client      *http.Client
	found       atomic.Pointer[oidc.Provider]
}

// New makes a Provider that sends browsers back to redirectURL.
func New(settings Settings, redirectURL string) *Provider {
	return &Provider{settings: settings, redirectURL: redirectURL, client: &http.Client{Timeout: 10 * time.Second}}
}

// Attempt ties the provider's answer to the browser that asked, which keeps it meanwhile.
type Attempt struct{ State, Nonce, Verifier string }

// ErrStale says that an answer does not belong to the browser's attempt.
var ErrStale = errors.New("the answer is not for this browser's login")

// Discover reads the provider's description, once.
func (p *Provider) Discover(ctx context.Context) (*oidc.Provider, error) {
	if found := p.found.Load(); found != nil {
		return found, nil
	}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), p.settings.Issuer)
	if err != nil {
		return nil, fmt.Errorf("finding the provider at %s: %w", p.settings.Issuer, err)
	}
	p.found.Store(found)
	return found, nil
}

func (p *Provider) config(found *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{
		ClientID: p.settings.ClientID, ClientSecret: p.settings.ClientSecret, Endpoint: found.Endpoint(), RedirectURL: p.redirectURL,
		Scopes: slices.Compact(append([]string{oidc.ScopeOpenID}, p.settings.Scopes...)),
	}
}

// Begin gives the address to send the browser to.
func (p *Provider) Begin(ctx context.Context) (string, Attempt, error) {
	found, err := p.Discover(ctx)
	if err != nil {
		return "", Attempt{}, err
	}
	attempt := Attempt{rand.Text(), rand.Text(), oauth2.GenerateVerifier()}
	return p.config(found).AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), attempt, nil
}

// Finish trades the code that the browser came back with for an identity.
func (p *Provider) Finish(ctx context.Context, attempt Attempt, state, code string) (identity access.Identity, err error) {
	if state == "" || subtle.ConstantTimeCompare([]byte(state), []byte(attempt.State)) != 1 {
		return identity, ErrStale
	}
	found, err := p.Discover(ctx)
	if err != nil {
		return identity, err
	}
	ctx = oidc.ClientContext(ctx, p.client)
	tokens, err := p.config(found).Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text can quote the code or the secret
		return identity, fmt.Errorf("the provider refused the code: %s %.50q", refused.Response.Status, refused.ErrorCode)
	}
	if err != nil {
		return identity, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := found.Verifier(&oidc.Config{ClientID: p.settings.ClientID}).Verify(ctx, raw)
	if err != nil {
		return identity, err
	}
	if token.Nonce != attempt.Nonce {
		return identity, ErrStale
	}
	return p.identify(token)
}

func (p *Provider) identify(token *oidc.IDToken) (access.Identity, error) {
	identity := access.Identity{Issuer: token.Issuer, Subject: token.Subject}
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return identity, err
	}
	if identity.Name, _ = claims[p.settings.NameClaim].(string); identity.Name == "" || identity.Subject == "" {
		return identity, fmt.Errorf("the ID token lacks a subject or the claim %q: see --oidc-name-claim and --oidc-scopes", p.settings.NameClaim)
	}
	// Some providers send a single group as a string.
	groups, isList := claims[p.settings.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[p.settings.GroupsClaim]}
	}
	for _, group := range groups {
		if name, ok := group.(string); ok {
			identity.Groups = append(identity.Groups, name)
		}
	}
	return identity, nil
}
