package web

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"time"

	"github.com/rollcall-config/rollcall/internal/zkconn"
	"github.com/rollcall-config/rollcall/web/internal/access"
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
	// AdminToken is accepted for as long as it is set. AdminPassword becomes that of the user "admin".
	AdminToken, AdminPassword string
	// MasterKey is 32 bytes in base64 or hexadecimal. The embedded store makes one if it has none.
	MasterKey string
	// An instance is gone after two of Heartbeat without a report, and has died Grace after that.
	Heartbeat, Grace time.Duration
	// LagAfter is how long an instance may stay pending before it is flagged.
	LagAfter time.Duration
	// MaxInstances bounds the instances of one token on this replica.
	MaxInstances int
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
	s.Heartbeat = cmp.Or(s.Heartbeat, 10*time.Second)
	s.Grace = cmp.Or(s.Grace, 10*time.Second)
	s.LagAfter = cmp.Or(s.LagAfter, time.Minute)
	s.MaxInstances = cmp.Or(s.MaxInstances, 50000)
	s.Logger = cmp.Or(s.Logger, slog.Default())
	s.Notices = cmp.Or[io.Writer](s.Notices, os.Stderr)
	return s
}

func (s Settings) check() error {
	switch {
	case s.AdminToken != "" && len(s.AdminToken) < access.MinAdminTokenLength:
		return fmt.Errorf("ROLLCALL_ADMIN_TOKEN must have at least %d characters", access.MinAdminTokenLength)
	case s.Heartbeat < 100*time.Millisecond:
		return errors.New("--heartbeat must be at least 100ms")
	case s.Grace < 0 || s.LagAfter < 0 || s.MaxInstances < 0:
		return errors.New("--grace, --lag-after and --max-instances cannot be negative")
	case s.ZooKeeper == "" && s.ZooKeeperAdvertise != "":
		return errors.New("--zookeeper-advertise needs --zookeeper")
	case s.ZooKeeper == "":
		return nil
	}
	for _, list := range []string{s.ZooKeeper, s.ZooKeeperAdvertise} {
		if _, err := zkconn.ParseServers(list); err != nil {
			return err
		}
	}
	return zkconn.CheckPrefix(s.ZooKeeperPrefix)
}
