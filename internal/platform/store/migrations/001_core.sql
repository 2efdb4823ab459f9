-- One schema serves SQLite and PostgreSQL. Times are milliseconds since 1970, and 0 means never.

-- +goose Up
CREATE TABLE people (
    id             TEXT PRIMARY KEY,
    email          TEXT NOT NULL UNIQUE, -- in lower case
    name           TEXT NOT NULL,
    server_admin   BOOLEAN NOT NULL,
    created_at     BIGINT NOT NULL,
    deactivated_at BIGINT NOT NULL
);

CREATE TABLE workspaces (
    id                  TEXT PRIMARY KEY,
    name                TEXT NOT NULL UNIQUE,
    public_policy       TEXT NOT NULL,
    device_sign_in      BOOLEAN NOT NULL,
    diagnosis_allowance INTEGER NOT NULL,
    created_at          BIGINT NOT NULL
);

CREATE TABLE members (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    person_id    TEXT NOT NULL REFERENCES people (id),
    role         TEXT NOT NULL,
    PRIMARY KEY (workspace_id, person_id)
);
CREATE INDEX members_by_person ON members (person_id);

CREATE TABLE apps (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    name            TEXT NOT NULL,
    owner_id        TEXT NOT NULL REFERENCES people (id),
    config          TEXT NOT NULL,
    private_access  TEXT NOT NULL,
    public_decision TEXT NOT NULL,
    created_at      BIGINT NOT NULL,
    deleted_at      BIGINT NOT NULL,
    purged_at       BIGINT NOT NULL,
    UNIQUE (workspace_id, name, deleted_at)
);

CREATE TABLE collaborators (
    app_id    TEXT NOT NULL REFERENCES apps (id),
    person_id TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (app_id, person_id)
);
CREATE INDEX collaborators_by_person ON collaborators (person_id);

CREATE TABLE viewers (
    app_id TEXT NOT NULL REFERENCES apps (id),
    email  TEXT NOT NULL, -- in lower case
    PRIMARY KEY (app_id, email)
);
CREATE INDEX viewers_by_email ON viewers (email);

-- A record names things as they were, and outlives them.
CREATE TABLE audit (
    id           TEXT PRIMARY KEY, -- sorts by time
    at           BIGINT NOT NULL,
    workspace_id TEXT NOT NULL,
    email        TEXT NOT NULL,
    via          TEXT NOT NULL,
    assistant    TEXT NOT NULL,
    address      TEXT NOT NULL,
    operation    TEXT NOT NULL,
    app          TEXT NOT NULL,
    detail       TEXT NOT NULL,
    outcome      TEXT NOT NULL
);
CREATE INDEX audit_by_workspace ON audit (workspace_id, id);
