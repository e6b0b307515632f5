//go:build linux

package soak

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

// Go reads the clock without libc, so nothing can be preloaded to move it. The long run builds its server over a
// copy of package time in which Now adds some seconds to the wall time, and leaves the monotonic time alone.
const (
	offsetVariable = "SOAK_CLOCK_OFFSET"
	readsTheClock  = "func Now() Time {\n\tsec, nsec, mono := runtimeNow()\n"
	offsetSource   = `package time

import (
	"syscall"
	"unsafe"
)

var wallOffset = func() *int64 {
	path, found := syscall.Getenv("` + offsetVariable + `")
	if !found {
		return new(int64)
	}
	fd, err := syscall.Open(path, syscall.O_RDONLY, 0)
	if err != nil {
		panic(err)
	}
	defer syscall.Close(fd)
	shared, err := syscall.Mmap(fd, 0, 8, syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		panic(err)
	}
	return (*int64)(unsafe.Pointer(&shared[0]))
}()
`
)

// programsWithMovableClock returns a folder for [rig.Site.Programs]. Its agent is the usual one.
func programsWithMovableClock(t *testing.T) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	must(t, err)
	source := filepath.Join(strings.TrimSpace(string(root)), "src", "time")
	original, err := os.ReadFile(filepath.Join(source, "time.go"))
	must(t, err)
	if !bytes.Contains(original, []byte(readsTheClock)) {
		t.Fatalf("time.Now of this version of Go does not begin with %q", readsTheClock)
	}
	dir := rig.Folder(t, map[string]string{
		"time.go":        strings.Replace(string(original), readsTheClock, readsTheClock+"\tsec += *wallOffset\n", 1),
		"wall_offset.go": offsetSource,
	})
	replace := map[string]string{}
	for _, name := range []string{"time.go", "wall_offset.go"} {
		replace[filepath.Join(source, name)] = filepath.Join(dir, name)
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replace}) // plain data always encodes
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	build := exec.Command("go", "build", "-buildvcs=false",
		"-overlay", filepath.Join(dir, "overlay.json"), "-o", filepath.Join(dir, "rollcall"), rig.Rollcall)
	build.Dir, build.Env = testenv.ModuleRoot(t), append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building the server with a movable clock: %v\n%s", err, output)
	}
	must(t, os.Symlink(testenv.Build(t, rig.RollcallAgent), filepath.Join(dir, "rollcall-agent")))
	return dir
}

// wallClock is the file that holds a replica's offset, in seconds.
type wallClock struct {
	t    *testing.T
	file *os.File
}

func newWallClock(t *testing.T) wallClock {
	file, err := os.Create(filepath.Join(t.TempDir(), "offset"))
	must(t, err)
	t.Cleanup(func() { file.Close() })
	c := wallClock{t, file}
	c.set(0)
	return c
}

func (c wallClock) variable() string { return offsetVariable + "=" + c.file.Name() }

func (c wallClock) set(offset time.Duration) {
	_, err := c.file.WriteAt(binary.NativeEndian.AppendUint64(nil, uint64(offset/time.Second)), 0)
	must(c.t, err)
}

// clockFaults leave a clock wrong until the episode is over, so that clients have to converge in spite of it.
func (w *world) clockFaults() (faults []fault) {
	const day = 24 * time.Hour
	for _, r := range w.replicas {
		for _, by := range []time.Duration{3 * time.Minute, 2 * time.Hour, 9 * day} {
			for kind, offset := range map[string]time.Duration{"clock forwards": by, "clock backwards": -by} {
				faults = append(faults, fault{
					kind: kind, target: "clock of " + r.name, detail: r.name + " by " + by.String(), turn: first,
					inject: func() func() {
						r.clock.set(offset)
						w.awaitClock(r, offset)
						return w.outlasting(func() { r.clock.set(0) })
					},
				})
			}
		}
	}
	return faults
}

// awaitClock sees in the header Date that the fault has struck.
func (w *world) awaitClock(r *replica, offset time.Duration) {
	testenv.Eventually(w.t, "the clock of "+r.name+" to jump", func() bool {
		date, err := time.Parse(time.RFC1123, rig.Get(r.URL+"/healthz", "").Header.Get("Date"))
		return err == nil && (time.Until(date)-offset).Abs() < time.Minute
	})
}
