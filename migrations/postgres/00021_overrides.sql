-- +goose Up
ALTER TABLE releases ADD COLUMN selectors TEXT;
ALTER TABLE releases ADD COLUMN partial BOOLEAN NOT NULL DEFAULT FALSE;

CREATE TABLE override_matches (
    scope_id BIGINT NOT NULL,
    selector TEXT   NOT NULL,
    since    BIGINT NOT NULL,
    matched  BIGINT NOT NULL,
    PRIMARY KEY (scope_id, selector)
);
