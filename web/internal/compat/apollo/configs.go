package apollo

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/rollcall-config/rollcall/internal/apollowire"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/fleet"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

var rawTypes = map[string]string{".json": "application/json", ".yml": "application/yaml", ".yaml": "application/yaml", ".xml": "application/xml"}

// namespace is one as a caller gets it.
type namespace struct {
	cluster, releaseKey string
	properties          bool
	pairs               apollowire.Pairs
}

func fileOf(namespace string) wire.Ref {
	name, _ := apollowire.File(namespace)
	return wire.Ref{Kind: wire.File, Name: name}
}

// fetch takes a namespace from the first scope that has it for the client, and tells the roll call.
func (r *Routes) fetch(q *request, name string) (namespace, error) {
	origin, report := r.identify(q)
	caller, ref := clientOf(origin, report), fileOf(name)
	list := func(held *delivery.Held) {
		origin.ScopeID = held.Scope.ID
		// A client that cannot be listed is served all the same.
		_ = r.Roster.Fleet.Record(origin, having(report, held, caller.offerIn(held)))
	}
	var lacking []*delivery.Held
	for _, scope := range r.scopes(q) {
		held, err := r.Source.Held(q.Request.Context(), scope)
		if err != nil {
			return namespace{}, err
		}
		if held == nil {
			continue
		}
		entry, found := compat.Find(caller.offerIn(held), ref)
		if !found {
			if !q.caller.Can(access.Fetch, held.Scope.Name()) {
				continue
			}
			lacking = append(lacking, held)
			// A rollout that adds the file can take only a client that is listed.
			if has(held.Candidate().For(caller.who), ref) {
				list(held)
			}
			continue
		}
		// Passing on to the next cluster would quietly give the caller other config than its own.
		if err := q.caller.Check(access.Fetch, held.Scope.Name()); err != nil {
			return namespace{}, err
		}
		read, err := readNamespace(held, entry)
		if err == nil {
			read.releaseKey = releaseKey(r.Roster.Store.With(q.Request.Context()), held, entry)
			list(held)
		}
		return read, err
	}
	// A file that overrides give to some clients is announced to all. The others keep what they have, and must not fail.
	if q.refreshes() {
		held, err := firstOverriding(r.Roster.Store.With(q.Request.Context()), lacking, ref)
		if err != nil {
			return namespace{}, err
		}
		if held != nil {
			list(held)
			return namespace{releaseKey: q.Query("releaseKey")}, nil
		}
	}
	const text = "%.80s has no file %.200s in the env %.80s, in the cluster %.80s or those that it falls back to"
	return namespace{}, problem.Refuse(problem.NotFound, text, q.app, ref.Name, q.env, q.cluster)
}

// refreshes says whether a fetch may follow an announcement. No client's first fetch has either parameter.
func (q *request) refreshes() bool {
	query := q.Request.URL.Query()
	return strings.HasSuffix(q.FullPath(), configsPath) && (query.Has("releaseKey") || query.Has("messages"))
}

// identify knows a client by its address and its label. Its host is the peer, by which its polls find it.
func (r *Routes) identify(q *request) (fleet.Origin, wire.Report) {
	sender := compat.Sender(q.Context)
	origin := fleet.Origin{TokenID: r.TokenID(q.caller), Address: cmp.Or(compat.Address(q.Query("ip")), sender)}
	origin.SecretNumber = q.caller.SecretNumber
	report := wire.Report{Instance: q.instance(), Host: sender, Client: offer.Apollo, Watch: "poll", State: wire.Applied}
	if label := strings.TrimSpace(q.Query("label")); label != "" {
		report.Labels = map[string]string{offer.GrayLabel: label}
	}
	return origin, report
}

// instance is the id of a client that fetches.
func (q *request) instance() string {
	id := cmp.Or(compat.Address(q.Query("ip")), compat.Sender(q.Context))
	if label := strings.TrimSpace(q.Query("label")); label != "" {
		id += "/" + label
	}
	return id
}

// having makes a report say that its client has the offer. The generation orders the reports of all replicas.
func having(report wire.Report, held *delivery.Held, offer delivery.Release) wire.Report {
	report.Run, report.Sequence, report.Release, report.Offered, report.Revision = held.Epoch, held.Scope.Generation, offer.UID, offer.UID, offer.Revision
	return report
}

// releaseKey changes only with what the client gets.
func releaseKey(q store.Queries, held *delivery.Held, entry wire.Entry) string {
	content := entry.Digest
	if entry.Secret { // the key travels in URLs, and a short secret can be guessed from its digest
		content = q.Fingerprint(fmt.Appendln(nil, held.Scope.Name(), entry.Name, entry.Digest))
	}
	key := wire.Digest(fmt.Appendln(nil, held.Scope.Version, entry.Charset, content))
	return key[len(key)-32:]
}

// readNamespace leaves the release key empty.
func readNamespace(held *delivery.Held, entry wire.Entry) (namespace, error) {
	read := namespace{cluster: held.Scope.Version}
	unreadable := func(as string) error {
		return problem.Refuse(problem.Internal, "%s of %s cannot be read as %s", entry.Name, held.Scope.Name(), as)
	}
	if _, read.properties = apollowire.File(entry.Name); !read.properties {
		text, err := compat.As(entry, format.Text).Text()
		if read.pairs = (apollowire.Pairs{{Key: apollowire.ContentKey, Value: text}}); err != nil {
			return read, unreadable("text")
		}
		return read, nil
	}
	document := compat.Properties(held, entry)
	if document == nil {
		return read, unreadable("properties")
	}
	for _, key := range document.Keys {
		read.pairs = append(read.pairs, apollowire.Pair{Key: key.Name, Value: key.Value})
	}
	return read, nil
}

func (r *Routes) config(q *request, name string) error {
	read, err := r.fetch(q, name)
	if err != nil {
		return err
	}
	if q.Query("releaseKey") == read.releaseKey {
		q.Status(http.StatusNotModified)
		return nil
	}
	q.Header("Content-Type", jsonType)
	q.PureJSON(http.StatusOK, apollowire.Config{AppID: q.app, Cluster: read.cluster, Namespace: name, Configurations: read.pairs, ReleaseKey: read.releaseKey})
	return nil
}

// file serves one of the forms "json", "raw" and "".
func (r *Routes) file(q *request, form, name string) error {
	read, err := r.fetch(q, name)
	switch {
	case err != nil:
		return err
	case form == "json":
		q.Header("Content-Type", jsonType)
		q.PureJSON(http.StatusOK, read.pairs)
	case form == "raw" && !read.properties:
		q.Header("Content-Security-Policy", "sandbox") // XML can hold a script
		q.Data(http.StatusOK, cmp.Or(rawTypes[strings.ToLower(path.Ext(name))], "text/plain")+utf8Suffix, []byte(read.pairs[0].Value))
	default:
		q.Data(http.StatusOK, "text/plain"+utf8Suffix, []byte(read.pairs.Properties()))
	}
	return nil
}
