package web

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/api"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/probation"
	"github.com/rollcall-config/rollcall/web/internal/sso"
)

// Settings configure a server. Each zero value stands for the default of `rollcall serve`.
type Settings struct {
	// Listen is a HOST:PORT. Port 0 takes a free one.
	Listen string
	// DataDir holds the embedded store and its master key. It is not used with Database.
	DataDir string
	// Database is a PostgreSQL URL. DatabasePassword replaces the password in it.
	Database, DatabasePassword string
	// ZooKeeper is "HOST:PORT,…". ZooKeeperAdvertise is the same as instances reach it, if that differs.
	ZooKeeper, ZooKeeperAdvertise, ZooKeeperPrefix string
	// ZooKeeperRoot holds services, elections and locks.
	ZooKeeperRoot string
	// ZooKeeperAuth is USER:PASSWORD, with which the mirror is guarded. ZooKeeperTLS is nil for plain TCP.
	// Where either is missing, the ROLLCALL_ZOOKEEPER_* variables give it.
	ZooKeeperAuth string
	ZooKeeperTLS  *tls.Config
	// PublicURL is where browsers reach the server. Its path, if any, is a prefix under which every route is served too.
	PublicURL string
	// TLSCertFile and TLSKeyFile are PEM files, which are read again when they change.
	TLSCertFile, TLSKeyFile string
	// TrustedProxies are the addresses and ranges whose X-Forwarded-For is believed.
	TrustedProxies []string
	// OIDCIssuer turns single sign-on on. OIDCScopes are asked for besides "openid".
	OIDCIssuer, OIDCClientID, OIDCClientSecret, OIDCNameClaim, OIDCGroupsClaim string
	OIDCScopes                                                                 []string
	// OIDCDomains limits single sign-on to the addresses of these domains.
	OIDCDomains []string
	// SMTP is a URL such as smtp://USER@HOST:587. SMTPPassword replaces the password in it.
	SMTP, SMTPPassword, MailFrom string
	// AdminToken is accepted for as long as it is set. AdminPassword becomes that of the user "admin".
	AdminToken, AdminPassword string
	// MasterKey is 32 bytes in base64 or hexadecimal. The embedded store makes one if it has none.
	MasterKey string
	// An instance is gone after two of Heartbeat without a report, and has died Grace after that.
	Heartbeat, Grace time.Duration
	// LagAfter is how long an instance may stay pending before it is flagged.
	LagAfter time.Duration
	// Probation is how long a release is watched, unless it or its plan says otherwise. It is 10 minutes if nil.
	Probation *time.Duration
	// MaxInstances bounds the instances of one token on this replica.
	MaxInstances int
	// DisconfListen and SpringListen are addresses that serve one protocol at the root, over TLS if they start with https://.
	// ApolloListen holds an ENV=ADDRESS for each env.
	DisconfListen, SpringListen string
	ApolloListen                []string
	// NacosListen is such an address too. The port 1000 above it is served alike.
	NacosListen string
	// AnonymousFrom are the addresses and ranges that may read AnonymousScopes on those listeners without a token.
	AnonymousFrom, AnonymousScopes []string
	// Logger is slog's default if nil.
	Logger *slog.Logger
	// Notices gets what must not be logged: the admin's password, if the first start makes one. It is stderr if nil.
	Notices io.Writer
}

func (s Settings) withDefaults() Settings {
	s.Listen = cmp.Or(s.Listen, "127.0.0.1:8080")
	s.DataDir = cmp.Or(s.DataDir, "rollcall-data")
	s.ZooKeeperPrefix = cmp.Or(s.ZooKeeperPrefix, "/disconf")
	s.ZooKeeperAdvertise = cmp.Or(s.ZooKeeperAdvertise, s.ZooKeeper)
	s.ZooKeeperRoot = cmp.Or(s.ZooKeeperRoot, recipe.DefaultRoot)
	s.OIDCNameClaim, s.OIDCGroupsClaim = cmp.Or(s.OIDCNameClaim, "email"), cmp.Or(s.OIDCGroupsClaim, "groups")
	if s.OIDCScopes == nil {
		s.OIDCScopes = []string{"profile", "email"}
	}
	s.Heartbeat = cmp.Or(s.Heartbeat, 10*time.Second)
	s.Grace = cmp.Or(s.Grace, 10*time.Second)
	s.LagAfter = cmp.Or(s.LagAfter, time.Minute)
	s.Probation = cmp.Or(s.Probation, new(probation.DefaultLength))
	s.MaxInstances = cmp.Or(s.MaxInstances, 50000)
	s.Logger = cmp.Or(s.Logger, slog.Default())
	s.Notices = cmp.Or[io.Writer](s.Notices, os.Stderr)
	return s
}

