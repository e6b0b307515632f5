package store

import (
	"gorm.io/gorm/clause"
)

// Target receives notifications.
type Target struct {
	ID               int64
	Name, Kind, Host string
	// Credentials are its URL and signing secret, as [Store.Seal] made them.
	Credentials []byte
	Recipients  []string `gorm:"serializer:json"`
	Events      []string `gorm:"serializer:json"`
	Scopes      []string `gorm:"serializer:json"`
}

// TableName names the table for gorm.
func (Target) TableName() string { return "notification_targets" }

// Targets lists all targets.
func (q Queries) Targets() ([]Target, error) { return all[Target](q.db.Order("name")) }

// Target finds a target by name.
func (q Queries) Target(name string) (Target, bool, error) {
	return first[Target](q.db.Where("name = ?", name))
}

// SaveTarget makes or changes a target.
func (tx *Tx) SaveTarget(target Target) error { return tx.db.Save(&target).Error }

// DeleteTarget deletes a target with its notifications.
func (tx *Tx) DeleteTarget(target Target) error {
	if err := tx.db.Where("target_id = ?", target.ID).Delete(&Notification{}).Error; err != nil {
		return err
	}
	return tx.db.Delete(&target).Error
}

// Event is something to tell of. It names a release or a change request, whose diff is read when it is
// sent: a copy here would stay in plain text if the entry later became secret.
type Event struct {
	Kind     string `json:"kind"`
	Scope    string `json:"scope"`
	Revision int64  `json:"revision,omitempty"`
	Review   int64  `json:"review,omitempty"`
	Actor    string `json:"actor,omitempty"`
	Title    string `json:"title"`
	Text     string `json:"text,omitempty"`
}

// The states of a notification.
const (
	NotificationWaiting   = "waiting"
	NotificationDelivered = "delivered"
	NotificationFailed    = "failed"
)

// Notification is one event on its way to one target.
type Notification struct {
	ID, TargetID int64
	// Once identifies the event, of which a target is told only once.
	Once         string
	Event        Event `gorm:"serializer:json"`
	State        string
	Attempts     int
	Result       string
	Due, Created Millis
}

// Enqueue stores a notification, unless its target has had the event already.
func (q Queries) Enqueue(row *Notification) error {
	return q.db.Clauses(clause.OnConflict{DoNothing: true}).Create(row).Error
}

// EnqueueNew stores notifications of events that no target can have had.
func (q Queries) EnqueueNew(rows []Notification) error { return insert(q.db, rows) }

// Enqueued says whether a target has had an event.
func (q Queries) Enqueued(targetID int64, once string) (bool, error) {
	_, found, err := first[Notification](q.db.Select("id").Where("target_id = ? AND once = ?", targetID, once))
	return found, err
}

// NextNotification is the oldest that is due for a target.
func (q Queries) NextNotification(targetID int64) (Notification, bool, error) {
	return first[Notification](q.db.Where("state = ? AND due <= ? AND target_id = ?", NotificationWaiting, Now(), targetID).Order("id"))
}

// ClaimNotification counts an attempt and keeps other replicas off until a time. It says whether this caller was the first.
func (q Queries) ClaimNotification(row *Notification, until Millis) (bool, error) {
	result := q.db.Model(&Notification{}).Where("id = ? AND attempts = ? AND state = ?", row.ID, row.Attempts, NotificationWaiting).
		Updates(map[string]any{"attempts": row.Attempts + 1, "due": until})
	row.Attempts++
	return result.RowsAffected > 0, result.Error
}

// SettleNotification stores how an attempt went.
func (q Queries) SettleNotification(row Notification) error {
	return q.db.Model(&row).Select("state", "due", "result").Updates(&row).Error
}

// Notification finds a notification by id.
func (q Queries) Notification(id int64) (Notification, bool, error) {
	return first[Notification](q.db.Where("id = ?", id))
}

// Notifications reads the delivery log, newest first. A zero argument selects all.
func (q Queries) Notifications(targetID int64, state string, before int64, limit int) ([]Notification, error) {
	return all[Notification](whereSet(q.db.Where(&Notification{TargetID: targetID, State: state}), "id < ?", before).Order("id DESC").Limit(limit))
}

// CountNotifications counts those in a state.
func (q Queries) CountNotifications(state string) (int, error) {
	var count int64
	err := q.db.Model(&Notification{}).Where("state = ?", state).Count(&count).Error
	return int(count), err
}

// SweepNotifications forgets those made before a time.
func (q Queries) SweepNotifications(before Millis) error {
	return q.db.Where("created < ?", before).Delete(&Notification{}).Error
}
