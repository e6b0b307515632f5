package coord

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"
)

// ErrNoProvider is wrapped by the error for a group that has nobody to pick.
var ErrNoProvider = errors.New("no provider is listed")

// Balancer chooses one of members, of which there is at least one, and all have a weight above 0.
// It must not change them, and must be safe for concurrent use.
type Balancer func(members []Member, key string) Member

// Pick chooses a member. Only [ConsistentHash] looks at the key.
func (g *Group) Pick(balancer Balancer, key string) (Member, error) {
	members := g.current.Load().usable
	if len(members) == 0 {
		return Member{}, fmt.Errorf("%s: %w", g.service, ErrNoProvider)
	}
	return balancer(members, key), nil
}

// RoundRobin takes the members in turn, whatever their weights. Keep one for each group.
func RoundRobin() Balancer {
	var turn atomic.Uint64
	turn.Store(uint64(rand.Uint32())) // so that a fleet does not start on one provider
	return func(members []Member, _ string) Member { return members[turn.Add(1)%uint64(len(members))] }
}

// WeightedRandom picks each member in proportion to its weight.
func WeightedRandom() Balancer {
	return func(members []Member, _ string) Member {
		var chosen Member
		var total int64
		for _, m := range members {
			if total += int64(m.Weight); rand.Int64N(total) < int64(m.Weight) {
				chosen = m
			}
		}
		return chosen
	}
}

// ConsistentHash gives a key the same member in every process, and each member a share of keys in proportion to its weight.
// Only the keys of a member that leaves move, and only to a member that joins. Members are known by host and port.
func ConsistentHash() Balancer {
	// This is rendezvous hashing: each member draws a lot for the key, and the best one wins.
	return func(members []Member, key string) Member {
		var chosen Member
		var lot xxhash.Digest
		best, seed := math.Inf(1), xxhash.Sum64String(key)
		for _, m := range members {
			lot.ResetWithSeed(seed)
			_, _ = lot.WriteString(m.URL.Host) // it cannot fail
			uniform := (float64(lot.Sum64()>>12) + 0.5) / (1 << 52)
			if score := -math.Log(uniform) / float64(m.Weight); score < best {
				chosen, best = m, score
			}
		}
		return chosen
	}
}
