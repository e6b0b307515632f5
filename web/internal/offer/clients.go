package offer

import (
	"time"

	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// The clients of other systems, for which the server writes the reports.
const (
	Disconf = "disconf"
	Apollo  = "apollo"
	Nacos   = "nacos"
	Spring  = "spring"
)

// Abilities are what a kind of client can do. Nothing else may depend on a client's name.
type Abilities struct {
	// Confirms says what it did with a release. One that does not has at most fetched it, and can fail no rollout.
	Confirms bool
	// Staged can be offered a rollout's release. One that cannot always follows the stable release.
	Staged bool
	// Overridden gets the overrides that match what is known of it.
	Overridden bool
	// labels is nil if it gives all the labels that it has.
	labels *labelling
	// SaysGoodbye tells a clean stop from a crash.
	SaysGoodbye bool
	// Tracked reports for itself, so that its runs, its crashes and its silence can fail a probation.
	Tracked bool
	// ListsDifferences gives, as the reason of a pending report, the names of what it holds otherwise, one a line.
	ListsDifferences bool
	// RefusedPause is longer than any pause between its calls while its token is refused, whatever the heartbeat.
	RefusedPause time.Duration
}

// LongestRefusedPause is that of Apollo's Java client, whose pauses between polls grow to two minutes.
const LongestRefusedPause = 150 * time.Second

// ownClient is the agent, the SDK, and any other that speaks Rollcall's protocol.
// One that was started with an ended token has learned no heartbeat, and reports up to five seconds apart.
var ownClient = Abilities{
	Confirms: true, Staged: true, Overridden: true, SaysGoodbye: true, Tracked: true, RefusedPause: 10 * time.Second,
}

var foreignClients = map[string]Abilities{
	Disconf: {Confirms: true, ListsDifferences: true, labels: &labelling{}},
	Apollo: {
		Staged: true, Overridden: true, labels: &apolloLabels, SaysGoodbye: true, RefusedPause: LongestRefusedPause,
	},
	Nacos:  {Staged: true, Overridden: true, labels: &nacosLabels, RefusedPause: 15 * time.Second},
	Spring: {Overridden: true, labels: &labelling{}},
}

// Who is what overrides go by for an instance of this kind. It is zero, and so matches none, where it takes none.
func (a Abilities) Who(row *store.Instance) selector.Who {
	if !a.Overridden {
		return selector.Who{}
	}
	return row.Who()
}

// Unconfirming names the clients that never say what they did with a release.
func Unconfirming() (clients []string) {
	for client, abilities := range foreignClients {
		if !abilities.Confirms {
			clients = append(clients, client)
		}
	}
	return clients
}

// AbilitiesOf takes the name that a report gives its client.
func AbilitiesOf(client string) Abilities {
	if abilities, foreign := foreignClients[client]; foreign {
		return abilities
	}
	return ownClient
}
