-- +goose Up
-- A dataset is one database or files folder: the live app's, a preview's, or that of one person's dev runs.
CREATE TABLE datasets (
    id         TEXT PRIMARY KEY,
    app_id     TEXT NOT NULL REFERENCES apps (id),
    preview    TEXT NOT NULL,
    person_id  TEXT NOT NULL,
    kind       TEXT NOT NULL,
    state      TEXT NOT NULL,
    sealed     BYTEA,
    migrated   TEXT NOT NULL,
    copied     BOOLEAN NOT NULL,
    changed_at BIGINT NOT NULL
);
CREATE INDEX datasets_by_app ON datasets (app_id);
CREATE UNIQUE INDEX datasets_current ON datasets (app_id, preview, person_id, kind) WHERE state = 'current';

CREATE TABLE snapshots (
    id         TEXT PRIMARY KEY,
    app_id     TEXT NOT NULL REFERENCES apps (id),
    kind       TEXT NOT NULL,
    reason     TEXT NOT NULL,
    deploy_id  TEXT NOT NULL,
    bytes      BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX snapshots_by_app ON snapshots (app_id, created_at);
