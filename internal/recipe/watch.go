package recipe

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/go-zookeeper/zk"
)

// Notify is called with the first list, and whenever the list or its staleness changes, one call at a time.
// Lists are sorted by URL, and are not changed afterwards.
type Notify func(members []Member, stale bool)

// WatchConsumers calls notify until ctx ends. The service's name has passed [CheckName].
func (t Tree) WatchConsumers(ctx context.Context, service string, notify Notify) {
	out := teller{notify: notify}
	t.watchSide(ctx, service, Consumers, func(nodes []string, fresh bool) {
		if fresh {
			out.tell(membersOf(nodes))
		} else {
			out.tellStale()
		}
	})
}

// WatchProviders is like [Tree.WatchConsumers]. It waits for the service's rules too, so that the first list
// gives no weight to a provider that they disable.
func (t Tree) WatchProviders(ctx context.Context, query Query, notify Notify) {
	w := &providerWatch{tree: t, chooser: chooser{Query: query}, out: teller{notify: notify}}
	var watches sync.WaitGroup
	watches.Go(func() { t.watchRules(ctx, query.Service, w.setter(&w.rules)) })
	t.watchSide(ctx, query.Service, Providers, w.setter(&w.providers))
	watches.Wait()
}

// listener is given a node's children, or told that they are not known at present.
type listener func(nodes []string, fresh bool)

func (t Tree) watchSide(ctx context.Context, service string, side Side, listen listener) {
	hadMembers := false
	t.Conn.WatchChildren(ctx, t.sideNode(service, side), func(nodes []string) error {
		if nodes == nil && hadMembers {
			// Members leave their parent behind. So ZooKeeper has lost its data, and they are about to return.
			listen(nil, false)
		} else {
			hadMembers = len(nodes) > 0
			listen(nodes, true)
		}
		return nil
	}, func() { listen(nil, false) })
}

// watchRules takes a node that is closed to this client for one with no rules, as a survey does.
func (t Tree) watchRules(ctx context.Context, service string, listen listener) {
	path := t.sideNode(service, configurators)
	t.Conn.WatchChildren(ctx, path, func(nodes []string) error {
		listen(nodes, true)
		return nil
	}, func() {
		_, err := t.Conn.Children(ctx, path)
		listen(nil, errors.Is(err, zk.ErrNoAuth))
	})
}

type listing struct {
	nodes []string
	fresh bool
}

// providerWatch joins the two nodes that a list of providers comes from.
type providerWatch struct {
	tree Tree

	mu               sync.Mutex
	providers, rules listing
	chooser          chooser
	out              teller
	warned           bool
}

func (w *providerWatch) setter(of *listing) listener {
	return func(nodes []string, fresh bool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		*of = listing{nodes, fresh}
		if w.providers.fresh && w.rules.fresh {
			w.out.tell(w.list())
		} else {
			w.out.tellStale()
		}
	}
}

func (w *providerWatch) list() []Member {
	members, undecided := w.chooser.choose(membersOf(w.providers.nodes))
	if undecided && !w.warned {
		w.warned = true
		w.tree.Conn.Logger().Warn("using none of a service's Dubbo providers, since they differ in version or group: "+
			`name the one to use, or "*" for any`, "service", w.chooser.Service)
	}
	overrides := rulesOf(w.chooser.Service, w.rules.nodes)
	for i, m := range members {
		members[i].Weight = overrides.weigh(m)
	}
	return members
}

// teller passes on only what is new.
type teller struct {
	notify       Notify
	last         []Member
	known, stale bool
}

func (t *teller) tell(members []Member) {
	if !t.known || t.stale || !slices.Equal(members, t.last) {
		t.known, t.last, t.stale = true, members, false
		t.notify(members, false)
	}
}

func (t *teller) tellStale() {
	if t.known && !t.stale {
		t.stale = true
		t.notify(t.last, true)
	}
}
