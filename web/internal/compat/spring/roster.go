package spring

import (
	"fmt"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/offer"
)

// noteFetch tells the roll call that a caller has been served the stable releases of some scopes.
func (r *Routes) noteFetch(q *request, scopes []*delivery.Held) {
	for _, held := range scopes {
		stable := held.Stable().For(q.who)
		r.record(q, held, wire.Report{State: wire.Applied, Release: stable.UID, Revision: stable.Revision})
	}
}

// noteFailure tells it that no answer could be made of them. The cause can quote a secret, so only the caller gets that.
func (r *Routes) noteFailure(q *request) {
	reason := fmt.Sprintf("its last fetch failed: ask for %.200s/%.200s yourself, and the answer names the cause",
		q.name, strings.Join(q.profiles, ","))
	for _, held := range q.read {
		r.record(q, held, wire.Report{State: wire.Pending, Reason: reason})
	}
}

// record completes a report.
func (r *Routes) record(q *request, held *delivery.Held, report wire.Report) {
	origin := fleet.Origin{ScopeID: held.Scope.ID, TokenID: r.TokenID(q.caller), SecretNumber: q.caller.SecretNumber}
	origin.Address = compat.Sender(q.Context)
	report.Instance, report.Host, report.Client, report.Watch = q.instance(), origin.Address, offer.Spring, wire.WatchOnce
	// The generation orders the reports of all replicas.
	report.Run, report.Sequence, report.Offered = held.Epoch, held.Scope.Generation, held.Stable().For(q.who).UID
	_ = r.Fleet.Record(origin, report) // a client that cannot be listed is served all the same
}

// instance knows a client by its address and the name that it asks for, since it gives no id.
// The fetch of a plain file is listed apart: it does not renew the properties that its client has.
func (q *request) instance() string {
	id := compat.Sender(q.Context) + "/" + slashes.Replace(q.name)
	if q.file != "" {
		id += "/" + q.file
	}
	if wire.CheckIdentity(id, nil) != nil {
		return compat.Sender(q.Context)
	}
	return id
}
