package nacos

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

const (
	// maxSubscriptions is for one poll or connection. Clients open another for each 3,000 configs.
	maxSubscriptions = 10_000
	// maxAddressLength has room for an MD5 and Nacos's longest names, in any script.
	maxAddressLength = 2100
	// unsureEvery is how often a watcher looks while the database is away.
	unsureEvery = time.Second
)

var errTooMany = problem.Refuse(problem.Invalid, "one poll or connection may listen to %d configs", maxSubscriptions)

// listened is a config that a client wants to hear of, and the MD5 of what it holds. That is empty if it holds none.
type listened struct {
	address
	MD5 string `json:"md5"`
}

// subscription is a listened config, and what the last look found of it.
type subscription struct {
	sum string
	// refusal is set if the client may not read it.
	refusal error
	// changed says that the client should fetch it, and wanted is the MD5 that it would then have.
	changed bool
	wanted  string
	// wasMissing lasts until the client has been told of a change. An empty file can have the same MD5.
	wasMissing bool
}

// watcher is what one poll or one connection listens to. It is not safe for concurrent use.
type watcher struct {
	server        *Server
	client        client
	subscriptions map[address]*subscription
	// holdings are what the roll call has been told, by scope.
	holdings map[wire.Scope]holding
	// shutOut is why the client was not let in at the last look.
	shutOut error
}

func (s *Server) newWatcher(who client) *watcher {
	return &watcher{server: s, client: who, subscriptions: map[address]*subscription{}}
}

// add subscribes, or takes a newer MD5.
func (w *watcher) add(configs []listened) error {
	for _, next := range configs {
		if next.size()+len(next.MD5) > maxAddressLength {
			return problem.Refuse(problem.Invalid, "a config's names may have %d bytes together", maxAddressLength)
		}
		known := w.subscriptions[next.address]
		if known == nil {
			if len(w.subscriptions) == maxSubscriptions {
				return errTooMany
			}
			known = &subscription{}
			w.subscriptions[next.address] = known
		}
		known.sum = strings.ToLower(next.MD5)
	}
	return nil
}

// outlook says when a watcher must look again.
type outlook struct {
	wakers []<-chan struct{}
	within time.Duration
}

// sight is what a look has read of one scope.
type sight struct {
	held *delivery.Held
	err  error
	// findings and refusals are in the order of the addresses that lead to the scope.
	findings []finding
	refusals []error
	// differs says that one of those has other than what the client holds.
	differs bool
}

// look holds each subscription against what its client is offered, and tells the roll call. It finds a change
// only where the database has confirmed it: the client may have had something newer from another replica.
func (w *watcher) look(ctx context.Context, caughtUp bool) outlook {
	s := w.server
	rerouted := s.Source.NacosRoutesChanged()
	next := outlook{[]<-chan struct{}{s.Directory.Changed(), rerouted}, s.heartbeat / 2}
	byScope := w.byScope()
	who, err := s.admit(w.client, caughtUp)
	if w.shutOut = err; err != nil {
		for _, known := range w.subscriptions {
			known.changed, known.refusal = false, err
		}
		w.fallSilent()
		s.roster.knock(ctx, w.client, err, slices.Collect(maps.Keys(byScope)), false)
		return next
	}
	sights, anyDiffers := map[wire.Scope]sight{}, false
	for name, addresses := range byScope {
		next.wakers = append(next.wakers, s.Source.Changed(name.App))
		sights[name] = w.see(ctx, who, name, addresses)
		anyDiffers = anyDiffers || sights[name].differs
	}
	// A scope can be newer than the routes that led to it. What differs may then have moved elsewhere, unchanged.
	if caughtUp && anyDiffers {
		caughtUp = s.Source.CatchUp(ctx)
		if isClosed(rerouted) {
			return w.look(ctx, caughtUp)
		}
	}
	holdings, strays := map[wire.Scope]holding{}, newStrays()
	for name, addresses := range byScope {
		seen := sights[name]
		held, err := seen.held, seen.err
		sure := caughtUp && err == nil && (held == nil || !held.Behind)
		if !sure {
			next.within = min(next.within, unsureEvery)
		}
		for i, at := range addresses {
			found, refusal := seen.findings[i], seen.refusals[i]
			w.subscriptions[at].compare(found.config, refusal, sure)
			if sure {
				strays.note(at, name, found, refusal)
			}
		}
		last, listed := w.holdings[name]
		switch {
		case held != nil && who.rights.Can(access.Fetch, name):
			holdings[name] = w.holdingIn(who, held, addresses, last)
		case err != nil && listed:
			holdings[name] = last
		}
	}
	for name, has := range holdings {
		has.unheard = strays.describeIn(name)
		holdings[name] = has
	}
	s.roster.update(w, w.holdings, holdings)
	w.holdings = holdings
	return next
}

