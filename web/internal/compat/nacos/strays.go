package nacos

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
)

// maxStrays bounds the search in each scope: a client that misses more of one group's configs gets no note of them.
const maxStrays = 20

// strays finds the configs that a client listens to in vain, as it may after its group has been split.
type strays struct {
	// refused is the first that it may not read.
	refused *address
	// missing has those that lead to no file, by their namespace and group.
	missing map[address][]address
	// served has, for each scope, a config that the client gets from it, and the release that it is in.
	served map[wire.Scope]servedConfig
}

type servedConfig struct {
	at    address
	offer delivery.Release
}

func newStrays() *strays {
	return &strays{missing: map[address][]address{}, served: map[wire.Scope]servedConfig{}}
}

func (a address) group() address { return address{Group: a.Group, Tenant: a.Tenant} }

func (a address) compare(b address) int {
	return cmp.Or(strings.Compare(a.DataID, b.DataID), strings.Compare(a.Group, b.Group),
		strings.Compare(a.Tenant, b.Tenant))
}

// note takes what an address has. Of several it keeps the first by name, so that each look says the same.
func (s *strays) note(at address, name wire.Scope, found finding, refusal error) {
	switch known, isServed := s.served[name]; {
	case refusal != nil:
		if s.refused == nil || at.compare(*s.refused) < 0 {
			s.refused = &at
		}
	case found.config == nil:
		s.missing[at.group()] = append(s.missing[at.group()], at)
	case !isServed || at.compare(known.at) < 0:
		s.served[name] = servedConfig{at, found.offer}
	}
}

// describeIn is the note for a scope's roll call, or empty.
func (s *strays) describeIn(name wire.Scope) string {
	if s.refused != nil {
		return fmt.Sprintf("its token may not read %s/%s, so it hears of no change to that",
			s.refused.Group, s.refused.DataID)
	}
	served, isServed := s.served[name]
	missing := s.missing[served.at.group()]
	if !isServed || len(missing) > maxStrays {
		return ""
	}
	var stray *address
	for _, at := range missing {
		_, isHere := served.offer.Find(wire.Ref{Kind: wire.File, Name: at.DataID})
		if isHere && (stray == nil || at.compare(*stray) < 0) {
			stray = &at
		}
	}
	if stray == nil {
		return ""
	}
	return fmt.Sprintf("it listens to %s/%s and does not get it, since no route sends that here",
		stray.Group, stray.DataID)
}
