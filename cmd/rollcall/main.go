// Rollcall is the server, its demo and the admin commands.
package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/cli"
	"github.com/rollcall-config/rollcall/web"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	var passedOn int
	code := cli.Execute(ctx, rootCommand(&passedOn), os.Args[1:])
	os.Exit(cmp.Or(code, passedOn))
}

// rootCommand sets exitCode to that of a command that ran under a lock.
func rootCommand(exitCode *int) *cobra.Command {
	root := cli.Root()
	group := &cobra.Group{ID: "server", Title: "Run a server:"}
	root.AddGroup(group)
	for _, command := range append(web.Commands(), demoCommand()) {
		command.GroupID = group.ID
		root.AddCommand(command)
	}
	lock := lockCommand(exitCode)
	lock.GroupID = "coordinate"
	root.AddGroup(&cobra.Group{ID: lock.GroupID, Title: "Coordinate through ZooKeeper:"})
	root.AddCommand(lock)
	return root
}
