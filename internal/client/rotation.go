package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// longestPause is the usual one between rounds that fail.
const longestPause = 2 * time.Second

// rotation chooses servers for one goroutine. It stays with one that works, moves
// to the next at once after a failure, and pauses only when all have failed.
type rotation struct {
	servers  []string
	at       int
	patience time.Duration
	failures []error // of the present round
	rounds   int     // that failed in a row
	pauses   backoff.ExponentialBackOff
}

func (c *Client) newRotation() *rotation {
	return &rotation{
		servers: c.options.Servers, at: c.first, patience: c.timing.patience,
		pauses: growingPauses(100*time.Millisecond, longestPause),
	}
}

// growingPauses double from first to last, each by up to half more or less.
func growingPauses(first, last time.Duration) backoff.ExponentialBackOff {
	return backoff.ExponentialBackOff{InitialInterval: first, MaxInterval: last, Multiplier: 2, RandomizationFactor: 0.5}
}

// attempt grows more patient with each round: the servers may be slow rather than gone.
func (r *rotation) attempt() attempt {
	return attempt{server: r.servers[r.at], patience: r.patience * time.Duration(1+min(r.rounds, 2))}
}

func (r *rotation) succeeded() {
	r.failures, r.rounds = nil, 0
	r.pauses.Reset()
}

// failed moves on. It returns err with the server's name and, if that was the last of a round, the errors of all.
func (r *rotation) failed(err error) (named, round error) {
	named = fmt.Errorf("%s: %w", r.servers[r.at], err)
	r.at = (r.at + 1) % len(r.servers)
	if r.failures = append(r.failures, named); len(r.failures) == len(r.servers) {
		round, r.failures = errors.Join(r.failures...), nil
		r.rounds++
	}
	return named, round
}

// try calls each server in turn until one succeeds.
func (r *rotation) try(ctx context.Context, call func(attempt) error) error {
	for {
		err := call(r.attempt())
		if err == nil {
			r.succeeded()
			return nil
		}
		named, round := r.failed(err)
		if round != nil {
			return round
		}
		if ctx.Err() != nil {
			return named
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
}
