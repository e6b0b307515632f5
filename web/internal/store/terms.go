package store

import (
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
)

// The types of this file are stored as JSON. Their names there belong to the stored format, whatever the API calls them.

// Plan is a rollout's plan as it is stored.
type Plan struct {
	Stages         []string `json:"stages"`
	BakeSeconds    float64  `json:"bakeSeconds,omitempty"`
	Manual         bool     `json:"manual,omitempty"`
	Tolerance      int      `json:"tolerance,omitempty"`
	TimeoutSeconds float64  `json:"timeoutSeconds,omitempty"`
	MaxApplying    int      `json:"maxApplying,omitempty"`

	ProbationSeconds *float64 `json:"probationSeconds,omitempty"`
	RequireVerdict   bool     `json:"requireVerdict,omitempty"`
}

// PlanOf is the stored form of a plan, which may be nil.
func PlanOf(spec *rollout.Spec) *Plan { return (*Plan)(spec) }

// Spec is the inverse of [PlanOf].
func (p *Plan) Spec() *rollout.Spec { return (*rollout.Spec)(p) }

// Delivery is how the release of a change request or a schedule is to go out.
type Delivery struct {
	Emergency string `json:"emergency,omitempty"`
	Message   string `json:"message,omitempty"`
	Plan      *Plan  `json:"plan,omitempty"`
	AtOnce    bool   `json:"atOnce,omitempty"`

	ProbationSeconds *float64 `json:"probationSeconds,omitempty"`
}

// Marks are the keys and entries that are specific to a scope.
type Marks []Mark

// Mark is one of them.
type Mark struct {
	Kind wire.Kind `json:"kind"`
	Name string    `json:"name"`
	Key  string    `json:"key,omitempty"`
	// Document is as in [release.Mark].
	Document string `json:"document,omitempty"`
}

// MarksOf is the stored form of specific keys, which are named as in resolved. It is never nil.
func MarksOf(specific release.Specific, resolved release.Set) Marks {
	marks := Marks{}
	for _, mark := range specific.Marks(resolved) {
		marks = append(marks, Mark{mark.Kind, mark.Name, mark.Key, mark.Document})
	}
	return marks
}

// In is the inverse of [MarksOf], for the resolved entries that the scope has now.
func (m Marks) In(resolved release.Set) release.Specific {
	marks := make([]release.Mark, len(m))
	for i, mark := range m {
		key := release.KeyRef{Ref: wire.Ref{Kind: mark.Kind, Name: mark.Name}, Key: mark.Key}
		marks[i] = release.Mark{KeyRef: key, Document: mark.Document}
	}
	return release.NewSpecific(marks, resolved)
}
