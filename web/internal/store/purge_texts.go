package store

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// freeText says where a table keeps what people and programs have written, which may quote an entry's content.
type freeText struct {
	table string
	// key are the columns that identify a row, plain those that are one text, and nested those of JSON with texts in it.
	key, plain, nested string
	// column holds the values by which rows are known to concern a scope.
	column  string
	ownedBy owner
}

var freeTexts = []freeText{
	{"releases", "scope_id revision", "message emergency", "", "scope_id", ownerScopeID},
	{"rollout_states", "scope_id revision", "reason", "reason_said failures", "scope_id", ownerScopeID},
	{"probations", "scope_id revision", "reason held", "reason_said held_said failures", "scope_id", ownerScopeID},
	{"instances", "scope_id token_id name", "reason drift unhealthy no_signals", "track", "scope_id", ownerScopeID},
	{"schedules", "id", "error", "terms", "scope_id", ownerScopeID},
	{"draft_heads", "scope_id author", "", "sources", "scope_id", ownerScopeID},
	{auditTable, "id action", "detail", "", "scope", ownerScopeName},
	{"reviews", "id", "", "terms", "id", ownerReview},
	{"review_notes", "id", "text", "", "review_id", ownerReview},
	{"notifications", "id", "result", "event", "id", ownerNotification},
}

// textFields name the free texts in stored JSON. All else there is a name, an id or a state, and must stay as it is.
var textFields = []string{"reason", "text", "message", "emergency"}

const auditTable = "audit_records"

var (
	// quotingActions are those whose details can have a message or a reason.
	quotingActions = regexp.MustCompile(`^(?:release|rollout|probation|review|schedule)\.`)
	// quotation is what lies between the server's own account of what was done, and of who did it.
	quotation = regexp.MustCompile(`(?s)^(?:r\d+ changes .*?(?:\. |$)|r\d+ is \S+ at stage \d+|r\d+ has failed|` +
		`change request \d+|schedule \d+(?:: \S+ at \S+$)?)?(.*?)` +
		`(?:(?:\. )?(?:Renames (?:file|item):\S+ to \S+|In stages: \S+|Written by \S+, published by \S+))*$`)
)

// maskDetail masks only what an audit record quotes, so that no purge can hide what was done.
func maskDetail(action, detail string, mask func(string) string) string {
	if !quotingActions.MatchString(action) || action == "release.purge" || action == "release.prune" {
		return detail
	}
	if mask(detail) == detail {
		return detail
	}
	at := quotation.FindStringSubmatchIndex(detail) // it matches any text
	return detail[:at[2]] + mask(detail[at[2]:at[3]]) + detail[at[3]:]
}

// Masking says which stored reasons, messages and comments are masked, and how.
type Masking struct {
	Scopes []Scope
	// Admits chooses among the change requests that name the scopes. Nil admits all.
	Admits func(Review) bool
	// Audit is for what audit records quote, and Other for all other texts.
	Audit, Other func(string) string
}

// Masked counts the rows that change: all of them, and the audit records among them.
type Masked struct{ All, Audit int }

// MaskTexts rewrites them.
func (tx *Tx) MaskTexts(m Masking) (Masked, error) {
	return tx.eachMasked(m, func(table string, row maskedRow) error {
		if table == "instances" {
			row.masked["edits"] = oneMoreEdit
		}
		return tx.db.Table(table).Where(row.key).Updates(row.masked).Error
	})
}

// CountMasked says what [Tx.MaskTexts] would change.
func (q Queries) CountMasked(m Masking) (Masked, error) {
	return q.eachMasked(m, func(string, maskedRow) error { return nil })
}

func (q Queries) eachMasked(m Masking, visit func(table string, row maskedRow) error) (count Masked, err error) {
	if len(m.Scopes) == 0 {
		return count, nil
	}
	owners, err := q.textOwners(m)
	if err != nil {
		return count, err
	}
	for _, place := range freeTexts {
		for chunk := range slices.Chunk(owners[place.ownedBy], batchSize) {
			changes, err := q.maskedRows(place, chunk, m)
			if err != nil {
				return count, err
			}
			for _, change := range changes {
				if err := visit(place.table, change); err != nil {
					return count, err
				}
			}
			if count.All += len(changes); place.table == auditTable {
				count.Audit += len(changes)
			}
		}
	}
	return count, nil
}

// owner is a kind of value by which rows are known to concern a scope.
type owner int

const (
	ownerScopeID owner = iota
	ownerScopeName
	ownerReview
	ownerNotification
)

func (q Queries) textOwners(m Masking) (map[owner][]any, error) {
	owners, names := map[owner][]any{}, make([]string, len(m.Scopes))
	for i, scope := range m.Scopes {
		names[i] = scope.Name().String()
		owners[ownerScopeID] = append(owners[ownerScopeID], scope.ID)
		owners[ownerScopeName] = append(owners[ownerScopeName], names[i])
	}
	reviews, err := q.ReviewsNaming(names...)
	if err != nil {
		return nil, err
	}
	concerned := map[int64]bool{}
	for _, row := range reviews {
		if m.Admits == nil || m.Admits(row) {
			owners[ownerReview], concerned[row.ID] = append(owners[ownerReview], row.ID), true
		}
	}
	owners[ownerNotification], err = q.notificationsWhere(func(event Event) bool {
		return concerned[event.Review] || slices.Contains(names, event.Scope)
	})
	return owners, err
}

type maskedRow struct{ key, masked map[string]any }

// maskedRows reads one row at a time, and keeps only those that change.
func (q Queries) maskedRows(place freeText, owners []any, m Masking) ([]maskedRow, error) {
	key, plain, nested := strings.Fields(place.key), strings.Fields(place.plain), strings.Fields(place.nested)
	columns := slices.Concat(key, plain, nested)
	rows, err := q.db.Table(place.table).Select(columns).Where(place.column+" IN ?", owners).
		Order(strings.Join(key, ", ")).Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var changed []maskedRow
	for rows.Next() {
		cells, err := scanCells(rows, make([]Column, len(columns)))
		if err != nil {
			return nil, err
		}
		row := maskedRow{map[string]any{}, map[string]any{}}
		for i, column := range columns {
			text, _ := cells[i].(string)
			masked := text
			switch {
			case i < len(key):
				row.key[column] = cells[i]
			case place.table == auditTable:
				action, _ := row.key["action"].(string)
				masked = maskDetail(action, text, m.Audit)
			case i < len(key)+len(plain):
				masked = m.Other(text)
			default:
				masked = maskJSON(text, m.Other)
			}
			if masked != text {
				row.masked[column] = Storable(masked)
			}
		}
		if len(row.masked) > 0 {
			changed = append(changed, row)
		}
	}
	return changed, rows.Err()
}

// maskJSON returns the very text if there is nothing to mask in it.
func maskJSON(text string, mask func(string) string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil || !maskFields(value, mask) { // an empty column is no JSON
		return text
	}
	encoded, _ := json.Marshal(value) // it has just been decoded
	return string(encoded)
}

func maskFields(value any, mask func(string) string) (changed bool) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			changed = maskFields(element, mask) || changed
		}
	case map[string]any:
		for name, field := range value {
			text, isText := field.(string)
			if !isText || !slices.Contains(textFields, name) {
				changed = maskFields(field, mask) || changed
			} else if masked := mask(text); masked != text {
				value[name], changed = masked, true
			}
		}
		// A phrase with no arguments has its whole text for its template.
		if changed && value["args"] == nil {
			delete(value, "template")
		}
	}
	return changed
}
