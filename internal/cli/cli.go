// Package cli holds the admin commands of the rollcall program.
package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rollcall-config/rollcall/internal/version"
)

// Root returns the rollcall command with all admin commands below it.
func Root() *cobra.Command {
	return &cobra.Command{Use: "rollcall", Version: version.String(), SilenceErrors: true, SilenceUsage: true}
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage marks err as wrong usage, for which [Execute] returns 2.
func Usage(err error) error {
	if err == nil {
		return nil
	}
	return usageError{err}
}

// Execute runs root, prints its error and returns the exit code.
func Execute(ctx context.Context, root *cobra.Command, args []string) int {
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(root.ErrOrStderr(), "rollcall:", err)
	if _, wrong := errors.AsType[usageError](err); wrong {
		return 2
	}
	return 1
}
