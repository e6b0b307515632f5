package upgrade

import "strings"

const staysDeleted = ". That secret has been deleted since, and stays so unless --with-secrets restores it"

// aRollbackSaysWhatStaysDeleted drops that from an outcome, and from the refusal of a reference to such a secret.
func aRollbackSaysWhatStaysDeleted(a *answer) {
	eachObject(*a, func(o object) {
		delete(o, "stayDeleted")
		for _, field := range []string{"detail", "message"} {
			if text, isText := o[field].(string); isText {
				o[field] = strings.ReplaceAll(text, staysDeleted, "")
			}
		}
	})
}
