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
	"github.com/rollcall-config/rollcall/web/internal/rollout"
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

// fetch takes a namespace from the first scope that has it, and tells the roll call.
func (r *Routes) fetch(q *request, name string) (namespace, error) {
	origin, report := r.identify(q)
	for _, scope := range r.scopes(q) {
		held, err := r.Source.Held(q.Request.Context(), scope)
		if err != nil {
			return namespace{}, err
		}
		if held == nil {
			continue
		}
		offer := held.Offer(rollout.Key{TokenID: origin.TokenID, ID: report.Instance})
		list := func() {
			origin.ScopeID = held.Scope.ID
			// A client that cannot be listed is served all the same.
			_ = r.Roster.Fleet.Record(origin, having(report, held, offer))
		}
		entry, found := compat.Find(offer, fileOf(name))
		if !found {
			// A rollout that adds the file can take only a client that is listed.
			if has(held.Candidate(), fileOf(name)) && q.caller.Can(access.Fetch, held.Scope.Name()) {
				list()
			}
			continue
		}
		// Passing on to the next cluster would quietly give the caller other config than its own.
		if err := q.caller.Check(access.Fetch, held.Scope.Name()); err != nil {
			return namespace{}, err
		}
		read, err := readNamespace(held, offer, entry)
		if err == nil {
			list()
		}
		return read, err
	}
	return namespace{}, problem.Refuse(problem.NotFound, "%.80s has no file %.200s in the env %.80s, in the cluster %.80s or those that it falls back to", q.app, fileOf(name).Name, q.env, q.cluster)
}

// identify knows a client by its address and its label. Its host is the peer, by which its polls find it.
func (r *Routes) identify(q *request) (fleet.Origin, wire.Report) {
	sender := compat.Sender(q.Context)
	origin := fleet.Origin{TokenID: r.TokenID(q.caller), Address: cmp.Or(compat.Address(q.Query("ip")), sender)}
	origin.SecretNumber = q.caller.SecretNumber
	report := wire.Report{Instance: q.instance(), Host: sender, Client: offer.Apollo, Watch: "poll", State: wire.Applied}
	if label := strings.TrimSpace(q.Query("label")); label != "" {
		report.Labels = map[string]string{"label": label}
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

func readNamespace(held *delivery.Held, offer delivery.Release, entry wire.Entry) (namespace, error) {
	content := entry.Digest
	if entry.Secret { // the key travels in URLs, and a short secret can be guessed from its digest
		content = offer.UID
	}
	read := namespace{cluster: held.Scope.Version, releaseKey: wire.Digest(fmt.Appendln(nil, held.Scope.Version, entry.Charset, content))}
	read.releaseKey = read.releaseKey[len(read.releaseKey)-32:]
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
