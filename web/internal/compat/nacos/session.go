package nacos

import (
	"context"
	"io"
	"maps"
	"strconv"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/loop"
)

// A change is pushed again until the client listens with the new MD5: its reply comes before its fetch, and Go's
// client loses a push that arrives during a listen.
const (
	firstPushPause   = 3 * time.Second
	longestPushPause = time.Minute
)

// session is a gRPC client's connection, from its setup on.
type session struct {
	// client never changes, and has no credentials: each call brings its own.
	client client
	// wake is sent when the subscriptions have changed.
	wake loop.Signal

	mu      sync.Mutex
	watcher *watcher
	ended   bool
	// notices are the changes that the client has been told of, and has not fetched.
	notices map[address]*notice
	// unanswered holds the last push of each of those, by its id, until the client replies.
	unanswered map[int64]address
	lastID     int64
	// probeID is that of the last ClientDetectionRequest.
	probeID   int64
	reminders reminders
}

type notice struct {
	wanted string
	due    time.Time
	pause  time.Duration
	// pushID is that of the last push, or 0 if the client was told by the answer to a listen.
	pushID int64
}

func (s *Server) newSession(who client) *session {
	return &session{
		client: who, wake: loop.NewSignal(), watcher: s.newWatcher(who),
		notices: map[address]*notice{}, unanswered: map[int64]address{},
		reminders: reminders{onlyGot: map[address]bool{}},
	}
}

// listen adds subscriptions, and returns those of them that have changed.
func (n *session) listen(ctx context.Context, shown credentials, configs []listened) (news, error) {
	server := n.watcher.server
	caughtUp := server.Source.CatchUp(ctx)
	n.mu.Lock()
	defer n.mu.Unlock()
	defer n.wake.Send()
	if n.ended {
		return nil, errNoSetup
	}
	w := n.watcher
	w.client.credentials = shown
	if _, err := server.admit(w.client, caughtUp); err != nil {
		// A stranger must take no memory. A client that is refused repeats its listen.
		server.roster.knock(ctx, w.client, err, server.scopesOf(configs), false)
		return nil, err
	}
	if err := w.add(configs); err != nil {
		return nil, err
	}
	if n.isGo() {
		n.reminders.noteListen(configs)
	}
	w.look(ctx, caughtUp)
	changed, err := w.announce(configs)
	for _, told := range changed {
		n.forget(told.address)
		n.notices[told.address] = &notice{wanted: told.wanted, due: time.Now().Add(firstPushPause), pause: firstPushPause}
	}
	return changed, err
}

func (n *session) stopListening(configs []listened) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, next := range configs {
		n.drop(next.address)
	}
}

func (n *session) drop(at address) {
	n.forget(at)
	delete(n.watcher.subscriptions, at)
	n.wake.Send()
}

func (n *session) forget(at address) {
	if known := n.notices[at]; known != nil {
		delete(n.unanswered, known.pushID)
		delete(n.notices, at)
	}
}

// serverRequest is what every push holds.
type serverRequest struct {
	RequestID string            `json:"requestId"`
	Headers   map[string]string `json:"headers"`
}

func (n *session) nextRequest() serverRequest {
	n.lastID++
	return serverRequest{strconv.FormatInt(n.lastID, 10), map[string]string{}}
}

// look returns the pushes that are due.
func (n *session) look(ctx context.Context) (frames [][]byte, next outlook) {
	n.mu.Lock()
	defer n.mu.Unlock()
	next = n.watcher.look(ctx, n.watcher.server.Source.Up())
	frames = n.remind(&next)
	ignored := false
	for at, sub := range n.watcher.subscriptions {
		known := n.notices[at]
		if known != nil && (!sub.changed || known.wanted != sub.wanted) {
			n.forget(at)
			known = nil
		}
		if !sub.changed {
			continue
		}
		if known == nil {
			known = &notice{wanted: sub.wanted, pause: firstPushPause}
			n.notices[at] = known
		}
		if !time.Now().Before(known.due) {
			_, waiting := n.unanswered[known.pushID]
			ignored = ignored || waiting
			frames = append(frames, n.notify(at, known))
		}
		next.within = min(next.within, time.Until(known.due))
	}
	if ignored {
		frames = append(frames, frame("ClientDetectionRequest", n.nextRequest()))
		n.probeID = n.lastID
	}
	return frames, next
}

func (n *session) frameChange(at address) []byte {
	return frame("ConfigChangeNotifyRequest", struct {
		serverRequest
		address
	}{n.nextRequest(), at})
}

func (n *session) notify(at address, known *notice) []byte {
	framed := n.frameChange(at)
	delete(n.unanswered, known.pushID)
	known.pushID, known.due = n.lastID, time.Now().Add(known.pause)
	known.pause = min(2*known.pause, longestPushPause)
	n.unanswered[known.pushID] = at
	return framed
}

// readReplies returns at the end of the stream.
func (n *session) readReplies(from io.Reader) {
	for {
		message, err := readPayload(from, maxStreamMessageSize)
		if err != nil {
			return
		}
		// Clients name their replies' types differently, so only the id counts.
		var reply struct {
			RequestID int64 `json:"requestId,string"`
		}
		if message.decode(&reply) == nil {
			n.takeReply(reply.RequestID)
		}
	}
}

// takeReply finds the configs to which a client no longer listens. Go's never says so, and would be pending for
// ever. It only ignores their pushes, which shows once it has replied to a probe that came after them.
func (n *session) takeReply(id int64) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.unanswered, id)
	if id != n.probeID {
		return
	}
	for pushID, at := range maps.Clone(n.unanswered) {
		if pushID < id {
			n.drop(at)
		}
	}
}

// end tells the roll call that the client has left, unless it was sent away and so will be back.
func (n *session) end(ctx context.Context, sentAway bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.ended = true
	if sentAway {
		n.watcher.fallSilent()
	} else {
		n.watcher.leave(ctx)
	}
}
