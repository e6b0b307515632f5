package zkconn

import (
	"context"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"
)

// Rights are what a guarded node allows to those who lack this connection's credentials.
type Rights int32

// None of these lets others change the node's own data or ACL.
const (
	// Read allows reading, listing and watching.
	Read Rights = zk.PermRead
	// AddChildren also allows creating children. An ephemeral one still goes with its session.
	AddChildren = Read | zk.PermCreate
	// ManageChildren also allows deleting children, as [Conn.Hold] does.
	ManageChildren = AddChildren | zk.PermDelete
)

var open = zk.WorldACL(zk.PermAll)

func (c *Conn) aclFor(others Rights) []zk.ACL {
	user, password, found := strings.Cut(c.options.Auth, ":")
	if !found {
		return open
	}
	return append(zk.DigestACL(zk.PermAll, user, password), zk.WorldACL(int32(others))...)
}

// OwnACL is the entry that lets this connection change a node.
func (c *Conn) OwnACL() zk.ACL { return c.aclFor(Read)[0] }

// CreateGuarded is [Conn.Create] for a node that only this connection's credentials may change.
// Missing parents allow others to [Read]. Without credentials, all are open to anyone.
func (c *Conn) CreateGuarded(ctx context.Context, path string, data []byte, others Rights) error {
	return c.create(ctx, path, data, c.aclFor(others), c.aclFor(Read))
}

// Guard gives a node the ACL of [Conn.CreateGuarded], unless it has it. That fires no watch.
// Without credentials it does nothing. It fails with [zk.ErrNoAuth] on a node that other credentials guard.
func (c *Conn) Guard(ctx context.Context, path string, others Rights) (changed bool, err error) {
	if c.options.Auth == "" {
		return false, nil
	}
	want := c.aclFor(others)
	acl, err := c.ACL(ctx, path)
	if err != nil || len(acl) == len(want) && slices.Contains(acl, want[0]) && slices.Contains(acl, want[1]) {
		return false, err
	}
	err = c.SetACL(ctx, path, want)
	return err == nil, err
}

// ACL returns a node's ACL. Those who may change it see the digests of passwords in it, so it is not for display.
func (c *Conn) ACL(ctx context.Context, path string) ([]zk.ACL, error) {
	return call(ctx, c, func(conn *zk.Conn) ([]zk.ACL, error) {
		acl, _, err := conn.GetACL(path)
		return acl, err
	})
}

// SetACL replaces a node's ACL.
func (c *Conn) SetACL(ctx context.Context, path string, acl []zk.ACL) error {
	_, err := call(ctx, c, func(conn *zk.Conn) (*zk.Stat, error) { return conn.SetACL(path, acl, -1) })
	return err
}
