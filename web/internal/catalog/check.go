package catalog

import (
	"fmt"
	"maps"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format/schema"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Schemas lists an app's schemas.
func Schemas(q store.Queries, caller *access.Principal, app string) (adminapi.SchemaList, error) {
	if within := (access.Pattern{App: app, Version: "*", Env: "*"}); !caller.CanWithin(access.View, within) {
		return adminapi.SchemaList{}, caller.Check(access.View, wire.Scope(within))
	}
	rows, err := q.Schemas(app)
	var list adminapi.SchemaList
	for _, row := range rows {
		request := adminapi.SchemaRequest{File: row.File, Text: row.Text}
		list.Schemas = append(list.Schemas, adminapi.Schema{SchemaRequest: request, UpdatedBy: row.Author, UpdatedAt: row.Updated.Time()})
	}
	return list, err
}

// CompiledSchemas reads an app's schemas, by file name.
func CompiledSchemas(q store.Queries, app string) (map[string]*schema.Schema, error) {
	rows, err := q.Schemas(app)
	if err != nil {
		return nil, err
	}
	compiled := map[string]*schema.Schema{}
	for _, row := range rows {
		if compiled[row.File], err = schema.Compile([]byte(row.Text)); err != nil {
			return nil, fmt.Errorf("the stored schema of %s in %s: %w", row.File, app, err)
		}
	}
	return compiled, nil
}

// CheckFile edits the keys of a file as an editor holds it, and checks it as if it were in the user's draft.
func CheckFile(q store.Queries, caller *access.Principal, scope store.Scope, request adminapi.CheckRequest) (adminapi.CheckResult, error) {
	result := adminapi.CheckResult{Text: request.Text, Format: request.Format}
	if err := caller.Check(access.Draft, scope.Name()); err != nil {
		return result, err
	}
	v, err := loadView(q, scope, caller.User, adminapi.View{Draft: true}, audience{}.skips(request.Name))
	if err != nil {
		return result, err
	}
	ref := wire.Ref{Kind: wire.File, Name: request.Name}
	// The caller sent the text, so its errors may quote it.
	typed := release.Change{Kind: ref.Kind, Name: ref.Name, Text: &request.Text, Format: request.Format, Charset: request.Charset, Secret: new(false)}
	own, _, err := v.layers.Apply(v.Resolved, []release.Change{typed})
	if refused := problem.Final(err); refused != nil && len(refused.Findings) > 0 && len(request.Edits) == 0 {
		result.Findings = translate.Findings(refused.Findings) // the charset lacks a character
		return result, nil
	}
	if err == nil && len(request.Edits) > 0 {
		edited := release.Change{Name: ref.Name, Edits: translate.EditsIn(request.Edits)}
		unedited := v.layers.Under(own)
		if own, _, err = unedited.Apply(v.Resolved, []release.Change{edited}); err != nil {
			return result, err
		}
		result.Text, _ = own[ref].Readable()
		displaced := unedited.Displaced(own, ref, edited.Edits)
		result.Replaced, result.Alike = describeKeys(displaced.Replaced), describeKeys(displaced.Alike)
	}
	if err != nil {
		return result, err
	}
	document, findings := release.CheckSyntax(own[ref])
	result.Format, result.Structured = string(own[ref].Format), own[ref].Format.Structured()
	result.Findings = translate.Findings(findings)
	if document == nil {
		return result, nil
	}
	if own[ref], err = v.followItems(q, scope, own[ref], request.Base); err != nil {
		return result, err
	}
	v.layers[len(v.layers)-1].Entries = own
	resolved, findings := v.layers.ResolveFile(ref)
	result.Keys = describeKeys(release.NumberedAs(resolved, document).Keys)
	if len(findings) == 0 {
		findings = v.layers.CheckSpelling(resolved, v.stable.Resolved.At(ref))
	}
	schemas, err := CompiledSchemas(q, scope.App)
	if rules := schemas[ref.Base().Name]; rules != nil && len(findings) == 0 {
		findings = release.CheckSchema(rules, resolved, own)
	}
	result.Findings = append(result.Findings, translate.Findings(findings)...)
	return result, err
}

// followItems gives a file's references the names that [Rebase] will give them: those that items have got since base,
// which may be nil, and then in the draft.
func (v view) followItems(q store.Queries, scope store.Scope, file release.Entry, base *int64) (release.Entry, error) {
	var published release.Renames
	if base != nil && *base != v.stable.Revision {
		if _, err := Revision(scope, *base); err != nil {
			return file, err
		}
		earlier, err := q.ResolvedEntries(scope.ID, *base)
		if err != nil {
			return file, err
		}
		published = release.RenamesBetween(earlier, v.stable.Resolved)
	}
	drafted := v.renamed.Inverse()
	maps.DeleteFunc(drafted, func(from, _ wire.Ref) bool { return v.Own[from].Kind != "" }) // a new item has the name
	for _, renames := range []release.Renames{published, drafted} {
		maps.DeleteFunc(renames, func(from, _ wire.Ref) bool { return from.Kind != wire.Item })
		file = renames.Follow(release.Set{file.Ref: file})[file.Ref]
	}
	return file, nil
}
