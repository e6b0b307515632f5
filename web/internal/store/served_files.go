package store

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// ServedFiles names the files that a scope's instances get: of its stable release, and of the one in rollout.
// Variants are among them, under their names with selectors.
type ServedFiles struct{ Stable, Candidate map[string]bool }

// ServedFiles reads the names for many scopes, by their ids. It reads no content.
func (q Queries) ServedFiles(scopes []Scope) (map[int64]ServedFiles, error) {
	stable := make(map[int64]int64, len(scopes))
	for _, scope := range scopes {
		stable[scope.ID] = scope.Stable
	}
	served := make(map[int64]ServedFiles, len(scopes))
	for chunk := range slices.Chunk(IDs(scopes), batchSize) {
		headers, err := all[Release](q.db.Where("s.id IN ?", chunk).
			Joins("JOIN scopes s ON s.id = releases.scope_id AND releases.revision IN (s.stable, s.candidate)"))
		if err != nil {
			return nil, err
		}
		parts, err := q.readManifests(manifestsOf(headers, Resolved)...)
		if err != nil {
			return nil, err
		}
		for _, header := range headers {
			files := served[header.ScopeID]
			if names := fileNames(parts.records(header.ResolvedManifest)); header.Revision == stable[header.ScopeID] {
				files.Stable = names
			} else {
				files.Candidate = names
			}
			served[header.ScopeID] = files
		}
	}
	return served, nil
}

func fileNames(records []record) map[string]bool {
	names := make(map[string]bool, len(records))
	for _, r := range records {
		if r.Kind == wire.File {
			names[r.Name] = true
		}
	}
	return names
}
