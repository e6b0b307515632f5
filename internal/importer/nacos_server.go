package importer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/bundle"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
)

const (
	nacosPageSize = 100
	// maxNacosConfigs and maxNacosContent bound one namespace, whose configs are all held in memory.
	maxNacosConfigs = 50_000
	maxNacosContent = 512 << 20
)

// Connect logs in if there is a password, finds out which API the server has, and lists its namespaces.
func (s *NacosServer) Connect(ctx context.Context) ([]NacosNamespace, error) {
	var failure error
	for {
		namespaces, err := s.connect(ctx)
		if err == nil || errors.Is(err, errNacosUnreachable) {
			return namespaces, err
		}
		if failure = moreTelling(failure, err); len(s.bases) == 1 || isDenial(err) {
			break
		}
		s.bases = s.bases[1:]
	}
	switch {
	case isDenial(failure) && s.password == "":
		return nil, fmt.Errorf("%w: name Nacos's user in the URL, and put the password in ROLLCALL_IMPORT_SECRET",
			failure)
	case isDenial(failure):
		return nil, fmt.Errorf("%w: check the user %.80q, its rights, and ROLLCALL_IMPORT_SECRET", failure, s.user)
	case s.password != "":
		return nil, fmt.Errorf("%w: the URL must be like http://HOST:8848/nacos, and a Nacos with no login "+
			"needs ROLLCALL_IMPORT_SECRET unset", failure)
	}
	return nil, fmt.Errorf("%w: the URL must be like http://HOST:8848/nacos, not that of Nacos 3's console", failure)
}

func (s *NacosServer) connect(ctx context.Context) ([]NacosNamespace, error) {
	if s.password != "" {
		if err := s.logIn(ctx); err != nil {
			return nil, fmt.Errorf("logging in to Nacos: %w", err)
		}
	}
	// The new API first: Nacos 3 can be set to list namespaces the old way, and yet no configs.
	namespaces, errV3 := s.namespaces(ctx, "v3/admin/core/namespace/list")
	if s.v3 = errV3 == nil; s.v3 {
		return namespaces, nil
	}
	namespaces, err := s.namespaces(ctx, "v1/console/namespaces")
	if err != nil {
		return nil, fmt.Errorf("listing Nacos's namespaces: %w", moreTelling(errV3, err))
	}
	return namespaces, nil
}

func (s *NacosServer) namespaces(ctx context.Context, path string) (namespaces []NacosNamespace, err error) {
	var answer struct {
		Data []struct{ Namespace, NamespaceShowName string }
	}
	if err := s.getJSON(ctx, path, url.Values{}, &answer); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, listed := range answer.Data {
		id := cmp.Or(listed.Namespace, nacosroute.Public)
		if !seen[id] {
			name := cmp.Or(strings.TrimSpace(listed.NamespaceShowName), id)
			seen[id], namespaces = true, append(namespaces, NacosNamespace{ID: id, Name: name})
		}
	}
	if namespaces == nil { // every Nacos has public
		return nil, errNotNacos
	}
	return namespaces, nil
}

// Read fills in a namespace's configs, all or none. It notes a namespace that cannot be read, and fails only if the
// server cannot be reached.
func (s *NacosServer) Read(ctx context.Context, r *Reading, namespace *NacosNamespace) error {
	configs, err := s.configs(ctx, namespace.ID)
	switch {
	case errors.Is(err, errNacosUnreachable):
		return err
	case isDenial(err):
		r.Note(Failed, namespace.String(), "", "%v: Nacos's user must be allowed to read it, with the password in "+
			"ROLLCALL_IMPORT_SECRET; --namespace names those to import", err)
	case err != nil:
		r.Note(Failed, namespace.String(), "", "%v", err)
	case len(configs) == 0:
		r.Note(Skipped, namespace.String(), "", "it has no config")
	default:
		namespace.Configs = configs
	}
	return nil
}

func (s *NacosServer) configs(ctx context.Context, namespace string) ([]NacosConfig, error) {
	if !s.v3 && namespace == nacosroute.Public {
		namespace = ""
	}
	configs, err := s.list(ctx, namespace)
	if err != nil {
		return nil, fmt.Errorf("listing its configs: %w", err)
	}
	size := 0
	for i, config := range configs {
		switch {
		case config.isEncrypted():
			configs[i].Content, err = s.exported(ctx, namespace, config)
		case config.Content == nil:
			configs[i].Content, err = s.content(ctx, namespace, config)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %.400q: %w", config.path(), err)
		}
		if size += len(configs[i].Content); size > maxNacosContent {
			return nil, errNamespaceTooLarge
		}
	}
	return configs, nil
}

var errNamespaceTooLarge = fmt.Errorf("it is past the limit of %d configs or %d MiB",
	maxNacosConfigs, maxNacosContent>>20)

