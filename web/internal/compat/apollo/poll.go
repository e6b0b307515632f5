package apollo

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/apollowire"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// hold is under Apollo's minute, after which many proxies cut a silent request off.
const hold = 55 * time.Second

// notification is a namespace's id, as a client holds it or as it is told.
type notification struct {
	// Name goes back exactly as it came: some clients would not know it without its suffix.
	Name     string `json:"namespaceName"`
	ID       int64  `json:"notificationId"`
	Messages struct {
		Details map[string]int64 `json:"details"`
	} `json:"messages"`
}

// parseWatched keeps the lower id of a namespace that is named twice.
func parseWatched(text string) ([]notification, error) {
	var given []struct {
		Name string `json:"namespaceName"`
		ID   int64  `json:"notificationId"`
	}
	err := json.Unmarshal([]byte(text), &given)
	var watched []notification
	places := map[string]int{}
	for _, next := range given {
		file := strings.ToLower(fileOf(next.Name).Name)
		switch at, twice := places[file]; {
		case next.Name == "":
		case !twice:
			places[file], watched = len(watched), append(watched, notification{Name: next.Name, ID: next.ID})
		case next.ID < watched[at].ID:
			watched[at] = notification{Name: next.Name, ID: next.ID}
		}
	}
	if err != nil || watched == nil {
		return nil, compat.BadRequest(`notifications is a JSON list such as [{"namespaceName":"application","notificationId":-1}]`)
	}
	return watched, nil
}

// poll answers as soon as an id differs from the client's, which may be a larger one from another server.
func (r *Routes) poll(q *request) error {
	watched, err := parseWatched(q.Query("notifications"))
	if err != nil {
		return err
	}
	timeout := time.After(q.caller.TimeLeft(hold)) // a poll that outlived its token would pass for a report
	present := &poller{
		tokenID: r.TokenID(q.caller), address: compat.Address(q.Query("ip")), peer: compat.Sender(q.Context),
	}
	present.secretNumber = q.caller.SecretNumber
	defer r.Roster.leave(present)
	for {
		changed, accessChanged := r.Source.Changed(q.app), r.Directory.Changed()
		if err := r.admit(q); err != nil {
			return err
		}
		sources, err := r.sources(q)
		if err != nil {
			return err
		}
		news, err := r.news(q.Request.Context(), present, sources, watched)
		if err != nil {
			return err
		}
		if news != nil {
			q.Header("Content-Type", jsonType)
			q.PureJSON(http.StatusOK, news)
			return nil
		}
		r.Roster.attend(present, byScope(sources, watched))
		select {
		case <-changed:
			continue
		case <-accessChanged:
			continue
		case <-timeout:
		case <-r.Closing:
		case <-q.Request.Context().Done():
		}
		q.Status(http.StatusNotModified)
		return nil
	}
}

// news lists the namespaces whose id is not the client's. An id is the sum of the generations at which
// the file last changed in each scope, so that it moves with any of them, alike on every replica.
// It moves with each override too, whomever that matches: the others' fetch then ends in 304.
//
// It leaves out what the client could not fetch. agollo keeps its old id after a failed fetch, so it would be told
// again at each poll, and each time shuns the server for 30 s. The id still differs once the file can be fetched.
func (r *Routes) news(ctx context.Context, p *poller, sources []source, watched []notification,
) (news []notification, err error) {
	current := make([]notification, len(watched))
	for _, from := range sources {
		if !from.allowed {
			continue
		}
		held, name := from.held, from.held.Scope.Name()
		changes, err := lastChanges(r.Roster.Store.With(ctx), held)
		if err != nil {
			return nil, err
		}
		for i, namespace := range watched {
			ref := fileOf(namespace.Name)
			last := changes[strings.ToLower(ref.Name)]
			if from.overridden.inRollout(ref) || inRollout(held, ref) { // every step may have admitted this client
				last.Name, last.Generation = ref.Name, held.Scope.Generation
			}
			if last.Generation == 0 {
				continue
			}
			if current[i].ID += last.Generation; current[i].Messages.Details == nil {
				current[i].Messages.Details = map[string]int64{}
			}
			current[i].Messages.Details[name.App+"+"+name.Version+"+"+apollowire.Canonical(last.Name)] = last.Generation
		}
	}
	suspects := sync.OnceValue(func() []client { return r.Roster.suspects(ctx, sources, p) })
	for i, namespace := range watched {
		current[i].Name = namespace.Name
		differs := current[i].ID != 0 && current[i].ID != namespace.ID
		if differs && canAnnounce(sources, fileOf(namespace.Name), suspects) {
			news = append(news, current[i])
		}
	}
	return news, nil
}

// inRollout says whether the scope's candidate changes a file before any override.
func inRollout(held *delivery.Held, ref wire.Ref) bool {
	if held.Scope.Candidate == 0 {
		return false
	}
	stable, _ := compat.Find(held.Stable(), ref)
	candidate, _ := compat.Find(held.Candidate(), ref)
	return compat.VersionOf(stable) != compat.VersionOf(candidate)
}

type changesKey struct{}

// lastChanges says when each file last changed in the stable release, deleted ones too, by its name in lower case.
// A change for only some clients counts.
func lastChanges(q store.Queries, held *delivery.Held) (map[string]store.EntryNode, error) {
	return delivery.Derive(held, changesKey{}, func() (map[string]store.EntryNode, error) {
		rows, err := q.EntryNodes(held.Scope.ID, 0)
		changes := map[string]store.EntryNode{}
		for _, row := range rows {
			row.Name = wire.BaseName(row.Name)
			if name := strings.ToLower(row.Name); row.Kind == wire.File && row.Generation > changes[name].Generation {
				changes[name] = row
			}
		}
		return changes, err
	})
}
