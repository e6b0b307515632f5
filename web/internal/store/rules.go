package store

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// Rules is what governs publishes, apart from rights: protections, default plans and schemas.
type Rules struct {
	// stated holds the value of each rule. Of schemas, which may be large, it holds only a sum that moves with any.
	stated map[rule]string
}

type rule struct{ kind, name string }

type ruleRow struct{ Kind, Name, Value string }

const rulesSQL = `SELECT 'protection' AS kind, scope AS name, '' AS value FROM protections
	UNION ALL SELECT 'plan', env, plan FROM default_plans
	UNION ALL SELECT 'schemas', '', CAST(coalesce(sum(updated), 0) AS TEXT) FROM schemas`

// Rules reads them in one query.
func (q Queries) Rules() (Rules, error) {
	var rows []ruleRow
	err := q.db.Raw(rulesSQL).Scan(&rows).Error
	rules := Rules{map[rule]string{}}
	for _, row := range rows {
		rules.add(row)
	}
	return rules, err
}

func (r Rules) add(row ruleRow) { r.stated[rule{row.Kind, row.Name}] = row.Value }

// Equal says whether no rule differs.
func (r Rules) Equal(other Rules) bool { return maps.Equal(r.stated, other.stated) }

// Protected lists the patterns of the protections.
func (r Rules) Protected() (patterns []string) {
	for stated := range r.stated {
		if stated.kind == "protection" {
			patterns = append(patterns, stated.name)
		}
	}
	return patterns
}

// HasSchemas says whether any app has one.
func (r Rules) HasSchemas() bool { return r.stated[rule{kind: "schemas"}] != "0" }

// DefaultPlan is an env's default plan, or nil.
func (r Rules) DefaultPlan(env string) (*rollout.Spec, error) {
	text, found := r.stated[rule{"plan", env}]
	if !found {
		return nil, nil
	}
	var plan Plan
	if err := json.Unmarshal([]byte(text), &plan); err != nil {
		return nil, fmt.Errorf("the stored default plan of %s: %w", env, err)
	}
	return plan.Spec(), nil
}
