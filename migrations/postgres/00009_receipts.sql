-- +goose Up

-- What became of each recent write that its caller gave an id. One with no attempt was never made, and never will be.
CREATE TABLE receipts (
    user_name TEXT   NOT NULL,
    write_id  TEXT   NOT NULL,
    attempt   TEXT   NOT NULL,
    created   BIGINT NOT NULL,
    action    TEXT   NOT NULL,
    scope     TEXT   NOT NULL,
    revision  BIGINT NOT NULL,
    review_id BIGINT NOT NULL,
    stamp     TEXT   NOT NULL,
    PRIMARY KEY (user_name, write_id)
);
CREATE INDEX receipts_by_time ON receipts (created);
