package client

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/rollcall-config/rollcall/internal/secrettext"
	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// maxHiddenTokens bounds the earlier tokens that are still masked, since they may work during an overlap.
const maxHiddenTokens = 16

// credential is the token that requests carry.
type credential struct {
	mu sync.Mutex
	// secrets has the one in use first, and then those before it.
	secrets []string
	// id is what a server has said in [wire.TokenHeader] of the one in use, or empty.
	id string
}

func (c *credential) current() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.secrets[0]
}

// identify notes what a server has said of a secret.
func (c *credential) identify(secret, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id != "" && secret == c.secrets[0] {
		c.id = id
	}
}

// replace returns the secret before, and whether that is known to be another token's.
func (c *credential) replace(secret, id string) (before string, another bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, another = c.secrets[0], c.id != "" && id != "" && c.id != id
	c.secrets, c.id = slices.Insert(c.secrets[:min(len(c.secrets), maxHiddenTokens)], 0, secret), id
	return before, another
}

func (c *credential) hide(text string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, secrettext.Hidden)
	}
	return text
}

// HideToken masks the token in use, and those before it.
func (c *Client) HideToken(text string) string { return c.http.hideToken(text) }

func checkToken(token string) (string, error) {
	if token = strings.TrimSpace(token); token == "" {
		return "", errors.New("no token is given: set ROLLCALL_TOKEN or ROLLCALL_TOKEN_FILE")
	}
	if strings.ContainsFunc(token, unicode.IsControl) {
		return "", errors.New("the token holds a line break or another control character")
	}
	return token, nil
}

// followTokenFile moves to the token in the file once a server has accepted it for the scope. Until then the one
// in use stays, so a file that is half written or wrong costs nothing. It reads by path each time, and so sees
// a symlink that was swapped, which a watch on the file would miss.
func (c *Client) followTokenFile(ctx context.Context) {
	// A pipe has given its token once, and opening it again may block for good.
	if info, err := os.Stat(c.options.TokenFile); err == nil && !info.Mode().IsRegular() {
		return
	}
	servers, pauses := c.newRotation(), growingPauses(c.timing.tokenPoll, 30*c.timing.tokenPoll)
	var (
		unreadable, tried string
		tryAgain          time.Time
	)
	for sleep(ctx, c.timing.tokenPoll); ctx.Err() == nil; sleep(ctx, c.timing.tokenPoll) {
		token, err := readTokenFile(c.options.TokenFile)
		if err != nil {
			if err.Error() != unreadable {
				c.log.Warn("cannot read the token file; keeping the token in use", "error", err)
			}
			unreadable = err.Error()
			continue
		}
		unreadable = ""
		if token != tried {
			pauses.Reset()
		} else if time.Now().Before(tryAgain) && !c.refused() {
			continue
		}
		tried = token
		if token == c.http.token.current() {
			continue
		}
		if err := c.moveTo(ctx, servers, token); err != nil && ctx.Err() == nil {
			c.log.problem(slog.LevelWarn, "no server has accepted the token file's new token; keeping the one in use", err)
			tryAgain = time.Now().Add(pauses.NextBackOff())
		}
	}
}

func readTokenFile(path string) (string, error) {
	token, err := settings.SecretFile(path)
	if err != nil {
		return "", err
	}
	if token, err = checkToken(token); err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return token, nil
}

func (c *Client) refused() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refusal != nil
}

// moveTo makes a token the one in use, unless no server accepts it.
func (c *Client) moveTo(ctx context.Context, servers *rotation, token string) error {
	var id string
	err := servers.try(ctx, func(to attempt) (err error) {
		to.token = token
		id, err = c.http.probe(ctx, to)
		return err
	})
	if err != nil {
		return err
	}
	if err := c.cache.vouchFor(token); err != nil {
		c.log.problem(slog.LevelWarn, "cannot note the new token beside the last good copy", err)
	}
	before, another := c.http.token.replace(token, id)
	c.log.Info("using the token file's new token", "file", c.options.TokenFile)
	// Under another token this is another instance. Without a goodbye, the one before would count as having died.
	if another {
		c.reportLeavingAs(ctx, servers, before)
	}
	c.pullNow.send()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.reportSoon()
	return nil
}

func (c *Client) reportLeavingAs(ctx context.Context, servers *rotation, token string) {
	c.mu.Lock()
	report := c.nextReport(false)
	c.mu.Unlock()
	report.Leaving = true
	err := servers.try(ctx, func(to attempt) error {
		to.token = token
		_, err := c.http.report(ctx, to, report)
		return err
	})
	if err != nil && !errors.Is(err, ErrRefused) {
		c.log.problem(slog.LevelWarn, "cannot report", err)
	}
}

// probe asks whether a token may fetch the scope, and returns its id. It names no instance, and reads no release.
func (t *transport) probe(ctx context.Context, to attempt) (id string, err error) {
	a, err := t.open(ctx, to, wire.ScopePath(t.scope)+wire.PullRoute, nil, jsonType, to.patience)
	if err != nil {
		return "", err
	}
	defer a.close()
	return a.response.Header.Get(wire.TokenHeader), nil
}
