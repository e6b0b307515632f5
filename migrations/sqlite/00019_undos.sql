-- +goose Up
-- Every publish asks for its scope's undos, which are few among a long history.
CREATE INDEX releases_that_undo ON releases (scope_id, revision) WHERE undoes IS NOT NULL;
