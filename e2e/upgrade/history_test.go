package upgrade

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rollcall-config/rollcall/e2e/internal/rig"
	"github.com/rollcall-config/rollcall/internal/adminapi"
)

// side is one of the two servers that a history runs on.
type side struct {
	site   *rig.Site
	server *rig.Server
}

// history sends the same calls to a released server and to today's, and fails at the first answers that differ.
type history struct {
	*rand.Rand
	t               *testing.T
	team            team
	released, today *side

	scopes []string
	// enlisted are the scopes that have instances.
	enlisted map[string]bool
	step     int
	// writes tells the story so far, for a failure's report.
	writes  []string
	reached map[string]int
}

func (h *history) sides() []*side { return []*side{h.released, h.today} }

func (h *history) count(kind string, happened bool) {
	if happened {
		h.reached[kind]++
	}
}

func (h *history) fail(format string, args ...any) {
	h.t.Helper()
	story := strings.Join(h.writes[max(0, len(h.writes)-*told):], "\n")
	h.t.Fatalf("step %d: %s\nThe last writes:\n%s", h.step, fmt.Sprintf(format, args...), story)
}

// look reads from the released server as the admin, for choosing a move. It gives the zero value for a refusal.
func look[In, Out any](h *history, op adminapi.Operation[In, Out], in In) Out {
	h.t.Helper()
	return as[Out](h.t, ask(h.t, h.team.client(h.released.server, admin), op, in).Body)
}

// both makes one call on both servers, and returns today's answer as it came.
func both[In, Out any](h *history, user string, op adminapi.Operation[In, Out], in In) answer {
	h.t.Helper()
	return each(h, user, op, func(*side) In { return in })
}

// each is both for an input that holds something of one server's own, such as a draft's stamp.
func each[In, Out any](h *history, user string, op adminapi.Operation[In, Out], input func(*side) In) answer {
	h.t.Helper()
	var answers []answer
	var call string
	for _, s := range h.sides() {
		in := meantLiterally(s, input(s))
		call = fmt.Sprintf("%s %s %s", user, op.ID, spell(in))
		answers = append(answers, ask(h.t, h.team.client(s.server, user), op, in))
	}
	dryRun := strings.Contains(call, `"dryRun":true`)
	h.compare(call, exchange{op.ID, dryRun, &answers[0], new(as[answer](h.t, answers[1]))})
	if op.Method != http.MethodGet && op.ID != adminapi.RevealEntry.ID && !dryRun {
		h.writes = append(h.writes, fmt.Sprintf("%d: %s → %v", h.step, call, answers[1].Refusal["detail"]))
	}
	return answers[1]
}

func (h *history) compare(call string, e exchange) {
	h.t.Helper()
	h.reached["calls"]++
	if e.today.refused() {
		h.reached[fmt.Sprint("refused: ", e.today.Refusal["code"])]++
	}
	if e.today.Refusal["code"] == string(adminapi.Internal) {
		h.fail("%s: today's server failed", call)
	}
	withoutNoise(e.op, *e.released)
	withoutNoise(e.op, *e.today)
	h.reconcile(e)
	if diff := cmp.Diff(e.released, e.today); diff != "" {
		h.fail("%s (-released +today):\n%s", call, diff)
	}
}

func (h *history) chance(percent int) bool { return h.IntN(100) < percent }

func pick[T any](h *history, choices ...T) (chosen T) {
	if len(choices) == 0 {
		return chosen
	}
	return choices[h.IntN(len(choices))]
}

// anyone favours those who may do much, so that most moves have an effect.
func (h *history) anyone() string {
	return pick(h, admin, admin, owner, owner, owner, publisher, publisher, publisher,
		narrow, narrow, narrow, editor, editor, viewer)
}

func (h *history) anyScope() string { return pick(h, h.scopes...) }
