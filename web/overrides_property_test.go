package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web"
)

// member is an instance that follows the protocol by hand, behind a proxy that the server trusts.
type member struct {
	id, address string
	labels      map[string]string
	cursor      wire.Cursor
	has         map[string]string
}

func behindProxy(settings web.Settings) web.Settings {
	settings.TrustedProxies = []string{"127.0.0.1"}
	return unwatched(settings)
}

func newMember(id, address string, labels ...string) *member {
	m := &member{id: id, address: address, labels: map[string]string{}, has: map[string]string{}}
	for _, pair := range labels {
		key, value, _ := strings.Cut(pair, "=")
		m.labels[key] = value
	}
	return m
}

// pull lays the update over what it has, and checks the digest of the whole.
func (m *member) pull(r *replica) (update wire.Update) {
	r.t.Helper()
	m.cursor.Instance, m.cursor.Labels, m.cursor.Heard = m.id, wire.LabelsOf(m.labels), 1<<40
	answer := r.send(http.MethodGet, clientPath(shop, wire.PullRoute+"?"+m.cursor.Query()), "", "X-Forwarded-For", m.address)
	if answer.status == http.StatusNotModified {
		return update
	}
	equal(r.t, answer.body, json.Unmarshal([]byte(answer.body), &update), nil)
	if update.Base == "" {
		clear(m.has)
	}
	for _, ref := range update.Deleted {
		delete(m.has, ref.String())
	}
	var entries []wire.Entry
	for _, entry := range update.Entries {
		m.has[entry.String()] = string(entry.Content)
	}
	for name, content := range m.has {
		kind, name, _ := strings.Cut(name, ":")
		entries = append(entries, wire.Entry{Ref: wire.Ref{Kind: wire.Kind(kind), Name: name}, Digest: wire.Digest([]byte(content))})
	}
	equal(r.t, "the digest of "+m.id, wire.ReleaseDigest(entries), update.Digest)
	m.cursor = wire.Cursor{Epoch: update.Epoch, Generation: update.Generation, Release: update.Release, Revision: update.Revision}
	return update
}

func (m *member) report(r *replica) {
	r.t.Helper()
	report := wire.Report{
		Instance: m.id, Labels: m.labels, Sequence: sequence.Add(1) + 1, State: wire.Applied,
		Offered: m.cursor.Release, Release: m.cursor.Release, Revision: m.cursor.Revision,
	}
	answer := r.send(http.MethodPost, clientPath(shop, wire.ReportRoute), asJSON(report), "X-Forwarded-For", m.address)
	equal(r.t, answer.body, answer.status, http.StatusOK)
}

func (m *member) follow(r *replica) {
	r.t.Helper()
	m.pull(r)
	m.report(r)
}

// strength is 0 unless the selector matches. It is the manual's rule, written without the package that implements it.
func (m *member) strength(selector string) int {
	kind, list, _ := strings.Cut(selector, ":")
	switch {
	case kind == "id" && slices.Contains(strings.Split(list, "+"), m.id):
		return 200
	case kind == "addr" && netip.MustParsePrefix(list).Contains(netip.MustParseAddr(m.address)):
		return 100
	case kind == "id", kind == "addr":
		return 0
	}
	pairs := strings.Split(selector, "+")
	for _, pair := range pairs {
		if key, value, _ := strings.Cut(pair, "="); m.labels[key] != value {
			return 0
		}
	}
	return len(pairs)
}

// setting is where a value is set: in the parent or the child, for a selector or for everyone.
type setting struct {
	inChild       bool
	selector, key string
}

type model map[setting]string

func (d model) value(t *testing.T, m *member, key string) string {
	own, childSets := d[setting{true, "", key}]
	value, best := d[setting{false, "", key}], 0
	if childSets {
		value = own
	}
	winners := map[string]bool{}
	for at, candidate := range d {
		if at.key != key || at.selector == "" || childSets && !at.inChild {
			continue
		}
		_, childHasIt := d[setting{true, at.selector, key}]
		switch strength := m.strength(at.selector); {
		case strength == 0 || strength < best || childHasIt && !at.inChild:
		case strength > best:
			value, best, winners = candidate, strength, map[string]bool{at.selector: true}
		default:
			winners[at.selector] = true
		}
	}
	if len(winners) > 1 {
		t.Fatalf("a tie for %s in %s was published: %v", m.id, key, winners)
	}
	return value
}

func (d model) expected(t *testing.T, m *member) map[string]string {
	host := d.value(t, m, "host")
	text := fmt.Sprintf("# shop\r\na = %s\r\nb:%s\r\nurl=db://%s\r\n", d.value(t, m, "a"), d.value(t, m, "b"), host)
	return map[string]string{"file:app.properties": text, "item:host": host}
}

