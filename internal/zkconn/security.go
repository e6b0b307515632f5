package zkconn

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/settings"
)

const maxPEMSize = 4 << 20

// Security is how a program is told to secure its connection. Any of the files turns TLS on.
type Security struct {
	TLS                       bool
	CAFile, CertFile, KeyFile string
}

// AddFlags defines --zookeeper-tls and the flags for its files. The credentials are secret, and have no flag.
func (s *Security) AddFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&s.TLS, "zookeeper-tls", false, "connect to ZooKeeper with TLS; implied by the next three")
	flags.StringVar(&s.CAFile, "zookeeper-ca-file", "", "PEM `FILE` of the CAs to trust for ZooKeeper, instead of the system's")
	flags.StringVar(&s.CertFile, "zookeeper-cert-file", "", "PEM `FILE` of a client certificate for ZooKeeper")
	flags.StringVar(&s.KeyFile, "zookeeper-key-file", "", "PEM `FILE` of that certificate's key (default: the certificate's file)")
}

// Options returns options with only Auth and TLS set. Auth comes from ROLLCALL_ZOOKEEPER_AUTH or ROLLCALL_ZOOKEEPER_AUTH_FILE.
func (s Security) Options() (Options, error) { return s.options("", nil) }

// Secured is [Security.Options] for a library, which has no flags: the variables supply whichever of auth and config is not given.
func Secured(auth string, config *tls.Config) (Options, error) {
	var s Security
	if config == nil {
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		s.AddFlags(flags)
		if err := settings.FromEnvironment(flags); err != nil {
			return Options{}, err
		}
	}
	return s.options(auth, config)
}

func (s Security) options(auth string, config *tls.Config) (_ Options, err error) {
	if auth == "" {
		if auth, err = settings.Secret("zookeeper-auth"); err != nil {
			return Options{}, err
		}
	}
	// ZooKeeper takes anything for credentials, and a fault would show only later, as a refused write.
	user, password, _ := strings.Cut(auth, ":")
	if auth != "" && (user == "" || password == "" || strings.ContainsAny(auth, "\r\n")) {
		return Options{}, errors.New("the credentials for ZooKeeper (ROLLCALL_ZOOKEEPER_AUTH) must be one line of the form USER:PASSWORD")
	}
	if config == nil && s != (Security{}) {
		config, err = s.tlsConfig()
	}
	return Options{Auth: auth, TLS: config}, err
}

func (s Security) tlsConfig() (_ *tls.Config, err error) {
	config := &tls.Config{}
	if s.CAFile != "" {
		if config.RootCAs, err = ReadCAs(s.CAFile); err != nil {
			return nil, fmt.Errorf("ZooKeeper's CA file: %w", err)
		}
	}
	if s.CertFile == "" {
		if s.KeyFile != "" {
			return nil, errors.New("ZooKeeper's key file is given without its certificate file")
		}
		return config, nil
	}
	// The files are read for each connection, so that a renewed certificate needs no restart.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return ReadKeyPair(s.CertFile, s.KeyFile) }
	if _, err := ReadKeyPair(s.CertFile, s.KeyFile); err != nil {
		return nil, fmt.Errorf("the client certificate for ZooKeeper: %w", err)
	}
	return config, nil
}

// ReadKeyPair reads a certificate chain and its key, which is in the same file if keyFile is empty.
func ReadKeyPair(certFile, keyFile string) (*tls.Certificate, error) {
	chain, err := readPEM(certFile)
	key := chain
	if err == nil && keyFile != "" {
		key, err = readPEM(keyFile)
	}
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	return &pair, err
}

// ReadCAs reads a PEM file of certificates to trust.
func ReadCAs(path string) (*x509.CertPool, error) {
	content, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(content) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form, which starts with -----BEGIN CERTIFICATE-----", path)
	}
	return pool, nil
}

// readPEM drops byte order marks, behind which a block would be skipped in silence. Files that were joined have several.
func readPEM(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxPEMSize+1))
	if len(content) > maxPEMSize {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, maxPEMSize>>20)
	}
	return []byte(strings.ReplaceAll(string(content), "\ufeff", "")), err
}
