package nacos

import (
	"strings"
	"time"
)

// Go's client takes a config for subscribed, and never sends it, if it is asked to listen to it during another listen.
// That is the usual course of a start that gets and listens to several in turn. A push makes it send the config, and
// it ignores one for a config that it does not listen to. So after each listen it is reminded of those that it has
// only got.
const (
	goClient    = "Nacos-Go-Client"
	remindAfter = time.Second
)

// reminders are guarded by their session's lock.
type reminders struct {
	onlyGot map[address]bool
	// due is zero unless there has been a listen since the last reminder.
	due time.Time
}

func (n *session) isGo() bool { return strings.HasPrefix(n.client.version, goClient) }

// noteGet takes a config that the client has been answered, also if that was "missing".
func (n *session) noteGet(at address) {
	if !n.isGo() || at.size() > maxAddressLength {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watcher.subscriptions[at] == nil && len(n.reminders.onlyGot) < maxSubscriptions {
		n.reminders.onlyGot[at] = true
	}
}

func (r *reminders) noteListen(configs []listened) {
	for _, next := range configs {
		delete(r.onlyGot, next.address)
	}
	r.due = time.Now().Add(remindAfter)
}

// remind returns the reminders that are due, and otherwise brings the next look forward to when they are.
func (n *session) remind(next *outlook) (frames [][]byte) {
	if n.reminders.due.IsZero() {
		return nil
	}
	if wait := time.Until(n.reminders.due); wait > 0 {
		next.within = min(next.within, wait)
		return nil
	}
	n.reminders.due = time.Time{}
	for at := range n.reminders.onlyGot {
		frames = append(frames, n.frameChange(at))
	}
	return frames
}
