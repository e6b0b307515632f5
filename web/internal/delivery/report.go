package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
)

func (r *Routes) report(q *request) error {
	var report wire.Report
	body, err := io.ReadAll(http.MaxBytesReader(q.Writer, q.Request.Body, wire.MaxReportSize))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problem.Refuse(problem.TooLarge, "the report is larger than the limit of %d KiB", wire.MaxReportSize>>10)
	}
	if err != nil || json.Unmarshal(body, &report) != nil {
		return problem.Refuse(problem.Invalid, "the body is not a report in JSON")
	}
	info, err := r.take(q.Request.Context(), q.asker, report)
	if err == nil {
		q.JSON(http.StatusOK, info)
	}
	return err
}

// take records a report, whether it was posted or came on a socket, and returns its answer.
func (r *Routes) take(ctx context.Context, from asker, report wire.Report) (wire.Info, error) {
	for _, text := range []*string{&report.Reason, &report.Drift, &report.Unhealthy, &report.ExitReason, &report.NoSignals} {
		if *text != "" {
			*text = from.view.masker.Mask(*text)
		}
	}
	origin := fleet.Origin{
		ScopeID: from.view.scope.ID, TokenID: from.caller.TokenID, SecretNumber: from.caller.SecretNumber,
		Address: from.address,
	}
	if err := r.Fleet.Record(origin, report); err != nil {
		return wire.Info{}, err
	}
	// Every other report is sent again. Were this one lost with the replica, a clean stop would count as a death.
	if report.Leaving {
		if err := r.Fleet.Flush(ctx); err != nil {
			return wire.Info{}, err
		}
	}
	return r.answer(ctx, from, report), nil
}
