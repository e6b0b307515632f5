package apollo

import (
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
)

// noteKnock tells the roll call of a request that was refused, if that was because its token has ended.
// A poll names no label and often no address, so it stands for each client that it may be from.
func (r *Routes) noteKnock(q *request, scopes []wire.Scope, refusal error) {
	ending, ended := access.EndingIn(refusal)
	if !ended {
		return
	}
	var who fleet.Knocker
	switch given := compat.Address(q.Query("ip")); {
	case !strings.HasSuffix(q.FullPath(), pollPath):
		who.Instance = q.instance()
	case given != "":
		who.Address = given
	default:
		who.Host = compat.Sender(q.Context)
	}
	for _, who.Scope = range scopes {
		r.Roster.Fleet.Knocked(q.Request.Context(), ending.Credential, fleet.Knock{Knocker: who})
	}
}
