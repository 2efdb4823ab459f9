-- Secrets that are only ever compared (tokens, links, codes) are stored as their SHA-256.

-- +goose Up
-- Apart from people, so that a password's hash never travels with a caller. A person may have no row.
CREATE TABLE accounts (
    person_id     TEXT PRIMARY KEY REFERENCES people (id),
    password_hash TEXT NOT NULL,
    verified      BOOLEAN NOT NULL
);

CREATE TABLE credentials (
    id           TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    token_hash   TEXT NOT NULL UNIQUE,
    person_id    TEXT NOT NULL REFERENCES people (id),
    workspace_id TEXT NOT NULL,
    app_id       TEXT NOT NULL,
    recovery     BOOLEAN NOT NULL,
    label        TEXT NOT NULL,
    os           TEXT NOT NULL,
    assistant    TEXT NOT NULL,
    cli_version  TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    revoked_at   BIGINT NOT NULL
);
CREATE INDEX credentials_by_person ON credentials (person_id);

CREATE TABLE links (
    token_hash   TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    email        TEXT NOT NULL,
    workspace_id TEXT NOT NULL,
    app_id       TEXT NOT NULL,
    role         TEXT NOT NULL,
    made_by      TEXT NOT NULL,
    vouched      BOOLEAN NOT NULL,
    expires_at   BIGINT NOT NULL
);
CREATE INDEX links_by_email ON links (email);

CREATE TABLE sign_in_requests (
    code           TEXT PRIMARY KEY,
    secret_hash    TEXT NOT NULL UNIQUE,
    status         TEXT NOT NULL,
    label          TEXT NOT NULL,
    os             TEXT NOT NULL,
    assistant      TEXT NOT NULL,
    cli_version    TEXT NOT NULL,
    suggestion     TEXT NOT NULL,
    address        TEXT NOT NULL,
    redirect       TEXT NOT NULL,
    code_challenge TEXT NOT NULL,
    session_id     TEXT NOT NULL,
    workspace_id   TEXT NOT NULL,
    created_at     BIGINT NOT NULL,
    expires_at     BIGINT NOT NULL
);
CREATE INDEX sign_in_requests_by_expiry ON sign_in_requests (expires_at);

-- The wrong passwords and sign-in codes of the last few minutes.
CREATE TABLE guesses (
    id      TEXT PRIMARY KEY,
    kind    TEXT NOT NULL,
    account TEXT NOT NULL,
    network TEXT NOT NULL,
    made_at BIGINT NOT NULL
);
CREATE INDEX guesses_by_account ON guesses (account);
CREATE INDEX guesses_by_network ON guesses (network);
CREATE INDEX guesses_by_time ON guesses (made_at);

CREATE TABLE join_domains (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    domain       TEXT NOT NULL,
    PRIMARY KEY (workspace_id, domain)
);

-- Someone who was removed does not come back through their email domain.
CREATE TABLE former_members (
    workspace_id TEXT NOT NULL REFERENCES workspaces (id),
    person_id    TEXT NOT NULL REFERENCES people (id),
    PRIMARY KEY (workspace_id, person_id)
);

CREATE TABLE sso_provider (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    label         TEXT NOT NULL,
    issuer        TEXT NOT NULL,
    client_id     TEXT NOT NULL,
    sealed_secret TEXT NOT NULL
);
