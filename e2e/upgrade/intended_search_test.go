package upgrade

import (
	"reflect"
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// aSearchFindsMore drops the matches that only today's makes: inherited ones, comments, and lines of a file with keys.
// Those count against the limit, so a full answer may end earlier than the release's.
func aSearchFindsMore(e exchange) {
	if e.op != adminapi.Search.ID {
		return
	}
	released, _ := e.released.Body.(object)
	today, _ := e.today.Body.(object)
	before, _ := released["matches"].([]any)
	now, answered := today["matches"].([]any)
	if !answered {
		return
	}
	now = slices.DeleteFunc(now, func(one any) bool {
		match := one.(object)
		byLine := match["key"] == nil && match["line"] != nil
		foundBefore := slices.ContainsFunc(before, func(other any) bool { return reflect.DeepEqual(other, one) })
		return (byLine || match["inheritedFrom"] != nil) && !foundBefore
	})
	if today["more"] == true && len(now) <= len(before) && released != nil {
		released["matches"], released["more"] = before[:len(now)], true
	}
	today["matches"] = now
	delete(today, "secretsSkipped")
	delete(released, "secretsSkipped")
}
