package importer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/apollowire"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxAnswerSize leaves a file's limit room for JSON's escapes.
const maxAnswerSize = 3 * wire.MaxFileSize

// Apollo says what to read of an Apollo config service. Its client protocol lists nothing, so every name must be given.
type Apollo struct {
	// Server is the base URL that its clients use.
	Server                     *url.URL
	Env                        string
	Apps, Clusters, Namespaces []string
	// AccessKey signs the requests, unless it is empty.
	AccessKey string
	HTTP      *http.Client
	// Progress is told of each scope before it is read.
	Progress func(wire.Scope)
}

// Read returns each cluster's own namespaces as they are released. It fails only if the server cannot be reached.
func (a Apollo) Read(ctx context.Context) (*Reading, error) {
	r, taken := new(Reading), claims{}
	for _, app := range a.Apps {
		found := len(r.Scopes)
		for _, cluster := range a.Clusters {
			name := wire.Scope{App: app, Version: cluster, Env: a.Env}
			if err := taken.take(name); err != nil {
				r.Note(Failed, name.String(), "", "%v", err)
				continue
			}
			a.Progress(name)
			if err := a.scope(ctx, r, name); err != nil {
				return nil, err
			}
		}
		failed := slices.ContainsFunc(r.Notes, func(n Note) bool { return n.Weight == Failed && strings.HasPrefix(n.Place, app+"/") })
		if len(r.Scopes) == found && !failed {
			r.Note(Failed, app, "", "Apollo has released none of these namespaces in these clusters: check the URL and the names")
		}
	}
	return r, nil
}

func (a Apollo) scope(ctx context.Context, r *Reading, name wire.Scope) error {
	request := adminapi.ImportRequest{Source: "apollo"}
	seen := map[string]bool{}
	for _, namespace := range a.Namespaces {
		file, properties := apollowire.File(namespace)
		ref := wire.Ref{Kind: wire.File, Name: file}
		if seen[strings.ToLower(file)] {
			continue
		}
		seen[strings.ToLower(file)] = true
		config, err := a.fetch(ctx, name, namespace)
		if failed, unreachable := errors.AsType[*url.Error](err); unreachable {
			return fmt.Errorf("cannot reach Apollo at %s: %w", a.Server.Host, failed.Err) // the URL may hold a token
		}
		switch {
		case err != nil:
			r.Note(Failed, name.String(), ref.String(), "%v; a scope is imported whole or not at all", err)
			return nil
		case config == nil:
			r.Note(Skipped, name.String(), ref.String(), "Apollo has no release of it")
		case !strings.EqualFold(config.Cluster, name.Version):
			r.Note(Skipped, name.String(), ref.String(), "this cluster has no release of its own, and falls back to %s, as it will here", config.Cluster)
		default:
			change, why := verbatim(ref, []byte(text(config.Configurations, properties)))
			if request.Entries = append(request.Entries, change); why != "" {
				r.Note(Warning, name.String(), ref.String(), "%s", why)
			}
		}
	}
	if request.Entries != nil {
		r.Scopes = append(r.Scopes, Scope{name, request})
	}
	return nil
}

func text(pairs apollowire.Pairs, properties bool) string {
	if properties {
		return pairs.Properties()
	}
	if at := slices.IndexFunc(pairs, func(pair apollowire.Pair) bool { return pair.Key == apollowire.ContentKey }); at >= 0 {
		return pairs[at].Value
	}
	return ""
}

// fetch returns nil for a namespace that has no release.
func (a Apollo) fetch(ctx context.Context, scope wire.Scope, namespace string) (*apollowire.Config, error) {
	if err := (wire.Ref{Kind: wire.File, Name: namespace}).Check(); err != nil {
		return nil, err
	}
	target := a.Server.JoinPath("configs", scope.App, scope.Version, url.PathEscape(namespace))
	target.RawQuery = "ip=0.0.0.0" // or a gray release for this host would be taken for the main one
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	if a.AccessKey != "" {
		timestamp := strconv.FormatInt(time.Now().UnixMilli(), 10)
		request.Header.Set("Timestamp", timestamp)
		request.Header.Set("Authorization", "Apollo "+scope.App+":"+apollowire.Sign([]byte(a.AccessKey), timestamp, request.URL.RequestURI()))
	}
	response, err := a.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, nil
	case http.StatusUnauthorized:
		return nil, errors.New("the answer is 401: put this app's access key in ROLLCALL_IMPORT_SECRET, and check this host's clock")
	default:
		return nil, fmt.Errorf("the answer is %s: the URL must be that of Apollo's config service, not of its portal", response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize+1))
	var config apollowire.Config
	switch {
	case err != nil:
		return nil, fmt.Errorf("the answer is cut short: %w", err)
	case len(body) > maxAnswerSize:
		return nil, fmt.Errorf("the answer is larger than the limit of %d MiB", maxAnswerSize>>20)
	case !utf8.Valid(body) || json.Unmarshal(body, &config) != nil || config.Configurations == nil || config.Cluster == "":
		return nil, errors.New("the answer is not a namespace as Apollo's config service sends it")
	}
	return &config, nil
}
