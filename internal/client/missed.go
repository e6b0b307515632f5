package client

import (
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/rollcall-config/rollcall/internal/wire"
)

var errMissed = errors.New("the answer to a report tells of a release that has not come")

// expect takes the answer to a report. If that tells of a release which then does not come, the client pulls with its
// generation as heard. A replica that has lost its database refuses that, and so the client moves to another.
func (c *Client) expect(report wire.Report, info *wire.Info) {
	if info.Generation <= 0 || report.Leaving || !c.expecting.CompareAndSwap(false, true) {
		return
	}
	streamed := c.streamed.Load()
	time.AfterFunc(heartbeatOf(info)/2, func() {
		defer c.expecting.Store(false)
		c.mu.Lock()
		came := c.offered != nil && c.offered.ID != report.Offered
		missed := c.connected && !came && c.streamed.Load() == streamed
		if missed {
			c.told = max(c.told, info.Generation)
			c.pullNow.send()
		}
		c.mu.Unlock()
		if missed {
			c.log.problem(slog.LevelWarn, "asking again", errMissed)
		}
	})
}

// streamMeter counts the reads that bring more than a heartbeat, so that a large update under way is not cut off.
type streamMeter struct {
	io.Reader
	client *Client
}

func (m streamMeter) Read(p []byte) (int, error) {
	const heartbeatLines = 16 // bytes
	n, err := m.Reader.Read(p)
	if n > heartbeatLines {
		m.client.streamed.Add(1)
	}
	return n, err
}
