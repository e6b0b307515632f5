package sdk_test

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

const module = "github.com/rollcall-config/rollcall"

func goTool(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), append(env, "CGO_ENABLED=0", "GOWORK=off")...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(output)
}

func TestModuleOutsideTheCheckoutRunsTheExampleService(t *testing.T) {
	t.Parallel()
	testenv.DependOn(t, "./sdk/...")
	root, dir := testenv.ModuleRoot(t), t.TempDir()
	for _, name := range []string{"go.mod", "go.sum", "examples/service/main.go"} {
		content, err := os.ReadFile(filepath.Join(root, name))
		must(t, err)
		write(t, dir, filepath.Base(name), string(content))
	}
	// Starting from this module's requirements lets the build do without a network.
	goTool(t, dir, nil, "mod", "edit", "-module=shop.example/service", "-require="+module+"@v0.0.0", "-replace="+module+"="+root)
	goTool(t, dir, nil, "build", "-buildvcs=false", "-o", "service.exe", ".")
	packages := goTool(t, dir, nil, "list", "-deps", ".", module+"/sdk/sdktest")
	for _, unwanted := range []string{"gin-gonic", "gorm.io", "jackc", "sqlite", module + "/web"} {
		if strings.Contains(packages, unwanted) {
			t.Errorf("the SDK depends on %s", unwanted)
		}
	}

	server, options := serve(t, "pool.max=5\npool.timeout=2s")
	address := fmt.Sprintf("127.0.0.1:%d", testenv.FreePort(t))
	service := exec.CommandContext(t.Context(), filepath.Join(dir, "service.exe"), "--scope", options.Scope, "--listen", address, "--cache", options.CacheDir)
	service.Env, service.Stderr = []string{"ROLLCALL_SERVER=" + server.URL, "ROLLCALL_TOKEN=" + server.Token}, t.Output()
	must(t, service.Start())
	t.Cleanup(func() { _ = service.Wait() })
	awaitAnswer := func(want string) {
		testenv.Eventually(t, want, func() bool {
			response, err := http.Get("http://" + address)
			if err != nil {
				return false
			}
			defer response.Body.Close()
			body, _ := io.ReadAll(response.Body)
			return string(body) == want+"\n"
		})
	}
	awaitAnswer(`{"revision":1,"maxConns":5,"timeout":"2s"}`)
	server.Publish(shop, clienttest.File("limits.properties", "pool.max=6"))
	awaitAnswer(`{"revision":2,"maxConns":6,"timeout":"5s"}`)
}

func TestPublicPackagesLinkNoDatabaseAndNoTestServices(t *testing.T) {
	t.Parallel()
	testenv.DependOn(t, "./sdk/...")
	// Each stands for the packages below it too. A driver for database/sql imports it or database/sql/driver.
	unwanted := []string{
		"database/sql",
		"github.com/go-sql-driver",
		"github.com/jackc",
		"github.com/glebarez",
		"modernc.org",
		module + "/internal/testenv",
		module + "/internal/adminapi",
	}
	for _, public := range []string{module + "/sdk", module + "/sdk/sdktest", module + "/sdk/coord"} {
		for dependency := range strings.FieldsSeq(goTool(t, ".", nil, "list", "-deps", public)) {
			for _, root := range unwanted {
				if dependency == root || strings.HasPrefix(dependency, root+"/") {
					t.Errorf("%s depends on %s", public, dependency)
				}
			}
		}
	}
}

func TestBuildsForOtherSystems(t *testing.T) {
	if os.Getenv("ROLLCALL_TEST_REQUIRE") != "1" {
		t.Skip("the first run compiles the standard library for each system, so only ROLLCALL_TEST_REQUIRE=1 asks for it")
	}
	t.Parallel()
	const quickly = "-gcflags=all=-N -l -dwarf=false" // none of it is run
	goTool(t, ".", []string{"GOOS=linux"}, "build", "./...", "../agent/...")
	goTool(t, ".", []string{"GOOS=darwin", "GOARCH=arm64"}, "build", quickly, "./...", "../agent/...")
	goTool(t, ".", []string{"GOOS=windows", "GOARCH=amd64"}, "build", quickly, "./...")
}

func TestExportedAPINamesNoInternalType(t *testing.T) {
	t.Parallel()
	testenv.DependOn(t, "./sdk/...")
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(strings.TrimSpace(goTool(t, ".", nil, "list", "-export", "-f", "{{.Export}}", path)))
	})
	for _, path := range []string{module + "/sdk", module + "/sdk/sdktest", module + "/sdk/coord"} {
		pkg, err := packages.Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if !ast.IsExported(name) {
				continue
			}
			for _, object := range withMembers(pkg.Scope().Lookup(name)) {
				if object.Exported() && strings.Contains(object.Type().String(), "/internal/") {
					t.Errorf("%s: %s", name, object)
				}
			}
		}
	}
}

// withMembers adds a type's fields and methods.
func withMembers(object types.Object) []types.Object {
	objects := []types.Object{object}
	if named, ok := object.Type().(*types.Named); ok {
		for method := range named.Methods() {
			objects = append(objects, method)
		}
		if structure, ok := named.Underlying().(*types.Struct); ok {
			for field := range structure.Fields() {
				objects = append(objects, field)
			}
		}
	}
	return objects
}
