package publish

import (
	"context"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// Protect makes every publish to the scopes that match a pattern a change request.
func (p *Publisher) Protect(ctx context.Context, caller *access.Principal, text string) (adminapi.Protection, error) {
	row := store.Protection{Author: caller.Actor(), Created: store.Now()}
	err := p.changeProtection(ctx, caller, "protection.set", text, func(tx *store.Tx, pattern string) error {
		row.Scope = pattern
		return tx.SaveProtection(row)
	})
	return catalog.DescribeProtection(row), err
}

// Unprotect lifts a protection.
func (p *Publisher) Unprotect(ctx context.Context, caller *access.Principal, text string) error {
	return p.changeProtection(ctx, caller, "protection.lift", text, func(tx *store.Tx, pattern string) error {
		found, err := tx.DeleteProtection(pattern)
		if err == nil && !found {
			return problem.Refuse(problem.NotFound, "there is no protection of exactly %s", pattern)
		}
		return err
	})
}

func (p *Publisher) changeProtection(ctx context.Context, caller *access.Principal, action, text string, change func(*store.Tx, string) error) error {
	if !strings.Contains(text, "/") {
		text = "*/*/" + text
	}
	pattern, err := access.ParsePattern(text)
	if err != nil {
		return problem.At("scope", err)
	}
	if err := caller.Check(access.Own, wire.Scope(pattern)); err != nil {
		return err
	}
	return p.store.Write(ctx, func(tx *store.Tx) error {
		if err := change(tx, pattern.String()); err != nil {
			return err
		}
		return caller.Record(tx.Queries, action, pattern.String(), "")
	})
}
