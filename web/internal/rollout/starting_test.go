package rollout_test

import (
	"testing"
	"time"

	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/rollout/rollouttest"
)

func TestAMemberThatIsRestartedHasAMinuteToComeUp(t *testing.T) {
	const restartAt, never = 20, -1
	for name, row := range map[string]struct {
		// upAt and illAt are seconds into the rollout.
		upAt, illAt int
		want        rollout.Phase
	}{
		"it comes up after the bake": {70, never, rollout.Promoted},
		"it never comes up":          {never, never, rollout.Aborted},
		"it comes up and falls ill":  {22, 24, rollout.Aborted},
	} {
		s := newStage(t, rollouttest.New(4), usual)
		var member *host
		second := 0
		s.run(func() {
			switch second++; second {
			case restartAt:
				s.Each(func(h *host) {
					if h.Revision() == 2 {
						member = h.End("").StartIll(2)
					}
				})
			case row.upAt:
				if s.Stage != 0 {
					t.Errorf("%s: the stage did not wait", name)
				}
				member.SetHealth("")
			case row.illAt:
				member.SetHealth("down")
			}
		})
		if s.Phase != row.want || row.want == rollout.Aborted && (s.Stage != 0 || s.Failures[0].Kind != rollout.Illness) {
			t.Errorf("%s: %+v", name, s.State)
		}
		if took := s.Now - s.published; row.illAt != never && took > time.Duration(row.illAt+1)*time.Second {
			t.Errorf("%s: it was turned back only after %s", name, took)
		}
	}
}
