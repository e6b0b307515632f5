// Rollcall is the server, its demo and the admin commands.
package main

import (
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
	os.Exit(cli.Execute(ctx, rootCommand(), os.Args[1:]))
}

func rootCommand() *cobra.Command {
	root := cli.Root()
	group := &cobra.Group{ID: "server", Title: "Run a server:"}
	root.AddGroup(group)
	for _, command := range append(web.Commands(), demoCommand()) {
		command.GroupID = group.ID
		root.AddCommand(command)
	}
	return root
}
