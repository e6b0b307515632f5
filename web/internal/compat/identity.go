package compat

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
)

// Address is empty for text that is none.
func Address(text string) string {
	if parsed, err := netip.ParseAddr(strings.TrimSpace(text)); err == nil {
		return parsed.Unmap().WithZone("").String()
	}
	return ""
}

// Sender is a request's address for the roll call. It believes any proxy, so it is a claim that grants nothing.
func Sender(c *gin.Context) string {
	first, _, _ := strings.Cut(c.GetHeader("X-Forwarded-For"), ",")
	return cmp.Or(Address(first), c.ClientIP())
}

// Who is what overrides go by. It takes the values of the client's report, since the roll call judges by those.
func Who(id, address string, labels map[string]string) selector.Who {
	parsed, _ := netip.ParseAddr(address) // one that does not parse is in no range
	return selector.Who{ID: id, Address: parsed, Labels: labels}
}

// TokenID is a caller's in the roll call.
func (d Door) TokenID(caller *access.Principal) int64 {
	if caller == d.Anonymous {
		return fleet.NoToken
	}
	return caller.TokenID
}
