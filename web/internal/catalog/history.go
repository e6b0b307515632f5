package catalog

import (
	"cmp"
	"math"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// maxKeyScan is how many changes of an entry one call searches for changes of a key.
const maxKeyScan = 200

// History lists a page of a scope's releases.
func History(q store.Queries, scope store.Scope, query adminapi.HistoryQuery) (adminapi.History, error) {
	headers, err := q.History(scope.ID, cmp.Or(query.Before, math.MaxInt64), query.Limit+1)
	if err != nil {
		return adminapi.History{}, err
	}
	history := adminapi.History{Stable: scope.Stable, More: len(headers) > query.Limit}
	history.Releases, err = DescribeReleases(q, headers[:min(len(headers), query.Limit)], scope)
	return history, err
}

// Recent lists the newest releases of the scopes that the caller may read.
func Recent(q store.Queries, caller *access.Principal, query adminapi.RecentQuery) (recent adminapi.RecentReleases, err error) {
	reach, err := narrow(caller.Reach(access.View), query.Scope)
	if err != nil {
		return recent, err
	}
	headers, err := q.RecentReleases(reach, store.At(query.Since), query.Limit+1)
	if err != nil {
		return recent, err
	}
	scopes, err := q.Scopes("")
	if err != nil {
		return recent, err
	}
	recent.More = len(headers) > query.Limit
	recent.Releases, err = DescribeReleases(q, headers[:min(len(headers), query.Limit)], scopes...)
	return recent, err
}

// narrow limits a reach to a pattern that a caller gave, if they gave one.
func narrow(reach store.Reach, text string) (store.Reach, error) {
	if text == "" {
		return reach, nil
	}
	pattern, err := access.ParsePattern(text)
	return append(reach, []string{pattern.String()}), err
}

// KeyHistory lists the releases that changed one entry, or one key of it.
func KeyHistory(q store.Queries, scope store.Scope, query adminapi.KeyHistoryQuery) (history adminapi.KeyHistory, err error) {
	ref := wire.Ref{Kind: wire.Kind(query.Kind), Name: query.Name}
	headers, err := q.EntryHistory(scope.ID, ref, cmp.Or(query.Before, math.MaxInt64), maxKeyScan+1)
	if err != nil {
		return history, err
	}
	var found []store.Release
	for i, header := range headers {
		if i == maxKeyScan || len(found) == query.Limit {
			history.Before = header.Revision + 1
			break
		}
		change, err := keyChange(q, scope, header, ref, query.Key)
		if err != nil {
			return history, err
		}
		if change.Change != "" {
			found, history.Changes = append(found, header), append(history.Changes, change)
		}
	}
	described, err := DescribeReleases(q, found, scope)
	for i := range described {
		history.Changes[i].Release = described[i]
	}
	return history, err
}

// keyChange has no Change if the release left the key alone. It compares what is shown, so it tells nothing of a secret's keys.
func keyChange(q store.Queries, scope store.Scope, header store.Release, ref wire.Ref, key string) (change adminapi.KeyChange, err error) {
	before, err := Visible(q, scope, header.Previous)
	if err != nil {
		return change, err
	}
	after, err := Visible(q, scope, header.Revision)
	if err != nil {
		return change, err
	}
	change.Old, change.New = shownValue(before.Shown, ref, key), shownValue(after.Shown, ref, key)
	switch {
	case key == "" || before.Shown[ref].Secret || after.Shown[ref].Secret:
		change.Change = release.ChangeKind(before.Exact, after.Exact, ref)
	case change.Old == nil && change.New != nil:
		change.Change = "added"
	case change.Old != nil && change.New == nil:
		change.Change = "deleted"
	case change.Old != nil && *change.Old != *change.New:
		change.Change = "changed"
	}
	return change, nil
}

func shownValue(set release.Set, ref wire.Ref, key string) *string {
	entry, present := set[ref]
	if !present || entry.Secret {
		return nil
	}
	if ref.Kind == wire.Item {
		return new(string(entry.Content))
	}
	if document := entry.Document(); document != nil && key != "" {
		if found, has := document.Lookup(key); has {
			return &found.Value
		}
	}
	return nil
}
