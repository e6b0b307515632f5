package nacos

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rollcall-config/rollcall/internal/problem"
	"github.com/rollcall-config/rollcall/internal/selector"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/compat"
	"github.com/rollcall-config/rollcall/web/internal/delivery"
	"github.com/rollcall-config/rollcall/web/internal/offer"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// anonymousToken is what a login gives to a client that is let in by its address.
const anonymousToken = "anonymous"

// The labels that Nacos's clients set themselves.
const (
	appLabel      = offer.NacosAppLabel
	tagLabel      = offer.NacosTagLabel
	ownLabelStart = "app_"
)

// transport is a way in which clients hear of changes.
type transport struct {
	// watch is its name in the roll call.
	watch string
	// listensWithin is how soon after a get a client listens, if it ever does.
	listensWithin time.Duration
}

var (
	overHTTP = transport{"poll", time.Second}
	overGRPC = transport{"stream", 6 * time.Second}
)

// credentials are a token, or the pass that a login has given for one. A pass that was good when it was shown
// stays so for the poll or the subscriptions that it came with.
type credentials struct {
	token string
	shown store.Millis
}

func showing(token string) credentials { return credentials{strings.TrimSpace(token), store.Now()} }

// client is who a request is from. All but its peer and its credentials are claims, which grant nothing.
type client struct {
	transport
	credentials
	peer                 string
	id, address, version string
	labels               map[string]string
}

// newClient knows a client by its address, its app and its labels, since it has no id that outlives a connection.
func newClient(over transport, peer, claimedAddress, version string, given map[string]string) client {
	who := client{transport: over, peer: peer, version: version, labels: ownLabels(given)}
	who.address = cmp.Or(compat.Address(claimedAddress), peer)
	parts := []string{who.address}
	app := given[appLabel]
	if app != "" && app != "unknown" && fits(appLabel, app) {
		who.labels[appLabel] = app
		parts = append(parts, app)
	}
	for _, name := range offer.NacosGrayLabels {
		if value := who.labels[name]; value != "" {
			who.labels[offer.GrayLabel] = cmp.Or(who.labels[offer.GrayLabel], value)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(who.labels)) {
		repeated := slices.Contains(offer.NacosGrayLabels, name) && who.labels[name] == who.labels[offer.GrayLabel]
		if name != appLabel && !repeated {
			parts = append(parts, name+"="+who.labels[name])
		}
	}
	who.id = shortened(strings.Join(parts, "/"))
	return who
}

// ownLabels are those that a user gave the client, as far as the roll call can hold them.
func ownLabels(given map[string]string) map[string]string {
	const room = wire.MaxLabels - 2 // for the app and "label"
	labels := map[string]string{}
	for _, spelled := range slices.Sorted(maps.Keys(given)) {
		name, own := strings.CutPrefix(spelled, ownLabelStart)
		value := strings.TrimSpace(given[spelled])
		if (own || name == tagLabel) && value != "" && fits(name, value) && len(labels) < room {
			labels[name] = value
		}
	}
	return labels
}

func fits(name, value string) bool {
	return wire.CheckIdentity("any", map[string]string{name: value}) == nil
}

// shortened keeps long ids apart by a hash of the whole.
func shortened(id string) string {
	if len(id) <= wire.MaxLabelLength {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	end := fmt.Sprintf("~%x", sum[:6])
	return strings.ToValidUTF8(id[:wire.MaxLabelLength-len(end)], "") + end
}

// caller is a client that has been let in.
type caller struct {
	client
	rights *access.Principal
	// tokenID is its token's in the roll call.
	tokenID int64
}

func (c client) who() selector.Who { return selector.WhoAt(c.id, c.address, c.labels) }

// offerIn is the release that the caller should have, with its overrides.
func (c caller) offerIn(held *delivery.Held) delivery.Release {
	return held.Offer(rollout.Key{TokenID: c.tokenID, ID: c.id}).For(c.who())
}

var (
	errNoToken = problem.Refuse(problem.Unauthorized, "the client sent no token, or its login has failed: "+
		"give it any user name, and a client token as its password")
	errUnsure = problem.Refuse(problem.Unavailable, "this replica cannot reach its database, so it cannot tell")
)

// admit never waits for the database. caughtUp says whether the directory is known to have every token.
func (s *Server) admit(who client, caughtUp bool) (caller, error) {
	var rights *access.Principal
	var err error = errNoToken
	if who.token != "" && who.token != anonymousToken {
		rights, err = s.Directory.RecognizePass(who.token, who.shown)
		if _, ended := access.EndingIn(err); err != nil && !ended && !caughtUp {
			err = errUnsure
		}
	}
	rights, err = s.AdmitFrom(who.peer, rights, err)
	if err != nil {
		return caller{}, err
	}
	return caller{who, rights, s.TokenID(rights)}, nil
}
