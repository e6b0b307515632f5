package release

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/rollcall-config/rollcall/internal/problem"
)

const (
	maxSuggestions = 3
	maxTypos       = 3
)

// Unknown refuses a name that is not among the known ones, and names the near misses.
func Unknown[What string | problem.Phrase](what What, name string, known []string) *problem.Error {
	refusal := problem.Refuse(problem.NotFound, "there is no %s %.200q", what, name)
	refusal.Suggestions = nearMisses(name, known)
	if len(refusal.Suggestions) > 0 {
		refusal.Reword("%s; did you mean %s?", refusal, problem.Join("%s or %s", refusal.Suggestions))
	}
	return refusal
}

// nearMisses finds names a few typos away, and paths that differ in one part, such as a scope's version.
func nearMisses(name string, known []string) []string {
	name = strings.ToLower(name)
	distances := map[string]int{}
	var near []string
	for _, candidate := range known {
		folded := strings.ToLower(candidate)
		sibling := differInOnePart(name, folded)
		if gap := len(name) - len(folded); !sibling && max(gap, -gap) > maxTypos {
			continue
		}
		if distance := levenshtein.ComputeDistance(name, folded); sibling || distance <= min(maxTypos, len(name)/2) {
			distances[candidate] = distance
			near = append(near, candidate)
		}
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distances[a]-distances[b], strings.Compare(a, b)) })
	return near[:min(len(near), maxSuggestions)]
}

func differInOnePart(a, b string) bool {
	first, second := strings.Split(a, "/"), strings.Split(b, "/")
	if len(first) != len(second) || len(first) == 1 || first[0] != second[0] {
		return false
	}
	differences := 0
	for i := range first {
		if first[i] != second[i] {
			differences++
		}
	}
	return differences <= 1
}
