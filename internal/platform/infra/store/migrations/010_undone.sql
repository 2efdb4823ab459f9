-- +goose Up
ALTER TABLE datasets ADD COLUMN undone TEXT NOT NULL DEFAULT '{}';
