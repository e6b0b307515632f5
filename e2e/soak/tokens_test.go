//go:build linux

package soak

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/e2e/soak/history"
	"github.com/rollcall-config/rollcall/internal/adminapi"
)

const (
	tokenTarget, tokenName = "token", "soak"
	shortOverlap           = 2 * time.Second
)

// createTokens puts the clients' token into a file. The soak's own streams have another, which is never rotated.
func (w *world) createTokens() {
	w.site.ClientToken()
	w.site.TokenFile = filepath.Join(w.t.TempDir(), "token")
	w.handOut(strings.TrimSpace(w.site.Must("token", "create", tokenName, "--role", "client", "--scope", "*/*/*")))
}

func (w *world) handOut(secret string) {
	must(w.t, os.WriteFile(w.site.TokenFile+".new", []byte(secret), 0o600))
	must(w.t, os.Rename(w.site.TokenFile+".new", w.site.TokenFile))
}

// tokenFaults rotate the clients' token, through each replica, whose clock may be wrong.
func (w *world) tokenFaults() (faults []fault) {
	for _, r := range w.replicas {
		add := func(how string, overlap time.Duration, inTime bool) {
			faults = append(faults, fault{
				kind: "rotate token", target: tokenTarget, detail: how + ", on " + r.name, turn: second, healsLast: true,
				silencesAll: !inTime && r == w.replicas[0],
				inject:      func() func() { return w.rotate(r, overlap, inTime) },
			})
		}
		add("an overlap that runs out", shortOverlap, true)
		add("an overlap that is ended", time.Hour, true)
		add("handed out late", 0, false)
	}
	return faults
}

// rotate cuts the clients off until the healing, unless they get the new secret in time.
func (w *world) rotate(through *replica, overlap time.Duration, inTime bool) (heal func()) {
	old, err := os.ReadFile(w.site.TokenFile)
	must(w.t, err)
	name := adminapi.NamePath{Name: tokenName}
	var rotated adminapi.NewToken
	w.insist("rotating the token", func(ctx context.Context) (err error) {
		admin := &adminapi.Client{Servers: []string{through.URL}, Token: w.site.AdminToken}
		rotated, err = adminapi.RotateToken.Call(ctx, admin, adminapi.NameBody[adminapi.RotationRequest]{
			NamePath: name, Body: adminapi.RotationRequest{OverlapSeconds: new(overlap.Seconds())},
		})
		return err
	})
	if rotated.Secret == "" {
		return func() {}
	}
	if inTime {
		w.handOut(rotated.Secret)
	}
	return func() {
		w.handOut(rotated.Secret)
		w.afterwards = append(w.afterwards, func() {
			if overlap > shortOverlap {
				w.insist("ending the overlap", func(ctx context.Context) error {
					_, err := adminapi.EndOverlap.Call(ctx, w.site.Admin(), name)
					return err
				})
			}
			w.awaitRefusal(string(old))
		})
	}
}

// insist repeats a write, which a connection that an earlier fault has left dead can fail.
func (w *world) insist(what string, write func(context.Context) error) {
	ctx, cancel := context.WithTimeout(w.t.Context(), atTheBackstop)
	defer cancel()
	for err := write(ctx); err != nil; err = write(ctx) {
		if time.Sleep(100 * time.Millisecond); ctx.Err() != nil {
			w.incident(history.NoPublishing, "%s has failed for %s: %v", what, atTheBackstop, err)
			return
		}
	}
}

// awaitRefusal gives each replica the time that a dead connection to the database can cost it.
func (w *world) awaitRefusal(secret string) {
	deadline := time.Now().Add(atTheBackstop)
	for _, r := range w.replicas {
		for rig.Get(r.URL+"/client/v1/info", secret).Status == http.StatusOK {
			if time.Sleep(50 * time.Millisecond); time.Now().After(deadline) {
				w.incident(history.OldSecret, "%s takes a secret whose overlap has ended", r.name)
				break
			}
		}
	}
}
