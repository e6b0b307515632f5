package store

import (
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

// Replica is what a server last said of itself.
type Replica struct {
	Name          string `gorm:"primaryKey"`
	Version       string
	ZooKeeper     bool `gorm:"column:zookeeper"`
	Leader        bool
	Started, Seen Millis
	// Steady is since when it has been seen with no gap.
	Steady Millis
	// Lapsed is when it was last seen before that gap. It is 0 if there was none, or a clean stop.
	Lapsed Millis
	// ReadsBeats is false for one of an earlier version, which knows instances by their rows alone.
	ReadsBeats bool
}

// SignEvery is how often a replica says that it is there.
const SignEvery = 2 * time.Second

// OneGapWithin is how soon after a gap in its signs another counts as the same.
const OneGapWithin = time.Minute

// Live says whether it has done so lately.
func (r Replica) Live() bool { return r.LiveAt(Now().Time()) }

// LiveAt says whether it had at a time.
func (r Replica) LiveAt(at time.Time) bool { return at.Sub(r.Seen.Time()) < 5*SignEvery }

// Replicas lists the replicas.
func (q Queries) Replicas() ([]Replica, error) { return all[Replica](q.db.Order("name")) }

// SaveReplica stores a replica's sign of life, and keeps Lapsed.
func (q Queries) SaveReplica(row Replica) error {
	const lapsed = `CASE WHEN replicas.steady <> excluded.steady
		AND (replicas.lapsed = 0 OR replicas.seen - replicas.steady > ?) THEN replicas.seen ELSE replicas.lapsed END`
	row.ReadsBeats = true
	return q.db.Clauses(clause.OnConflict{
		Columns: []clause.Column{{Name: "name"}},
		DoUpdates: append(
			clause.AssignmentColumns(strings.Fields("version zookeeper leader started seen steady reads_beats")),
			clause.Assignments(map[string]any{"lapsed": gorm.Expr(lapsed, OneGapWithin.Milliseconds())})...),
	}).Create(&row).Error
}

// ForgetReplicas forgets one by name, and those last seen before a time.
func (q Queries) ForgetReplicas(name string, before Millis) error {
	return q.db.Where("name = ? OR seen < ?", name, before).Delete(&Replica{}).Error
}
