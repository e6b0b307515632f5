// Package discovery keeps the lists of providers that a scope's templates ask for.
package discovery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"github.com/rollcall-config/rollcall/internal/client"
	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// savedAfter is how long a first list is waited for before the saved one is taken.
const savedAfter = 2 * time.Second

// Provider is what a template sees. Anyone may register one, so no field holds anything that needs quoting.
type Provider struct {
	Scheme string `json:"scheme"`
	Host   string `json:"host"`
	Port   int    `json:"port"`
	// Address is HOST:PORT.
	Address string `json:"address"`
	// Weight is above 0.
	Weight int `json:"weight"`
}

// Unknown is the error for a service whose first list has not come. See [Directory.Await].
type Unknown struct{ Query recipe.Query }

func (u *Unknown) Error() string {
	return "the providers of " + u.Query.String() + " are not known yet"
}

// Options configure a [Directory].
type Options struct {
	Coordinator *client.Coordinator
	// CacheDir keeps the last lists, unless it is empty. Origin tells this installation's from others' in it.
	CacheDir, Origin string
	Logger           *slog.Logger
}

// Directory follows each service from the first time that it is asked for. It is safe for concurrent use.
type Directory struct {
	options Options
	changed chan struct{}

	mu       sync.Mutex
	services map[recipe.Query]*service
}

type service struct {
	providers []Provider // nil until known
	// settled ends when the list is known, or no longer wanted.
	settled      context.Context
	settle, stop context.CancelFunc
}

// New does no I/O. All work ends with the coordinator.
func New(options Options) *Directory {
	return &Directory{options: options, changed: make(chan struct{}, 1), services: map[recipe.Query]*service{}}
}

// Changed fires after lists have changed. It has one reader.
func (d *Directory) Changed() <-chan struct{} { return d.changed }

// Providers returns the last known list, which must not be changed, or an [*Unknown]. It never waits.
func (d *Directory) Providers(query recipe.Query) ([]Provider, error) {
	if err := recipe.CheckName(query.Service); err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if s := d.follow(query); s.providers != nil {
		return s.providers, nil
	}
	return nil, &Unknown{query}
}

// follow is called with mu held.
func (d *Directory) follow(query recipe.Query) *service {
	if s := d.services[query]; s != nil {
		return s
	}
	s, tree := &service{}, d.options.Coordinator.Tree()
	d.services[query] = s
	var wanted context.Context
	wanted, s.stop = context.WithCancel(context.Background())
	s.settled, s.settle = context.WithCancel(wanted)
	tree.Conn.Go(func(life context.Context) {
		defer context.AfterFunc(life, s.stop)()
		tree.WatchProviders(wanted, query, func(members []recipe.Member, stale bool) {
			if !stale {
				d.update(query, s, usable(members))
			}
		})
	})
	return s
}

func usable(members []recipe.Member) []Provider {
	providers := []Provider{}
	for _, m := range members {
		if m.Weight > 0 {
			providers = append(providers, Provider{Scheme: m.Scheme, Host: m.Host, Port: m.Port, Address: m.Address(), Weight: m.Weight})
		}
	}
	return slices.Compact(providers)
}

func (d *Directory) update(query recipe.Query, s *service, providers []Provider) {
	if err := d.save(query, providers); err != nil {
		d.options.Logger.Warn("cannot save the list of providers", "service", query.String(), "error", err)
	}
	d.mu.Lock()
	s.providers = providers
	d.mu.Unlock()
	s.settle()
	select {
	case d.changed <- struct{}{}:
	default:
	}
}

// Await returns when it is worth asking for a service again. If ZooKeeper is slow to answer, a saved list stands in.
func (d *Directory) Await(ctx context.Context, query recipe.Query) error {
	d.mu.Lock()
	s := d.follow(query)
	d.mu.Unlock()
	for impatient := time.After(savedAfter); ; {
		select {
		case <-s.settled.Done():
			return nil
		case <-ctx.Done():
			return fmt.Errorf("list the providers of %s: %w", query, d.options.Coordinator.Tree().Conn.WhyEnded(ctx))
		case <-impatient:
			d.useSaved(query, s)
		}
	}
}

func (d *Directory) useSaved(query recipe.Query, s *service) {
	saved, err := d.load(query)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.options.Logger.Warn("ignoring a saved list of providers that cannot be read",
			"service", query.String(), "error", err)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case s.providers != nil:
	case err != nil || saved == nil:
		d.options.Logger.Warn("waiting for ZooKeeper to list the providers", "service", query.String())
	default:
		d.options.Logger.Warn("using the saved list of providers until ZooKeeper answers", "service", query.String())
		s.providers = saved
		s.settle()
	}
}

// Keep stops following all other services.
func (d *Directory) Keep(lists map[recipe.Query][]Provider) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for query, s := range d.services {
		if lists[query] == nil {
			s.stop()
			delete(d.services, query)
		}
	}
}

func (d *Directory) path(query recipe.Query) string {
	key := fmt.Appendf(nil, "%q", []string{d.options.Origin, d.options.Coordinator.Root(), query.String()})
	return filepath.Join(d.options.CacheDir, wire.Digest(key)[:16]+".providers.json")
}

func (d *Directory) save(query recipe.Query, providers []Provider) error {
	if d.options.CacheDir == "" {
		return nil
	}
	content, err := json.Marshal(providers)
	if err == nil {
		err = os.MkdirAll(d.options.CacheDir, 0o700)
	}
	if err != nil {
		return err
	}
	return renameio.WriteFile(d.path(query), content, 0o600, renameio.WithTempDir(d.options.CacheDir))
}

func (d *Directory) load(query recipe.Query) (providers []Provider, err error) {
	if d.options.CacheDir == "" {
		return nil, nil
	}
	content, err := os.ReadFile(d.path(query))
	if err == nil {
		err = json.Unmarshal(content, &providers)
	}
	return providers, err
}
