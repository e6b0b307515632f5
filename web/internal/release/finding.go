package release

import (
	"errors"
	"fmt"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
)

// The severities of findings.
const (
	Error   = "error"
	Warning = "warning"
)

// maxFindings bounds what one answer says, however broken the content is.
const maxFindings = 200

// finding words a problem of an entry without giving away a secret in it.
func finding(severity string, entry Entry, problem format.Problem) adminapi.Finding {
	found := adminapi.Finding{Severity: severity, Name: entry.Name, Line: problem.Line, Column: problem.Column, Key: problem.Key, Message: problem.Message}
	if entry.Sensitive() {
		found.Message = problem.Safe
	}
	if entry.Secret {
		found.Key = ""
	}
	return found
}

func failure(entry Entry, err error) adminapi.Finding {
	if problem, ok := errors.AsType[*format.Problem](err); ok {
		return finding(Error, entry, *problem)
	}
	return finding(Error, entry, format.Problem{Message: err.Error(), Safe: "the content cannot be used"})
}

// Split separates errors from warnings, and keeps the first of each.
func Split(findings []adminapi.Finding) (errs, warnings []adminapi.Finding) {
	for _, found := range findings {
		if found.Severity == Error {
			errs = append(errs, found)
		} else {
			warnings = append(warnings, found)
		}
	}
	return errs[:min(len(errs), maxFindings)], warnings[:min(len(warnings), maxFindings)]
}

// Refusal is the problem that the errors among the findings make, or nil if there is none.
func Refusal(findings []adminapi.Finding) error {
	errs, _ := Split(findings)
	if len(errs) == 0 {
		return nil
	}
	problem := adminapi.Refuse(adminapi.Invalid, "%s", errs[0])
	if len(errs) > 1 {
		problem.Detail += fmt.Sprintf(" (and %d more)", len(errs)-1)
	}
	problem.Findings = errs
	return problem
}
