-- +goose Up

-- How a reason was put together, so that the console can say it in another language. It counts only while its text is the row's.
ALTER TABLE rollout_states ADD COLUMN reason_said TEXT;
ALTER TABLE probations ADD COLUMN reason_said TEXT;
ALTER TABLE probations ADD COLUMN held_said TEXT;
