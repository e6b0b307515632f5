package probation_test

import (
	"testing"

	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// onlyFor lets the newest release change the files of the instances from one index up to another.
func (s *scope) onlyFor(from, to int) *scope {
	newest := &s.line[len(s.line)-1]
	newest.Spared = map[rollout.Key]bool{}
	for i, instance := range s.Instances(0) {
		newest.Spared[instance.Key] = i < from || i >= to
	}
	for _, source := range s.Sources() {
		if !newest.Spared[source.Key] {
			newest.Sources = append(newest.Sources, source)
		}
	}
	return s
}

func TestOnlyThoseWhoseFilesChangeHaveASay(t *testing.T) {
	ill := func(h *host) { h.SetHealth("down") }
	check(t, rows{
		"a few of all reject":      {well(10).rejectedBy(2), "kept"},
		"the few that it reaches":  {well(10).rejectedBy(2).onlyFor(0, 2), "undo [2]: 2 of 2 instances failed"},
		"most that it spares fail": {well(10).applied().onlyFor(8, 10).then(1, 8, ill), "kept"},
		"another zone's release follows": {
			well(10).applied().onlyFor(0, 2).applied().onlyFor(2, 10).then(1, 2, ill), "undo [2]: 2 of 2",
		},
		"another zone's release came just before": {
			well(10).applied().onlyFor(2, 10).applied().onlyFor(0, 2).then(1, 2, ill), "undo [3]: 2 of 2",
		},
	})
}
