package conductor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/loop"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Watch looks at the releases on probation once a second, and whenever a report tells of trouble, until ctx ends.
func (c *Conductor) Watch(ctx context.Context) {
	w := &watcher{Conductor: c}
	loop.Loop{
		Name: "watching releases on probation", Every: time.Second, Wake: c.Fleet.Trouble,
		Timeout: 2 * time.Minute, Gentle: true, Logger: c.Logger,
	}.Run(ctx, w.look)
}

type watcher struct {
	*Conductor
	// visits are the last to each scope in which something stirs, by its id.
	visits map[int64]visit
}

type visit struct {
	at   time.Time
	took time.Duration
}

// due keeps the watcher to about a fifth of a core. Scopes in trouble do not share that with those that only give signals.
func (v visit) due(stir store.Stir, scopes int) bool {
	rest := 4 * v.took
	if stir.Troubled == 0 {
		rest = max(rest*time.Duration(scopes), 900*time.Millisecond)
	}
	return time.Since(v.at) >= rest
}

// look takes one query with nothing on probation, and four for up to 500 scopes while nothing stirs.
func (w *watcher) look(ctx context.Context) error {
	q, now := w.Store.With(ctx), w.Fleet.Uptime()
	vigil, err := q.Vigil(now)
	if vigil.Open == 0 {
		return err
	}
	stirs, err := w.Fleet.Stirs(q, now)
	if err != nil {
		return err
	}
	slices.SortStableFunc(stirs, func(a, b store.Stir) int { return b.Troubled - a.Troubled })
	visits := make(map[int64]visit, len(stirs))
	for _, stir := range stirs {
		last := w.visits[stir.ScopeID]
		if lastChance := stir.Ending > 0; lastChance || last.due(stir, len(stirs)) {
			began := time.Now()
			err = errors.Join(err, w.judge(ctx, stir.ScopeID, now))
			last = visit{began, time.Since(began)}
		}
		visits[stir.ScopeID] = last
	}
	w.visits = visits
	if vigil.Due == 0 {
		return err
	}
	return errors.Join(err, w.Store.Write(ctx, func(tx *store.Tx) error {
		if err := carryAlarmsOver(tx); err != nil {
			return err
		}
		return tx.CloseProbations(now)
	}))
}

// judge acts on a scope's probations. It undoes at most one release, since that changes what the others rest on.
func (c *Conductor) judge(ctx context.Context, scopeID int64, now time.Duration) error {
	q := c.Store.With(ctx)
	scope, err := q.ScopeByID(scopeID)
	if err != nil || scope.Archived {
		return err
	}
	open, err := q.OpenProbations(scopeID)
	if err != nil {
		return err
	}
	open = slices.DeleteFunc(open, func(row store.Probation) bool {
		return row.State == probation.Alarm && (row.Over(now) || row.AlarmedAt != scope.Stable)
	})
	findings, err := c.Fleet.Assess(q, scope, open)
	if err != nil {
		return err
	}
	for i := range findings {
		if findings[i].Held.Text != "" {
			continue
		}
		if undone, err := c.undo(ctx, scope, &findings[i]); undone || err != nil {
			return err
		}
	}
	for _, row := range open {
		at := slices.IndexFunc(findings, func(finding probation.Finding) bool { return finding.Revision == row.Revision })
		switch {
		case at >= 0 && findings[at].Held.Text != "":
			err = c.raiseAlarm(ctx, scope, row, findings[at])
		case row.State == probation.Alarm && row.Verdict == nil:
			err = c.clearAlarm(ctx, scope, row)
		case row.State == probation.Watching && row.Over(now):
			err = c.keepLastVerdict(ctx, scope, row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// amend changes a probation under the lock, unless another replica or a person has changed it or its scope since they were read.
func (c *Conductor) amend(ctx context.Context, scope store.Scope, read store.Probation, change func(*store.Tx, *store.Probation) error) error {
	return c.Store.Write(ctx, func(tx *store.Tx) error {
		now, err := tx.ScopeByID(scope.ID)
		if err != nil {
			return err
		}
		row, _, err := tx.Probation(scope.ID, read.Revision)
		if err != nil || now.Stable != scope.Stable || row.State != read.State || row.Ended != 0 {
			return err
		}
		if err := change(tx, &row); err != nil {
			return err
		}
		return tx.SaveProbation(row)
	})
}

// keepLastVerdict stores what the signals said of a release that is about to pass.
func (c *Conductor) keepLastVerdict(ctx context.Context, scope store.Scope, read store.Probation) error {
	q := c.Store.With(ctx)
	header, err := q.Release(scope.ID, read.Revision)
	if err != nil {
		return err
	}
	last, err := c.Fleet.Verdict(q, header, read.Published, true)
	if last == nil {
		return err
	}
	return c.amend(ctx, scope, read, func(_ *store.Tx, row *store.Probation) error {
		row.Verdict = last
		return nil
	})
}
