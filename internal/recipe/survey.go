package recipe

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/rollcall-config/rollcall/internal/secrettext"
)

// The bounds of a survey.
const (
	maxSurveyed        = 1000    // services, elections and locks, each
	maxSurveyedMembers = 500     // on one side of one service
	maxSurveyedBytes   = 8 << 20 // of all URLs
	surveyReaders      = 16
)

// Survey is what a tree holds. Each list is sorted by name.
type Survey struct {
	Services       []Service
	Leaders, Locks []Holder
	// Truncated says that a bound was reached, and something is left out.
	Truncated bool
}

// Service lists who provides and who consumes. In their URLs, passwords and tokens are hidden.
type Service struct {
	Name                 string
	Providers, Consumers []Listed
}

// Listed is a member, with the scope that it has recorded, if any.
type Listed struct {
	Member
	Scope string
	node  string
}

type surveyor struct {
	Tree
	bytes     atomic.Int64
	truncated atomic.Bool
}

// Survey reads the tree. It writes nothing, sets no watch, and skips what it may not read.
// Without a session it fails at once, with [zkconn.ErrNoSession].
func (t Tree) Survey(ctx context.Context) (survey Survey, err error) {
	s := &surveyor{Tree: t}
	if survey.Services, err = surveyEach(ctx, s, t.Root, s.service); err != nil {
		return Survey{}, err
	}
	if survey.Leaders, err = surveyEach(ctx, s, t.Root+"/"+string(elections), s.holder); err != nil {
		return Survey{}, err
	}
	if survey.Locks, err = surveyEach(ctx, s, t.Root+"/"+string(locks), s.holder); err != nil {
		return Survey{}, err
	}
	survey.Truncated = s.truncated.Load()
	return survey, nil
}

// surveyEach describes the children of dir, other than those for which read gives nil.
func surveyEach[T any](ctx context.Context, s *surveyor, dir string, read func(ctx context.Context, path string) (*T, error)) ([]T, error) {
	nodes, _, err := s.children(ctx, dir)
	if err != nil {
		return nil, err
	}
	nodes = slices.DeleteFunc(nodes, func(node string) bool { return strings.HasPrefix(node, ".") })
	slices.Sort(nodes)
	if len(nodes) > maxSurveyed {
		nodes = nodes[:maxSurveyed]
		s.truncated.Store(true)
	}
	found := make([]*T, len(nodes))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(surveyReaders)
	for i, node := range nodes {
		readers.Go(func() (err error) {
			found[i], err = read(ctx, dir+"/"+node)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	all := []T{}
	for _, one := range found {
		if one != nil {
			all = append(all, *one)
		}
	}
	return all, nil
}

func (s *surveyor) children(ctx context.Context, path string) (nodes []string, exists bool, err error) {
	nodes, err = s.Conn.Children(ctx, path)
	if errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNoAuth) || errors.Is(err, zk.ErrInvalidPath) {
		return nil, false, nil
	}
	return nodes, err == nil, err
}

// service gives nil for a node with neither side, such as Dubbo's "config".
func (s *surveyor) service(ctx context.Context, path string) (*Service, error) {
	providers, provided, err := s.children(ctx, path+"/"+string(Providers))
	if err != nil {
		return nil, err
	}
	consumers, consumed, err := s.children(ctx, path+"/"+string(Consumers))
	if err != nil || !provided && !consumed {
		return nil, err
	}
	service := &Service{Name: nameOf(path[len(s.Root)+1:])}
	if service.Providers, err = s.shown(ctx, path+"/"+string(Providers), providers); err != nil {
		return nil, err
	}
	rules, _, err := s.children(ctx, path+"/"+configurators)
	if err != nil {
		return nil, err
	}
	overrides := rulesOf(service.Name, rules)
	for i, listed := range service.Providers {
		registered, _ := memberOf(listed.node) // with nothing hidden
		service.Providers[i].Weight = overrides.weigh(registered)
	}
	service.Consumers, err = s.shown(ctx, path+"/"+string(Consumers), consumers)
	return service, err
}

var (
	urlUser   = regexp.MustCompile(`^([^/]*//)[^/?#]*@`)
	urlSecret = regexp.MustCompile(`(?i)([?&][^=&]*(?:token|password|secret|accesskey)[^=&]*=)[^&]*`)
)

// shown describes the members among the children of dir.
func (s *surveyor) shown(ctx context.Context, dir string, nodes []string) ([]Listed, error) {
	members := []Listed{}
	slices.Sort(nodes)
	for _, node := range nodes {
		m, err := memberOf(node)
		if err != nil {
			continue
		}
		if len(members) == maxSurveyedMembers || s.bytes.Add(int64(len(m.URL))) > maxSurveyedBytes {
			s.truncated.Store(true)
			break
		}
		m.URL = urlSecret.ReplaceAllString(urlUser.ReplaceAllString(m.URL, "$1"), "${1}"+secrettext.Hidden)
		members = append(members, Listed{Member: m, node: node})
	}
	slices.SortStableFunc(members, func(a, b Listed) int { return strings.Compare(a.URL, b.URL) })
	var readers errgroup.Group
	readers.SetLimit(surveyReaders)
	for i := range members {
		readers.Go(func() (err error) {
			members[i].Scope, err = s.scopeIn(ctx, dir+"/"+members[i].node)
			return err
		})
	}
	return members, readers.Wait()
}

func (s *surveyor) holder(ctx context.Context, path string) (*Holder, error) {
	nodes, _, err := s.children(ctx, path)
	if err != nil {
		return nil, err
	}
	holder, place, err := s.holderOf(ctx, path, nodes)
	if errors.Is(err, zk.ErrNoAuth) {
		return nil, nil
	}
	if holder.Fence == 0 {
		return nil, err
	}
	holder.Scope, err = s.scopeOfPlace(ctx, path, place, nodes)
	return &holder, err
}
