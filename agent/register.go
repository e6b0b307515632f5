package agent

import (
	"context"
	"log/slog"
	"sync"

	"github.com/rollcall-config/rollcall/agent/internal/config"
	"github.com/rollcall-config/rollcall/internal/recipe"
)

// provide returns [client.Options.Provide], which is nil if the scope registers nothing.
func (a *agent) provide(scope *config.Scope, log *slog.Logger) func(context.Context) {
	if scope.Registrations == nil {
		return nil
	}
	return func(fit context.Context) {
		var work sync.WaitGroup
		tree := a.coordinator.Tree().For(scope.Scope)
		for _, registration := range scope.Registrations {
			work.Go(func() { register(fit, tree, registration, log.With("service", registration.Service)) })
		}
		work.Wait()
	}
}

// register does not log the URL, which may hold a token.
func register(fit context.Context, tree recipe.Tree, registration config.Registration, log *slog.Logger) {
	var announce sync.Once
	// It fails only on arguments, which are checked. The connection logs what else goes wrong.
	_ = tree.Register(fit, registration.Service, recipe.Providers, registration.URL, func(err error) {
		if err == nil {
			announce.Do(func() { log.Info("registered as a provider") })
		}
	})
	log.Info("no longer registers as a provider", "reason", context.Cause(fit))
}
