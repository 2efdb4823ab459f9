-- +goose Up
-- Set if the command ran on live data or a copy of it, which its output may quote.
ALTER TABLE commands ADD COLUMN live_data BOOLEAN NOT NULL DEFAULT TRUE;
-- The dataset's own column of that name, which an undelete puts back.
ALTER TABLE snapshots ADD COLUMN undone TEXT NOT NULL DEFAULT '{}';
