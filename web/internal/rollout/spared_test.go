package rollout

import (
	"testing"
	"time"
)

func TestAStageThatSelectsOnlySparedInstancesIsPassedOver(t *testing.T) {
	fleet := fleetOf(5)
	facts := at(time.Second, fleet[:1])
	facts.Spared = fleet[1:]

	plan := mustPlan(t, Spec{Stages: []string{"zone=1", "zone=2", "zone=0"}})
	if first := Start(plan, true).First(facts); first.Phase != Running || first.Stage != 2 || len(first.Members) != 1 {
		t.Errorf("got %+v", first)
	}
	if preview := plan.Preview(facts.Instances, facts.Spared...); preview[0].Empty || preview[2].Adds != 1 {
		t.Errorf("got %+v", preview)
	}

	mistyped := mustPlan(t, Spec{Stages: []string{"zone=9"}})
	if first := Start(mistyped, false).First(facts); first.Phase != Waiting {
		t.Errorf("a selector that matches nobody at all: got %+v", first)
	}
}

func TestOnlyADefaultPlanIsSkippedWhereAllAreSpared(t *testing.T) {
	facts := at(time.Second, nil)
	facts.Spared, facts.Deserted, facts.AllSpared = fleetOf(2), true, true
	plan := mustPlan(t, Spec{Stages: []string{"1"}})
	if next := Start(plan, true).Step(facts); next.Phase != Promoted || next.Reason != SparedReason {
		t.Errorf("by default: got %+v", next)
	}
	if next := Start(plan, false).Step(facts); next.Phase != Waiting {
		t.Errorf("asked for: got %+v", next)
	}
}
