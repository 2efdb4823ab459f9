-- +goose Up
-- The page that answers a form, until the browser follows its redirect. Only that browser has the key.
CREATE TABLE form_results (
    id         TEXT PRIMARY KEY,
    sealed     BYTEA NOT NULL,
    expires_at BIGINT NOT NULL
);
