package release

import (
	"bytes"
	"slices"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/format/schema"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// CheckSyntax parses a file as its author wrote it. The document is nil if it has an error.
func CheckSyntax(entry Entry) (*format.Document, []problem.Finding) {
	document, err := entry.Parse()
	if err != nil {
		return nil, []problem.Finding{failure(entry, err)}
	}
	var findings []problem.Finding
	for _, warning := range document.Warnings[:min(len(document.Warnings), maxFindings)] {
		findings = append(findings, finding(Warning, entry, warning))
	}
	return document, findings
}

// CheckSchema checks a resolved file. A violation gets its line in the scope's own text, where that has the key.
func CheckSchema(rules *schema.Schema, resolved Entry, own Set) []problem.Finding {
	if !resolved.Format.Structured() {
		const text = "has a schema, but a %s file has no keys to check"
		return []problem.Finding{Fault(resolved.Name, text, resolved.Format)}
	}
	document, err := resolved.Parse()
	if err != nil {
		return []problem.Finding{failure(resolved, err)}
	}
	violations := rules.Check(resolved.Format, document)
	var written *format.Document
	if entry := own[resolved.Ref]; len(violations) > 0 && !bytes.Equal(entry.Content, resolved.Content) {
		written = NumberedAs(resolved, entry.Document())
	}
	var findings []problem.Finding
	for _, violation := range violations[:min(len(violations), maxFindings)] {
		if has(written, violation.Key) {
			key, _ := written.Lookup(violation.Key)
			violation.Line, violation.Column = key.Line, 0
		} else if len(resolved.Inherited) > 0 || resolved.IsOverride() {
			violation.Line, violation.Column = 0, 0
		}
		findings = append(findings, finding(Error, resolved, violation))
	}
	return findings
}

// CheckSchemaInAll is [CheckSchema] for a stored file and its variants.
func CheckSchemaInAll(rules *schema.Schema, file wire.Ref, stored Snapshot) []problem.Finding {
	refs := slices.DeleteFunc(Refs(stored.Resolved), func(ref wire.Ref) bool { return ref.Base() != file })
	slices.SortStableFunc(refs, byFewerSelectors)
	findings := newFindings(nil)
	for _, ref := range refs {
		findings.add(ref, CheckSchema(rules, stored.Resolved[ref], stored.Own))
	}
	return findings.list
}

// byFewerSelectors lets a fault be told of the override that causes it, and not of a combination that has that.
func byFewerSelectors(a, b wire.Ref) int { return len(a.Selectors()) - len(b.Selectors()) }

// Snapshot is all the content of one release. Its zero value is the empty scope.
type Snapshot struct {
	Revision      int64
	Own, Resolved Set
	Ancestors     []Ancestor
}

// Check resolves the layers of the release that follows stable, and checks each file that changes.
// Files that stay are not checked again, so that a new schema never blocks an unrelated change.
// Only a schema can object to a settled file.
func Check(stable Snapshot, layers Layers, schemas map[string]*schema.Schema, spare Shortcuts,
) (Set, []problem.Finding, error) {
	own, settled := layers[len(layers)-1].Entries, spare.Settled
	if err := CheckShape(own); err != nil {
		return nil, nil, err
	}
	var findings []problem.Finding
	for _, ref := range Changed(stable.Own, own) {
		_, isSettled := settled[ref]
		if entry, kept := own[ref]; kept && ref.Kind == wire.File && !isSettled {
			document, found := CheckSyntax(entry)
			findings = append(findings, found...)
			findings = append(findings, checkNoReferenceToOverride(entry)...)
			findings = append(findings, WarnIfEmptied(stable, entry, document)...)
			if _, existed := stable.Own[ref]; !existed && entry.Format == format.Binary {
				findings = append(findings, noteUnknownBinary(entry)...)
			}
		}
	}
	if Refusal(findings) != nil {
		return nil, findings, nil
	}
	resolved, unresolved, err := layers.Resolve(spare)
	if findings = append(findings, unresolved...); err != nil || len(unresolved) > 0 {
		return nil, findings, err
	}
	var variants []wire.Ref
	for _, ref := range Changed(stable.Resolved, resolved) {
		if ref.IsOverride() {
			variants = append(variants, ref)
			continue
		}
		if entry, isSettled := settled[ref]; isSettled {
			if schemas[ref.Name] != nil && entry.Document() != nil {
				findings = append(findings, CheckSchema(schemas[ref.Name], entry, own)...)
			}
			continue
		}
		findings = append(findings, layers.checkUnescaped(resolved[ref])...)
		findings = append(findings, layers.checkReadBack(resolved[ref], stable.Resolved[ref])...)
		findings = append(findings, layers.CheckSpelling(resolved[ref], stable.Resolved[ref])...)
		if entry, kept := resolved[ref]; kept && ref.Kind == wire.File && schemas[ref.Name] != nil {
			findings = append(findings, CheckSchema(schemas[ref.Name], entry, own)...)
		}
	}
	if len(variants) == 0 {
		return resolved, findings, nil
	}
	slices.SortStableFunc(variants, byFewerSelectors)
	overrides, ofVariants := layers.selected(), newFindings(findings)
	before, common := stable.Resolved.Filled(slices.Values(variants)), map[wire.Ref]*format.Document{}
	for _, ref := range variants {
		entry, rules := resolved[ref], schemas[ref.Base().Name]
		switch _, isSettled := settled[ref]; {
		case entry.Kind != wire.File:
		case !isSettled:
			if _, parsed := common[ref.Base()]; !parsed {
				common[ref.Base()] = resolved[ref.Base()].Document()
			}
			ofVariants.add(ref, overrides.check(entry, before[ref], common[ref.Base()], rules))
		case rules != nil && entry.Document() != nil:
			ofVariants.add(ref, CheckSchema(rules, entry, own))
		}
	}
	return resolved, append(findings, ofVariants.list...), nil
}

func noteUnknownBinary(entry Entry) []problem.Finding {
	if _, known := format.ByName(entry.Name); known {
		return nil
	}
	const text = "is stored as binary, so it cannot be edited or compared as text; " +
		"if it is text, declare its format and charset (--format, --charset)"
	return []problem.Finding{Warn(entry.Name, text)}
}
