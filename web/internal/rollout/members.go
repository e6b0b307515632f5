package rollout

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/track"
)

// Key identifies an instance within a scope.
type Key struct {
	TokenID int64  `json:"token"`
	ID      string `json:"id"`
}

// Presence is what an instance's silence means.
type Presence int

// An instance is Silent from two missed heartbeats until the grace period ends, and has then Died.
// One that is CutOff still calls, with a token that has ended, or went silent along with its replica.
// Once it stops or is dismissed, it has Left.
const (
	Live Presence = iota
	Silent
	Died
	Left
	CutOff
)

// Instance is what a rollout knows of an instance.
type Instance struct {
	Key
	Host     string
	Address  netip.Addr
	Labels   map[string]string
	Presence Presence
	// Heard is the time of its last report.
	Heard time.Duration
	// Answer and Reason are about the release that is being rolled out.
	Answer    wire.State
	Reason    string
	Unhealthy string
	// Passive marks one that only fetches. It can neither reject a release nor say that it is leaving,
	// so no quota picks it, and its silence is no failure.
	Passive bool
	Track   track.Track
}

// Who is what selectors know of it.
func (i Instance) Who() selector.Who {
	return selector.Who{ID: i.ID, Address: i.Address, Labels: i.Labels}
}

// ranked orders instances in the same way on every replica, and without regard to how hosts are numbered.
func ranked(instances []Instance) []Instance {
	ranks := make(map[Key][]byte, len(instances))
	for _, instance := range instances {
		sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", instance.ID, instance.TokenID))
		ranks[instance.Key] = sum[:]
	}
	return slices.SortedFunc(slices.Values(instances), func(a, b Instance) int { return bytes.Compare(ranks[a.Key], ranks[b.Key]) })
}

// choose returns the live instances that the stage takes and that are not chosen yet, and marks them chosen.
// It also counts all that then stand for the stage. Those that failed, left or died stand for nothing.
func (s stage) choose(instances []Instance, chosen, failed map[Key]bool) (added []Instance, size int) {
	live := 0
	for _, instance := range instances {
		if instance.Presence == Live && !instance.Passive {
			live++
		}
		if chosen[instance.Key] && !failed[instance.Key] && instance.Presence <= Silent && (s.matches == nil || s.matches(instance)) {
			size++
		}
	}
	for _, instance := range instances {
		if chosen[instance.Key] || instance.Presence != Live {
			continue
		}
		// A quota of the whole fleet takes every live instance, however many silent ones fill it.
		if s.matches != nil && s.matches(instance) || s.quota != nil && !instance.Passive && (size < s.quota(live) || s.quota(live) >= live && size < s.quota(len(instances))) {
			chosen[instance.Key] = true
			added = append(added, instance)
			size++
		}
	}
	return added, size
}

// isSpared says whether the stage selects some of the spared instances, and none of the others that may still answer.
func (s stage) isSpared(instances, spared []Instance) bool {
	isAwaited := func(instance Instance) bool { return instance.Presence != Left && s.matches(instance) }
	return s.matches != nil && slices.ContainsFunc(spared, s.matches) && !slices.ContainsFunc(instances, isAwaited)
}

const maxPreviewed = 100

// StagePreview says whom a stage would add.
type StagePreview struct {
	Stage string
	// Total includes the earlier stages.
	Adds, Total int
	// Empty says that it selects no instance, so that the rollout would wait there.
	Empty bool
	// Instances are the ids of the first that it adds.
	Instances []string
}

// Preview says whom each stage would add if the fleet stayed as it is.
// spared are as in [Facts].
func (p Plan) Preview(instances []Instance, spared ...Instance) []StagePreview {
	instances = ranked(instances)
	var preview []StagePreview
	chosen := map[Key]bool{}
	for i, stage := range p.stages {
		added, size := stage.choose(instances, chosen, nil)
		shown := StagePreview{Stage: p.Stages[i], Adds: len(added), Total: len(chosen)}
		shown.Empty = size == 0 && !stage.isSpared(instances, spared)
		for _, instance := range added[:min(len(added), maxPreviewed)] {
			shown.Instances = append(shown.Instances, instance.ID)
		}
		slices.Sort(shown.Instances)
		preview = append(preview, shown)
	}
	return preview
}
