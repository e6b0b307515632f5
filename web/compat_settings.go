package web

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
)

func foreignFlags(flags *pflag.FlagSet, s *Settings) {
	flags.StringVar(&s.DisconfListen, "disconf-listen", "", "also serve disconf's clients at the root of this `ADDRESS`; with https:// before it, over TLS")
	flags.StringSliceVar(&s.ApolloListen, "apollo-listen", nil, "the same for Apollo's, as `ENV=ADDRESS` for each env")
	flags.StringVar(&s.SpringListen, "spring-listen", "", "the same for Spring Cloud Config's, on this `ADDRESS`")
	flags.StringVar(&s.NacosListen, "nacos-listen", "",
		"serve Nacos's config clients on this `HOST:PORT`, and on the port 1000 above it, where they look for gRPC")
	flags.StringSliceVar(&s.AnonymousFrom, "anonymous-from", nil, "on those listeners alone, let these `ADDRESSES` and ranges read without a token")
	flags.StringSliceVar(&s.AnonymousScopes, "anonymous-scopes", nil, "`PATTERNS` of the scopes that they may read, secrets included")
}

func (s Settings) checkForeign() error {
	listeners, err := s.ownListeners()
	if err != nil {
		return err
	}
	switch anonymous := len(s.AnonymousFrom) > 0; {
	case anonymous != (len(s.AnonymousScopes) > 0):
		return errors.New("--anonymous-from and --anonymous-scopes go together")
	case anonymous && len(listeners) == 0:
		return errors.New("--anonymous-from needs --disconf-listen, --apollo-listen, --spring-listen or " +
			"--nacos-listen: --listen always asks for a token")
	case !anonymous && s.DisconfListen != "":
		return errors.New("--disconf-listen needs --anonymous-from and --anonymous-scopes, since disconf's clients send no credentials")
	}
	_, _, err = s.anonymous()
	return err
}

func (s Settings) ownListeners() (listeners []*ownListener, err error) {
	for _, own := range []*ownListener{
		{protocol: disconfProtocol, address: s.DisconfListen},
		{protocol: springProtocol, address: s.SpringListen},
		{protocol: nacosProtocol, address: s.NacosListen},
	} {
		if own.address != "" {
			listeners = append(listeners, own)
		}
	}
	for _, text := range s.ApolloListen {
		env, address, _ := strings.Cut(text, "=")
		if wire.CheckScopePart(env) != nil || address == "" {
			return nil, fmt.Errorf("--apollo-listen takes ENV=ADDRESS, such as prod=:8081, not %.80q", text)
		}
		listeners = append(listeners, &ownListener{protocol: apolloProtocol, env: env, address: address})
	}
	for _, own := range listeners {
		if own.address, own.secure = strings.CutPrefix(own.address, "https://"); own.secure && s.TLSCertFile == "" {
			return nil, fmt.Errorf("--%s-listen with https:// needs --tls-cert-file", own.protocol)
		}
		if _, _, err := net.SplitHostPort(own.address); err != nil {
			return nil, fmt.Errorf("--%s-listen takes HOST:PORT or https://HOST:PORT, not %.80q", own.protocol, own.address)
		}
	}
	return listeners, nil
}

// anonymous is the caller without a token, and the ranges that it may come from.
func (s Settings) anonymous() (_ *access.Principal, ranges []netip.Prefix, _ error) {
	var patterns []access.Pattern
	for _, text := range s.AnonymousScopes {
		pattern, err := access.ParsePattern(text)
		if err != nil {
			return nil, nil, fmt.Errorf("--anonymous-scopes: %w", err)
		}
		patterns = append(patterns, pattern)
	}
	for _, text := range s.AnonymousFrom {
		allowed, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			allowed, err = address.Prefix(address.BitLen())
		}
		if err != nil {
			return nil, nil, fmt.Errorf("--anonymous-from takes addresses and ranges such as 10.0.0.0/8, not %.80q", text)
		}
		ranges = append(ranges, allowed)
	}
	return access.Anonymous(patterns), ranges, nil
}