func (at setting) change(value string, drop bool) adminapi.Change {
	change := setKey("app.properties", at.key, value)
	switch {
	case at.key == "host" && drop:
		change = deletion("host")
	case at.key == "host":
		change = item("host", value)
	case drop:
		change.Edits[0] = adminapi.KeyEdit{Key: at.key, Delete: true}
	}
	change.For = at.selector
	return change
}

func TestThePreviewTheRollCallAndTheBytesAgreeForEveryInstance(t *testing.T) {
	selectors := []string{
		"", "", "zone=east", "zone=west", "tier=web", "tier=web+zone=east", "addr:10.1.0.0/16", "addr:10.0.0.0/8",
		"id:m0", "id:m1+m5", "id:m5+m6",
	}
	eachStore(t, func(t *testing.T, settings web.Settings) {
		const parent = "base/1/all"
		random := rand.New(rand.NewPCG(7, uint64(min(len(settings.DataDir), 1))))
		a, b := start(t, behindProxy(settings)), start(t, behindProxy(settings))
		a.publish(parent, file("app.properties", "# shop\r\na = 0\r\nb:0\r\nurl=db://${rollcall:host}\r\n"), item("host", "0"))
		a.extend(shop, parent)
		values := model{{key: "a"}: "0", {key: "b"}: "0", {key: "host"}: "0"}
		var fleet []*member
		for i := range 8 {
			labels := []string{"zone=" + []string{"east", "west", "north"}[i%3], "tier=" + []string{"web", "db"}[i%2]}
			fleet = append(fleet, newMember(fmt.Sprint("m", i), []string{"10.1.0.9", "10.2.0.9", "11.0.0.9", "11.0.0.9"}[i%4], labels...))
			fleet[i].follow(a)
		}
		published, partial := 0, 0
		for step := range 30 {
			at := setting{random.IntN(2) == 0, selectors[random.IntN(len(selectors))], []string{"a", "b", "host"}[random.IntN(3)]}
			_, isSet := values[at]
			drop, value := isSet && (at.inChild || at.selector != "") && random.IntN(2) == 0, fmt.Sprint("v", step)
			request := to(map[bool]string{true: shop, false: parent}[at.inChild], changes(at.change(value, drop)))
			request.Body.DryRun = true
			preview, err := try(a, adminapi.Publish, request)
			request.Body.DryRun = false
			if err != nil {
				refused(a, adminapi.Publish, request, adminapi.Invalid, "ties with the override")
				continue
			}
			call(a, adminapi.Publish, request)
			if published, values[at] = published+1, value; drop {
				delete(values, at)
			}
			moved := fleet[random.IntN(len(fleet))]
			affected := agree(t, a, b, values, fleet)
			foreseen := 0
			if child := preview.Scopes[len(preview.Scopes)-1]; child.Affected != nil {
				foreseen, partial = *child.Affected, partial+1
			} else if child.Scope == shop && len(child.Diff) > 0 {
				foreseen = len(fleet)
			}
			equal(t, fmt.Sprintf("those affected by step %d, %+v", step, at), foreseen, affected)
			moved.labels["zone"] = []string{"east", "west"}[random.IntN(2)] // as after a restart with its old files
			moved.follow(a)
		}
		if published < 15 || partial < 5 {
			t.Errorf("only %d steps were published, %d of them for some instances", published, partial)
		}
	})
}

// agree has each instance follow, and returns how many got other bytes.
func agree(t *testing.T, a, b *replica, values model, fleet []*member) (affected int) {
	t.Helper()
	for _, m := range fleet {
		before := maps.Clone(m.has)
		m.pull(b)
		m.report(a)
		if !maps.Equal(before, m.has) {
			affected++
		}
		equal(t, "the bytes of "+m.id, m.has, values.expected(t, m))
	}
	roll, listed := a.rollCall(shop), call(a, adminapi.ListOverrides, adminapi.OverridesQuery{ScopePath: at(shop)})
	equal(t, "applied", roll.Counts.Applied, len(fleet))
	matched := map[string]int{}
	for i, m := range fleet {
		var selectors []string
		for _, override := range listed.Overrides {
			if m.strength(override.For) > 0 {
				selectors = append(selectors, override.For)
				matched[override.For]++
			}
		}
		equal(t, "the overrides of "+m.id, slices.Sorted(slices.Values(roll.Instances[i].Overrides)), slices.Sorted(slices.Values(selectors)))
		described := fmt.Sprintf("id:%s,addr:%s,zone=%s+tier=%s", m.id, m.address, m.labels["zone"], m.labels["tier"])
		for _, view := range []adminapi.View{{For: described}, {Instance: m.id}} {
			for ref, content := range m.has {
				_, name, _ := strings.Cut(ref, ":")
				shown := call(a, adminapi.GetEntry, adminapi.EntryQuery{ScopePath: at(shop), View: view, Name: name})
				equal(t, fmt.Sprintf("%s for %+v", name, view), string(shown.Content), content)
			}
		}
	}
	for _, override := range listed.Overrides {
		equal(t, "matched by "+override.For, override.Instances, matched[override.For])
	}
	return affected
}
