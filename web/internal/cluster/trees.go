package cluster

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/loop"
)

// Znodes reads one level of the mirror.
func (r *Replica) Znodes(ctx context.Context, caller *access.Principal, query adminapi.ZnodeQuery) (list adminapi.ZnodeList, err error) {
	if err := caller.CheckAdmin(); err != nil {
		return list, err
	}
	z := r.ZooKeeper
	if z == nil {
		return list, problem.Refuse(problem.NotFound, "there is no znode tree: this server was started without --zookeeper")
	}
	parent := path.Clean(cmp.Or(query.Path, z.Mirror.Prefix))
	if !strings.HasPrefix(parent+"/", z.Mirror.Prefix+"/") {
		return list, problem.Refuse(problem.Invalid, "only %s and the nodes below it can be read", z.Mirror.Prefix)
	}
	if list.Node, err = z.describe(ctx, parent); err != nil {
		return list, refusal(err, parent)
	}
	names, err := z.Conn.Children(ctx, parent)
	if err != nil {
		return list, refusal(err, parent)
	}
	slices.Sort(names)
	names = names[min(query.Offset, len(names)):]
	names = names[:min(query.Limit, len(names))]
	list.Children = make([]adminapi.Znode, len(names))
	err = loop.Each(names, 32, func(name string) (err error) {
		at, _ := slices.BinarySearch(names, name)
		if list.Children[at], err = z.describe(ctx, parent+"/"+name); errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNoAuth) {
			return nil // it is listed by its name alone
		}
		return err
	})
	return list, refusal(err, parent)
}

func (z *ZooKeeper) describe(ctx context.Context, path string) (adminapi.Znode, error) {
	node := adminapi.Znode{Path: path}
	stat, err := z.Conn.Stat(ctx, path)
	if err != nil {
		return node, err
	}
	node.Size, node.Ephemeral, node.Children, node.ModifiedAt = int(stat.DataLength), stat.EphemeralOwner != 0, int(stat.NumChildren), time.UnixMilli(stat.Mtime).UTC()
	if node.Ephemeral || node.Size == 0 || node.Size > len("9223372036854775807") {
		return node, nil
	}
	data, _, err := z.Conn.Get(ctx, path)
	if number, notOne := strconv.ParseInt(string(data), 10, 64); notOne == nil {
		node.Number = &number
	}
	return node, err
}

func refusal(err error, path string) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, zk.ErrNoNode), errors.Is(err, zk.ErrInvalidPath):
		return problem.Refuse(problem.NotFound, "there is no znode %.200q", path)
	case errors.Is(err, zkconn.ErrNoSession):
		err = problem.Errorf("no ZooKeeper session")
	}
	return problem.Refuse(problem.Unavailable, "this replica cannot read ZooKeeper: %v", err)
}

// Services surveys the coordination tree, and leaves out what the caller may not see.
func (r *Replica) Services(ctx context.Context, caller *access.Principal, root string) (services adminapi.Services, err error) {
	if err := caller.CheckAnywhere(access.View); err != nil || r.ZooKeeper == nil {
		return services, err
	}
	tree := r.ZooKeeper.Tree
	if root != "" && root != tree.Root {
		if err := caller.CheckAdmin(); err != nil {
			return services, err
		}
		if err := zkconn.CheckPrefix(root); err != nil {
			return services, problem.Refuse(problem.Invalid, "%v", err)
		}
		tree.Root = root
	}
	survey, err := tree.Survey(ctx)
	services = adminapi.Services{
		ZooKeeper: true, Root: tree.Root, Truncated: survey.Truncated,
		Leaders: holders(caller, survey.Leaders), Locks: holders(caller, survey.Locks),
	}
	for _, found := range survey.Services {
		service := adminapi.Service{
			Name: found.Name, Providers: members(caller, found.Providers), Consumers: members(caller, found.Consumers),
		}
		service.HiddenProviders = len(service.Providers) < len(found.Providers)
		if len(service.Providers)+len(service.Consumers) > 0 || shown(caller, "") {
			services.Services = append(services.Services, service)
		}
	}
	return services, refusal(err, tree.Root)
}

// shown says whether the caller may see what has recorded that scope. What has recorded none is for admins.
func shown(caller *access.Principal, scope string) bool {
	if scope == "" {
		return caller.Can(access.Administer, wire.Scope(access.Everywhere))
	}
	return caller.Can(access.View, access.Split(scope))
}

func members(caller *access.Principal, found []recipe.Listed) (described []adminapi.Member) {
	for _, m := range found {
		if shown(caller, m.Scope) {
			described = append(described, adminapi.Member{URL: m.URL, Address: m.Address(), Weight: m.Weight, Scope: m.Scope})
		}
	}
	return described
}

func holders(caller *access.Principal, found []recipe.Holder) (described []adminapi.Holder) {
	for _, holder := range found {
		if shown(caller, holder.Scope) {
			described = append(described, adminapi.Holder(holder))
		}
	}
	return described
}
