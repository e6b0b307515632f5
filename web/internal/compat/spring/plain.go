package spring

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// findFile tries the profiles from the first, where properties go from the last.
// A profile's file is NAME-PROFILE.EXTENSION in any of the scopes, or the plain name in the scope of that env.
func (q *request) findFile(scopes []*delivery.Held) (*delivery.Held, wire.Entry) {
	extension := path.Ext(q.file)
	for _, profile := range append(slices.Clone(q.profiles), noProfile) {
		for _, held := range scopes {
			var names []string
			if profile != noProfile {
				names = append(names, strings.TrimSuffix(q.file, extension)+"-"+profile+extension)
			}
			if strings.EqualFold(held.Scope.Env, profile) {
				names = append(names, q.file)
			}
			for _, name := range names {
				if entry, found := held.Stable().For(q.who).Find(wire.Ref{Kind: wire.File, Name: name}); found {
					return held, entry
				}
			}
		}
	}
	return nil, wire.Entry{}
}

// serveFile returns the scopes that its answer is made from.
func (r *Routes) serveFile(q *request) ([]*delivery.Held, error) {
	scopes, err := r.scopes(q, q.profiles)
	if err != nil {
		return nil, err
	}
	held, entry := q.findFile(scopes)
	if held == nil {
		return nil, problem.Refuse(problem.NotFound, "none of these profiles has a file %.200s", path.Clean(q.file))
	}
	served, contentType, content := []*delivery.Held{held}, textType, entry.Content
	text, err := format.File{Format: format.Format(entry.Format), Charset: entry.Charset, Content: content}.Text()
	switch {
	case err != nil || strings.Contains(q.GetHeader("Accept"), binaryType):
		contentType = binaryType
	case q.resolves() && strings.Contains(text, "${"):
		found, err := r.environment(q)
		if err != nil {
			return nil, err
		}
		if text, err = newResolver(merge(found.sources)).resolve(text); err != nil {
			return nil, err
		}
		served, scopes, content = found.scopes, found.scopes, []byte(text)
	default:
		content = []byte(text)
	}
	if q.notModified(scopes) {
		q.Status(http.StatusNotModified)
	} else {
		q.Data(http.StatusOK, contentType, content)
	}
	return served, nil
}

// notModified never dates an answer after a change that is yet to come within the same second.
func (q *request) notModified(scopes []*delivery.Held) bool {
	var changed time.Time
	for _, held := range scopes {
		if updated := held.Scope.Updated.Time(); updated.After(changed) {
			changed = updated
		}
	}
	dated := changed.Truncate(time.Second)
	if store.At(dated).Age() > time.Second {
		dated = dated.Add(time.Second)
	}
	q.Header("Last-Modified", dated.Format(http.TimeFormat))
	since, err := http.ParseTime(q.GetHeader("If-Modified-Since"))
	return err == nil && changed.Before(since)
}