func (w *watcher) byScope() map[wire.Scope][]address {
	byScope := map[wire.Scope][]address{}
	for at := range w.subscriptions {
		name := w.server.scopeOf(at)
		byScope[name] = append(byScope[name], at)
	}
	return byScope
}

func (w *watcher) see(ctx context.Context, who caller, name wire.Scope, addresses []address) sight {
	seen := sight{findings: make([]finding, len(addresses)), refusals: make([]error, len(addresses))}
	seen.held, seen.err = w.server.Source.Held(ctx, name)
	for i, at := range addresses {
		found, refusal := find(who, name, seen.held, at.DataID)
		seen.findings[i], seen.refusals[i] = found, refusal
		if seen.err == nil && refusal == nil && !found.config.heldBy(w.subscriptions[at].sum) {
			seen.differs = true
		}
	}
	return seen
}

func (sub *subscription) compare(offered *config, refusal error, sure bool) {
	sub.changed, sub.wanted, sub.refusal = false, "", refusal
	switch {
	case refusal != nil, !sure:
	case offered == nil:
		sub.changed = sub.sum != ""
		sub.wasMissing = !sub.changed
	case offered.unreadable == nil:
		sub.changed = !offered.heldBy(sub.sum) || sub.wasMissing && sub.sum == ""
		sub.wanted = offered.sums[0]
	}
}

// holdingIn finds the release of which the client holds every config that it listens to. If there is none, the
// client is between two, and the roll call keeps the last.
func (w *watcher) holdingIn(who caller, held *delivery.Held, addresses []address, last holding) holding {
	offer, known := who.offerIn(held), who.who()
	now := holdingOf(who, held, offer)
	for _, release := range []delivery.Release{offer, held.Stable().For(known), held.Candidate().For(known)} {
		differs := func(at address) bool { return !configIn(held, release, at.DataID).heldBy(w.subscriptions[at].sum) }
		if !slices.ContainsFunc(addresses, differs) {
			now.release, now.revision = release.UID, release.Revision
			return now
		}
	}
	now.release, now.revision = "", 0
	if last.seat == now.seat && last.release != offer.UID {
		now.release, now.revision = last.release, last.revision
	}
	return now
}

// announce lists those of some configs that have changed, for an answer. If the client may read none of them,
// it is refused instead.
func (w *watcher) announce(asked []listened) (news, error) {
	var changed news
	var refusal error
	anyAllowed := false
	told := map[address]bool{}
	for _, next := range asked {
		sub := w.subscriptions[next.address]
		if sub.refusal != nil {
			refusal = sub.refusal
			continue
		}
		anyAllowed = true
		if sub.changed && !told[next.address] {
			told[next.address], sub.wasMissing = true, false
			changed = append(changed, change{next.address, sub.sum, sub.wanted})
		}
	}
	if !anyAllowed {
		return nil, refusal
	}
	return changed, nil
}

// fallSilent stops the reports of a client that may well be back, here or on another replica.
func (w *watcher) fallSilent() {
	w.server.roster.withdraw(w, w.holdings)
	w.holdings = nil
}

// leave tells the roll call that the client has hung up.
func (w *watcher) leave(ctx context.Context) {
	if w.shutOut != nil {
		w.server.roster.knock(ctx, w.client, w.shutOut, slices.Collect(maps.Keys(w.byScope())), true)
	}
	w.server.roster.update(w, w.holdings, nil)
	w.holdings = nil
}

// await returns when the watcher must look again, or when one of the other channels is ready.
func (o outlook) await(others ...<-chan struct{}) {
	timer := time.NewTimer(o.within)
	defer timer.Stop()
	cases := []reflect.SelectCase{{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(timer.C)}}
	for _, waker := range slices.Concat(o.wakers, others) {
		cases = append(cases, reflect.SelectCase{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(waker)})
	}
	reflect.Select(cases)
}

// isClosing never waits.
func (s *Server) isClosing() bool { return isClosed(s.closing) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
