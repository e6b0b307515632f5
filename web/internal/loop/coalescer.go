package loop

import (
	"context"
	"time"
)

const readTimeout = 10 * time.Second

// Coalescer lets a crowd share reads of the database. Unlike singleflight it never gives
// a caller the result of a read that began before the call, which could be out of date.
type Coalescer struct {
	read func(context.Context) error
	// turn holds the last result while no read is under way.
	turn chan result
}

type result struct {
	began time.Time
	err   error
}

// NewCoalescer runs read one call at a time.
func NewCoalescer(read func(context.Context) error) *Coalescer {
	c := &Coalescer{read, make(chan result, 1)}
	c.turn <- result{}
	return c
}

// Do returns the result of a read that began after it was called.
func (c *Coalescer) Do(ctx context.Context) error {
	called := time.Now()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case last := <-c.turn:
		defer func() { c.turn <- last }()
		if !last.began.After(called) {
			// Others share this read, so one caller's leaving does not end it.
			shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
			defer cancel()
			began := time.Now()
			last = result{began, c.read(shared)}
		}
		return last.err
	}
}

// DoWithin is Do for a caller that waits only so long. A read that it has begun goes on without it.
func (c *Coalescer) DoWithin(ctx context.Context, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- c.Do(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
