package store

import (
	"context"
	"database/sql"
	"io/fs"
	"maps"
	"slices"

	"github.com/pressly/goose/v3"
)

// The migration to manifests is SQL and then Go, in one transaction. Like its SQL, this code is never edited
// but to keep writing the same: it names its own columns, and relies only on the manifest's stored form.
const (
	manifestsVersion = 3
	manifestsSQL     = "00003_manifests.sql"
	// migratedAtOnce is how many entries, about, the migration holds in memory.
	migratedAtOnce = 50_000
)

func (s *Store) manifestsMigration(files fs.FS) *goose.Migration {
	return goose.NewGoMigration(manifestsVersion, &goose.GoFunc{RunTx: func(ctx context.Context, inner *sql.Tx) error {
		statements, err := fs.ReadFile(files, manifestsSQL)
		if err != nil {
			return err
		}
		if _, err := inner.ExecContext(ctx, string(statements)); err != nil {
			return err
		}
		db := s.db.WithContext(ctx)
		db.Statement.ConnPool = inner
		tx := &Tx{Queries: Queries{db: db, store: s}}
		if err := tx.migrateReleases(); err != nil {
			return err
		}
		return db.Exec("DROP TABLE release_entries").Error
	}}, nil)
}

type releaseKey struct{ ScopeID, Revision int64 }

// migrateReleases walks the releases in the order of their key, so that neighbours share most of their parts.
func (tx *Tx) migrateReleases() error {
	var counted []struct{ ScopeID, Revision, Entries int64 }
	err := tx.db.Raw(`SELECT r.scope_id, r.revision, count(e.name) AS entries
		FROM releases r LEFT JOIN release_entries e ON e.scope_id = r.scope_id AND e.revision = r.revision
		GROUP BY r.scope_id, r.revision ORDER BY r.scope_id, r.revision`).Scan(&counted).Error
	if err != nil {
		return err
	}
	var batch []releaseKey
	var entries int64
	for i, row := range counted {
		batch = append(batch, releaseKey{row.ScopeID, row.Revision})
		entries += row.Entries + 1
		if entries < migratedAtOnce && i < len(counted)-1 {
			continue
		}
		if err := tx.migrateBatch(batch); err != nil {
			return err
		}
		batch, entries = nil, 0
	}
	return nil
}

func (tx *Tx) migrateBatch(batch []releaseKey) error {
	type entryRow struct {
		ScopeID, Revision int64
		Resolved          bool
		Record            record `gorm:"embedded"`
	}
	first, last := batch[0], batch[len(batch)-1]
	rows, err := all[entryRow](tx.db.Table("release_entries").
		Where("(scope_id, revision) >= (?, ?)", first.ScopeID, first.Revision).
		Where("(scope_id, revision) <= (?, ?)", last.ScopeID, last.Revision))
	if err != nil {
		return err
	}
	own, resolved := map[releaseKey][]record{}, map[releaseKey][]record{}
	uses := map[contentUse]bool{}
	for _, row := range rows {
		key := releaseKey{row.ScopeID, row.Revision}
		if row.Resolved {
			resolved[key] = append(resolved[key], row.Record)
		} else {
			own[key] = append(own[key], row.Record)
		}
		uses[contentUse{row.Record.Address, row.ScopeID}] = true
	}
	parts := blobs{}
	for _, key := range batch {
		keep := func(address string, data []byte) {
			parts[address] = tx.store.newBlob(address, data, false)
			uses[contentUse{address, key.ScopeID}] = true
		}
		err := tx.setManifests(key.ScopeID, key.Revision, buildManifest(own[key], keep), buildManifest(resolved[key], keep))
		if err != nil {
			return err
		}
	}
	if err := tx.writeBlobs(parts); err != nil {
		return err
	}
	return tx.addUses(slices.Collect(maps.Keys(uses)))
}
