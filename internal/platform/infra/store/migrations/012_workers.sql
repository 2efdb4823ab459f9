-- +goose Up
-- The names of the workers that an environment's deploy runs, as a JSON list.
ALTER TABLE environments ADD COLUMN workers TEXT NOT NULL DEFAULT 'null';

-- When a run's server last said that its command is still going.
ALTER TABLE routine_runs ADD COLUMN alive_at BIGINT NOT NULL DEFAULT 0;
