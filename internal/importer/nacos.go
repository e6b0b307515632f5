package importer

import (
	"cmp"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/format"
	"github.com/rollcall-config/rollcall/internal/nacosroute"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// NacosNamespace is a namespace of a Nacos server, or that of a zip.
type NacosNamespace struct {
	// ID is what clients name, and Name is the display name. Both are "public" for the default one.
	ID, Name string
	// Configs is empty for one that was not read.
	Configs []NacosConfig
}

func (n NacosNamespace) String() string {
	if n.Name == n.ID {
		return "namespace " + n.ID
	}
	return "namespace " + n.Name + " (" + n.ID + ")"
}

// NacosConfig is one config. Type and App are empty where Nacos has none.
type NacosConfig struct {
	Group, DataID, Type, App string
	Content                  []byte
}

func (c NacosConfig) ref() wire.Ref { return wire.Ref{Kind: wire.File, Name: c.DataID} }

func (c NacosConfig) addressIn(namespace NacosNamespace) nacosroute.Address {
	return nacosroute.Address{Namespace: namespace.ID, Group: c.Group, DataID: c.DataID}
}

// path is its name in a zip, which no other config of its namespace has.
func (c NacosConfig) path() string { return c.Group + "/" + c.DataID }

func (c NacosConfig) compare(other NacosConfig) int {
	return cmp.Or(strings.Compare(c.Group, other.Group), strings.Compare(c.DataID, other.DataID))
}

// isEncrypted says whether Nacos keeps it encrypted, given a plugin for that.
func (c NacosConfig) isEncrypted() bool { return strings.HasPrefix(c.DataID, "cipher-") }

// change is as for verbatim. The name decides the format only where Nacos has no type, or one that Rollcall lacks.
func (c NacosConfig) change() (change adminapi.Change, why string) {
	declared, err := format.ParseFormat(c.Type)
	switch {
	case c.Type == "html":
		change, why = verbatimAs(c.ref(), c.Content, format.Text)
	case err != nil:
		change, why = verbatim(c.ref(), c.Content)
	default:
		change, why = verbatimAs(c.ref(), c.Content, declared)
	}
	if c.isEncrypted() {
		change.Secret = new(true)
	}
	return change, why
}
