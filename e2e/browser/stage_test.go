package browser

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/zkconn"
)

// An order is one request of frontend/tests/support/site.ts, which says what each means.
type order struct {
	Do, Scope, Text string
	Args            []string
	Count           int
}

// A stage is the installation of one browser test.
type stage struct {
	t         *testing.T
	site      *rig.Site
	server    *rig.Server
	zooKeeper *testenv.ZooKeeper
	provider  *mockoidc.MockOIDC
	fleet     map[string]member // by instance id
}

func (s *stage) carryOut(o order) any {
	switch o.Do {
	case "install":
		return s.install(o.Text, o.Args)
	case "run":
		return s.site.Must(o.Args...)
	case "publish":
		s.site.Publish(o.Scope, o.Args[0], o.Text, o.Args[1:]...)
	case "startAgent":
		return s.site.StartAgent(o.Scope, o.Args...).Dir
	case "startService":
		return s.site.StartService(o.Scope, o.Args...).URL
	case "startFleet":
		s.startFleet(o.Scope, o.Count)
	case "startTraffic":
		s.startTraffic()
	case "crash":
		s.fleet[o.Args[0]].client.CloseWithError(errors.New(o.Text))
	case "report":
		s.report(o.Scope, o.Count)
	case "signOnNext":
		s.signOnNext(o.Text, o.Args)
	case "paste":
		return s.paste(o.Text)
	case "zip":
		return s.zip(o.Args)
	case "program":
		return testenv.Program(s.t, o.Text)
	case "readZnode":
		return s.readZnode(o.Text)
	case "holdZnode":
		conn := s.connect()
		conn.Go(func(ctx context.Context) { conn.Hold(ctx, s.site.Prefix+o.Args[0], []byte(o.Text), func(error) {}) })
	case "stopZooKeeper":
		s.zooKeeper.Stop()
	case "setReadOnly":
		s.setReadOnly(o.Text == "on")
	case "stopServer":
		s.server.Stop()
	case "startServer":
		s.server.Start()
	case "fail":
		s.t.Error("failed in the browser")
	default:
		s.t.Fatalf("unknown order %q", o.Do)
	}
	return nil
}

// setReadOnly returns once the server knows: the switch ends its connections, and a page that loads just then fails.
func (s *stage) setReadOnly(on bool) {
	testenv.SetReadOnly(s.t, s.site.Database, on)
	testenv.Eventually(s.t, "the server to know the database's state", func() bool {
		status, err := adminapi.GetStatus.Call(s.t.Context(), s.site.Admin(), adminapi.None{})
		return err == nil && (status.Database.State == "read-only") == on
	})
}

func (s *stage) install(kind string, flags []string) map[string]string {
	switch kind {
	case "embedded", "company":
		s.site = rig.Embedded(s.t)
	case "production":
		s.site = rig.Production(s.t)
	case "ownZooKeeper":
		s.site, s.zooKeeper = rig.Postgres(s.t), testenv.StartZooKeeper(s.t)
		s.site.ZooKeeper, s.site.Prefix = s.zooKeeper.Addr, "/disconf"
	default:
		s.t.Fatalf("unknown kind of installation %q", kind)
	}
	s.site.Flags = flags
	site := map[string]string{"password": s.site.AdminPassword, "token": s.site.AdminToken}
	if kind == "company" {
		site["url"] = s.startInCompany()
	} else {
		s.server = s.site.StartServer()
		site["url"] = s.server.URL
	}
	return site
}

// paste runs a script in an empty folder, with the agent on the PATH, and returns the folder.
func (s *stage) paste(script string) string {
	path := filepath.Dir(testenv.Build(s.t, rig.RollcallAgent)) + string(os.PathListSeparator) + os.Getenv("PATH")
	cmd := rig.Command(s.t, "sh", []string{"PATH=" + path}, "-c", script)
	rig.Start(s.t, cmd)
	return cmd.Dir
}

func (s *stage) zip(namesAndTexts []string) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for pair := range slices.Chunk(namesAndTexts, 2) {
		file, err := archive.Create(pair[0])
		must(s.t, err)
		_, err = file.Write([]byte(pair[1]))
		must(s.t, err)
	}
	must(s.t, archive.Close())
	return packed.Bytes()
}

// connect opens a ZooKeeper session that ends with the test.
func (s *stage) connect() *zkconn.Conn {
	conn := zkconn.Open(zkconn.Options{Servers: []string{s.site.ZooKeeper}, SessionTimeout: 3 * time.Second, Logger: slog.New(slog.DiscardHandler)})
	s.t.Cleanup(conn.Close)
	return conn
}

func (s *stage) readZnode(belowPrefix string) string {
	conn := s.connect()
	var data []byte
	testenv.Eventually(s.t, "the znode "+belowPrefix, func() bool {
		var err error
		data, _, err = conn.Get(s.t.Context(), s.site.Prefix+belowPrefix)
		return err == nil
	})
	return string(data)
}
