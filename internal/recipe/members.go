package recipe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Side is one of a service's two lists.
type Side string

// The sides.
const (
	Providers Side = "providers"
	Consumers Side = "consumers"
)

const (
	defaultWeight = 100 // Dubbo's
	maxWeight     = 1 << 20
	maxURLLength  = 8 << 10
)

// Member is a provider or a consumer.
type Member struct {
	// URL is as it was registered.
	URL string
	// Host is a name or an IP address, and holds nothing that needs quoting.
	Scheme, Host string
	// Port is that of the scheme if an HTTP URL has none, and else 0.
	Port int
	// Weight is the URL's parameter "weight", by default 100. It is 0 for a member that wants no requests.
	// In a list of providers it is as the service's rules leave it.
	Weight int
}

// Address is HOST:PORT.
func (m Member) Address() string { return net.JoinHostPort(m.Host, strconv.Itoa(m.Port)) }

var hostName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9._-]*$`)

// ParseMember reads a registered URL. Anyone may have written it. The error does not quote it.
func ParseMember(text string) (Member, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme == "" || u.Hostname() == "" {
		return Member{}, errors.New("the URL is not of the form SCHEME://HOST:PORT")
	}
	m := Member{URL: text, Scheme: u.Scheme, Host: u.Hostname()}
	m.Port = map[string]int{"http": 80, "https": 443}[u.Scheme]
	if ip, err := netip.ParseAddr(m.Host); (err != nil || ip.Zone() != "") && !hostName.MatchString(m.Host) {
		return Member{}, errors.New("the URL's host is neither a name nor an IP address")
	}
	if u.Port() != "" {
		port, err := strconv.ParseUint(u.Port(), 10, 16)
		if err != nil {
			return Member{}, errors.New("the URL's port is above 65535")
		}
		m.Port = int(port)
	}
	parameters := parametersOf(u)
	if u.Query().Has("weight") {
		if _, ok := parameters.weight(); !ok {
			return Member{}, errors.New("the URL's weight is not a whole number")
		}
	}
	m.Weight = parameters.effectiveWeight()
	return m, nil
}

// CheckRegistration says why a URL cannot be registered under a service.
func CheckRegistration(service, text string) error {
	if err := CheckName(service); err != nil {
		return err
	}
	if len(text) > maxURLLength {
		return fmt.Errorf("the URL is longer than %d KiB", maxURLLength>>10)
	}
	m, err := ParseMember(text)
	if err != nil {
		return err
	}
	if u, _ := url.Parse(text); u.User != nil {
		return errors.New("the URL has a user or a password, which anyone could read in ZooKeeper")
	}
	if ip, err := netip.ParseAddr(m.Host); err == nil && ip.IsUnspecified() {
		return fmt.Errorf("the URL's host is %s: give an address at which others reach this one", m.Host)
	}
	return nil
}

// Register lists a URL until ctx ends, and again after each lost session. It fails only on bad arguments, and at once.
// Unless tried is nil, it is told the outcome of each attempt.
func (t Tree) Register(ctx context.Context, service string, side Side, memberURL string, tried func(error)) error {
	if err := CheckRegistration(service, memberURL); err != nil {
		return err
	}
	t.Conn.Hold(ctx, t.sideNode(service, side)+"/"+url.QueryEscape(memberURL), t.scopeData(), tried)
	return nil
}

func memberOf(node string) (Member, error) {
	text, _ := url.QueryUnescape(node)
	return ParseMember(text)
}

// membersOf skips the nodes that are no members.
func membersOf(nodes []string) []Member {
	members := make([]Member, 0, len(nodes))
	for _, node := range nodes {
		if m, err := memberOf(node); err == nil {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.URL, b.URL) })
	return slices.Compact(members)
}
