package config

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollcall-config/rollcall/internal/recipe"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// Registration lists an application among a service's providers.
type Registration struct{ Service, URL string }

func (c *Config) addZooKeeperFlags(flags *pflag.FlagSet) {
	define(flags, &c.ZooKeeper.Servers, "zookeeper", "", zkconn.ParseServers,
		"`HOST:PORT,...` for registration, providers, locks and elections (default: as the server advertises)")
	define(flags, &c.ZooKeeperRoot, "zookeeper-root", recipe.DefaultRoot, func(text string) (string, error) {
		return text, zkconn.CheckPrefix(text)
	}, "`PATH` of the znode below which those are kept")
	define(flags, &c.ZooKeeper.SessionTimeout, "zookeeper-timeout", "10s", func(text string) (time.Duration, error) {
		timeout, err := parseDuration(text)
		return timeout, cmp.Or(err, zkconn.CheckSessionTimeout(timeout))
	}, "`TIME` for which those outlast an agent that has fallen silent")
	c.security.AddFlags(flags)
}

// readTrust reads the files and the credentials that secure the agent's connections.
func (c *Config) readTrust() error {
	secured, err := c.security.Options()
	if err != nil {
		return err
	}
	c.ZooKeeper.Auth, c.ZooKeeper.TLS = secured.Auth, secured.TLS
	if c.caFile != "" {
		if c.RootCAs, err = zkconn.ReadCAs(c.caFile); err != nil {
			return fmt.Errorf("the server's CA file: %w", err)
		}
	}
	return nil
}

func (s *Scope) addCoordinationFlags(flags *pflag.FlagSet) {
	define(flags, &s.ReloadLock, "reload-lock", "", parseName, "`NAME` of a lock that lets one instance reload at a time")
	flags.StringArrayVar(&s.register, "register", nil, "`SERVICE=URL` to list among the providers while the application is healthy; repeatable")
	define(flags, &s.Election, "election", "", parseName, "`NAME` of an election that makes one instance the master")
	flags.StringVar(&s.RoleCommand, "role-command", "", "shell `COMMAND` to run when ROLLCALL_ROLE becomes master or standby")
}

func parseName(text string) (string, error) { return text, recipe.CheckName(text) }

func (s *Scope) checkCoordination(exec bool) error {
	for _, text := range s.register {
		service, url, found := strings.Cut(text, "=")
		if !found || strings.Contains(service, "://") {
			return errors.New("--register takes SERVICE=URL, such as shop=http://10.0.0.5:8080")
		}
		if err := recipe.CheckRegistration(service, url); err != nil {
			return fmt.Errorf("--register: %w", err)
		}
		s.Registrations = append(s.Registrations, Registration{service, url})
	}
	switch {
	case s.Registrations != nil && !exec && count(s.Health, s.HealthURL) == 0:
		return errors.New("--register needs --health or --health-url, or a dead application would stay listed")
	case s.ReloadLock != "" && !exec && count(s.Reload, s.ReloadURL, s.PIDFile) == 0:
		return errors.New("--reload-lock needs one of --reload, --reload-url and --reload-pid-file")
	case s.RoleCommand != "" && s.Election == "":
		return errors.New("--role-command needs --election")
	}
	return nil
}
