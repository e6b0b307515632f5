package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"gorm.io/gorm"
)

// backedUp lists the tables that a backup of any schema holds, each after those that it refers to.
var backedUp = strings.Fields(`store uptime data_keys contents scopes releases release_ancestors release_entries content_uses
	entry_nodes held_changes draft_changes schemas instances rollouts rollout_states rollout_members probations default_plans schedules
	users former_names
	user_groups grants tokens audit_records protections reviews review_notes notification_targets notifications
	notification_paces heartbeats
	applies draft_heads purges retention nacos_routes nacos_routing override_matches`)

// Table is a table's rows in a form that both databases share. A cell is nil, or the Go type that its column's kind names.
type Table struct {
	Name    string
	Columns []Column
	Rows    iter.Seq2[[]any, error]
}

// Column is of the kind "int" (int64), "bool", "text" (string) or "bytes".
type Column struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

var columnKinds = map[string]string{
	"INT8": "int", "BIGINT": "int", "INTEGER": "int", "BOOL": "bool", "BOOLEAN": "bool", "TEXT": "text", "VARCHAR": "text",
	"BYTEA": "bytes", "BLOB": "bytes",
}

// Dump visits every table as it stood at one moment, and holds up no writer.
func (s *Store) Dump(ctx context.Context, visit func(Table) error) error {
	return s.Read(ctx, func(q Queries) error {
		var schema int64
		if err := q.db.Raw("SELECT max(version_id) FROM goose_db_version").Scan(&schema).Error; err != nil {
			return err
		}
		if schema != s.Schema { // the backup would name a schema that its tables do not have
			return fmt.Errorf("the database has been migrated from schema %d to %d meanwhile", s.Schema, schema)
		}
		present, err := q.db.Migrator().GetTables()
		if err != nil {
			return err
		}
		for _, name := range backedUp {
			if slices.Contains(present, name) { // each schema lacks some
				if err := dumpTable(q.db, name, visit); err != nil {
					return fmt.Errorf("reading the table %s: %w", name, err)
				}
			}
		}
		return nil
	})
}

func dumpTable(db *gorm.DB, name string, visit func(Table) error) error {
	rows, err := db.Table(name).Rows()
	if err != nil {
		return err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	table := Table{Name: name}
	for _, t := range types {
		kind, known := columnKinds[strings.ToUpper(t.DatabaseTypeName())]
		if !known {
			return fmt.Errorf("a backup cannot hold the type %s of the column %s", t.DatabaseTypeName(), t.Name())
		}
		table.Columns = append(table.Columns, Column{t.Name(), kind})
	}
	table.Rows = func(yield func([]any, error) bool) {
		for rows.Next() {
			if !yield(scanCells(rows, table.Columns)) {
				return
			}
		}
		if rows.Err() != nil {
			yield(nil, rows.Err())
		}
	}
	return visit(table)
}

func scanCells(rows *sql.Rows, columns []Column) ([]any, error) {
	cells, into := make([]any, len(columns)), make([]any, len(columns))
	for i := range cells {
		into[i] = &cells[i]
	}
	err := rows.Scan(into...)
	for i, cell := range cells {
		if number, is := cell.(int64); is && columns[i].Kind == "bool" { // SQLite has no other
			cells[i] = number != 0
		} else if data, _ := cell.([]byte); data == nil && columns[i].Kind == "bytes" { // its driver reads an empty blob as NULL
			cells[i] = []byte{}
		}
	}
	return cells, err
}

// ErrNotEmpty refuses a restore over anything.
var ErrNotEmpty = errors.New("the store is not empty: restore into a new database or data folder, on which no server has been started")

// CheckEmpty fails with [ErrNotEmpty] on a store that a server has ever started on.
func (q Queries) CheckEmpty() error {
	for _, name := range []string{"users", "scopes", "data_keys"} {
		var count int64
		if q.db.Migrator().HasTable(name) {
			if err := q.db.Table(name).Count(&count).Error; err != nil {
				return err
			}
		}
		if count > 0 {
			return ErrNotEmpty
		}
	}
	return nil
}

// Load fills an empty store with tables that Dump gave at the same schema version, and renews its epoch.
func (tx *Tx) Load(tables iter.Seq2[Table, error]) error {
	if err := tx.CheckEmpty(); err != nil {
		return err
	}
	for table, err := range tables {
		if err == nil {
			err = tx.loadTable(table)
		}
		if err != nil {
			return err
		}
	}
	return tx.db.Exec("UPDATE store SET epoch = ?", strings.ToLower(rand.Text())).Error
}

func (tx *Tx) loadTable(table Table) error {
	var names []string
	for _, column := range table.Columns {
		names = append(names, tx.db.Statement.Quote(column.Name))
		if strings.Trim(column.Name, "abcdefghijklmnopqrstuvwxyz_") != "" {
			return fmt.Errorf("the backup names a column %.80q", column.Name)
		}
	}
	if !slices.Contains(backedUp, table.Name) {
		return fmt.Errorf("the backup names a table %.80q", table.Name)
	}
	if err := tx.db.Exec("DELETE FROM " + table.Name).Error; err != nil { // migrations put rows into some
		return err
	}
	var batch []any
	size := 0
	flush := func() (err error) {
		if len(batch) > 0 {
			err = tx.db.Exec(fmt.Sprintf("INSERT INTO %s (%s) VALUES %s?", table.Name, strings.Join(names, ", "), strings.Repeat("?, ", len(batch)-1)), batch...).Error
		}
		batch, size = nil, 0
		return err
	}
	for cells, err := range table.Rows {
		if err != nil {
			return err
		}
		for _, cell := range cells {
			data, _ := cell.([]byte)
			size += len(data)
		}
		if batch = append(batch, cells); len(batch) == rowsAtOnce(tx.db) || size > 4<<20 {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := flush(); err != nil || !tx.store.postgres || !slices.Contains(table.Columns, Column{"id", "int"}) {
		return err
	}
	return tx.db.Exec("SELECT setval(pg_get_serial_sequence(?, 'id'), max(id)) FROM "+table.Name, table.Name).Error
}
