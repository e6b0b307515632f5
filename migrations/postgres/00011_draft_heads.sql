-- +goose Up

-- What a draft has besides its changes: an id, and as JSON the schedules and change requests that it was taken from.
CREATE TABLE draft_heads (
    scope_id BIGINT NOT NULL REFERENCES scopes,
    author   TEXT   NOT NULL,
    draft_id TEXT   NOT NULL,
    sources  TEXT   NOT NULL,
    PRIMARY KEY (scope_id, author)
);
