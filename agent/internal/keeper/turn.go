package keeper

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rollcall-config/rollcall/agent/internal/discovery"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

const (
	// outagePatience is how long an urgent change waits for a ZooKeeper that cannot be reached.
	outagePatience = 3 * time.Second
	// longWait is one that is worth a line in the log.
	longWait = 2 * time.Second
)

var errNeedsTurn = errors.New("the reload lock is not held")

// attempt is what lasts while a transaction starts over.
type attempt struct {
	// inTurn says that it holds the reload lock, or may do without.
	inTurn bool
	// urgent says that it leaves a release whose rollout was turned back, which must work without ZooKeeper.
	urgent bool
	// again says that a failure may pass by itself.
	again bool
}

// transact runs step under the mutex. If step lacks a list of providers or the reload lock, it fails before it changes
// anything, and runs again once that is there. The wait, which ctx bounds, is outside the mutex, so signals reach a child.
func (k *Keeper) transact(ctx context.Context, step func(*attempt) error) error {
	for a := (&attempt{}); ; {
		k.mutex.Lock()
		err := step(a)
		k.mutex.Unlock()
		unknown, lacksList := errors.AsType[*discovery.Unknown](err)
		if !lacksList && !errors.Is(err, errNeedsTurn) {
			return err
		}

		waiting, stop := k.waiting(ctx)
		var claim *recipe.Claim
		if lacksList {
			err = k.options.Directory.Await(waiting, unknown.Query)
		} else {
			claim, err = k.awaitTurn(waiting, a.urgent)
			a.inTurn = true
		}
		stop()
		if claim != nil {
			defer k.endTurn(claim)
		}
		if err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
}

func (k *Keeper) waiting(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := k.options.Coordinator.IfAny(ctx)
	if k.options.Patience == 0 {
		return ctx, stop
	}
	ctx, stopTimer := withLimit(ctx, k.options.Patience)
	return ctx, func() { stopTimer(); stop() }
}

// checkTurn precedes a change that the application will be told of.
func (k *Keeper) checkTurn(a *attempt) error {
	starting := k.options.Child != nil && k.placed.Load() == nil
	if a.inTurn || k.options.Scope.ReloadLock == "" || k.options.NoReload || starting {
		return nil
	}
	return errNeedsTurn
}

// awaitTurn returns no claim and no error if an urgent change has to do without.
func (k *Keeper) awaitTurn(ctx context.Context, urgent bool) (*recipe.Claim, error) {
	name, tree := k.options.Scope.ReloadLock, k.options.Coordinator.Tree().For(k.options.Scope.Scope)
	defer time.AfterFunc(longWait, func() { k.options.Logger.Info("waiting for the reload lock", "lock", name) }).Stop()
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	if urgent {
		go func() {
			awaitOutage(waiting, tree.Conn)
			giveUp()
		}()
	}
	claim, err := tree.Lock(waiting, name, k.options.Host.Instance)
	switch {
	case err == nil:
		return claim, nil
	case urgent && ctx.Err() == nil:
		k.options.Logger.Warn("returning to the stable release without the reload lock", "lock", name, "error", err)
		return nil, nil
	}
	return nil, fmt.Errorf("take the reload lock %s: %w", name, err)
}

// awaitOutage also returns when ctx ends.
func awaitOutage(ctx context.Context, conn *zkconn.Conn) {
	for ctx.Err() == nil {
		var over <-chan time.Time
		live, changed := conn.Session()
		if !live {
			over = time.After(outagePatience)
		}
		select {
		case <-over:
			return
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// endTurn only warns of a loss: a reload that has begun is better finished.
func (k *Keeper) endTurn(claim *recipe.Claim) {
	if err := context.Cause(claim.Context()); err != nil {
		k.options.Logger.Warn("another instance may have reloaded at the same time", "lock", k.options.Scope.ReloadLock, "error", err)
	}
	claim.Release()
}
