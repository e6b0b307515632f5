package main

import (
	"context"
	"fmt"

	"github.com/rollcall-config/rollcall/sdk/coord"
)

func lead(ctx context.Context, client *coord.Client, election string) error {
	for {
		term, err := client.Campaign(ctx, election)
		if err != nil {
			return err
		}
		fmt.Println("leading with fence", term.Fence())
		select { // a leader would do its work here, under term.Context()
		case <-term.Context().Done():
			fmt.Println("no longer leading:", context.Cause(term.Context()))
		case <-ctx.Done():
		}
		term.Resign()
	}
}

func observe(ctx context.Context, client *coord.Client, election string) error {
	leaders, err := client.Observe(ctx, election)
	if err != nil {
		return err
	}
	for leader := range leaders {
		fmt.Printf("leader %q, fence %d, stale %t\n", leader.Owner, leader.Fence, leader.Stale)
	}
	return nil
}

func lock(ctx context.Context, client *coord.Client, name string) error {
	held, err := client.Lock(ctx, name)
	if err != nil {
		return err
	}
	defer held.Unlock()
	fmt.Println("holding with fence", held.Fence())
	select {
	case <-held.Context().Done():
		return fmt.Errorf("the lock was %w", context.Cause(held.Context()))
	case <-ctx.Done():
		return nil
	}
}
