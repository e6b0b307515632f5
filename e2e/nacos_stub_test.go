package e2e

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	stubPassword = "n@cos p&ss"
	stubToken    = "eyJ.the-access.token"
)

// nacosStub answers what the importer asks, as the controllers of Nacos 1.4, 2.5 and 3.0 do.
type nacosStub struct {
	URL   string
	major int

	mu sync.Mutex
	// names are the display names, by id. The default namespace is "public" here, whatever the version calls it.
	names map[string]string
	// configs are by NAMESPACE/GROUP/DATAID.
	configs map[string]stubConfig
	// shifting starts the pages after the first one too early, as a database that keeps no order may.
	shifting bool
	// uncounted is added to the total.
	uncounted int
	// denied is a namespace that the user may not read.
	denied string
}

type stubConfig struct{ content, kind, app string }

func startNacosStub(t *testing.T, major int, names map[string]string, configs map[string]stubConfig) *nacosStub {
	names["public"] = "public"
	s := &nacosStub{major: major, names: names, configs: configs}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *nacosStub) change(edit func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	edit()
}

func (s *nacosStub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	query := r.URL.Query()
	refuse := func(status int) { http.Error(w, "refused: "+r.URL.String()+r.PostForm.Encode(), status) }
	route, inContext := strings.CutPrefix(r.URL.Path, "/nacos/")
	namespace := cmp.Or(query.Get("tenant"), query.Get("namespaceId"), "public")
	switch {
	case !inContext, strings.HasPrefix(route, "v3/") && s.major < 3:
		refuse(http.StatusNotFound)
	case route == "v1/auth/users/login", route == "v3/auth/user/login":
		if r.PostFormValue("username") != "nacos" || r.PostFormValue("password") != stubPassword {
			refuse(http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `{"accessToken":%q,"tokenTtl":18000}`, stubToken)
	case strings.HasPrefix(route, "v1/") && s.major == 3:
		refuse(http.StatusGone)
	case query.Get("accessToken") != stubToken, namespace == s.denied:
		refuse(http.StatusForbidden)
	case route == "v1/console/namespaces", route == "v3/admin/core/namespace/list":
		s.listNamespaces(w)
	case s.major < 3 && (query.Get("tenant") == "public" || !query.Has("dataId") || !query.Has("group")):
		refuse(http.StatusBadRequest)
	case route == "v1/cs/configs" && query.Get("search") == "accurate", route == "v3/admin/cs/config/list":
		s.listConfigs(w, namespace, query)
	case query.Has("ids") && (query.Get("export") == "true" || route == "v3/admin/cs/config/export"):
		name := cmp.Or(query.Get("group"), query.Get("groupName")) + "/" + query.Get("dataId")
		_, _ = w.Write(zipOf(files{name: s.configs[namespace+"/"+name].content}))
	case route == "v3/admin/cs/config":
		config := s.configs[namespace+"/"+query.Get("groupName")+"/"+query.Get("dataId")]
		_ = json.NewEncoder(w).Encode(map[string]any{"code": 0, "data": files{"content": config.content}})
	default:
		refuse(http.StatusInternalServerError)
	}
}

func (s *nacosStub) listNamespaces(w http.ResponseWriter) {
	var data []files
	for _, id := range slices.Sorted(maps.Keys(s.names)) {
		listed := files{"namespace": id, "namespaceShowName": s.names[id]}
		if id == "public" && s.major < 3 {
			listed["namespace"] = ""
		}
		data = append(data, listed)
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"code": 200, "data": data})
}

func (s *nacosStub) listConfigs(w http.ResponseWriter, namespace string, query url.Values) {
	items := []files{}
	for _, key := range slices.Sorted(maps.Keys(s.configs)) {
		parts, config := strings.Split(key, "/"), s.configs[key]
		item := files{"dataId": parts[2], "groupName": parts[1], "type": config.kind, "appName": config.app}
		if s.major < 3 {
			delete(item, "groupName")
			item["group"], item["content"] = parts[1], config.content
		}
		if s.major == 2 && strings.HasPrefix(parts[2], "cipher-") {
			item["content"] = "ZW5jcnlwdGVk"
		}
		if parts[0] == namespace {
			items = append(items, item)
		}
	}
	number, _ := strconv.Atoi(query.Get("pageNo"))
	size, _ := strconv.Atoi(query.Get("pageSize"))
	from, to := min((number-1)*size, len(items)), min(number*size, len(items))
	if s.shifting && number > 1 {
		from, to = from-1, to-1
	}
	var answer any = map[string]any{"totalCount": len(items) + s.uncounted, "pageItems": items[from:to]}
	if s.major == 3 {
		answer = map[string]any{"code": 0, "data": answer}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func zipOf(contents files) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range contents {
		w, _ := archive.Create(name)
		_, _ = w.Write([]byte(content))
	}
	_ = archive.Close()
	return packed.Bytes()
}
