-- +goose Up
-- Set if the command ran on live data or a copy of it, which its output may quote.
ALTER TABLE commands ADD COLUMN live_data BOOLEAN NOT NULL DEFAULT TRUE;
