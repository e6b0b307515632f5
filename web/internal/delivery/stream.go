package delivery

import (
	"context"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/loop"
)

var heartbeatLine = []byte(":\n\n")

// stream pushes each change until the instance leaves or may no longer read. It never answers
// with a refusal once it has begun: the instance learns the cause when it connects again.
func (r *Routes) stream(q *request) error {
	q.Header("Content-Type", "text/event-stream")
	q.Header("X-Accel-Buffering", "no")
	if q.Request.ProtoMajor != 1 {
		r.feed(q, &responseOutlet{writer: q.Writer, left: q.Request.Context().Done(), woken: loop.NewSignal()}, heartbeatLine)
		return nil
	}
	// A handler that stayed would hold net/http's buffers, a deep stack and a second goroutine for each instance.
	conn, _, err := q.Writer.Hijack()
	if err != nil {
		return err
	}
	opening, held := append(responseHead(q.Writer.Header()), heartbeatLine...), *q
	held.Context, held.channel = nil, r.Hub.join(q.channel.name) // gin reuses its context
	go func() {
		defer conn.Close()
		defer r.Hub.leave(held.channel)
		r.feed(&held, &socketOutlet{conn: conn}, opening)
	}()
	return nil
}

func (r *Routes) feed(q *request, out outlet, opening []byte) {
	defer r.attend(q.channel, out)()
	heartbeat := time.Duration(r.Info.HeartbeatMillis) * time.Millisecond
	var lineDue time.Time
	send := func(data []byte) bool {
		lineDue = time.Now().Add(heartbeat)
		return out.send(data)
	}
	// The offer that this stream last brought the instance to.
	var last *loaded
	lastCanary := false
	for open := send(opening); open; open = out.wait() {
		if !time.Now().Before(lineDue) && !send(heartbeatLine) {
			return
		}
		out.arm(lineDue)
		q.view = q.channel.view.Load()
		caller, err := r.Directory.Authenticate(context.Background(), q.token)
		if err != nil || !caller.Can(access.Fetch, q.channel.name) || q.view.check() != nil || r.closing() {
			return
		}
		offered := q.offered()
		canary := offered == q.view.candidate
		// A rollout's steps are no news to the instances whose offer they leave alone.
		sameOffer := q.view.candidate != nil && offered == last && canary == lastCanary
		if !sameOffer && !q.view.holds(q.cursor, offered) {
			if !send(q.view.update(q.cursor, offered)) {
				return
			}
			q.cursor = wire.Cursor{Instance: q.cursor.Instance, Epoch: q.view.epoch, Generation: q.view.scope.Generation, Release: offered.uid}
		}
		last, lastCanary = offered, canary
	}
}

func (r *Routes) closing() bool {
	select {
	case <-r.Closing:
		return true
	default:
		return false
	}
}
