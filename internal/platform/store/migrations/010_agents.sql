-- +goose Up
CREATE TABLE agents (
    id                   TEXT PRIMARY KEY,
    workspace_id         TEXT NOT NULL REFERENCES workspaces (id),
    name                 TEXT NOT NULL,
    owner_id             TEXT NOT NULL REFERENCES people (id),
    app_id               TEXT NOT NULL, -- empty for an agent with no app
    recipe               TEXT NOT NULL,
    stage                TEXT NOT NULL,
    problem              TEXT NOT NULL,
    revision             BIGINT NOT NULL,
    folder               TEXT NOT NULL,
    box_credential_id    TEXT NOT NULL,
    sealed_box_token     BYTEA,
    editor_credential_id TEXT NOT NULL,
    created_at           BIGINT NOT NULL,
    UNIQUE (workspace_id, name)
);

CREATE TABLE agent_secrets (
    agent_id TEXT NOT NULL REFERENCES agents (id),
    name     TEXT NOT NULL,
    sealed   BYTEA NOT NULL,
    PRIMARY KEY (agent_id, name)
);