func (s Settings) check() error {
	switch {
	case s.AdminToken != "" && len(s.AdminToken) < access.MinAdminTokenLength:
		return fmt.Errorf("ROLLCALL_ADMIN_TOKEN must have at least %d characters", access.MinAdminTokenLength)
	case s.AdminPassword != "" && utf8.RuneCountInString(s.AdminPassword) < access.MinPasswordLength:
		return fmt.Errorf("ROLLCALL_ADMIN_PASSWORD must have at least %d characters", access.MinPasswordLength)
	case s.Heartbeat < 100*time.Millisecond:
		return errors.New("--heartbeat must be at least 100ms")
	case s.Grace < 0 || s.LagAfter < 0 || s.MaxInstances < 0:
		return errors.New("--grace, --lag-after and --max-instances cannot be negative")
	case *s.Probation < 0 || *s.Probation > probation.MaxLength:
		return errors.New("--probation is from 0s to 168h")
	case s.ZooKeeper == "" && s.ZooKeeperAdvertise != "":
		return errors.New("--zookeeper-advertise needs --zookeeper")
	case (s.TLSCertFile == "") != (s.TLSKeyFile == ""):
		return errors.New("--tls-cert-file and --tls-key-file go together")
	case s.PublicURL != "" && !publicURL.MatchString(s.PublicURL):
		return errors.New("--public-url is like https://config.example.com or https://example.com/rollcall")
	case s.OIDCIssuer != "" && (s.OIDCClientID == "" || s.PublicURL == ""):
		return errors.New("--oidc-issuer needs --oidc-client-id and --public-url")
	case s.OIDCIssuer == "" && len(s.OIDCDomains) > 0:
		return errors.New("--oidc-domains needs --oidc-issuer")
	}
	if err := sso.CheckDomains(s.OIDCDomains); err != nil {
		return err
	}
	if first, _, _ := strings.Cut(strings.TrimPrefix(s.public().Path, "/"), "/"); first == "api" || first == "client" || first == "assets" || foreignPath(first) {
		return fmt.Errorf("the path of --public-url cannot start with /%s, as routes do", first)
	}
	if err := s.checkForeign(); err != nil {
		return err
	}
	for _, proxy := range s.TrustedProxies {
		_, notAddress := netip.ParseAddr(proxy)
		if _, notRange := netip.ParsePrefix(proxy); notAddress != nil && notRange != nil {
			return fmt.Errorf("--trusted-proxies takes addresses and ranges such as 10.0.0.0/8, not %.80q", proxy)
		}
	}
	if _, err := s.mailer(); err != nil || s.ZooKeeper == "" {
		return err
	}
	if strings.HasPrefix(s.ZooKeeperRoot+"/", s.ZooKeeperPrefix+"/") || strings.HasPrefix(s.ZooKeeperPrefix, s.ZooKeeperRoot+"/") {
		return errors.New("--zookeeper-root and --zookeeper-prefix must be separate trees")
	}
	_, badServers := s.zooKeeperOptions()
	_, badAdvertised := zkconn.ParseServers(s.ZooKeeperAdvertise)
	return cmp.Or(badServers, badAdvertised, zkconn.CheckPrefix(s.ZooKeeperPrefix), zkconn.CheckPrefix(s.ZooKeeperRoot))
}

var publicURL = regexp.MustCompile(`^https?://[\w.:\[\]-]+(/[\w~-][\w.~-]*)*/?$`)

// public is empty without a PublicURL.
func (s Settings) public() url.URL {
	parsed, err := url.Parse(strings.TrimSuffix(s.PublicURL, "/"))
	if err != nil {
		return url.URL{}
	}
	return *parsed
}

func (s Settings) scheme() string {
	if s.TLSCertFile != "" {
		return "https"
	}
	return "http"
}

func (s Settings) zooKeeperOptions() (zkconn.Options, error) {
	options, err := zkconn.Secured(s.ZooKeeperAuth, s.ZooKeeperTLS)
	if err == nil {
		options.Servers, err = zkconn.ParseServers(s.ZooKeeper)
	}
	options.Logger = s.Logger
	return options, err
}

// mailer is nil without SMTP.
func (s Settings) mailer() (*notify.Mailer, error) {
	if s.SMTP == "" {
		return nil, nil
	}
	return notify.NewMailer(s.SMTP, s.SMTPPassword, s.MailFrom)
}

// provider is nil without single sign-on.
func (s Settings) provider() *sso.Provider {
	if s.OIDCIssuer == "" {
		return nil
	}
	return sso.New(sso.Settings{
		Issuer: s.OIDCIssuer, ClientID: s.OIDCClientID, ClientSecret: s.OIDCClientSecret, Scopes: s.OIDCScopes,
		NameClaim: s.OIDCNameClaim, GroupsClaim: s.OIDCGroupsClaim, Domains: s.OIDCDomains,
	}, s.redirectURI(), s.Logger)
}

func (s Settings) redirectURI() string {
	return strings.TrimSuffix(s.PublicURL, "/") + api.SSOCallbackPath
}
