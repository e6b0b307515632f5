package store

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm/clause"

	"github.com/rollcall-config/rollcall/internal/wire"
)

// ReceiptsLast is how long a caller can find out what became of a write.
const ReceiptsLast = 48 * time.Hour

// ErrWriteSettled undoes a write whose id another request has used, or that its caller has given up.
var ErrWriteSettled = errors.New("the write has been settled")

// Ticket names one request for a write. A zero one asks for no receipt.
type Ticket struct {
	// UserName and WriteID name the write. Attempt tells the request from a repetition of it.
	UserName, WriteID, Attempt string
}

type ticketKey struct{}

// WithTicket gives a receipt to what is recorded, published or drafted under the context.
func WithTicket(ctx context.Context, ticket Ticket) context.Context {
	return context.WithValue(ctx, ticketKey{}, ticket)
}

func (q Queries) ticket() Ticket {
	ticket, _ := q.db.Statement.Context.Value(ticketKey{}).(Ticket)
	return ticket
}

// Receipt says what became of a write. It is stored in the write's own transaction, so it exists if the write does.
type Receipt struct {
	Ticket  `gorm:"embedded"`
	Created Millis
	// Action is that of its last audit record.
	Action string
	// Scope and Revision name a publish's first release, and ReviewID the change request that it has become.
	Scope              string
	Revision, ReviewID int64
	// Stamp is what a save has given the first entry that it keeps in a draft.
	Stamp string
}

// Done says that the write was made.
func (r Receipt) Done() bool { return r.Attempt != "" }

var receiptKey = []clause.Column{{Name: "user_name"}, {Name: "write_id"}}

// acknowledge stores the request's receipt, or sets these columns of the one that it has.
func (q Queries) acknowledge(receipt Receipt, columns ...string) error {
	receipt.Ticket, receipt.Created = q.ticket(), Now()
	if receipt.WriteID == "" {
		return nil
	}
	result := q.db.Clauses(clause.OnConflict{
		Columns: receiptKey, DoUpdates: clause.AssignmentColumns(columns),
		Where: clause.Where{Exprs: []clause.Expression{clause.Expr{SQL: "receipts.attempt = excluded.attempt"}}},
	}).Create(&receipt)
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrWriteSettled
	}
	return result.Error
}

// AcknowledgePublish gives a publish its receipt.
func (tx *Tx) AcknowledgePublish(made []Made, reviewID int64) error {
	receipt := Receipt{ReviewID: reviewID}
	if len(made) > 0 {
		receipt.Scope, receipt.Revision = made[0].Scope, made[0].Revision
	}
	return tx.acknowledge(receipt, "scope", "revision", "review_id")
}

// acknowledgeSave gives a receipt to a save that has kept these entries in the author's draft.
func (d Drafts) acknowledgeSave(author string, kept []wire.Ref) error {
	var receipt Receipt
	if d.ticket().WriteID != "" && len(kept) > 0 {
		saved := d.draftRows(d.scopeID, author).Where("kind = ? AND name = ?", kept[0].Kind, kept[0].Name)
		if err := saved.Select("stamp").Scan(&receipt.Stamp).Error; err != nil {
			return err
		}
	}
	return d.acknowledge(receipt, "stamp")
}

// Receipt finds that of a write, whichever request has made it.
func (q Queries) Receipt(ticket Ticket) (Receipt, bool, error) {
	return first[Receipt](q.db.Where("user_name = ? AND write_id = ?", ticket.UserName, ticket.WriteID))
}

// SettleWrite says what became of a write, for good. If it is being committed this waits for that, and if it has
// not come so far it is given up.
func (s *Store) SettleWrite(ctx context.Context, user, writeID string) (Receipt, error) {
	q, void := s.With(ctx), Receipt{Ticket: Ticket{UserName: user, WriteID: writeID}, Created: Now()}
	if receipt, found, err := q.Receipt(void.Ticket); err != nil || found { // that much is known without a write
		return receipt, err
	}
	if err := q.db.Clauses(clause.OnConflict{Columns: receiptKey, DoNothing: true}).Create(&void).Error; err != nil {
		return Receipt{}, err
	}
	receipt, _, err := q.Receipt(void.Ticket)
	return receipt, err
}

// SweepReceipts forgets those that are older than [ReceiptsLast].
func (s *Store) SweepReceipts(ctx context.Context) error {
	return s.With(ctx).db.Where("created < ?", Now().Add(-ReceiptsLast)).Delete(&Receipt{}).Error
}
