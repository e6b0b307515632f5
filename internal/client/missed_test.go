package client

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rollcall-config/rollcall/internal/client/clienttest"
	"github.com/rollcall-config/rollcall/internal/wire"
)

// Behind one URL, the stream is on a replica that hears of nothing, and reports reach another.
func TestAReportsAnswerMovesAnInstanceOffAReplicaThatIsBehind(t *testing.T) {
	t.Parallel()
	server := serverWith(t, "1").RefuseUpgrades()
	var refusals atomic.Int64
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		query := r.URL.Query()
		switch {
		case strings.HasSuffix(r.URL.Path, wire.ReportRoute):
			answerWith("application/json", fmt.Sprintf(`{"heartbeatMillis":200,"generation":%d}`,
				2*(server.Generation(shop)-1)))(w, r, nil)
		case strings.HasSuffix(r.URL.Path, wire.StreamRoute):
			answerWith("text/event-stream", "")(w, r, nil)
			for r.Context().Err() == nil {
				fmt.Fprint(w, ":\n\n")
				_ = http.NewResponseController(w).Flush()
				sleep(r.Context(), minReportDelay)
			}
		case query.Get("epoch") != "" && query.Get("heard") != "2":
			w.WriteHeader(http.StatusNotModified)
		case query.Get("heard") == "2" && refusals.Add(1) < 3:
			clienttest.Refuse(w, http.StatusServiceUnavailable, "unavailable", "no database")
		default:
			next.ServeHTTP(w, r)
		}
	})
	in := running(t, server)
	in.awaitRevision(server.Publish(shop, value("2")))
	in.awaitLog("has not come")
}
