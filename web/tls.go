package web

import (
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// rereadCertificate is how soon a renewed certificate is served.
const rereadCertificate = time.Second

// serverTLS is nil for plain HTTP.
func (s Settings) serverTLS() (*tls.Config, error) {
	if s.TLSCertFile == "" {
		return nil, nil
	}
	current, err := zkconn.ReadKeyPair(s.TLSCertFile, s.TLSKeyFile)
	if err != nil {
		return nil, fmt.Errorf("the certificate of --tls-cert-file and --tls-key-file: %w", err)
	}
	var mu sync.Mutex
	read := time.Now()
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) > rereadCertificate {
			read = time.Now()
			// Between the writing of the two files they do not match, and the old pair stays.
			if next, err := zkconn.ReadKeyPair(s.TLSCertFile, s.TLSKeyFile); err == nil {
				current = next
			}
		}
		return current, nil
	}}, nil
}
