package cli

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rollcall-config/rollcall/internal/adminapi"
)

func (p *program) token() *cobra.Command {
	list := p.command(spec{use: "list", short: "List tokens", examples: []string{"token list"}}, func(c *invocation) error {
		return show(c, adminapi.ListTokens, adminapi.None{}, func(list adminapi.TokenList) {
			var rows [][]string
			for _, token := range list.Tokens {
				expires := "never"
				if token.ExpiresAt != nil {
					expires = clock(*token.ExpiresAt)
				}
				rows = append(rows, []string{token.Name, token.Role, strings.Join(token.Scopes, ", "), expires, clock(token.CreatedAt), token.CreatedBy})
			}
			c.table("There are no tokens.", "NAME\tROLE\tSCOPES\tEXPIRES\tCREATED\tBY", rows)
		})
	})
	revoke := p.command(spec{use: "revoke TOKEN-NAME", short: "Revoke a token", examples: []string{"token revoke shop-prod"}}, func(c *invocation) error {
		return show(c, adminapi.RevokeToken, adminapi.TokenPath{Name: c.args[0]}, func(adminapi.None) { c.out.line("%s: revoked", c.args[0]) })
	})
	return group("token", "Create, list and revoke tokens", "", p.tokenCreate(), list, revoke)
}

func (p *program) tokenCreate() *cobra.Command {
	var (
		request adminapi.TokenRequest
		expires timeFlag
	)
	roles := []string{"client", "monitor", "admin"}
	command := p.command(spec{
		use: "create NAME", short: "Create a token and print it, which happens only once",
		long:     "A client reads its scopes' releases and reports what it runs. A monitor reads\n/metrics. An admin may do everything.",
		examples: []string{"token create shop-prod --role client --scope 'shop/*/prod'", "token create ci --role admin --expires 90d"},
	}, func(c *invocation) error {
		switch {
		case !slices.Contains(roles, request.Role):
			return usagef("--role is one of %s", strings.Join(roles, ", "))
		case request.Role == "client" && len(request.Scopes) == 0:
			return usagef("a client token needs --scope, such as 'shop/*/prod'")
		}
		request.Name, request.ExpiresAt = c.args[0], expires.value
		return c.createToken(request)
	})
	command.Flags().StringVar(&request.Role, "role", "client", "the token's `ROLE`: "+strings.Join(roles, ", "))
	command.Flags().StringSliceVar(&request.Scopes, "scope", nil, "let a client read the scopes that match `PATTERN`; may be repeated")
	command.Flags().Var(&expires, "expires", "when the token ends: a time such as 2030-01-31, or a length of time such as 90d")
	completeFlag(command, "role", oneOf(roles...))
	completeFlag(command, "scope", p.complete("SCOPE"))
	return command
}

func (c *invocation) createToken(request adminapi.TokenRequest) error {
	return show(c, adminapi.CreateToken, adminapi.WithBody[adminapi.TokenRequest]{Body: request}, func(token adminapi.NewToken) {
		c.out.line("%s", token.Secret)
	})
}

func (p *program) login() *cobra.Command {
	var expires timeFlag
	command := p.command(spec{
		use: "login [USER]", short: "Trade a password for an admin token, and print it",
		long:     "Asks for the password at the terminal, or else reads it from stdin. USER is admin\nunless given. Nothing is stored on this host.",
		examples: []string{"login > token.txt", "login admin --expires 1h < password.txt"},
	}, func(c *invocation) error {
		credentials := adminapi.Credentials{Username: append(c.args, "admin")[0]}
		var err error
		if credentials.Password, err = c.readPassword(credentials.Username); err != nil {
			return err
		}
		if credentials.Password == "" {
			return usagef("no password was given, at the terminal or on stdin")
		}
		transport := &csrfTransport{next: c.client.HTTP.Transport}
		c.client.Token, c.client.HTTP.Transport = "", transport
		if c.client.HTTP.Jar, err = cookiejar.New(nil); err != nil {
			return err
		}
		session, err := call(c, adminapi.LogIn, adminapi.WithBody[adminapi.Credentials]{Body: credentials})
		if err != nil {
			return err
		}
		transport.token = session.CSRFToken
		if expires.value == nil {
			expires.value = new(time.Now().Add(12 * time.Hour))
		}
		err = c.createToken(adminapi.TokenRequest{Name: "login-" + strings.ToLower(rand.Text()[:8]), Role: "admin", ExpiresAt: expires.value})
		_, _ = call(c, adminapi.LogOut, adminapi.None{}) // the cookie ends with this process anyway
		return err
	})
	command.Flags().Var(&expires, "expires", "when the token ends (default 12h)")
	return command
}

func (c *invocation) readPassword(user string) (string, error) {
	terminal, ok := c.in.(*os.File)
	if !ok || !term.IsTerminal(int(terminal.Fd())) {
		password, err := c.read("-", 1024, "a password")
		return strings.TrimRight(strings.TrimPrefix(string(password), "\ufeff"), "\r\n"), err
	}
	fd := int(terminal.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(c.log.raw, "Password of %s: ", OneLine(user))
	password, err := interruptible(c, func() ([]byte, error) { return term.ReadPassword(fd) })
	c.log.line("")
	// An interrupted read has left the echo off.
	return string(password), cmp.Or(err, term.Restore(fd, state))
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

func (p *program) whoami() *cobra.Command {
	return p.command(spec{use: "whoami", short: "Say who the server takes you for", examples: []string{"whoami"}}, func(c *invocation) error {
		return show(c, adminapi.GetSession, adminapi.None{}, func(session adminapi.Session) {
			c.out.line("%s (%s), on Rollcall %s", session.Name, session.Role, session.Version)
		})
	})
}

func (p *program) reveals() *cobra.Command {
	var page adminapi.Page
	command := p.command(spec{
		use: "reveals", short: "List who revealed which secret, newest first", examples: []string{"reveals --limit 20"},
	}, func(c *invocation) error {
		return show(c, adminapi.ListReveals, page, func(list adminapi.RevealList) {
			var rows [][]string
			for _, r := range list.Reveals {
				rows = append(rows, []string{clock(r.At), r.Actor, r.Address, r.Scope, cmp.Or(revisionName(r.Revision), "draft"), r.Entry})
			}
			c.table("No secret has been revealed.", "TIME\tWHO\tADDRESS\tSCOPE\tREVISION\tENTRY", rows)
		})
	})
	command.Flags().IntVar(&page.Limit, "limit", 100, "list at most `N`")
	command.Flags().IntVar(&page.Offset, "offset", 0, "skip the newest `N`")
	return command
}
