// Package migrations holds the SQL schema, in one folder for each database.
// A released migration is never edited: a change is a new file in both folders.
package migrations

import "embed"

// Files holds postgres/*.sql and sqlite/*.sql, in goose's format. Package store runs 00003 itself, with a step in Go.
//
//go:embed postgres/*.sql sqlite/*.sql
var Files embed.FS