// list fails unless it has as many distinct configs as Nacos counts. Nacos pages in no order, so pages can repeat
// some and miss others, and one that was missed would be pruned. It then asks for all on one page.
func (s *NacosServer) list(ctx context.Context, namespace string) ([]NacosConfig, error) {
	pageSize := nacosPageSize
	for attempt := 1; ; attempt++ {
		configs, total, err := s.listOnce(ctx, namespace, pageSize)
		if err != nil || len(configs) == total {
			return configs, err
		}
		if attempt == 3 {
			return nil, fmt.Errorf("its pages hold %d configs, and Nacos counts %d: try again while nobody adds or "+
				"deletes any, or import an export zip", len(configs), total)
		}
		pageSize = total + nacosPageSize
	}
}

// listOnce stops with what it has, and the new total, if that moves between two pages.
func (s *NacosServer) listOnce(ctx context.Context, namespace string, pageSize int) ([]NacosConfig, int, error) {
	found := map[string]NacosConfig{}
	total, size := 0, 0
	for number := 1; number == 1 || len(found) < total; number++ {
		page, err := s.page(ctx, namespace, number, pageSize)
		if err != nil {
			return nil, 0, err
		}
		if number > 1 && page.TotalCount != total && len(page.PageItems) > 0 {
			return nil, max(page.TotalCount, total), nil
		}
		total = max(total, page.TotalCount)
		before := len(found)
		for _, item := range page.PageItems {
			config := NacosConfig{Group: cmp.Or(item.GroupName, item.Group), DataID: item.DataID, Type: item.Type}
			if config.App = strings.TrimSpace(item.AppName); item.Content != nil {
				config.Content = append([]byte{}, *item.Content...)
			}
			if config.Group == "" || config.DataID == "" {
				return nil, 0, errNotNacos
			}
			found[config.path()], size = config, size+len(config.Content)
		}
		if total > maxNacosConfigs || size > maxNacosContent {
			return nil, 0, errNamespaceTooLarge
		}
		if len(found) == before {
			break
		}
	}
	return slices.SortedFunc(maps.Values(found), NacosConfig.compare), total, nil
}

type nacosPage struct {
	TotalCount int
	PageItems  []struct {
		DataID, Group, GroupName, Type, AppName string
		Content                                 *string
	}
}

func (s *NacosServer) page(ctx context.Context, namespace string, number, size int) (page nacosPage, err error) {
	path, query := s.route("/list", namespace, NacosConfig{})
	query.Set("search", "accurate")
	query.Set("pageNo", strconv.Itoa(number))
	query.Set("pageSize", strconv.Itoa(size))
	body, err := s.get(ctx, path, query)
	// Early versions answer a page past the last with nothing, also the first of an empty namespace.
	if err != nil || !s.v3 && len(bytes.TrimSpace(body)) == 0 {
		return page, err
	}
	var answer struct {
		nacosPage
		Data nacosPage
	}
	if !utf8.Valid(body) || json.Unmarshal(body, &answer) != nil {
		return page, errNotNacos
	}
	if page = answer.nacosPage; s.v3 {
		page = answer.Data
	}
	if page.PageItems == nil {
		return page, errNotNacos
	}
	return page, nil
}

// route is the path and the query for a config or, if that is zero, for all. Before Nacos 3, whose path ends in a
// verb, the query alone says what is wanted. Some parameters must be there though they are empty.
func (s *NacosServer) route(verb, namespace string, config NacosConfig) (string, url.Values) {
	if s.v3 {
		query := url.Values{"namespaceId": {namespace}, "groupName": {config.Group}, "dataId": {config.DataID}}
		return "v3/admin/cs/config" + verb, query
	}
	return "v1/cs/configs", url.Values{"tenant": {namespace}, "group": {config.Group}, "dataId": {config.DataID}}
}

// content reads a config whose content the list leaves out, as that of Nacos 3 does.
func (s *NacosServer) content(ctx context.Context, namespace string, config NacosConfig) ([]byte, error) {
	if !s.v3 {
		return s.exported(ctx, namespace, config) // a plain get could give a gray release
	}
	var answer struct{ Data struct{ Content *string } }
	path, query := s.route("", namespace, config)
	if err := s.getJSON(ctx, path, query, &answer); err != nil {
		return nil, err
	}
	if answer.Data.Content == nil {
		return nil, errNotNacos
	}
	return []byte(*answer.Data.Content), nil
}

// exported reads a config through the export, which decrypts what the list does not.
func (s *NacosServer) exported(ctx context.Context, namespace string, config NacosConfig) ([]byte, error) {
	path, query := s.route("/export", namespace, config)
	if query.Set("ids", ""); !s.v3 {
		query.Set("export", "true")
	}
	body, err := s.get(ctx, path, query)
	if err != nil {
		return nil, err
	}
	files, err := bundle.Unzip(body)
	content, found := files[config.path()]
	if err == nil && !found {
		err = errors.New("the export lacks it")
	}
	return content, err
}
