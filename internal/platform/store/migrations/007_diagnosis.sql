-- +goose Up
-- How many diagnoses an app has asked for on the last day that it asked. A day is written 2006-01-02, in UTC.
CREATE TABLE diagnosis_counts (
    app_id TEXT PRIMARY KEY REFERENCES apps (id) ON DELETE CASCADE,
    day    TEXT NOT NULL,
    used   INTEGER NOT NULL
);

-- Code whose config is wrong is refused before it becomes a deploy. This is the only trace of it, until code is accepted.
CREATE TABLE refused_configs (
    app_id     TEXT PRIMARY KEY REFERENCES apps (id) ON DELETE CASCADE,
    problem    TEXT NOT NULL,
    fix        TEXT NOT NULL,
    line       INTEGER NOT NULL,
    refused_at BIGINT NOT NULL
);
