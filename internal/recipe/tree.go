// Package recipe is naming, discovery, election and locks on a [zkconn.Conn], for sdk/coord, the agent and the server.
//
//	ROOT/SERVICE/providers/URL    ephemeral; the URL is percent-encoded, as Dubbo has it; holds the scope, if any
//	ROOT/SERVICE/consumers/URL
//	ROOT/SERVICE/configurators/URL    Dubbo's rules, which are only read
//	ROOT/.locks/NAME/ID-NUMBER    ephemeral and sequential; the lowest number holds the lock
//	ROOT/.elections/NAME/ID-NUMBER
//	ROOT/.locks/NAME/ID.scope-NUMBER    beside the place of that ID, if it has a scope; holds the scope
//	ROOT/.elections/NAME/ID.scope-NUMBER
package recipe

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// DefaultRoot is the root of a tree unless ROLLCALL_ZOOKEEPER_ROOT or a setting names another.
const DefaultRoot = "/rollcall"

// RootOr returns root, or the default if that is empty.
func RootOr(root string) string {
	return cmp.Or(root, os.Getenv("ROLLCALL_ZOOKEEPER_ROOT"), DefaultRoot)
}

const maxNameLength = 200

// Tree is the znodes below Root, which has passed [zkconn.CheckPrefix].
type Tree struct {
	Conn *zkconn.Conn
	Root string
	// Scope is recorded with each registration and claim, unless it is zero. It decides who is shown them.
	Scope wire.Scope
}

// CheckName says why a service, a lock or an election cannot have this name.
func CheckName(name string) error {
	if strings.HasPrefix(name, ".") {
		return fmt.Errorf("the name %.80q starts with '.'", name)
	}
	if err := checkText(name); err != nil {
		return fmt.Errorf("the name %.80q %w", name, err)
	}
	return nil
}

// CheckOwner says why a holder or a candidate cannot be called so.
func CheckOwner(owner string) error {
	if err := checkText(owner); err != nil {
		return fmt.Errorf("the owner %.80q %w", owner, err)
	}
	return nil
}

func checkText(text string) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New("is empty")
	case len(text) > maxNameLength:
		return fmt.Errorf("is longer than %d bytes", maxNameLength)
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("holds a control character, or is not UTF-8")
	}
	return nil
}

// DefaultOwner names this process.
func DefaultOwner() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%.64s pid %d", host, os.Getpid())
}

func (t Tree) sideNode(service string, side Side) string {
	return t.Root + "/" + wire.EscapeNode(service) + "/" + string(side)
}

func (t Tree) queueNode(kind queue, name string) string {
	return t.Root + "/" + string(kind) + "/" + wire.EscapeNode(name)
}

func nameOf(node string) string {
	if name, err := url.PathUnescape(node); err == nil && CheckName(name) == nil {
		return name
	}
	return node
}
