package coord_test

import (
	"fmt"
	"math"
	"net/url"
	"testing"

	"github.com/rollcall-config/rollcall/sdk/coord"
)

func weighing(weights ...int) (members []coord.Member) {
	for i, weight := range weights {
		members = append(members, coord.Member{URL: &url.URL{Scheme: "http", Host: fmt.Sprintf("10.0.0.%d:80", i)}, Weight: weight})
	}
	return members
}

func TestBalancersGiveEachMemberItsShare(t *testing.T) {
	const picks = 60000
	members := weighing(100, 200, 300)
	// The margin is ten standard deviations.
	for name, c := range map[string]struct {
		balancer coord.Balancer
		want     [3]float64
		margin   float64
	}{
		"round robin":     {coord.RoundRobin(), [3]float64{20000, 20000, 20000}, 0},
		"weighted random": {coord.WeightedRandom(), [3]float64{10000, 20000, 30000}, 1200},
		"consistent hash": {coord.ConsistentHash(), [3]float64{10000, 20000, 30000}, 1200},
	} {
		got := map[coord.Member]float64{}
		for key := range picks {
			got[c.balancer(members, fmt.Sprint("user-", key))]++
		}
		for i, m := range members {
			if math.Abs(got[m]-c.want[i]) > c.margin {
				t.Errorf("%s picked weight %d %v times, want %v", name, m.Weight, got[m], c.want[i])
			}
		}
	}
}

func TestConsistentHashMovesOnlyTheKeysOfAMemberThatLeaves(t *testing.T) {
	members := weighing(100, 100, 100, 100)
	for i := range 5000 {
		key := fmt.Sprint(i)
		before, after := coord.ConsistentHash()(members, key), coord.ConsistentHash()(members[1:], key)
		if before != after && before != members[0] {
			t.Fatalf("key %s moved from %s to %s", key, before.URL, after.URL)
		}
	}
}

// Programs of different versions must agree on a key's member.
func TestConsistentHashIsFixed(t *testing.T) {
	members, got := weighing(100, 100, 200), ""
	for key := range 24 {
		got += coord.ConsistentHash()(members, fmt.Sprint(key)).URL.Host[7:8]
	}
	if want := "222222222121201122201201"; got != want {
		t.Errorf("the keys go to %s, want %s", got, want)
	}
}
