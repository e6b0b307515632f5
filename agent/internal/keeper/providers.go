package keeper

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/agent/internal/discovery"
	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/recipe"
)

// lists holds the providers that a target was rendered with, by service.
type lists map[recipe.Query][]discovery.Provider

// providers gives one list for a service however often it is asked, and notes it in used.
func (k *Keeper) providers(used lists, service recipe.Query) (_ []discovery.Provider, err error) {
	list, known := used[service]
	if !known {
		if list, err = k.options.Directory.Providers(service); err == nil {
			used[service] = list
		}
	}
	return list, err
}

func (k *Keeper) outdated(used lists) bool {
	for service, list := range used {
		if now, err := k.options.Directory.Providers(service); err != nil || !slices.Equal(now, list) {
			return true
		}
	}
	return false
}

// FollowProviders applies the running release anew when a list that its templates use changes, until ctx ends.
// Changes within quiet of the first count as one.
func (k *Keeper) FollowProviders(ctx context.Context, quiet time.Duration) {
	var retry <-chan time.Time
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-k.options.Directory.Changed():
			select {
			case <-ctx.Done():
				return
			case <-time.After(quiet):
			}
		}
		if k.refresh(ctx) {
			retry, pause = nil, 0
		} else {
			pause = min(2*pause+time.Second, fullLook)
			retry = time.After(pause)
		}
	}
}

func (k *Keeper) refresh(ctx context.Context) (done bool) {
	err := k.transact(ctx, func(a *attempt) error {
		placed := k.placed.Load()
		// The client tries a pending release again, and knows nothing of a pending list.
		listPending := k.pending != nil && k.pending.reason == forProviders
		if placed == nil || !listPending && !k.outdated(placed.providers) {
			return nil
		}
		defer k.tidy()
		return k.apply(ctx, a, forProviders, placed.release)
	})
	if ctx.Err() != nil {
		return true
	}
	behind := ""
	if errors.Is(err, client.ErrNotYet) {
		behind = k.mask("the files have a new list of providers, and are " + err.Error())
	} else if err != nil {
		behind = k.mask("the files have an old list of providers: " + err.Error())
	}
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.noteBehind(behind)
	return err == nil
}

func (k *Keeper) noteBehind(behind string) {
	if behind == k.drift.behind {
		return
	}
	if behind != "" {
		k.options.Logger.Error("cannot follow the providers; still trying", "error", behind)
	}
	k.drift.behind = behind
	k.showDrift()
}
