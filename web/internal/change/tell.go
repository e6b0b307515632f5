package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollcall-config/rollcall/web/internal/access"
	"github.com/rollcall-config/rollcall/web/internal/catalog"
	"github.com/rollcall-config/rollcall/web/internal/notify"
	"github.com/rollcall-config/rollcall/web/internal/rollout"
	"github.com/rollcall-config/rollcall/web/internal/store"
)

// tell puts new releases into the audit log and the outbox, in their own transaction.
func (w *Writer) tell(releases []nextRelease) error {
	var records []store.AuditRecord
	var events []store.Event
	for _, next := range releases {
		header, name := next.Header, w.scopeOf(next).Name().String()
		action, title := headline(name, header)
		notes := notesOn(next)
		if w.Deserted[w.scopeOf(next).Name()] {
			notes = append(notes, "At once, not by its env's default plan: it has had no lasting instance for an hour")
		}
		if id := w.Plan.Intent.Schedule; id != 0 {
			notes = append(notes, fmt.Sprintf("Carried out by the server, as schedule %d", id))
		}
		changes := cmp.Or(catalog.Spell(header.Changed, header.ChangedCount), "nothing for instances")
		detail := append([]string{fmt.Sprintf("r%d changes %s", header.Revision, changes)}, notes...)
		if hasOtherPublisher(header) {
			detail = append(detail, fmt.Sprintf("Written by %s, published by %s", header.Author, header.Publisher))
		}
		records = append(records, w.Caller.Did(action, name, "%s", strings.Join(detail, ". ")))
		event := store.Event{
			Kind: notify.Published, Scope: name, Revision: header.Revision, Actor: header.Author,
			Publisher: header.Publisher, Cause: header.Cause, Batch: w.batchOf(header), Title: title,
		}
		// A target is told of the cause only if it follows that scope.
		event.Text = strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == through(header) }), "\n")
		if len(header.Undoes) > 0 {
			event.Kind = notify.Undone
		}
		if !next.quiet {
			events = append(events, event)
		}
	}
	if err := w.Tx.Record(records...); err != nil || !w.Outset.HasTargets {
		return err
	}
	return notify.Post(w.Tx.Queries, events...)
}

// batchOf joins the releases of one publish that are made in several transactions.
func (w *Writer) batchOf(header store.Release) string {
	if w.Plan.Intent.owed != nil {
		return "catch-up " + header.Cause
	}
	return ImportBatch(header.Origin, header.Author)
}

// ImportBatch is the [store.Event.Batch] of an import, which comes scope by scope. It is empty for any other origin.
func ImportBatch(origin store.Origin, author string) string {
	if !strings.HasPrefix(string(origin), string(store.ImportFrom(""))) {
		return ""
	}
	return string(origin) + " " + author
}

func through(header store.Release) string { return "Through " + header.Cause }

func headline(scope string, header store.Release) (action, title string) {
	if len(header.Undoes) > 0 {
		undone := make([]string, len(header.Undoes))
		for i, revision := range header.Undoes {
			undone[i] = fmt.Sprintf("r%d", revision)
		}
		return "release.undo", fmt.Sprintf("The server undid %s of %s, as r%d", strings.Join(undone, ", "), scope, header.Revision)
	}
	publisher := cmp.Or(header.Publisher, header.Author)
	action, title = "release.publish", fmt.Sprintf("%s published r%d of %s", publisher, header.Revision, scope)
	if header.Origin == store.ByServer {
		title = fmt.Sprintf("The server ended a temporary change of %s, as r%d", scope, header.Revision)
	}
	if header.RollbackOf != 0 {
		action = "release.rollback"
		title = fmt.Sprintf("%s rolled %s back to r%d, as r%d", publisher, scope, header.RollbackOf, header.Revision)
	}
	if hasOtherPublisher(header) {
		title += ", written by " + header.Author
	}
	if header.Emergency != "" {
		return "release.emergency", "Emergency: " + title
	}
	return action, title
}

func hasOtherPublisher(header store.Release) bool {
	return header.Publisher != "" && header.Publisher != header.Author
}

func notesOn(next nextRelease) (notes []string) {
	header := next.Header
	if header.Emergency != "" {
		notes = append(notes, "Emergency: "+header.Emergency)
	}
	if header.Message != "" {
		notes = append(notes, header.Message)
	}
	for _, rename := range header.Renamed[:min(len(header.Renamed), catalog.MaxNamed)] {
		notes = append(notes, fmt.Sprintf("Renames %s:%s to %s", rename.Kind, rename.From, rename.To))
	}
	if header.Cause != "" {
		notes = append(notes, through(header))
	}
	if header.Review != 0 {
		notes = append(notes, fmt.Sprintf("Change request %d", header.Review))
	}
	if next.stages != nil {
		notes = append(notes, "In stages: "+strings.Join(next.stages.Stages, ","))
	}
	return notes
}

// actionsByPhase name the server's own steps in the audit log. Any other is an advance.
var actionsByPhase = map[rollout.Phase]string{rollout.Promoted: "promote", rollout.Aborted: "abort", rollout.Waiting: "wait"}

// tellOfStep records where a rollout now stands, and tells of one that has turned back.
func tellOfStep(tx *store.Tx, caller *access.Principal, scope store.Scope, row store.Rollout, action string) error {
	name := scope.Name().String()
	action = cmp.Or(action, actionsByPhase[row.Phase], "advance")
	detail := fmt.Sprintf("r%d is %s at stage %d: %s", row.Revision, row.Phase, row.Stage+1, row.Reason)
	if err := caller.Record(tx.Queries, "rollout."+action, name, "%s", strings.TrimSuffix(detail, ": ")); err != nil {
		return err
	}
	if row.Phase != rollout.Aborted {
		return nil
	}
	event := store.Event{
		Kind: notify.TurnedBack, Scope: name, Revision: row.Revision, Actor: caller.Actor(), Text: row.Reason,
		Title: fmt.Sprintf("The rollout of r%d of %s turned back", row.Revision, name),
	}
	if catalog.HasExpired(row) {
		event.Expired, event.Text = true, "Nothing has failed."
		event.Title = fmt.Sprintf("The temporary change in r%d of %s ran out, which ends its rollout", row.Revision, name)
	}
	return notify.Post(tx.Queries, event)
}
