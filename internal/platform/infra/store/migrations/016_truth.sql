-- +goose Up
-- The page that answers a form, until the browser follows its redirect. Only that browser has the key.
CREATE TABLE form_results (
    id         TEXT PRIMARY KEY,
    sealed     BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);

ALTER TABLE apps ADD COLUMN former_names TEXT NOT NULL DEFAULT '[]'; -- JSON
ALTER TABLE apps ADD COLUMN paused_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE workspaces ADD COLUMN deleted_at BIGINT NOT NULL DEFAULT 0;
