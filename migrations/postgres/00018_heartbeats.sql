-- +goose Up
-- A random number for each write of a report, and a count of the other changes to the row since.
ALTER TABLE instances ADD COLUMN stamp BIGINT NOT NULL DEFAULT 0;
ALTER TABLE instances ADD COLUMN edits BIGINT NOT NULL DEFAULT 0;

-- While a replica of an earlier version runs, each report is written into its row.
ALTER TABLE replicas ADD COLUMN reads_beats BOOLEAN NOT NULL DEFAULT FALSE;

-- The recent reports that repeat their instance's row, many to a row. Each names that row by its stamp.
CREATE TABLE heartbeats (
    writer BIGINT NOT NULL, -- random for each start of a replica
    number BIGINT NOT NULL, -- rises with each row of that writer
    heard  BIGINT NOT NULL, -- uptime of the latest
    beats  BYTEA  NOT NULL,
    PRIMARY KEY (writer, number)
);
