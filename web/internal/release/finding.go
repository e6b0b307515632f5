package release

import (
	"errors"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
)

// The severities of findings.
const (
	Error   = "error"
	Warning = "warning"
)

// maxFindings bounds what one answer says, however broken the content is.
const maxFindings = 200

// finding words a problem of an entry without giving away a secret in it.
func finding(severity string, entry Entry, flaw format.Problem) problem.Finding {
	found := problem.Finding{Severity: severity, Name: entry.Name, Line: flaw.Line, Column: flaw.Column, Key: flaw.Key}
	found.Message, found.Phrase = flaw.Message, flaw.Phrase
	if entry.Sensitive() {
		found.Message, found.Phrase = flaw.Safe, flaw.SafePhrase
	}
	if entry.Secret {
		found.Key = ""
	}
	return found
}

func failure(entry Entry, err error) problem.Finding {
	if flaw, ok := errors.AsType[*format.Problem](err); ok {
		return finding(Error, entry, *flaw)
	}
	return finding(Error, entry, format.NewProblem(problem.Say("%v", err), problem.Say("the content cannot be used")))
}

func errorsOf(entry Entry, flaws []format.Problem) []problem.Finding {
	var findings []problem.Finding
	for _, flaw := range flaws {
		findings = append(findings, finding(Error, entry, flaw))
	}
	return findings
}

// Split separates errors from warnings, and keeps the first of each.
func Split(findings []problem.Finding) (errs, warnings []problem.Finding) {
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
func Refusal(findings []problem.Finding) error {
	errs, _ := Split(findings)
	if len(errs) == 0 {
		return nil
	}
	refusal := problem.Refuse(problem.Invalid, "%s", errs[0])
	if len(errs) > 1 {
		refusal.Reword("%s (and %d more)", refusal, len(errs)-1)
	}
	refusal.Findings = errs
	return refusal
}

// Warn makes a warning about an entry or, with no name, about a release.
func Warn(name, text string, args ...any) problem.Finding {
	return problem.Finding{Severity: Warning, Name: name}.Saying(text, args...)
}

// Fault makes an error about an entry.
func Fault(name, text string, args ...any) problem.Finding {
	return problem.Finding{Severity: Error, Name: name}.Saying(text, args...)
}
