package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/testenv"
)

var (
	quick    = flag.Bool("quick", false, "take fewer samples")
	profiles = flag.String("profiles", "", "write a CPU profile of each fleet of clients into this folder")
)

const roleVariable = "BENCH_ROLE"

// roles start what a process of the benchmark does until it is stopped.
var roles = map[string]func(args []string) error{"etcd": serveEtcd, "floor": serveFloor, "fleet": runFleet}

var results = json.NewEncoder(os.Stdout)

func TestMain(m *testing.M) {
	flag.Parse()
	if role := os.Getenv(roleVariable); role != "" {
		if err := play(role, flag.Args()); err != nil {
			log.Fatal(err)
		}
		return
	}
	os.Stdout = os.Stderr // the testing package's own lines
	testenv.Main(m)
}

func play(role string, args []string) error {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM)
	if err := roles[role](args); err != nil {
		return err
	}
	fmt.Println("ready")
	if *profiles != "" && role == "fleet" {
		file, err := os.Create(filepath.Join(*profiles, strings.Join(args[:2], "-")+".pprof"))
		if err != nil {
			return err
		}
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	<-stop
	return nil
}

// startRole returns once the role is ready.
func startRole(b *testing.B, role string, env []string, args ...string) *rig.Process {
	b.Helper()
	self := must(os.Executable())(b)
	process := rig.Start(b, rig.Command(b, self, append(env, roleVariable+"="+role), append([]string{"-profiles=" + *profiles}, args...)...))
	process.AwaitOutput("ready")
	b.Cleanup(process.Stop)
	return process
}

func must[T any](value T, err error) func(*testing.B) T {
	return func(b *testing.B) T {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
		return value
	}
}

// result is one line of the output. Ratio is Ours over Etcd, or over Small where Rollcall is compared with itself.
type result struct {
	Measure string  `json:"measure"`
	Ours    float64 `json:"ours"`
	Etcd    float64 `json:"etcd,omitzero"`
	Small   float64 `json:"small,omitzero"`
	Ratio   float64 `json:"ratio,omitzero"`
	Unit    string  `json:"unit"`
	// The target bounds Ratio if there is one, and else Ours.
	AtMost  float64            `json:"atMost,omitzero"`
	AtLeast float64            `json:"atLeast,omitzero"`
	Missed  bool               `json:"missed,omitzero"`
	More    map[string]float64 `json:"more,omitzero"`
}

func (r result) print(b *testing.B) {
	b.Helper()
	judged := r.Ours
	if other := r.Etcd + r.Small; other != 0 {
		r.Ratio = r.Ours / other
		judged = r.Ratio
	}
	r.Missed = judged < r.AtLeast || r.AtMost != 0 && judged > r.AtMost
	round := func(x float64) float64 { return math.Round(x*1000) / 1000 }
	r.Ours, r.Etcd, r.Small, r.Ratio = round(r.Ours), round(r.Etcd), round(r.Small), round(r.Ratio)
	for name, value := range r.More {
		r.More[name] = round(value)
	}
	if err := results.Encode(r); err != nil {
		b.Fatal(err)
	}
}

// samples are repeated readings of one figure.
type samples []float64

func (s *samples) addMillis(d time.Duration) { *s = append(*s, d.Seconds()*1000) }

// percentile is by nearest rank.
func (s samples) percentile(p int) float64 {
	return slices.Sorted(slices.Values(s))[(len(s)*p+99)/100-1]
}

func (s samples) median() float64 { return s.percentile(50) }

func fullOrQuick(full, few int) int {
	if *quick {
		return few
	}
	return full
}
