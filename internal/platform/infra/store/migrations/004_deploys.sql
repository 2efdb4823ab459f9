-- +goose Up
ALTER TABLE deploys ADD COLUMN reapply BOOLEAN NOT NULL DEFAULT FALSE;

-- One-off commands, run in the release of a deploy.
CREATE TABLE commands (
    id           TEXT PRIMARY KEY,
    app_id       TEXT NOT NULL REFERENCES apps (id),
    preview      TEXT NOT NULL,
    deploy_id    TEXT NOT NULL,
    command      TEXT NOT NULL,
    email        TEXT NOT NULL, -- of who asked for it
    snapshot_id  TEXT NOT NULL, -- the restore point from just before it
    cancelled_by TEXT NOT NULL,
    exit_code    INTEGER NOT NULL, -- -1 unless it exited by itself
    problem      TEXT NOT NULL, -- why it did not
    created_at   BIGINT NOT NULL,
    ended_at     BIGINT NOT NULL, -- 0 while it runs
    holder       TEXT NOT NULL, -- the server process that runs it, until lease_until
    lease_until  BIGINT NOT NULL
);
CREATE INDEX commands_by_app ON commands (app_id, created_at);
CREATE INDEX commands_running ON commands (lease_until) WHERE ended_at = 0;
