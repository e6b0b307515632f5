-- +goose Up

-- A rejected change request waits for its author until they dismiss it or try again. 0 is no request.
ALTER TABLE reviews ADD COLUMN unanswered BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE reviews ADD COLUMN drafted BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE reviews ADD COLUMN previous_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE reviews ADD COLUMN next_id BIGINT NOT NULL DEFAULT 0;
CREATE INDEX reviews_by_author ON reviews (author, state);
