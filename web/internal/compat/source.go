// Package compat holds what the protocols of disconf, Apollo, Nacos and Spring Cloud Config share: finding a
// scope by a name in any letter case, reading it as the database has it now, and admitting callers.
package compat

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/feed"
)

// Source is where those protocols find scopes, and their releases.
type Source struct {
	*feed.Feed
	Hub *delivery.Hub
}

// Held returns a scope by its name in any letter case, or nil. It checks no right.
func (s *Source) Held(ctx context.Context, name wire.Scope) (*delivery.Held, error) {
	if name, found := s.Spell(name); found {
		return s.Hub.Held(ctx, name)
	}
	return nil, nil
}
