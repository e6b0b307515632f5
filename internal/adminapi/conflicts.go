package adminapi

import "github.com/rollcall-config/rollcall/internal/wire"

// The sides of a conflict.
const (
	KeepMine   = "mine"
	KeepTheirs = "theirs"
)

// SettleRequest ends the conflict in one entry of a draft.
type SettleRequest struct {
	Kind     wire.Kind `json:"kind,omitempty" enum:"file,item" doc:"May be left out where the name alone finds one change."`
	Name     string    `json:"name"`
	Keep     string    `json:"keep" enum:"mine,theirs" doc:"Whose values the conflicting keys take. All other keys are merged. Where the conflict is not in keys, it is whose entry stays."`
	Revision int64     `json:"revision,omitempty" minimum:"0" doc:"The stable revision as last read. Refused with 409 if another is stable by now."`
}
