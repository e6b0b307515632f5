package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// The first block is the demo, which has a test of its own, and this suite. Only the port is changed.
func TestTheCommandsOfTheReadmeWork(t *testing.T) {
	t.Parallel()
	testenv.DependOn(t, "./cmd/...")
	root, address, dir := testenv.ModuleRoot(t), unusedAddress(t), t.TempDir()
	var blocks []string
	for _, match := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readFile(t, filepath.Join(root, "README.md")), -1) {
		blocks = append(blocks, strings.ReplaceAll(match[1], "127.0.0.1:8080", address))
	}
	equal(t, "the number of blocks", len(blocks), 5)
	install, serve, _ := strings.Cut(blocks[1], "\n")
	installer := exec.Command("sh", "-ec", install)
	installer.Dir, installer.Env = root, append(os.Environ(), "GOBIN="+dir, "CGO_ENABLED=0")
	if output, err := installer.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", install, err, output)
	}
	shell := func(script, input string) *rig.Process {
		env := []string{"PATH=" + dir + ":" + os.Getenv("PATH"), "HOME=" + dir, "XDG_CONFIG_HOME=" + filepath.Join(dir, ".config"), "ROLLCALL_LISTEN=" + address, "ROLLCALL_SERVER=http://" + address}
		cmd := rig.Command(t, "sh", env, "-ec", script)
		cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
		return rig.Start(t, cmd)
	}
	server := shell("exec "+serve, "")
	server.AwaitLog("listening")
	shell(blocks[2], server.AwaitLog(`Password: (\S+)\n`)[1]).Wait().Want(0)
	shell("exec "+blocks[3], "")
	testenv.Eventually(t, "the agent to report", func() bool {
		return strings.Contains(shell("rollcall status shop/prod", "").Wait().Stdout, "1 of 1 applied")
	})
	shell(blocks[4], "").Wait().Want(0, "1 of 1 applied")
	equal(t, "the agent's file", readFile(t, filepath.Join(dir, "conf", limits)), "pool.max=20\n")
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	root := testenv.ModuleRoot(t)
	top, _ := filepath.Glob(filepath.Join(root, "*.md"))
	below, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	notInAnchor := regexp.MustCompile(`[^\w -]`)
	for _, page := range append(top, below...) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(prose(readFile(t, page)), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			found := err == nil && link[2] == ""
			if err == nil && !found {
				for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(prose(readFile(t, target)), -1) {
					found = found || strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(heading[1], "")), " ", "-") == link[2]
				}
			}
			if !found {
				t.Errorf("%s: %s leads nowhere", filepath.Base(page), link[0][1:])
			}
		}
	}
}

func prose(page string) string {
	return regexp.MustCompile("(?s)```.*?```|`[^`\n]*\\]\\([^`\n]*`").ReplaceAllString(page, "")
}
