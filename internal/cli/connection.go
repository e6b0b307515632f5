package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/settings"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

const defaultServer = "http://127.0.0.1:8080"

// Connection says which server to call, and as whom.
type Connection struct{ serverFlag, tokenFlag, caFile string }

// AddFlags defines its flags.
func (p *Connection) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.serverFlag, "server", "", "`URL` of the server, or of several replicas with commas (default $ROLLCALL_SERVER, or "+defaultServer+")")
	flags.StringVar(&p.tokenFlag, "token", "", "the `TOKEN`; other users of this host can see a flag, so prefer $ROLLCALL_TOKEN")
	flags.StringVar(&p.caFile, "ca-file", "", "PEM `FILE` of the CAs to trust instead of the system's (default $ROLLCALL_CA_FILE)")
}

// Backup copies a backup from the server.
func (p *Connection) Backup(command *cobra.Command, w io.Writer) error {
	client, err := p.connect()
	if err != nil {
		return err
	}
	defer client.HTTP.CloseIdleConnections()
	return download(&invocation{ctx: command.Context(), client: client}, adminapi.GetBackup, adminapi.None{}, w)
}

func (p *Connection) connect() (*adminapi.Client, error) {
	client := &adminapi.Client{Token: p.tokenFlag, Receipts: true}
	list := cmp.Or(p.serverFlag, os.Getenv("ROLLCALL_SERVER"))
	for _, server := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if u, err := url.Parse(server); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
			return nil, usagef("the server must be a URL such as %s, or several with commas", defaultServer)
		}
		client.Servers = append(client.Servers, strings.TrimRight(server, "/"))
	}
	if client.Servers == nil {
		client.Servers = []string{defaultServer}
	}
	if client.Token == "" {
		var err error
		if client.Token, err = settings.Secret("TOKEN"); err != nil {
			return nil, Usage(err)
		}
	}
	if client.Token == "" {
		client.Token = keptToken(client.Servers)
	}
	var trusted *x509.CertPool
	if path := cmp.Or(p.caFile, os.Getenv("ROLLCALL_CA_FILE")); path != "" {
		var err error
		if trusted, err = zkconn.ReadCAs(path); err != nil {
			return nil, Usage(err)
		}
	}
	if client.Token = strings.TrimSpace(client.Token); strings.ContainsFunc(client.Token, unicode.IsControl) {
		return nil, usagef("the token holds a line break or another control character")
	}
	client.HTTP = &http.Client{
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: 5 * time.Second}).DialContext,
			TLSClientConfig:       &tls.Config{RootCAs: trusted},
			TLSHandshakeTimeout:   10 * time.Second,
			ResponseHeaderTimeout: 2 * time.Minute,
		},
		// Following a redirect would turn a write into a read that seems to succeed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return client, nil
}
