package access_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/vault"
)

func TestAPassStandsForItsTokenForAWhile(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	admin := w.directory.User(access.AdminUser)
	callerOf := func(name string) *access.Principal {
		terms := adminapi.TokenTerms{Name: name, Role: access.Client, Scopes: []string{name + "/*/*"}}
		token, err := w.directory.CreateToken(ctx, admin, adminapi.TokenRequest{TokenTerms: terms})
		must(err)
		caller, err := w.directory.Authenticate(ctx, token.Secret)
		must(err)
		return caller
	}
	shop, pay := callerOf("shop"), callerOf("pay")
	fromTheDatabaseAlone := w.directory.Pass(shop, time.Hour)
	master, err := vault.ParseMasterKey(vault.NewMasterKeyText())
	must(err)
	must(w.store.Unlock(ctx, master))

	pass, now := w.directory.Pass(shop, time.Hour), store.Now()
	replica := access.NewDirectory(w.store, settingsToken)
	replica.CatchUp(ctx)
	fromSettings, err := w.directory.Authenticate(ctx, settingsToken)
	must(err)
	for _, want := range []*access.Principal{shop, pay, fromSettings} {
		got, err := replica.RecognizePass(w.directory.Pass(want, time.Hour), now.Add(59*time.Minute))
		if err != nil || got.Actor() != want.Actor() {
			t.Errorf("the pass of %s: got %v, %v", want.Actor(), got, err)
		}
	}

	parts := strings.Split(pass, "_")
	with := func(at int, part any) string {
		return strings.Join(parts[:at], "_") + "_" + fmt.Sprint(part) + "_" + strings.Join(parts[at+1:], "_")
	}
	for what, text := range map[string]string{
		"another token": with(1, pay.TokenID), "the settings' token": with(1, 0), "no such token": with(1, 99),
		"a later end": with(3, now.Add(2*time.Hour)), "a cut one": pass[:len(pass)-1], "an empty one": "rcpass_",
		"one made without the key": fromTheDatabaseAlone,
	} {
		if _, err := replica.RecognizePass(text, now); err == nil {
			t.Errorf("%s is accepted", what)
		}
	}
	if _, err := replica.Authenticate(ctx, pass); err == nil {
		t.Error("a pass is accepted as a token")
	}
	late := now.Add(61 * time.Minute)
	if _, err := replica.RecognizePass(pass, late); err == nil || !strings.Contains(err.Error(), "run out") {
		t.Errorf("after its end: got %v", err)
	}
	must(w.directory.RevokeToken(ctx, admin, "shop"))
	for _, shown := range []store.Millis{now, late} {
		_, err := w.directory.RecognizePass(pass, shown)
		if ending, _ := access.EndingIn(err); ending.Token != "shop" {
			t.Errorf("after its token's end: got %v", err)
		}
	}
}
