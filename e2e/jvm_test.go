package e2e

import (
	"fmt"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/testenv"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// actuator answers as a Spring Boot service with Spring Cloud's refresh does. Its one key is a pool's size, which
// must be a number. With 0 it is down.
type actuator struct {
	file    string
	started time.Time

	mu      sync.Mutex
	pool    int
	unbound bool
	// requests counts by Micrometer's labels.
	requests map[string]int
}

func (a *actuator) bind() {
	text, _ := os.ReadFile(a.file) // a missing file does not bind
	pool, err := strconv.Atoi(strings.TrimSpace(strings.TrimPrefix(string(text), "pool:")))
	if a.unbound = err != nil; err == nil {
		a.pool = pool
	}
}

func (a *actuator) size() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.pool
}

func (a *actuator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	status, body := a.answer(r)
	outcome := map[int]string{2: "SUCCESS", 4: "CLIENT_ERROR", 5: "SERVER_ERROR"}[status/100]
	const labels = `{error="none",exception="none",method=%q,outcome=%q,status="%d",uri=%q}`
	a.requests[fmt.Sprintf(labels, r.Method, outcome, status, r.URL.Path)]++
	if body == "" {
		body = fmt.Sprintf(`{"timestamp":%q,"status":%d,"error":%q,"path":%q}`,
			time.Now().Format("2006-01-02T15:04:05.000-07:00"), status, http.StatusText(status), r.URL.Path)
	}
	w.WriteHeader(status)
	fmt.Fprint(w, body)
}

// answer has no body for an error that Spring Boot words itself.
func (a *actuator) answer(r *http.Request) (status int, body string) {
	switch r.Method + " " + r.URL.Path {
	case "POST /actuator/refresh":
		if kind := r.Header.Get("Content-Type"); kind != "" && kind != "application/json" {
			return http.StatusUnsupportedMediaType, ""
		}
		if a.bind(); a.unbound {
			return http.StatusInternalServerError, ""
		}
		return http.StatusOK, `["pool"]`
	case "GET /actuator/health":
		if a.unbound || a.pool == 0 {
			return http.StatusServiceUnavailable, `{"status":"DOWN"}`
		}
		return http.StatusOK, `{"status":"UP"}`
	case "GET /actuator/prometheus":
		return http.StatusOK, a.page()
	case "GET /orders", "GET /refresh":
		return http.StatusOK, "[]"
	case "GET /stock":
		return http.StatusInternalServerError, ""
	}
	return http.StatusNotFound, ""
}

// page has a summary with no buckets, as Micrometer's timers are by default, and the series that look like it.
func (a *actuator) page() string {
	var page strings.Builder
	fmt.Fprintf(&page, "process_start_time_seconds %E\n", float64(a.started.Unix()))
	page.WriteString(`http_server_requests_active_seconds_count{method="GET",status="200",uri="UNKNOWN"} 1` + "\n")
	page.WriteString("# TYPE http_server_requests_seconds summary\n")
	for labels, count := range a.requests {
		seconds := 0.02
		if strings.Contains(labels, "/actuator") { // so that the figures show it if one of these is counted
			seconds = 60
		}
		fmt.Fprintf(&page, "http_server_requests_seconds_count%s %d\n", labels, count)
		fmt.Fprintf(&page, "http_server_requests_seconds_sum%s %g\n", labels, float64(count)*seconds)
		fmt.Fprintf(&page, "http_server_requests_seconds_max%s %g\n", labels, seconds)
	}
	return page.String()
}

// Only the port of the manual's command is changed.
func TestTheRecipeForSpringBootWorks(t *testing.T) {
	t.Parallel()
	const scope, name = "shop/prod", "application.yml"
	site, home, address := rig.Embedded(t), t.TempDir(), unusedAddress(t)
	site.StartServer("--heartbeat", "1s")
	site.Publish(scope, name, "pool: 5\n")
	manual := readFile(t, filepath.Join(testenv.ModuleRoot(t), "docs", "jvm.md"))
	command := regexp.MustCompile("(?s)```sh\n(rollcall-agent .*?)```").FindStringSubmatch(manual)[1]
	agent := rig.Command(t, "sh", []string{
		"PATH=" + filepath.Dir(testenv.Build(t, rig.RollcallAgent)), "HOME=" + home, "ROLLCALL_HEALTH_TIMEOUT=1s",
		"ROLLCALL_SERVER=" + site.URLs(), "ROLLCALL_TOKEN=" + site.ClientToken(),
	}, "-c", "exec "+strings.ReplaceAll(command, "127.0.0.1:8081", address))
	agent.Dir = home
	rig.Start(t, agent)
	site.AwaitRoll(scope, "the agent to wait for the service", func(roll adminapi.RollCall) bool {
		return roll.Counts.Pending == 1 && roll.Instances[0].Waiting != ""
	})

	service := &actuator{file: filepath.Join(home, "config", name), started: time.Now(), requests: map[string]int{}}
	service.bind()
	server := serveAt(t, address, service)
	site.AwaitRoll(scope, "the service's signals", func(roll adminapi.RollCall) bool {
		return roll.Counts.Applied == 1 && roll.Instances[0].Signals && roll.Instances[0].Proof == wire.Healthy
	})

	site.Run("set", scope, name, "pool", "6", "--wait").Want(0, "1 of 1 applied")
	equal(t, "the pool", service.size(), 6)
	var counted adminapi.Figures
	testenv.Eventually(t, "the service's requests to be counted", func() bool {
		for _, path := range []string{"/orders", "/orders", "/refresh", "/stock"} {
			rig.Get(server.URL+path, "")
		}
		query := adminapi.ProgressQuery{ScopePath: rig.Path(t, scope)}
		progress, err := adminapi.GetProgress.Call(t.Context(), site.Admin(), query)
		must(t, err)
		if progress.Verdict != nil {
			counted = progress.Verdict.New
		}
		return counted.Requests >= 40
	})
	if math.Abs(counted.FailureRate-0.25) > 0.07 || math.Abs(counted.LatencyMillis-20) > 1 {
		t.Errorf("a quarter of the users' requests fail, and each takes 20 ms, but the figures are %+v", counted)
	}

	for value, cause := range map[string]string{
		"many": `/actuator/refresh answered 500 Internal Server Error: {"status":500,`,
		"0":    `/actuator/health answered 503 Service Unavailable: {"status":"DOWN"}`,
	} {
		site.Run("set", scope, name, "pool", value, "--wait").Want(1, cause)
		equal(t, "the file after "+value, readFile(t, service.file), "pool: 6\n")
		equal(t, "the pool after "+value, service.size(), 6)
		equal(t, "the health after "+value, rig.Get(server.URL+"/actuator/health", "").Status, http.StatusOK)
	}
}

func serveAt(t *testing.T, address string, handler http.Handler) *httptest.Server {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}}
	server.Start()
	t.Cleanup(server.Close)
	return server
}
