package wire

import (
	"fmt"
	"strings"
)

// Node is the name of the scope's znode. It cannot be split back into its parts.
func (s Scope) Node() string { return s.App + "_" + s.Version + "_" + s.Env }

// ScopeNode is the path of the znode that holds the scope's generation, in decimal.
func ScopeNode(prefix string, scope Scope) string { return prefix + "/" + scope.Node() }

// EntryNode is the path of the znode that holds the stable revision at which the entry last changed.
func EntryNode(prefix string, scope Scope, ref Ref) string {
	return ScopeNode(prefix, scope) + "/" + string(ref.Kind) + "/" + EscapeNode(ref.Name)
}

// InstancesFolder is the last part of an [InstancesNode].
const InstancesFolder = "instances"

// InstancesNode is the parent of the scope's ephemeral nodes, each named EscapeNode(id).
func InstancesNode(prefix string, scope Scope) string {
	return ScopeNode(prefix, scope) + "/" + InstancesFolder
}

// EscapeNode percent-encodes '%' and what one znode name cannot hold, and nothing else.
func EscapeNode(name string) string {
	if name == "." || name == ".." {
		return strings.Repeat("%2E", len(name))
	}
	var escaped strings.Builder
	for _, r := range name {
		// ZooKeeper refuses controls, U+D800 to U+F8FF, and all from U+FFF0 on.
		if r == '%' || r == '/' || r < 0x20 || r >= 0x7f && r <= 0x9f || r >= 0xd800 && r <= 0xf8ff || r >= 0xfff0 {
			for _, b := range []byte(string(r)) {
				fmt.Fprintf(&escaped, "%%%02X", b)
			}
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
