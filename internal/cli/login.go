package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/settings"
)

// tokenFile is where a login to one server is kept, so that no other server is ever sent its token.
func tokenFile(server string) (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "rollcall", "tokens", url.QueryEscape(server)), err
}

// keptToken is empty without a login. Replicas share one, under the first of their URLs that has it.
func keptToken(servers []string) string {
	for _, server := range servers {
		if path, err := tokenFile(server); err == nil {
			if token, err := settings.SecretFile(path); err == nil {
				return token
			}
		}
	}
	return ""
}

func keepToken(server, token string) error {
	path, err := tokenFile(server)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(path, []byte(token+"\n"), 0o600, renameio.WithTempDir(filepath.Dir(path)))
	}
	if err != nil {
		return fmt.Errorf("cannot keep the token (--print shows it instead): %w", err)
	}
	return nil
}

func (p *program) login() *cobra.Command {
	var (
		expires              timeFlag
		withToken, printOnly bool
	)
	command := p.command(spec{
		use: "login [USER]", short: "Log in, and keep a token for later commands",
		long: `Asks for the password at the terminal, or else reads it from stdin. USER is admin unless
given. The token is kept in your config folder, for this server alone; ROLLCALL_TOKEN wins over it.
With single sign-on, make a personal token in the console and give it with --with-token.`,
		examples: []string{"login alice", "login --with-token", "login admin --print --expires 1h < password.txt"},
	}, func(c *invocation) (err error) {
		if withToken {
			c.client.Token, err = c.readPassword("Token")
			c.client.Token = strings.TrimSpace(c.client.Token)
		} else {
			c.client.Token, err = c.tradePassword(append(c.args, "admin")[0], cmp.Or(expires.value, new(time.Now().Add(30*24*time.Hour))))
		}
		if err != nil {
			return err
		}
		session, err := call(c, adminapi.GetSession, adminapi.None{})
		if err != nil {
			return err
		}
		if printOnly {
			return c.print(map[string]string{"secret": c.client.Token}, func() { c.out.line("%s", c.client.Token) })
		}
		if err := keepToken(c.client.Servers[0], c.client.Token); err != nil {
			return err
		}
		if os.Getenv("ROLLCALL_TOKEN")+os.Getenv("ROLLCALL_TOKEN_FILE") != "" {
			c.log.line("warning: ROLLCALL_TOKEN or ROLLCALL_TOKEN_FILE is set, and wins over this login")
		}
		return c.print(session, func() { c.out.line("Logged in to %s as %s.", c.client.Servers[0], session.Name) })
	})
	command.Flags().Var(&expires, "expires", "when the token ends (default 30d)")
	command.Flags().BoolVar(&withToken, "with-token", false, "ask for a token instead of a password")
	command.Flags().BoolVar(&printOnly, "print", false, "print the token, and keep nothing")
	return command
}

// tradePassword makes a personal token within a short cookie session.
func (c *invocation) tradePassword(user string, expires *time.Time) (string, error) {
	password, err := c.readPassword("Password of " + user)
	if err != nil {
		return "", err
	}
	if password == "" {
		return "", usagef("no password was given, at the terminal or on stdin")
	}
	transport := &csrfTransport{next: c.client.HTTP.Transport}
	c.client.Token, c.client.HTTP.Transport = "", transport
	if c.client.HTTP.Jar, err = cookiejar.New(nil); err != nil {
		return "", err
	}
	session, err := call(c, adminapi.LogIn, withBody(adminapi.Credentials{Username: user, Password: password}))
	if err != nil {
		return "", err
	}
	transport.token = session.CSRFToken
	terms := adminapi.TokenTerms{Name: "login-" + strings.ToLower(rand.Text()[:8]), Role: "personal", ExpiresAt: expires}
	token, err := call(c, adminapi.CreateToken, withBody(adminapi.TokenRequest{TokenTerms: terms}))
	_, _ = call(c, adminapi.LogOut, adminapi.None{}) // the cookie ends with this process anyway
	return token.Secret, err
}

func (p *program) logout() *cobra.Command {
	return p.command(spec{use: "logout", short: "Revoke and forget the token of a login", examples: []string{"logout"}}, func(c *invocation) error {
		if c.client.Token = keptToken(c.client.Servers); c.client.Token == "" {
			return fmt.Errorf("no login to %s is kept", c.client.Servers[0])
		}
		_, failure := call(c, adminapi.LogOut, adminapi.None{})
		if problem, refused := errors.AsType[*adminapi.Problem](failure); refused && (problem.Code == adminapi.Unauthorized || problem.Code == adminapi.Invalid) {
			failure = nil // it has ended already, or was given with --with-token and serves elsewhere too
		}
		for _, server := range c.client.Servers {
			path, _ := tokenFile(server) // keptToken has found the folder
			if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if failure != nil {
			return fmt.Errorf("the token is forgotten here, but not revoked: %w", failure)
		}
		return c.print(adminapi.None{}, func() { c.out.line("Logged out.") })
	})
}

func (p *program) password() *cobra.Command {
	return p.command(spec{
		use: "password", short: "Change your password, which ends your logins",
		long: "Asks at the terminal, or else reads the current password and the new one from two lines of stdin.", examples: []string{"password"},
	}, func(c *invocation) (err error) {
		var change adminapi.PasswordChange
		if change.Current, err = c.readPassword("Current password"); err != nil {
			return err
		}
		if change.New, err = c.readPassword("New password"); err != nil {
			return err
		}
		if !c.inUsed {
			if again, err := c.readPassword("The same again"); err != nil || again != change.New {
				return cmp.Or(err, errors.New("the two differ"))
			}
		}
		return confirm(c, adminapi.ChangePassword, withBody(change), "The password is changed. Log in again.")
	})
}

func (p *program) whoami() *cobra.Command {
	return p.command(spec{use: "whoami", short: "Say who the server takes you for", examples: []string{"whoami"}}, func(c *invocation) error {
		return show(c, adminapi.GetSession, adminapi.None{}, func(session adminapi.Session) {
			c.out.line("%s (%s), on Rollcall %s", session.Name, session.Role, session.Version)
			for _, grant := range session.Grants {
				c.out.line("%s", describeGrant(grant))
			}
		})
	})
}

func (c *invocation) readPassword(prompt string) (string, error) {
	terminal, ok := c.in.(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) {
		return c.nextLine()
	}
	fd := int(terminal.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(c.log.raw, "%s: ", OneLine(prompt))
	password, err := interruptible(c, func() ([]byte, error) { return term.ReadPassword(fd) })
	c.log.line("")
	// An interrupted read has left the echo off.
	return string(password), cmp.Or(err, term.Restore(fd, state))
}

// nextLine reads stdin a line at a time.
func (c *invocation) nextLine() (line string, err error) {
	if !c.inUsed {
		var all []byte
		all, err = c.read("-", 4096, "passwords")
		c.unread = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(all), "\ufeff"))
	}
	line, c.unread, _ = strings.Cut(c.unread, "\n")
	return line, err
}

// csrfTransport adds the header that the writes of a cookie session need.
type csrfTransport struct {
	next  http.RoundTripper
	token string
}

func (t *csrfTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set(adminapi.CSRFHeader, t.token)
	return t.next.RoundTrip(request)
}
