package store

import "gorm.io/gorm/clause"

// Schema is a JSON Schema for the files of one name in all of an app's scopes.
type Schema struct {
	App          string `gorm:"primaryKey"`
	File         string `gorm:"primaryKey"`
	Text, Author string
	Updated      Millis
}

// Schemas lists an app's schemas.
func (q Queries) Schemas(app string) ([]Schema, error) {
	return all[Schema](q.db.Where("app = ?", app).Order("file"))
}

// SaveSchema attaches or replaces a schema.
func (tx *Tx) SaveSchema(schema Schema) error {
	return tx.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&schema).Error
}

// DeleteSchema detaches a schema, and says whether there was one.
func (tx *Tx) DeleteSchema(app, file string) (bool, error) {
	return deleted(tx.db.Where("app = ? AND file = ?", app, file).Delete(&Schema{}))
}
