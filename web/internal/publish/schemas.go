package publish

import (
	"context"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format/schema"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

func allOf(app string) wire.Scope { return wire.Scope{App: app, Version: "*", Env: "*"} }

// SetSchema attaches a schema to a file name in all of an app's scopes, and names the stable releases that break it.
func (p *Publisher) SetSchema(ctx context.Context, caller *access.Principal, app string, request adminapi.SchemaRequest) (result adminapi.SchemaResult, err error) {
	if err := caller.Check(access.Own, allOf(app)); err != nil {
		return result, err
	}
	if err := wire.CheckScopePart(app); err != nil {
		return result, problem.Refuse(problem.Invalid, "the app's name %v", err)
	}
	ref := wire.Ref{Kind: wire.File, Name: request.File}
	if err := ref.Check(); err != nil {
		return result, problem.Refuse(problem.Invalid, "%v", err).At("file")
	}
	rules, err := schema.Compile([]byte(request.Text))
	if err != nil {
		return result, problem.Refuse(problem.Invalid, "the schema cannot be used: %v", err)
	}
	if result.Violations, err = violations(p.store.With(ctx), caller, app, ref, rules); err != nil {
		return result, err
	}
	return result, p.store.Write(ctx, func(tx *store.Tx) error {
		row := store.Schema{App: app, File: ref.Name, Text: request.Text, Author: caller.Actor(), Updated: store.Now()}
		if err := tx.SaveSchema(row); err != nil {
			return err
		}
		return caller.Record(tx.Queries, "schema.set", app+"/*/*", "%s", ref.Name)
	})
}

func violations(q store.Queries, caller *access.Principal, app string, ref wire.Ref, rules *schema.Schema) ([]adminapi.Finding, error) {
	scopes, err := q.Scopes(app)
	if err != nil {
		return nil, err
	}
	var findings []problem.Finding
	for _, scope := range scopes {
		stable, err := q.Snapshot(scope.ID, scope.Stable)
		if err != nil {
			return nil, err
		}
		// Whether a secret obeys a schema tells something of it, here and in every later check.
		if stable.Resolved.HoldsSecrets() {
			if err := caller.CheckRevealsAll(q, scope, scope.Stable, "setting a schema where there are secrets"); err != nil {
				return nil, err
			}
		}
		if scope.Archived {
			continue
		}
		for _, finding := range release.CheckSchemaInAll(rules, ref, stable) {
			finding.Scope = scope.Name().String()
			findings = append(findings, finding)
		}
	}
	findings, _ = release.Split(findings)
	return translate.Findings(findings), nil
}

// DeleteSchema detaches a schema.
func (p *Publisher) DeleteSchema(ctx context.Context, caller *access.Principal, app, file string) error {
	if err := caller.Check(access.Own, allOf(app)); err != nil {
		return err
	}
	return p.store.Write(ctx, func(tx *store.Tx) error {
		found, err := tx.DeleteSchema(app, file)
		if err == nil && !found {
			return problem.Refuse(problem.NotFound, "%.80q has no schema for %.200q", app, file)
		}
		if err != nil {
			return err
		}
		return caller.Record(tx.Queries, "schema.delete", app+"/*/*", "%s", file)
	})
}
