package upgrade

import (
	"regexp"
	"slices"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// This file holds the intended differences in how files are read, and in what an edit of one is told.

func TestAWellKnownNameAllowsComments(t *testing.T) {
	t.Parallel()
	before, now := onBothVersions(t, func(c *adminapi.Client) bool {
		return ask(t, c, adminapi.Publish, to(child, changing(file("appsettings.json", "{} // none")))).refused()
	})
	equal(t, "who refuses the comment", []bool{before, now}, []bool{true, false})
}

var surpriseWarning = regexp.MustCompile(`^(adds the new key |adds \d+ more keys$|this empties the )`)

// newKeysAndEmptiedFilesAreWarnedOf drops those warnings, and all of a draft's, which had none.
func newKeysAndEmptiedFilesAreWarnedOf(e exchange) {
	eachObject(*e.today, func(o object) {
		warnings, warned := o["warnings"].([]any)
		switch {
		case !warned:
		case e.op == adminapi.SaveDraft.ID:
			delete(o, "warnings")
		default:
			o["warnings"] = slices.DeleteFunc(warnings, func(found any) bool {
				warning, _ := found.(object)
				message, _ := warning["message"].(string)
				return surpriseWarning.MatchString(message)
			})
		}
	})
}

var adviceToDeclare = regexp.MustCompile(`(text files have no keys): if it is in a format that has, .*`)

func aTextFilesRefusalNamesTheWayOut(a *answer) {
	eachObject(*a, func(o object) {
		for _, field := range []string{"detail", "message"} {
			if text, ok := o[field].(string); ok {
				o[field] = adviceToDeclare.ReplaceAllString(text, "$1")
			}
		}
	})
}
