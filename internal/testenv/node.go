package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// NodeScript returns the path of a script of this module, such as "e2e/testdata/clients/apollo.js", whose npm packages are installed.
func NodeScript(t testing.TB, script string) string {
	t.Helper()
	skipIfShort(t, script)
	path := filepath.Join(ModuleRoot(t), script)
	if _, err := os.Stat(filepath.Join(filepath.Dir(path), "node_modules", ".package-lock.json")); err != nil {
		missing(t, filepath.Dir(script)+"/node_modules")
	}
	return path
}
