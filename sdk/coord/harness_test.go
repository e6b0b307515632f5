package coord_test

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"go.uber.org/goleak"

	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/sdk/coord"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	testenv.Main(m)
}

const (
	shortSession = 2 * time.Second
	// longSession outlasts every wait of a test, so that expiry cleans up nothing.
	longSession = time.Minute
)

// TestOnAnEnsemble shares three servers between all tests that need ZooKeeper. Those that stop servers come last.
func TestOnAnEnsemble(t *testing.T) {
	ensemble := testenv.StartEnsemble(t)
	before := goleak.IgnoreCurrent()
	t.Run("whole", func(t *testing.T) {
		for name, test := range map[string]func(*site){
			"OneWaiterOfAHundredWakesForEachRelease":  oneWaiterWakes,
			"TryLockAndCancelLeaveNoNode":             tryLockAndCancel,
			"LostReplyToACreateLeavesNoOrphan":        lostCreateReply,
			"LossIsCountedFromTheGrantedTimeout":      grantedTimeoutCounts,
			"DeletedNodeAndCloseEndTheLock":           deletionAndCloseEndTheLock,
			"ObserverFollowsCampaignsAndResignations": observerFollows,
			"RegistrationReturnsAfterALostSession":    registrationReturns,
			"LayoutIsDubbos":                          layoutIsDubbos,
			"DubbosRulesAndVersionsAreHonoured":       dubbosRulesAreHonoured,
			"NoGETFailsWhileAProviderIsKilled":        noGETFails,
			"TransportRepeatsOnlyWhatIsSafe":          transportRepeats,
			"ExamplesOfClaimsRun":                     examplesOfClaimsRun,
		} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(newSite(t, ensemble))
			})
		}
	})
	t.Run("NeverTwoHoldersThroughFaults", func(t *testing.T) { neverTwoHolders(newSite(t, ensemble)) })
	t.Run("ListSurvivesALossOfAllData", func(t *testing.T) { listSurvivesAWipe(newSite(t, ensemble)) })
	goleak.VerifyNone(t, before, goleak.IgnoreAnyFunction("github.com/rollcall-config/rollcall/internal/testenv.launch.func1"))
}

// site is a root of its own on the ensemble.
type site struct {
	*testing.T
	ensemble *testenv.Ensemble
	root     string
	raw      *zkconn.Conn
	// scope is that of the next peer.
	scope string
}

func newSite(t *testing.T, ensemble *testenv.Ensemble) *site {
	s := &site{T: t, ensemble: ensemble, root: "/" + t.Name(), raw: zkconn.Open(zkconn.Options{Servers: ensemble.Addrs()})}
	t.Cleanup(s.raw.Close)
	s.must(s.raw.AwaitSession(s.patient()))
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) wantError(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("error = %v, want %v", err, want)
	}
}

func (s *site) patient() context.Context {
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	s.Cleanup(cancel)
	return ctx
}

func (s *site) await(what string, condition func() bool) {
	s.Helper()
	testenv.Eventually(s, what, condition)
}

func receive[T any](s *site, from <-chan T) (value T) {
	s.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		s.Fatal("nothing came")
	}
	return value
}

// nodes lists the children of a path below the root, as the ensemble's leader has them.
func (s *site) nodes(path string) (names []string) {
	s.Helper()
	ctx := s.patient()
	err := s.raw.Persist(ctx, func() (err error) {
		if err = s.raw.Sync(ctx, s.root); err == nil {
			names, err = s.raw.Children(ctx, s.root+"/"+path)
		}
		return err
	})
	if !errors.Is(err, zk.ErrNoNode) {
		s.must(err)
	}
	return names
}

func (s *site) awaitNodes(path string, count int) {
	s.Helper()
	s.await("the number of nodes in "+path, func() bool { return len(s.nodes(path)) == count })
}

// peer is a client with a relay of its own to each server.
type peer struct {
	*coord.Client
	relays []*testenv.Relay
}

func (s *site) peer(owner string, session time.Duration, taps ...testenv.Tap) *peer {
	s.Helper()
	p := &peer{}
	var addrs []string
	for _, addr := range s.ensemble.Addrs() {
		relay := testenv.NewRelay(s, addr)
		for _, tap := range taps {
			relay.SetTap(tap)
		}
		p.relays, addrs = append(p.relays, relay), append(addrs, relay.Addr)
	}
	var err error
	p.Client, err = coord.New(coord.Options{
		Servers: strings.Join(addrs, ","), Root: s.root, Owner: owner, Scope: s.scope, SessionTimeout: session,
	})
	s.must(err)
	s.Cleanup(func() { p.Close() })
	return p
}

// network changes all of a peer's relays.
func (p *peer) network(change func(*testenv.Relay)) {
	for _, relay := range p.relays {
		change(relay)
	}
}

func (s *site) lock(p *peer, name string) *coord.Lock {
	s.Helper()
	lock, err := p.Lock(s.patient(), name)
	s.must(err)
	return lock
}

// packets splits what a relay has read. ZooKeeper's are small here, so each comes in one piece.
func packets(data []byte) (all [][]byte) {
	for len(data) >= 4 {
		end := min(4+int(binary.BigEndian.Uint32(data)), len(data))
		all, data = append(all, data[4:end]), data[end:]
	}
	return all
}

func int32At(packet []byte, offset int) int32 {
	if len(packet) < offset+4 {
		return 0
	}
	return int32(binary.BigEndian.Uint32(packet[offset:]))
}
