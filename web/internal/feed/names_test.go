package feed

import (
	"fmt"
	"slices"
	"testing"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

func TestNearFindsWhatWasMeantAmongAnyNumberOfScopes(t *testing.T) {
	shop := wire.Scope{App: "Shop", Version: "1", Env: "prod"}
	scopes := []store.Scope{{App: "Shop", Version: "1", Env: "prod"}, {App: "shop", Version: "1", Env: "qa", Archived: true}}
	for number := range 5000 {
		scopes = append(scopes, store.Scope{App: fmt.Sprint("app", number), Version: "1", Env: "prod"})
		scopes = append(scopes, store.Scope{App: "big", Version: fmt.Sprint(number), Env: "prod"})
	}
	names := newNames()
	names.replace(scopes)
	near := func(text string) []wire.Scope {
		name, err := wire.ParseScope(text)
		if err != nil {
			t.Fatal(err)
		}
		return slices.Compact(names.Near(name))
	}
	for _, typed := range []string{"shop/1/prod", "shop/2/prod", "shop/1/qa", "shpo/1/prod", "sho/1/prod", "shops/1/prod", "chop/1/prod"} {
		if got := near(typed); !slices.Equal(got, []wire.Scope{shop}) {
			t.Errorf("%s is near %v", typed, got)
		}
	}
	if got := near("payments/1/prod"); len(got) > 0 {
		t.Errorf("an unknown app is near %v", got)
	}
	for _, typed := range []string{"app12/1/prod", "big/x/prod"} {
		if got := len(near(typed)); got == 0 || got > maxNear {
			t.Errorf("%s is near %d scopes", typed, got)
		}
	}
}
