package upgrade

import (
	"regexp"
	"strings"
)

var nameOfArchived = regexp.MustCompile(`already exists, and is archived: .*`)

var sayItOnce = strings.NewReplacer("was promoted: promoted by ", "was promoted by ",
	"was aborted: aborted by ", "was aborted by ")

// aMessageHasItsCode takes off what the released server had no words for: codes, arguments, the field at fault, and
// that a taken name is an archived scope's. A refusal no longer says twice how a rollout ended.
func aMessageHasItsCode(a *answer) {
	eachObject(*a, func(o object) {
		for field := range o {
			if field == "phrase" || field == "fields" || field == "notePhrases" || strings.HasSuffix(field, "Phrase") {
				delete(o, field)
			}
		}
		if detail, is := o["detail"].(string); is {
			o["detail"] = sayItOnce.Replace(nameOfArchived.ReplaceAllString(detail, "already exists"))
		}
	})
}
