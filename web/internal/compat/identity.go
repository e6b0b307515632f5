package compat

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/web/internal/access"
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

// TokenID is a caller's in the roll call.
func (d Door) TokenID(caller *access.Principal) int64 {
	if caller == d.Anonymous {
		return access.NoToken
	}
	return caller.TokenID
}
