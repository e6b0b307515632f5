// Package hook calls on the application: by shell command, by signal or by HTTP.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rollcall-config/rollcall/internal/settings"
)

// Hook is a check, a reload or a health check. It ends soon after ctx does.
// Its error may be a [*Failure].
type Hook func(ctx context.Context, call Call) error

// Call is what a command is told.
type Call struct {
	// Dir is the working directory, or "" for the agent's own.
	Dir string
	// Variables are NAME=VALUE, on top of [Environment].
	Variables []string
}

// Environment is the agent's own, without its token and its credentials for ZooKeeper.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		name = strings.TrimSuffix(name, "_FILE")
		return name == settings.Variable("token") || name == settings.Variable("zookeeper-auth")
	})
}

// Signal sends a signal to the process that pidFile names.
func Signal(pidFile string, signal syscall.Signal) Hook {
	return func(context.Context, Call) error {
		content, err := os.ReadFile(pidFile)
		if err != nil {
			return err
		}
		// Some pid files, such as PostgreSQL's, have more lines. Zero and below would name whole groups.
		line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff")), "\n")
		pid, err := strconv.ParseInt(strings.TrimSpace(line), 10, 32)
		if err != nil || pid <= 0 {
			return fmt.Errorf("%s does not start with a process id", pidFile)
		}
		if err := syscall.Kill(int(pid), signal); err != nil {
			return fmt.Errorf("signal process %d of %s: %w", pid, pidFile, err)
		}
		return nil
	}
}

// Request calls a URL, with no proxy and no redirects, and wants a 2xx answer.
func Request(method, address string) Hook {
	client := &http.Client{
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, _ Call) error {
		request, err := http.NewRequestWithContext(ctx, method, address, nil)
		if err != nil {
			return errors.Unwrap(err)
		}
		// The rest of the URL may hold credentials.
		name := method + " " + request.URL.Host + request.URL.Path
		response, err := client.Do(request)
		if failed, ok := errors.AsType[*url.Error](err); ok {
			return fmt.Errorf("%s: %w", name, failed.Err)
		}
		defer response.Body.Close()
		if response.StatusCode/100 == 2 {
			return nil
		}
		var output tail
		_, _ = io.Copy(&output, response.Body) // the status is the failure, however much of the body comes
		return output.failure(fmt.Errorf("%s answered %s", name, response.Status))
	}
}
