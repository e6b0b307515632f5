package coord

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// Registration keeps a URL listed. After a lost session it comes back by itself.
type Registration struct{ task task }

// Provide lists a URL such as "http://10.0.0.5:8080?weight=200" among a service's providers, and returns once it is listed.
func (c *Client) Provide(ctx context.Context, service, url string) (*Registration, error) {
	return c.register(ctx, service, recipe.Providers, url)
}

// Consume lists a URL such as "consumer://10.0.0.6/billing" among a service's consumers, so that people can see who depends on it.
func (c *Client) Consume(ctx context.Context, service, url string) (*Registration, error) {
	return c.register(ctx, service, recipe.Consumers, url)
}

func (c *Client) register(ctx context.Context, service string, side recipe.Side, url string) (*Registration, error) {
	if err := recipe.CheckRegistration(service, url); err != nil {
		return nil, err
	}
	outcome := make(chan error, 1)
	t := c.start(context.Background(), func(ctx context.Context) {
		_ = c.tree.Register(ctx, service, side, url, func(err error) { // the arguments are checked
			if !zkconn.Transient(err) {
				offer(outcome, err)
			}
		})
	})
	if err := c.await(ctx, t, outcome); err != nil {
		return nil, fmt.Errorf("register with %s: %w", service, err)
	}
	return &Registration{t}, nil
}

// Close takes the URL off the list: at once, or as soon as ZooKeeper can be reached.
func (r *Registration) Close() { r.task.stop() }

// Member is a provider or a consumer.
type Member struct {
	// URL is shared with other readers, and must not be changed.
	URL *url.URL
	// Weight is the URL's parameter "weight", by default 100. A member of weight 0 is never picked.
	// That is also the weight of one with Dubbo's "enabled=false" or "disabled=true".
	// Dubbo's rules in the service's "configurators" can override a provider's "weight" and "disabled".
	Weight int
}

// Selection chooses among a service's providers by their URLs' parameters "version" and "group", as a Dubbo
// consumer does. "*" takes any, and Group may be a list with commas. A field that is left empty while the other
// is not takes the providers that have no such parameter.
type Selection struct{ Version, Group string }

// Group is a live list of a service's providers or consumers, kept in memory.
type Group struct {
	client  *Client
	service string
	task    task
	current atomic.Pointer[view]
}

// view never changes. Its channel closes when there is a newer one.
type view struct {
	members, usable []Member
	stale           bool
	replaced        chan struct{}
}

// Providers follows a service's providers, and returns once it has the first list, which may be empty.
//
// Of Dubbo's providers it never mixes versions or groups. It takes those that have neither. If it finds none such
// and the others all agree, it keeps to their version and group. For any other choice, use [Client.ProvidersOf].
func (c *Client) Providers(ctx context.Context, service string) (*Group, error) {
	return c.ProvidersOf(ctx, service, Selection{})
}

// ProvidersOf is [Client.Providers] for those of a version and a group.
func (c *Client) ProvidersOf(ctx context.Context, service string, selection Selection) (*Group, error) {
	query := recipe.Query{Service: service, Version: selection.Version, Group: selection.Group}
	return c.follow(ctx, service, recipe.Providers, func(ctx context.Context, notify recipe.Notify) {
		c.tree.WatchProviders(ctx, query, notify)
	})
}

// Consumers follows all of a service's consumers, and returns once it has the first list.
func (c *Client) Consumers(ctx context.Context, service string) (*Group, error) {
	return c.follow(ctx, service, recipe.Consumers, func(ctx context.Context, notify recipe.Notify) {
		c.tree.WatchConsumers(ctx, service, notify)
	})
}

func (c *Client) follow(ctx context.Context, service string, side recipe.Side,
	watch func(context.Context, recipe.Notify),
) (*Group, error) {
	if err := recipe.CheckName(service); err != nil {
		return nil, err
	}
	g, outcome := &Group{client: c, service: service}, make(chan error, 1)
	g.current.Store(&view{replaced: make(chan struct{})})
	g.task = c.start(context.Background(), func(ctx context.Context) {
		var last []recipe.Member
		watch(ctx, func(members []recipe.Member, stale bool) {
			last = members
			g.install(members, stale)
			offer(outcome, nil)
		})
		g.install(last, true)
	})
	if err := c.await(ctx, g.task, outcome); err != nil {
		return nil, fmt.Errorf("list the %s of %s: %w", side, service, err)
	}
	return g, nil
}

func (g *Group) install(members []recipe.Member, stale bool) {
	next := &view{stale: stale, replaced: make(chan struct{})}
	for _, m := range members {
		address, _ := url.Parse(m.URL) // or it would be no member
		member := Member{URL: address, Weight: m.Weight}
		if next.members = append(next.members, member); m.Weight > 0 {
			next.usable = append(next.usable, member)
		}
	}
	close(g.current.Swap(next).replaced)
}

// Members returns the list, sorted by URL. It is stale while ZooKeeper cannot be reached, and after Close:
// it is then the last one that was known, and stays in use.
func (g *Group) Members() (members []Member, stale bool) {
	v := g.current.Load()
	return slices.Clone(v.members), v.stale
}

// Close stops following the list.
func (g *Group) Close() { g.task.stop() }

// Event says that a member has joined, or else left.
type Event struct {
	Member Member
	Joined bool
}

// Events sends a join for each present member, and then each join and leave, until ctx ends or the group is closed.
// A member whose weight changes leaves and joins again.
// A slow reader delays nobody. It misses members that came and went meanwhile, and ends on the present list.
func (g *Group) Events(ctx context.Context) <-chan Event {
	events := make(chan Event)
	g.client.start(ctx, func(ctx context.Context) {
		defer close(events)
		var told []Member
		for {
			v := g.current.Load()
			for _, event := range slices.Concat(missingFrom(v.members, told, false), missingFrom(told, v.members, true)) {
				select {
				case events <- event:
				case <-ctx.Done():
					return
				case <-g.task.ended:
					return
				}
			}
			told = v.members
			select {
			case <-v.replaced:
			case <-ctx.Done():
				return
			case <-g.task.ended:
				return
			}
		}
	})
	return events
}

// missingFrom makes an event for each of members that list lacks.
func missingFrom(list, members []Member, joined bool) (events []Event) {
	weights := map[string]int{}
	for _, m := range list {
		weights[m.URL.String()] = m.Weight
	}
	for _, m := range members {
		if weight, listed := weights[m.URL.String()]; !listed || weight != m.Weight {
			events = append(events, Event{Member: m, Joined: joined})
		}
	}
	return events
}
