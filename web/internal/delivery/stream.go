package delivery

import (
	"net/http"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
)

var heartbeatLine = []byte(":\n\n")

// stream pushes each change until the instance leaves or may no longer read. It never answers
// with a refusal once it has begun: the instance learns the cause when it connects again.
func (r *Routes) stream(q *request) error {
	ctx := q.Request.Context()
	q.Header("Content-Type", "text/event-stream")
	q.Header("X-Accel-Buffering", "no")
	send := func(data []byte) bool {
		allowWrite(q.Writer, len(data))
		_, err := q.Writer.Write(data)
		return err == nil && http.NewResponseController(q.Writer).Flush() == nil
	}
	heartbeat := time.NewTicker(time.Duration(r.Info.HeartbeatMillis) * time.Millisecond)
	defer heartbeat.Stop()
	// The offer that this stream last brought the instance to.
	var last *loaded
	lastCanary := false
	for open := send(heartbeatLine); open; {
		accessChanged := r.Directory.Changed()
		if caller, err := r.Directory.Authenticate(ctx, q.token); err != nil || !caller.Can(access.Fetch, q.channel.name) || q.view.check() != nil {
			break
		}
		offered := q.offered()
		canary := offered == q.view.candidate
		// A rollout's steps are no news to the instances whose offer they leave alone.
		sameOffer := q.view.candidate != nil && offered == last && canary == lastCanary
		if !sameOffer && !q.view.holds(q.cursor, offered) {
			if !send(q.view.update(q.cursor, offered)) {
				break
			}
			q.cursor = wire.Cursor{Instance: q.cursor.Instance, Epoch: q.view.epoch, Generation: q.view.scope.Generation, Release: offered.uid}
		}
		last, lastCanary = offered, canary
		select {
		case <-q.view.replaced:
			q.view = q.channel.view.Load()
		case <-heartbeat.C:
			open = send(heartbeatLine)
		case <-accessChanged:
		case <-ctx.Done():
			open = false
		case <-r.Closing:
			open = false
		}
	}
	return nil
}
