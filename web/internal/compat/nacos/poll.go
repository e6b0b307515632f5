package nacos

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/rollcall-config/rollcall/internal/problem"
)

const (
	recordEnd      = "\x01"
	fieldSeparator = "\x02"
)

// A poll is answered this much before its client's timeout, and is held for at least shortestHold, as in Nacos.
const (
	holdMargin   = 500 * time.Millisecond
	shortestHold = 10 * time.Second
	longestHold  = 2 * time.Minute
)

var errListening = problem.Refuse(problem.Invalid, "Listening-Configs holds records of dataId, group, md5 and "+
	"perhaps tenant, with %%02 between the fields and %%01 after each record")

func parseListening(field string) ([]listened, error) {
	// Nacos decodes the field a second time, and some clients count on that.
	text, err := url.PathUnescape(field)
	if err != nil || text == "" {
		return nil, errListening
	}
	var configs []listened
	for record := range strings.SplitSeq(strings.TrimSuffix(text, recordEnd), recordEnd) {
		fields := strings.SplitN(record, fieldSeparator, 5)
		if len(fields) != 3 && len(fields) != 4 {
			return nil, errListening
		}
		if len(configs) == maxSubscriptions {
			return nil, errTooMany
		}
		next := listened{address{DataID: fields[0], Group: fields[1]}, fields[2]}
		if len(fields) == 4 {
			next.Tenant = fields[3]
		}
		configs = append(configs, next)
	}
	return configs, nil
}

// records is the answer to a poll.
func (n news) records() string {
	var text strings.Builder
	for _, next := range n {
		text.WriteString(next.DataID + fieldSeparator + next.Group)
		if next.Tenant != "" {
			text.WriteString(fieldSeparator + next.Tenant)
		}
		text.WriteString(recordEnd)
	}
	// npm's client would leave a '+' as it is.
	return strings.ReplaceAll(url.QueryEscape(text.String()), "+", "%20")
}

func holdFor(header http.Header) time.Duration {
	if strings.EqualFold(header.Get("Long-Pulling-Timeout-No-Hangup"), "true") {
		return 0
	}
	millis, _ := strconv.ParseInt(header.Get("Long-Pulling-Timeout"), 10, 32) // without one, the shortest
	return min(max(time.Duration(millis)*time.Millisecond-holdMargin, shortestHold), longestHold)
}

func (s *Server) poll(c *gin.Context, from client) error {
	ctx, began := c.Request.Context(), time.Now()
	configs, err := parseListening(c.Request.Form.Get("Listening-Configs"))
	if err != nil {
		return err
	}
	w := s.newWatcher(from)
	if err := w.add(configs); err != nil {
		return err
	}
	defer w.fallSilent()
	changed, err := s.hold(ctx, w, configs, began.Add(holdFor(c.Request.Header)))
	if errors.Is(err, errSentAway) {
		c.Header("Connection", "close") // a load balancer may have tied it to this replica
	}
	if err != nil {
		return err
	}
	if s.repeats.spinning(from, changed) {
		s.slowDown(ctx, began)
	}
	c.Data(http.StatusOK, plainText, []byte(changed.records()))
	return nil
}

var errSentAway = problem.Refuse(problem.Unavailable, "this replica cannot reach its database: try another")

// hold returns the first news, or none at the end.
func (s *Server) hold(ctx context.Context, w *watcher, configs []listened, end time.Time) (news, error) {
	caughtUp := false
	for {
		// Once is enough: what the client holds is older than its poll.
		caughtUp = caughtUp || s.Source.CatchUp(ctx)
		next := w.look(ctx, caughtUp && s.Source.Up())
		changed, err := w.announce(configs)
		if changed != nil || err != nil || !time.Now().Before(end) {
			return changed, err
		}
		next.within = min(next.within, time.Until(end))
		next.await(ctx.Done(), s.closing)
		switch {
		case s.isClosing():
			return nil, nil
		case ctx.Err() != nil:
			w.leave(context.WithoutCancel(ctx))
			return nil, ctx.Err()
		case s.shedder.Picks(next.within):
			return nil, errSentAway
		}
	}
}
