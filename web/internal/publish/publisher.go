// Package publish holds the use cases that change config: each validates, commits in one transaction, and then announces.
package publish

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Publisher changes config. Any number of them, in any replicas, may share a database.
type Publisher struct {
	store     *store.Store
	fleet     *fleet.Fleet
	directory *access.Directory
	announce  func([]store.Scope)
	logger    *slog.Logger
}

// New makes a Publisher that tells announce, after each commit, whose generation it raised.
func New(st *store.Store, instances *fleet.Fleet, directory *access.Directory, announce func([]store.Scope), logger *slog.Logger) *Publisher {
	return &Publisher{st, instances, directory, announce, logger}
}

// Run advances rollouts and carries out schedules, until ctx ends.
func (p *Publisher) Run(ctx context.Context) {
	var jobs sync.WaitGroup
	jobs.Go(func() {
		loop.Loop{Name: "advancing rollouts", Every: 500 * time.Millisecond, Wake: p.fleet.Stored, Timeout: 30 * time.Second, Gentle: true, Logger: p.logger}.Run(ctx, p.conduct)
	})
	jobs.Go(func() {
		loop.Loop{Name: "carrying out schedules", Every: 500 * time.Millisecond, Timeout: 2 * time.Minute, Logger: p.logger}.Run(ctx, (&scheduler{Publisher: p}).run)
	})
	jobs.Wait()
}

// errRehearsed rolls a dry run back.
var errRehearsed = errors.New("dry run")

// write commits work, and then announces it.
func (p *Publisher) write(ctx context.Context, work func(*store.Tx) error) error {
	var announced []store.Scope
	err := p.store.Write(ctx, func(tx *store.Tx) error {
		err := work(tx)
		announced = tx.Announced
		return err
	})
	if err == nil && len(announced) > 0 {
		p.announce(announced)
	}
	return err
}
