package testenv

import (
	"database/sql"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/rollcall-config/rollcall/internal/testbase"
)

var sharedMariaDB struct {
	once sync.Once
	port int
	err  error
}

// MariaDB returns the URL of a new empty database on the test binary's shared server, and a
// connection to it that takes several statements at once. The user root has no password.
func MariaDB(t testing.TB) (string, *sql.DB) {
	t.Helper()
	needMain(t)
	server, install, shared := Program(t, "mariadbd"), Program(t, "mariadb-install-db"), &sharedMariaDB
	if shared.once.Do(func() { shared.port, shared.err = startMariaDB(server, install) }); shared.err != nil {
		t.Fatal(shared.err)
	}
	name := fmt.Sprintf("test%d", databases.Add(1))
	admin := openMariaDB(shared.port, "")
	defer admin.Close()
	if _, err := admin.Exec("CREATE DATABASE " + name + " CHARACTER SET utf8"); err != nil {
		t.Fatal(err)
	}
	db := openMariaDB(shared.port, name)
	t.Cleanup(func() { db.Close() })
	return fmt.Sprintf("mysql://root@%s/%s", loopback(shared.port), name), db
}

func openMariaDB(port int, name string) *sql.DB {
	config := mysql.NewConfig()
	config.User, config.Net, config.Addr, config.DBName = "root", "tcp", loopback(port), name
	config.MultiStatements, config.Logger = true, &mysql.NopLogger{}
	connector, _ := mysql.NewConnector(config) // it checks only options that are not set here
	return sql.OpenDB(connector)
}

func startMariaDB(server, install string) (port int, err error) {
	dir, err := sharedDir("mariadb")
	if err != nil {
		return 0, err
	}
	port, err = testbase.FreePort()
	if err != nil {
		return 0, err
	}
	options := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "data"), "--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--innodb-flush-method=nosync", "--skip-name-resolve"}
	if os.Geteuid() == 0 {
		options = append(options, "--user=root")
	}
	if output, err := exec.Command(install, append(options, "--auth-root-authentication-method=normal", "--skip-test-db")...).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("mariadb-install-db: %w\n%s", err, output)
	}
	db := openMariaDB(port, "")
	defer db.Close()
	cmd := exec.Command(server, append(options, "--bind-address=127.0.0.1", "--port="+strconv.Itoa(port), "--socket="+filepath.Join(dir, "socket"))...)
	p, err := startProcess(cmd, syscall.SIGKILL, filepath.Join(dir, "log"), func() bool { return db.Ping() == nil })
	if err != nil {
		return 0, err
	}
	atExit(p.stop)
	return port, nil
}
