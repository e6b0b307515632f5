package publish

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollcall-config/rollcall/internal/adminapi"
	"github.com/rollcall-config/rollcall/internal/wire"
	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/release"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// tell puts a new release into the audit log and the outbox, in its own transaction.
func (b *batch) tell(name wire.Scope, header store.Release, plan *adminapi.Plan) error {
	if b.rehearsal != nil {
		return nil
	}
	b.made = append(b.made, store.Made{Scope: name.String(), Revision: header.Revision})
	action, title := "release.publish", fmt.Sprintf("%s published r%d of %s", b.author, header.Revision, name)
	var notes []string
	if header.RollbackOf != 0 {
		action, title = "release.rollback", fmt.Sprintf("%s rolled %s back to r%d, as r%d", b.author, name, header.RollbackOf, header.Revision)
	}
	if header.Emergency != "" {
		action, title, notes = "release.emergency", "Emergency: "+title, append(notes, "Emergency: "+header.Emergency)
	}
	if header.Message != "" {
		notes = append(notes, header.Message)
	}
	if header.Cause != "" {
		notes = append(notes, "Through "+header.Cause)
	}
	if header.Review != 0 {
		notes = append(notes, fmt.Sprintf("Change request %d", header.Review))
	}
	if plan != nil {
		notes = append(notes, "In stages: "+strings.Join(plan.Stages, ","))
	}
	detail := append([]string{fmt.Sprintf("r%d changes %s", header.Revision, cmp.Or(spell(header.Changed, header.ChangedCount), "nothing for instances"))}, notes...)
	event := store.Event{Kind: notify.Published, Scope: name.String(), Revision: header.Revision, Actor: b.author, Title: title, Text: strings.Join(notes, "\n")}
	if err := b.caller.Record(b.tx.Queries, action, name.String(), "%s", strings.Join(detail, ". ")); err != nil || b.quiet {
		return err
	}
	return notify.Post(b.tx.Queries, event)
}

// tellOfStep records where a rollout now stands, and tells of one that has turned back.
func tellOfStep(tx *store.Tx, caller *access.Principal, scope store.Scope, row store.Rollout, action string) error {
	name := scope.Name().String()
	action = cmp.Or(action, map[rollout.Phase]string{rollout.Promoted: "promote", rollout.Aborted: "abort", rollout.Waiting: "wait"}[row.Phase], "advance")
	detail := strings.TrimSuffix(fmt.Sprintf("r%d is %s at stage %d: %s", row.Revision, row.Phase, row.Stage+1, row.Reason), ": ")
	if err := caller.Record(tx.Queries, "rollout."+action, name, "%s", detail); err != nil || row.Phase != rollout.Aborted {
		return err
	}
	return notify.Post(tx.Queries, store.Event{
		Kind: notify.TurnedBack, Scope: name, Revision: row.Revision, Actor: caller.Actor(), Text: row.Reason,
		Title: fmt.Sprintf("The rollout of r%d of %s turned back", row.Revision, name),
	})
}

// spell lists the first of total names.
func spell(names []string, total int) string {
	names = names[:min(len(names), catalog.MaxNamed)]
	if len(names) == 0 || total == len(names) {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), total-len(names))
}

func spellRefs(refs []wire.Ref) string {
	return spell(release.Names(refs, catalog.MaxNamed), len(refs))
}
