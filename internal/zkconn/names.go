package zkconn

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// ParseServers reads "HOST:PORT,…". A missing port is ZooKeeper's usual one.
func ParseServers(list string) ([]string, error) {
	var servers []string
	for server := range strings.SplitSeq(list, ",") {
		server = strings.TrimSpace(server)
		switch {
		case server == "":
			continue
		case strings.Contains(server, "://"):
			return nil, fmt.Errorf("ZooKeeper address %q is a URL: write HOST:PORT", server)
		case strings.Contains(server, "/"):
			return nil, fmt.Errorf("ZooKeeper address %q has a chroot suffix: write HOST:PORT, and give the path as the prefix", server)
		case !strings.Contains(server, ":") || strings.HasSuffix(server, "]"):
			server += ":2181"
		}
		host, port, err := net.SplitHostPort(server)
		number, portErr := strconv.ParseUint(port, 10, 16)
		if err != nil || portErr != nil || number == 0 || host == "" || strings.ContainsAny(host, " \t") {
			return nil, fmt.Errorf("ZooKeeper address %q is not HOST:PORT", server)
		}
		servers = append(servers, server)
	}
	if len(servers) == 0 {
		return nil, errors.New("no ZooKeeper address is given: write HOST:PORT,…")
	}
	return servers, nil
}

// CheckSessionTimeout refuses what is most likely a number in the wrong unit.
func CheckSessionTimeout(timeout time.Duration) error {
	if timeout < time.Second || timeout > time.Hour {
		return errors.New("ZooKeeper's session timeout must be between a second and an hour")
	}
	return nil
}

// CheckPrefix says why prefix cannot be the root of a znode tree.
func CheckPrefix(prefix string) error {
	names, absolute := strings.CutPrefix(prefix, "/")
	if !absolute {
		return fmt.Errorf("znode prefix %q must start with '/', as /disconf does", prefix)
	}
	if strings.HasPrefix(prefix+"/", "/zookeeper/") {
		return fmt.Errorf("znode prefix %q lies in the part of the tree that ZooKeeper keeps for itself", prefix)
	}
	for name := range strings.SplitSeq(names, "/") {
		if name == "" {
			return fmt.Errorf("znode prefix %q has an empty part or ends with '/'", prefix)
		}
		if wire.EscapeNode(name) != name {
			return fmt.Errorf("znode prefix %q cannot have the part %q", prefix, name)
		}
	}
	return nil
}
