-- +goose Up

-- What an entry keeps when it is renamed. It is empty where that is its name.
ALTER TABLE draft_changes ADD COLUMN first_name TEXT NOT NULL DEFAULT '';
ALTER TABLE held_changes ADD COLUMN first_name TEXT NOT NULL DEFAULT '';

-- The entries that a release renames for instances.
ALTER TABLE releases ADD COLUMN renamed TEXT;
