-- +goose Up

-- The own entries whose plain history a release has made secret.
ALTER TABLE releases ADD COLUMN sealed TEXT;
