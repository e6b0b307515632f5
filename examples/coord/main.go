// Command coord shows each recipe of sdk/coord. It reads ROLLCALL_ZOOKEEPER, and needs no Rollcall server.
//
//	coord provide SERVICE     serve HTTP on a loopback port, as a provider of the service
//	coord watch SERVICE       print providers as they join and leave
//	coord call SERVICE        GET / from the providers in turn, ten times a second
//	coord lead ELECTION       campaign, and say when this process leads
//	coord observe ELECTION    print each leader
//	coord lock NAME           hold a lock until interrupted
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/rollcall-config/rollcall/sdk/coord"
)

// A recipe runs until ctx ends.
type recipe func(ctx context.Context, client *coord.Client, name string) error

var recipes = map[string]recipe{"provide": provide, "watch": watch, "call": call, "lead": lead, "observe": observe, "lock": lock}

func main() {
	if len(os.Args) != 3 || recipes[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: coord provide|watch|call|lead|observe|lock NAME")
		os.Exit(2)
	}
	if err := run(recipes[os.Args[1]], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(recipe recipe, name string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	client, err := coord.New(coord.Options{})
	if err != nil {
		return err
	}
	defer client.Close()
	if err := recipe(ctx, client, name); ctx.Err() == nil {
		return err
	}
	return nil
}
