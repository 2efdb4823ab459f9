-- +goose Up

ALTER TABLE snapshots ADD COLUMN method TEXT NOT NULL DEFAULT ''; -- how it is stored; empty for a dump of format 1
ALTER TABLE snapshots ADD COLUMN ref TEXT NOT NULL DEFAULT ''; -- where that method finds it
ALTER TABLE snapshots ADD COLUMN dataset_id TEXT NOT NULL DEFAULT '';
ALTER TABLE snapshots ADD COLUMN label TEXT NOT NULL DEFAULT '';

ALTER TABLE datasets ADD COLUMN history_stamp TEXT NOT NULL DEFAULT ''; -- of its files, when they were last recorded
ALTER TABLE datasets ADD COLUMN history_problem TEXT NOT NULL DEFAULT ''; -- why they are not being recorded

ALTER TABLE deploys ADD COLUMN data_at BIGINT NOT NULL DEFAULT 0; -- the moment of the live data that a preview starts with
