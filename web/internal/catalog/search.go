package catalog

import (
	"slices"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
	"github.com/rollcall-config/rollcall/web/internal/translate"
)

// Search looks through the stable releases: first the scopes' own entries, where a match can be edited,
// and then what they inherit from releases that were not among those.
func Search(q store.Queries, caller *access.Principal, query adminapi.SearchQuery) (adminapi.SearchResult, error) {
	filter, err := access.ParseFilter(query.Scope)
	if err != nil {
		return adminapi.SearchResult{}, err
	}
	all, err := q.Scopes("")
	if err != nil {
		return adminapi.SearchResult{}, err
	}
	s := &search{SearchQuery: query, q: q.InPassing(), caller: caller, scopes: map[int64]store.Scope{}}
	for _, scope := range all {
		s.scopes[scope.ID] = scope
		if caller.Sees(scope.Name()) && !scope.Archived && filter.Matches(scope.Name()) {
			s.searched = append(s.searched, scope)
		}
	}
	err = q.EachStable(s.searched, s.inOwn)
	if err == nil && s.hasRoom() {
		err = s.inInherited()
	}
	if !s.hasRoom() {
		s.result.Matches, s.result.More = s.result.Matches[:query.Limit], true
	}
	return s.result, err
}

type search struct {
	adminapi.SearchQuery
	q      store.Queries
	caller *access.Principal
	// scopes has all of them by their ids, hidden ones too.
	scopes   map[int64]store.Scope
	searched []store.Scope
	result   adminapi.SearchResult
}

// hasRoom lets in one match past the limit, which shows that there are more.
func (s *search) hasRoom() bool { return len(s.result.Matches) <= s.Limit }

func (s *search) add(scope store.Scope, match release.Match) {
	s.result.Matches = append(s.result.Matches, translate.Match(scope.Name().String(), match))
}

func (s *search) inOwn(scope store.Scope, own release.Set) (more bool, err error) {
	for _, ref := range release.Refs(own) {
		s.result.SecretsSkipped = s.result.SecretsSkipped || own[ref].Secret
		matches := release.Search(own[ref], s.Text, s.Limit+1-len(s.result.Matches))
		if err := s.nameAsDelivered(scope, own[ref], matches); err != nil {
			return false, err
		}
		for _, match := range matches {
			s.add(scope, match)
		}
		if !s.hasRoom() {
			return false, nil
		}
	}
	return true, nil
}

// nameAsDelivered gives the keys the names that they have in the file which instances get, as set and blame do.
func (s *search) nameAsDelivered(scope store.Scope, entry release.Entry, matches []release.Match) error {
	if !entry.Format.HasDocuments() || !slices.ContainsFunc(matches, func(m release.Match) bool { return m.Key != "" }) {
		return nil
	}
	delivered, err := s.q.ResolvedEntry(scope.ID, scope.Stable, entry.Ref)
	if err != nil || len(delivered[entry.Ref].Inherited) == 0 && !entry.IsOverride() {
		return err
	}
	own := entry.Document()
	rename := own.Renamer(release.NumberedAs(delivered[entry.Ref], own))
	for i, match := range matches {
		if match.Key != "" {
			matches[i].Key, _ = rename(match.Key)
		}
	}
	return nil
}
