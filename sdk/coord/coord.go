// Package coord is naming, discovery, load balancing, election and locks on ZooKeeper.
//
// It needs no Rollcall server. One [Client] holds one session, which it replaces when it is lost,
// so a program needs only one. The program in examples/coord runs each recipe.
//
// A context that is passed in bounds only that call. What a call returns lasts until it is closed,
// or the client is.
//
// Two limits hold for locks and elections. A process that is paused can outlive its lock, so a
// resource that must never have two writers has to check [Lock.Fence]. And fencing numbers rise only
// as long as ZooKeeper keeps its data.
package coord

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// ErrClosed is the error of what [Client.Close] has ended.
var ErrClosed = zkconn.ErrClosed

// Options configure a [Client]. None is required if the environment names the servers.
type Options struct {
	// Servers is "HOST:PORT,…". The default is ROLLCALL_ZOOKEEPER.
	Servers string
	// Root is the znode below which all is kept. The default is ROLLCALL_ZOOKEEPER_ROOT, or else "/rollcall".
	// With "/dubbo", the providers and consumers are Dubbo's.
	Root string
	// Owner is what others see as a lock's holder or an election's leader. The default is the host's name and the process id.
	Owner string
	// Scope is the program's, as "app/version/env" or "app/env". Rollcall shows its registrations, locks and terms to
	// those who may see that scope, and with none to admins alone. The default is ROLLCALL_SCOPE.
	Scope string
	// SessionTimeout is how long ZooKeeper keeps the registrations and locks of a client that has fallen silent.
	// The default is ten seconds. The servers may grant another.
	SessionTimeout time.Duration
	// Auth is USER:PASSWORD for the digest scheme. The default is ROLLCALL_ZOOKEEPER_AUTH, or the file that ROLLCALL_ZOOKEEPER_AUTH_FILE names.
	Auth string
	// TLS defaults to what ROLLCALL_ZOOKEEPER_TLS, _CA_FILE, _CERT_FILE and _KEY_FILE ask for, and else to plain TCP.
	TLS *tls.Config
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Client is a session with ZooKeeper. It is safe for concurrent use, as is all that it returns.
type Client struct {
	tree  recipe.Tree
	owner string
}

// New checks the options, and connects in the background. Calls wait for the session.
func New(options Options) (*Client, error) {
	list := cmp.Or(options.Servers, os.Getenv("ROLLCALL_ZOOKEEPER"))
	if list == "" {
		return nil, errors.New("no ZooKeeper is given: set ROLLCALL_ZOOKEEPER to HOST:PORT,…")
	}
	if err := zkconn.CheckSessionTimeout(options.SessionTimeout); options.SessionTimeout != 0 && err != nil {
		return nil, err
	}
	root, owner := recipe.RootOr(options.Root), cmp.Or(options.Owner, recipe.DefaultOwner())
	servers, serversErr := zkconn.ParseServers(list)
	scope, scopeErr := recipe.ScopeOr(options.Scope)
	connection, err := zkconn.Secured(options.Auth, options.TLS)
	if err := cmp.Or(serversErr, scopeErr, err, zkconn.CheckPrefix(root), recipe.CheckOwner(owner)); err != nil {
		return nil, err
	}
	connection.Servers, connection.SessionTimeout, connection.Logger = servers, options.SessionTimeout, options.Logger
	return &Client{tree: recipe.Tree{Conn: zkconn.Open(connection), Root: root, Scope: scope}, owner: owner}, nil
}

// Close ends the contexts of locks and terms, and then the session, which lets others in at once: stop the
// work that they guard first. It leaves no goroutine, always returns nil, and may be called more than once.
func (c *Client) Close() error {
	c.tree.Conn.Close()
	return nil
}

// task is work in the background that ends at stop, or with the client.
type task struct {
	cancel context.CancelFunc
	ended  chan struct{}
}

func (c *Client) start(ctx context.Context, work func(context.Context)) task {
	ctx, cancel := context.WithCancel(ctx)
	t := task{cancel: cancel, ended: make(chan struct{})}
	c.tree.Conn.Go(func(life context.Context) {
		defer close(t.ended)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		work(ctx)
	})
	return t
}

func (t task) stop() {
	t.cancel()
	<-t.ended
}

// await returns a task's first outcome, and stops the task unless that is success.
func (c *Client) await(ctx context.Context, t task, outcome <-chan error) (err error) {
	select {
	case err = <-outcome:
	case <-t.ended:
		err = ErrClosed
	case <-ctx.Done():
		err = c.tree.Conn.WhyEnded(ctx)
	}
	if err != nil {
		t.stop()
	}
	return err
}

// offer fills a channel of one place, unless it is full.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}
