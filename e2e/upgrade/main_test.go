package upgrade

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// today is the value of [rig.Site.Programs] for this checkout's programs.
const today = ""

// released is the folder of the released programs. Without one it skips the test.
func released(t *testing.T) string {
	t.Helper()
	folder := os.Getenv("ROLLCALL_TEST_RELEASED")
	if folder == "" {
		t.Skip("ROLLCALL_TEST_RELEASED is not set: run `make test-upgrade`")
	}
	return folder
}

// prepare has a site run these programs. Its heartbeat outlasts a test, so that a fake instance never seems to die.
func prepare(site *rig.Site, programs string) *rig.Site {
	site.Programs, site.Flags = programs, []string{"--heartbeat", "1h"}
	if site.MasterKey == "" {
		site.MasterKey = rig.NewMasterKey()
	}
	return site
}

// restore fills an empty site from a backup of another, whose key and admin it takes over.
func restore(t *testing.T, site, from *rig.Site, backup string) {
	t.Helper()
	site.MasterKey, site.AdminToken, site.AdminPassword = from.MasterKey, from.AdminToken, from.AdminPassword
	rig.Start(t, site.HostCommand("restore", backup)).Wait().Want(0)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}
