package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestEverythingWorksUnderAPrefixBehindNginx(t *testing.T) {
	t.Parallel()
	site, address := rig.Embedded(t), unusedAddress(t)
	public := "http://" + address + "/rollcall"
	// With so rare a heartbeat, a stream that nginx buffered would bring nothing.
	server := site.StartServer("--public-url", public, "--trusted-proxies", "127.0.0.1", "--heartbeat", "1h")
	dir := rig.Folder(t, files{"nginx.conf": fmt.Sprintf(`pid nginx.pid; daemon off; master_process off; events {}
		http {
			access_log off;
			client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
			upstream rollcall { server %s; }
			server { listen %s; include %s; }
		}`, strings.TrimPrefix(server.URL, "http://"), address, filepath.Join(testenv.ModuleRoot(t), "deploy/nginx/rollcall.conf"))})
	rig.Start(t, exec.Command(testenv.Program(t, "nginx"), "-e", "stderr", "-p", dir, "-c", "nginx.conf"))
	testenv.Eventually(t, "nginx to start", func() bool { return rig.Get(public+"/readyz", "").Status == http.StatusOK })

	contains(t, rig.Get(public+"/scopes/"+shop, "").Body, `<base href="/rollcall/">`)
	equal(t, "the status of a path that is no page", rig.Get(public+"/health", "").Status, http.StatusNotFound)
	login := site.AdminCommand("login", "--print", "--server", public)
	login.Stdin = strings.NewReader(site.AdminPassword)
	token := strings.TrimSpace(rig.Start(t, login).Wait().Want(0).Stdout)
	site.Publish(shop, limits, "pool.max=5", "--server", public, "--token", token)
	agent := site.StartAgent(shop, "--server", public)
	awaitWatch(site, "stream", 1)
	site.Must("set", shop, limits, "pool.max", "6", "--wait", "--server", public)
	equal(t, "the agent's file", agent.File(limits), "pool.max=6")
	contains(t, rig.Get(public+"/metrics", token).Body, "rollcall_sockets 1\n")
	equal(t, "the length of nginx's request id", len(rig.JSON[adminapi.AuditList](site, "audit").Records[0].RequestID), 32)
}

func TestClientsTrustTheServersCertificateOnlyThroughItsCAAndARenewalNeedsNoRestart(t *testing.T) {
	t.Parallel()
	site, address, first, second := rig.Embedded(t), unusedAddress(t), testenv.NewCertificates(t), testenv.NewCertificates(t)
	server := rig.Start(t, site.HostCommand("serve", "--listen", address, "--tls-cert-file", first.CertFile, "--tls-key-file", first.KeyFile))
	server.AwaitLog("listening")
	command := func(program, ca string, args ...string) *rig.Process {
		return rig.Start(t, rig.Command(t, testenv.Build(t, program), []string{"ROLLCALL_SERVER=https://" + address, "ROLLCALL_TOKEN=" + site.AdminToken, "ROLLCALL_CA_FILE=" + ca}, args...))
	}
	command(rig.Rollcall, "", "whoami").Wait().Want(1, "--ca-file")
	dir := rig.Folder(t, files{"a.txt": "1"})
	command(rig.Rollcall, first.CAFile, "publish", shop, dir, "--create").Wait().Want(0)
	command(rig.RollcallAgent, first.CAFile, "--scope", shop, "--dir", filepath.Join(dir, "out")).AwaitLog("changed files")
	testenv.Eventually(t, "the agent to report", func() bool {
		return strings.Contains(command(rig.Rollcall, first.CAFile, "status", shop).Wait().Stdout, "1 of 1 applied")
	})
	command(rig.Rollcall, first.CAFile, "publish", shop, "--item", "a=1", "--wait").Wait().Want(0, "1 of 1 applied")

	must(t, os.Rename(second.CertFile, first.CertFile))
	must(t, os.Rename(second.KeyFile, first.KeyFile))
	testenv.Eventually(t, "the new certificate", func() bool { return command(rig.Rollcall, second.CAFile, "whoami").Wait().Code == 0 })
}

func TestRunningClientsConvergeOnATrialRestoredIntoProduction(t *testing.T) {
	t.Parallel()
	site, path := rig.Embedded(t), filepath.Join(t.TempDir(), "backup")
	server := site.StartServer()
	site.Publish(shop, limits, "pool.max=5\nkey=${rollcall:key}", "--secret", "key=opensesame")
	agent, service := site.StartAgent(shop), site.StartService(shop)
	site.Must("backup", path)
	site.Must("set", shop, limits, "pool.max", "6")
	site.AwaitApplied(shop, 2, 2)
	server.Stop()

	site.MasterKey, site.DataDir, site.Database = readFile(t, filepath.Join(site.DataDir, "master.key")), "", testenv.Postgres(t)
	site.ZooKeeper, site.Prefix = testenv.SharedZooKeeper(t)
	rig.Start(t, site.HostCommand("restore", path)).Wait().Want(0, "releases: 1")
	rig.Start(t, site.HostCommand("doctor", "--listen", "127.0.0.1:0")).Wait().Want(0)
	server.Start()
	agent.AwaitFile(limits, "pool.max=5\nkey=opensesame")
	service.AwaitMaxConns(5)
	site.Must("set", shop, limits, "pool.max", "7") // another r2
	agent.AwaitFile(limits, "pool.max=7\nkey=opensesame")
	service.AwaitMaxConns(7)
}
