package spring

import (
	"net/netip"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/offer"
)

// noteFetch tells the roll call that a caller has been served the stable releases of some scopes.
func (r *Routes) noteFetch(q *request, scopes []*delivery.Held) {
	origin := fleet.Origin{TokenID: q.caller.TokenID, SecretNumber: q.caller.SecretNumber, Address: q.peer()}
	if q.caller == r.Anonymous {
		origin.TokenID = fleet.NoToken
	}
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
	id := q.peer() + "/" + slashes.Replace(q.name)
	if q.file != "" {
		id += "/" + q.file
	}
	if wire.CheckIdentity(id, nil) != nil {
		return q.peer()
	}
	return id
}

// peer believes any proxy, as the roll call believes any report. It decides no right.
func (q *request) peer() string {
	first, _, _ := strings.Cut(q.GetHeader("X-Forwarded-For"), ",")
	if address, err := netip.ParseAddr(strings.TrimSpace(first)); err == nil {
		return address.Unmap().WithZone("").String()
	}
	return q.ClientIP()
}
