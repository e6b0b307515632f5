package draft

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/change"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// CheckFile is [catalog.CheckFile], with what keeps the caller from publishing the text unless they insist.
func CheckFile(q store.Queries, caller *access.Principal, scope store.Scope, request adminapi.CheckRequest,
) (adminapi.CheckResult, error) {
	result, err := catalog.CheckFile(q, caller, scope, request)
	if err != nil {
		return result, err
	}
	stable, err := q.Snapshot(scope.ID, scope.Stable)
	if err != nil {
		return result, err
	}
	written := release.Change{
		Kind: wire.File, Name: request.Name, Text: &result.Text, Format: request.Format, Charset: request.Charset,
	}
	intake := change.Intake{Queries: q, Writer: caller, Scope: scope, Before: stable.Own}
	_, err = intake.Apply(stable, []release.Change{written})
	refusal := problem.Final(err)
	if refusal == nil {
		return result, err
	}
	// The others are about the text alone, and have been found already.
	waivable := slices.DeleteFunc(refusal.Findings, func(found problem.Finding) bool { return found.Waiver == "" })
	result.Findings = append(result.Findings, translate.Findings(waivable)...)
	return result, nil
}
