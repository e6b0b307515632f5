package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// sourcesTemplate lists the folder and the embedded files of each package of this module, one a line.
const sourcesTemplate = `{{if and .Module .Module.Main}}{{.Module.GoMod}}
{{.Dir}}
{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{end}}`

// DependOn makes Go's test cache run the tests again when these packages, or those that they import, change.
// The cache sees the files that a test opens, but not those that a `go` command which it starts does.
// Paths are relative to the module's root.
func DependOn(t testing.TB, packages ...string) {
	t.Helper()
	if err := openSources(ModuleRoot(t), packages...); err != nil {
		t.Fatal(err)
	}
}

func openSources(root string, packages ...string) error {
	cmd := exec.Command("go", append([]string{"list", "-buildvcs=false", "-deps", "-f", sourcesTemplate}, packages...)...)
	cmd.Dir, cmd.Stderr = root, os.Stderr
	paths, err := cmd.Output()
	if err != nil {
		return err
	}
	for path := range strings.Lines(string(paths)) {
		// To the cache, an open folder stands for the sizes and times of all files in it.
		file, err := os.Open(strings.TrimSuffix(path, "\n"))
		if err != nil {
			return err
		}
		file.Close()
	}
	return nil
}
