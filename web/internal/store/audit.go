package store

import (
	"strings"

	"gorm.io/gorm"
)

// AuditRecord says who did what, when and from where. It never holds content.
type AuditRecord struct {
	ID                               int64
	Created                          Millis
	Actor, Token, Address, RequestID string
	Action, Scope, Detail            string
}

// Record adds to the audit log. A write calls it in its own transaction.
func (q Queries) Record(records ...AuditRecord) error {
	// With no id, the insert returns nothing.
	type row struct {
		Created                          Millis
		Actor, Token, Address, RequestID string
		Action, Scope, Detail            string
	}
	rows := make([]row, len(records))
	for i, r := range records {
		rows[i] = row{Now(), r.Actor, r.Token, r.Address, r.RequestID, r.Action, r.Scope, Storable(r.Detail)}
	}
	if err := insert(pipelined(q.db).Table("audit_records"), rows); err != nil || len(records) == 0 {
		return err
	}
	action := records[len(records)-1].Action
	if action == "session.refused" { // it tells of a write that was not made
		return nil
	}
	return q.acknowledge(Receipt{Action: action}, "action")
}

// Storable drops what PostgreSQL's text cannot hold.
func Storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

// AuditFilter selects records. A zero field selects all.
type AuditFilter struct {
	// Actor also selects what the user of that name did under earlier names.
	Actor, Text string
	// TextAlso is another text whose records match Text.
	TextAlso string
	// Actions are whole, or first words.
	Actions []string
	// TextActions, and the patterns in TextScopes, select records that match Text whatever they hold.
	TextActions, TextScopes []string
	Reach                   Reach
	Since, Until            Millis
	Before                  int64
}

// AuditRecords reads the audit log, newest first.
func (q Queries) AuditRecords(filter AuditFilter, limit int) ([]AuditRecord, error) {
	query := filter.Reach.limit(q.db, "scope")
	if filter.Actor != "" {
		query = query.Where("(actor = ? OR "+byFormerName+")", filter.Actor, filter.Actor)
	}
	if len(filter.Actions) > 0 {
		query = Reach{actionPatterns(filter.Actions)}.limit(query, "action")
	}
	if filter.Text != "" {
		const text = `action || ' ' || scope || ' ' || actor || ' ' || detail || ' ' || token || ' ' || address`
		holds := holding(q.db, text, filter.Text)
		if filter.TextAlso != "" {
			holds = holds.Or(holding(q.db, text, filter.TextAlso))
		}
		query = query.Where(holds.
			Or(Reach{actionPatterns(filter.TextActions)}.limit(q.db, "action")).
			Or(Reach{filter.TextScopes}.limit(q.db, "scope")))
	}
	query = whereSet(whereSet(query, "created >= ?", filter.Since), "created < ?", filter.Until)
	return all[AuditRecord](whereSet(query, "id < ?", filter.Before).Order("id DESC").Limit(limit))
}

func actionPatterns(actions []string) (patterns []string) {
	for _, action := range actions {
		patterns = append(patterns, action, action+".*")
	}
	return patterns
}

// whereSet adds a condition unless its value is zero.
func whereSet[T comparable](query *gorm.DB, condition string, value T) *gorm.DB {
	if value == *new(T) {
		return query
	}
	return query.Where(condition, value)
}
