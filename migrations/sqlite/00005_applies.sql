-- +goose Up

-- What the last apply to each scope has left for the next.
CREATE TABLE applies (
    scope_id  BIGINT NOT NULL PRIMARY KEY REFERENCES scopes,
    revision  BIGINT NOT NULL, -- the one that was stable then
    unsettled TEXT,            -- an earlier one for each entry with a change that the folder had not taken over
    secrets   TEXT             -- those that a folder has named
);
