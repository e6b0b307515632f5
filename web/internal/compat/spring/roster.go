package spring

import (
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/offer"
)

// noteFetch tells the roll call that a caller has been served the stable releases of some scopes.
func (r *Routes) noteFetch(q *request, scopes []*delivery.Held) {
	origin := fleet.Origin{TokenID: r.TokenID(q.caller), SecretNumber: q.caller.SecretNumber}
	origin.Address = compat.Sender(q.Context)
	report := wire.Report{
		Instance: q.instance(), Host: origin.Address, Client: offer.Spring, Watch: wire.WatchOnce, State: wire.Applied,
	}
	for _, held := range scopes {
		stable := held.Stable()
		origin.ScopeID = held.Scope.ID
		// The generation orders the reports of all replicas.
		report.Run, report.Sequence = held.Epoch, held.Scope.Generation
		report.Release, report.Offered, report.Revision = stable.UID, stable.UID, stable.Revision
		_ = r.Fleet.Record(origin, report) // a client that cannot be listed is served all the same
	}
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
