-- +goose Up
CREATE TABLE connections (
    id           TEXT PRIMARY KEY,
    caller_id    TEXT NOT NULL REFERENCES apps (id),
    target_id    TEXT NOT NULL REFERENCES apps (id),
    capability   TEXT NOT NULL,
    decision     TEXT NOT NULL,
    requested_by TEXT NOT NULL,
    requested_at BIGINT NOT NULL,
    decided_by   TEXT NOT NULL,
    UNIQUE (caller_id, target_id, capability)
);
CREATE INDEX connections_by_target ON connections (target_id);

CREATE TABLE routine_runs (
    app_id      TEXT NOT NULL REFERENCES apps (id),
    routine     TEXT NOT NULL,
    due_at      BIGINT NOT NULL,
    run_by      TEXT NOT NULL, -- empty for the schedule
    status      TEXT NOT NULL,
    http_status INTEGER NOT NULL,
    detail      TEXT NOT NULL,
    holder      TEXT NOT NULL,
    started_at  BIGINT NOT NULL,
    ended_at    BIGINT NOT NULL,
    PRIMARY KEY (app_id, routine, due_at, run_by)
);
CREATE INDEX routine_runs_open ON routine_runs (started_at) WHERE ended_at = 0;
