package store

import (
	"context"
	"errors"

	"github.com/rollcall-config/rollcall/web/internal/vault"
)

// ErrKeyNeeded says that the database has a data key, and no master key was given for it.
var ErrKeyNeeded = errors.New("this database's secrets are encrypted under a master key, and none was given")

type dataKey struct {
	ID      int64
	Wrapped []byte
}

// HasKey says whether the store can hold secrets.
func (s *Store) HasKey() bool { return s.key != nil }

// Unlock reads the data key, or makes it at the first start that has a master key, so that from then on
// a wrong key is noticed at once. master may be nil. It must be called before the store is shared.
func (s *Store) Unlock(ctx context.Context, master *vault.MasterKey) error {
	return s.Write(ctx, func(tx *Tx) error {
		row, found, err := first[dataKey](tx.db.Order("id"))
		switch {
		case err != nil || !found && master == nil:
			return err
		case master == nil:
			return ErrKeyNeeded
		case !found:
			row.Wrapped = master.Wrap(vault.NewDataKey())
			if err := tx.db.Create(&row).Error; err != nil {
				return err
			}
		}
		s.keyID = row.ID
		s.key, err = master.Unwrap(row.Wrapped)
		return err
	})
}

// Rewrap puts the data key of an unlocked store under another master key. Running replicas are not disturbed.
func (s *Store) Rewrap(ctx context.Context, next *vault.MasterKey) error {
	return s.Write(ctx, func(tx *Tx) error {
		return tx.db.Model(&dataKey{ID: s.keyID}).Update("wrapped", next.Wrap(s.key)).Error
	})
}
