-- +goose Up

CREATE TABLE integrations (
    id                     TEXT PRIMARY KEY,
    workspace_id           TEXT NOT NULL REFERENCES workspaces (id),
    name                   TEXT NOT NULL,
    settings               TEXT NOT NULL, -- JSON
    sealed_credential      BYTEA NOT NULL,
    sealed_test_credential BYTEA NOT NULL,
    private_allowed_by     TEXT NOT NULL, -- the email of the server administrator who allowed this address
    UNIQUE (workspace_id, name)
);

-- A workspace with no row has the defaults.
CREATE TABLE integration_policies (
    workspace_id TEXT PRIMARY KEY REFERENCES workspaces (id),
    people       BOOLEAN NOT NULL,
    daily_mail   INTEGER NOT NULL
);

CREATE TABLE integration_use (
    integration_id TEXT NOT NULL, -- or mail
    app_id         TEXT NOT NULL REFERENCES apps (id),
    testing        BOOLEAN NOT NULL,
    day            BIGINT NOT NULL, -- since 1970, in UTC
    calls          BIGINT NOT NULL,
    errors         BIGINT NOT NULL,
    input_tokens   BIGINT NOT NULL,
    output_tokens  BIGINT NOT NULL,
    PRIMARY KEY (integration_id, app_id, testing, day)
);

-- A connection's target need no longer be an app, and SQLite drops a reference only with its table.
CREATE TABLE connections_before AS SELECT * FROM connections;
DROP TABLE connections;
CREATE TABLE connections (
    id           TEXT PRIMARY KEY,
    caller_id    TEXT NOT NULL REFERENCES apps (id),
    target_id    TEXT NOT NULL, -- an app's or an integration's id, or mail
    capability   TEXT NOT NULL, -- empty unless the target is an app
    decision     TEXT NOT NULL,
    requested_by TEXT NOT NULL, -- an email
    requested_at BIGINT NOT NULL,
    decided_by   TEXT NOT NULL, -- an email
    limits       TEXT NOT NULL DEFAULT '{}', -- JSON
    UNIQUE (caller_id, target_id, capability)
);
CREATE INDEX connections_by_target ON connections (target_id);
INSERT INTO connections (id, caller_id, target_id, capability, decision, requested_by, requested_at, decided_by)
    SELECT id, caller_id, target_id, capability, decision, requested_by, requested_at, decided_by FROM connections_before;
DROP TABLE connections_before;
