-- The store's first format. A migration that has been released is never edited: add another.
--
-- One schema serves SQLite and PostgreSQL, so it keeps to these rules:
--   * A time is in milliseconds since 1970, and 0 means never.
--   * Text that is absent is empty, not NULL. So an id that may be absent has no foreign key.
--   * The column preview is empty for the live app.
--   * A column named *_hash holds the hash of a secret that is only ever compared.
--   * A column named sealed_* is encrypted with the secrets key. No other is binary.
--   * Kinds and statuses are listed in Go and not in a CHECK, which SQLite could not widen.
--   * A table comes after those that it refers to, since a dump is loaded in this order.
--
-- On SQLite, migrations run with foreign keys on: dropping a table to rebuild it would delete the rows that cascade from it.

-- +goose Up

-- PEOPLE AND WORKSPACES

CREATE TABLE people (
    id             TEXT PRIMARY KEY,
    email          TEXT NOT NULL UNIQUE, -- in lower case
    name           TEXT NOT NULL,
    server_admin   BOOLEAN NOT NULL,
    created_at     BIGINT NOT NULL,
    deactivated_at BIGINT NOT NULL
);

-- Apart from people, so that a password's hash never travels with a caller. A person may have no row.
CREATE TABLE accounts (
    person_id     TEXT PRIMARY KEY REFERENCES people (id),
    password_hash TEXT NOT NULL,
    verified      BOOLEAN NOT NULL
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

-- Anyone with a verified address in one of these domains may join the workspace.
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

-- SIGNING IN

-- A console session, or the token of a computer, an app or an editor.
CREATE TABLE credentials (
    id           TEXT PRIMARY KEY,
    kind         TEXT NOT NULL,
    token_hash   TEXT NOT NULL UNIQUE,
    person_id    TEXT NOT NULL REFERENCES people (id),
    workspace_id TEXT NOT NULL, -- empty for a console session
    app_id       TEXT NOT NULL, -- empty unless it is an app's token
    recovery     BOOLEAN NOT NULL,
    label        TEXT NOT NULL, -- the name of the computer, or of the token
    os           TEXT NOT NULL,
    assistant    TEXT NOT NULL,
    cli_version  TEXT NOT NULL,
    created_at   BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL,
    revoked_at   BIGINT NOT NULL
);
CREATE INDEX credentials_by_person ON credentials (person_id);

-- One-time links that nobody has used yet: to set up the server, sign in, accept an invitation or reset a password.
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

-- A computer's request to sign in, which someone approves in the console.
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

-- A browser's sign-in to one app's host. It lasts no longer than the console session that it came from.
CREATE TABLE visits (
    token_hash   TEXT PRIMARY KEY,
    session_id   TEXT NOT NULL REFERENCES credentials (id) ON DELETE CASCADE,
    app_id       TEXT NOT NULL,
    host         TEXT NOT NULL,
    browser_hash TEXT NOT NULL, -- set while the token is still a one-time code
    expires_at   BIGINT NOT NULL
);
CREATE INDEX visits_by_session ON visits (session_id);
CREATE INDEX visits_by_expiry ON visits (expires_at);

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

-- It has one row while single sign-on is set up.
CREATE TABLE sso_provider (
    id            INTEGER PRIMARY KEY CHECK (id = 1),
    label         TEXT NOT NULL,
    issuer        TEXT NOT NULL,
    client_id     TEXT NOT NULL,
    sealed_secret BYTEA NOT NULL
);

-- APPS

-- A deleted app keeps its row, because its repository is kept.
CREATE TABLE apps (
    id              TEXT PRIMARY KEY,
    workspace_id    TEXT NOT NULL REFERENCES workspaces (id),
    name            TEXT NOT NULL,
    owner_id        TEXT NOT NULL REFERENCES people (id),
    config          TEXT NOT NULL, -- JSON
    private_access  TEXT NOT NULL, -- the last access that was not public
    public_decision TEXT NOT NULL, -- JSON
    created_at      BIGINT NOT NULL,
    deleted_at      BIGINT NOT NULL,
    purged_at       BIGINT NOT NULL, -- when the last of a deleted app's data was removed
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

CREATE TABLE secrets (
    app_id       TEXT NOT NULL REFERENCES apps (id),
    name         TEXT NOT NULL,
    env_var      TEXT NOT NULL,
    target       TEXT NOT NULL, -- live, preview or build, joined by commas
    sealed_value BYTEA NOT NULL,
    updated_at   BIGINT NOT NULL,
    PRIMARY KEY (app_id, name)
);

-- Any number of apps may claim a host, so that a claim without proof blocks nobody. One at most is verified.
CREATE TABLE domains (
    app_id        TEXT NOT NULL REFERENCES apps (id),
    host          TEXT NOT NULL,
    proof         TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    verified_at   BIGINT NOT NULL,
    missing_since BIGINT NOT NULL, -- when the proof of a verified domain went from DNS
    PRIMARY KEY (app_id, host)
);
CREATE UNIQUE INDEX domains_verified ON domains (host) WHERE verified_at <> 0;

-- An app's request to call a capability of another.
CREATE TABLE connections (
    id           TEXT PRIMARY KEY,
    caller_id    TEXT NOT NULL REFERENCES apps (id),
    target_id    TEXT NOT NULL REFERENCES apps (id),
    capability   TEXT NOT NULL,
    decision     TEXT NOT NULL,
    requested_by TEXT NOT NULL, -- an email
    requested_at BIGINT NOT NULL,
    decided_by   TEXT NOT NULL, -- an email
    UNIQUE (caller_id, target_id, capability)
);
CREATE INDEX connections_by_target ON connections (target_id);

-- DEPLOYS

CREATE TABLE deploys (
    id                TEXT PRIMARY KEY,
    app_id            TEXT NOT NULL REFERENCES apps (id),
    number            BIGINT NOT NULL, -- counts the app's deploys from 1
    preview           TEXT NOT NULL,
    kind              TEXT NOT NULL,
    status            TEXT NOT NULL,
    commit_id         TEXT NOT NULL,
    message           TEXT NOT NULL,
    email             TEXT NOT NULL, -- of who asked for it
    assistant         TEXT NOT NULL,
    confirm_data_loss BOOLEAN NOT NULL,
    copy_live_data    BOOLEAN NOT NULL,
    built_by          BIGINT NOT NULL, -- the number of the deploy that made the build
    build             TEXT NOT NULL, -- JSON
    failure           TEXT NOT NULL, -- JSON
    notes             TEXT NOT NULL, -- JSON
    went_live         BOOLEAN NOT NULL,
    log_removed       BOOLEAN NOT NULL DEFAULT FALSE,
    created_at        BIGINT NOT NULL,
    ended_at          BIGINT NOT NULL, -- 0 while it is pending
    holder            TEXT NOT NULL, -- the server that works on it, until lease_until
    attempt           INTEGER NOT NULL,
    lease_until       BIGINT NOT NULL,
    UNIQUE (app_id, number)
);
CREATE INDEX deploys_by_environment ON deploys (app_id, preview, number);
CREATE INDEX deploys_pending ON deploys (app_id, preview, number) WHERE ended_at = 0;
CREATE INDEX deploys_with_logs ON deploys (app_id, number) WHERE NOT log_removed;

-- What is served at one address: the live app, or a preview.
CREATE TABLE environments (
    app_id         TEXT NOT NULL REFERENCES apps (id),
    preview        TEXT NOT NULL,
    deploy_id      TEXT NOT NULL, -- empty until a deploy goes live
    sealed_secrets BYTEA, -- those that the deploy passed its health check with
    port           INTEGER NOT NULL,
    always_on      BOOLEAN NOT NULL,
    static         BOOLEAN NOT NULL,
    deployed_at    BIGINT NOT NULL,
    expires_at     BIGINT NOT NULL, -- set for a preview
    generation     INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (app_id, preview)
);

-- Code whose config is wrong is refused before it becomes a deploy. This is the only trace of it, until code is accepted.
CREATE TABLE refused_configs (
    app_id     TEXT PRIMARY KEY REFERENCES apps (id) ON DELETE CASCADE,
    problem    TEXT NOT NULL,
    fix        TEXT NOT NULL,
    line       INTEGER NOT NULL,
    refused_at BIGINT NOT NULL
);

-- How many diagnoses an app has asked for on the last day that it asked.
CREATE TABLE diagnosis_counts (
    app_id TEXT PRIMARY KEY REFERENCES apps (id) ON DELETE CASCADE,
    day    TEXT NOT NULL, -- as 2006-01-02, in UTC
    used   INTEGER NOT NULL
);

-- APPS' DATA

-- One database or files folder: the live app's, a preview's, or that of one person's dev runs.
CREATE TABLE datasets (
    id                TEXT PRIMARY KEY,
    app_id            TEXT NOT NULL REFERENCES apps (id),
    preview           TEXT NOT NULL,
    person_id         TEXT NOT NULL, -- empty unless it is one person's dev database
    kind              TEXT NOT NULL,
    state             TEXT NOT NULL,
    sealed_password   BYTEA, -- of a PostgreSQL role
    migrations_digest TEXT NOT NULL, -- of the migrations that it is known to have had
    copied            BOOLEAN NOT NULL,
    changed_at        BIGINT NOT NULL
);
CREATE INDEX datasets_by_app ON datasets (app_id);
CREATE UNIQUE INDEX datasets_current ON datasets (app_id, preview, person_id, kind) WHERE state = 'current';

CREATE TABLE snapshots (
    id         TEXT PRIMARY KEY,
    app_id     TEXT NOT NULL REFERENCES apps (id),
    kind       TEXT NOT NULL,
    reason     TEXT NOT NULL,
    deploy_id  TEXT NOT NULL, -- empty unless it was taken before a migration
    bytes      BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX snapshots_by_app ON snapshots (app_id, created_at);

-- RUNNING APPS

-- The key makes a scheduled time run once, however many servers see it come.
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

CREATE TABLE recent_requests (
    app_id     TEXT NOT NULL,
    preview    TEXT NOT NULL,
    position   BIGINT NOT NULL, -- when the answer began, in nanoseconds since 1970
    started_at BIGINT NOT NULL,
    millis     BIGINT NOT NULL,
    method     TEXT NOT NULL,
    path       TEXT NOT NULL,
    status     INTEGER NOT NULL,
    by_edge    BOOLEAN NOT NULL,
    PRIMARY KEY (app_id, preview, position),
    FOREIGN KEY (app_id, preview) REFERENCES environments (app_id, preview) ON DELETE CASCADE
);

CREATE TABLE traffic_minutes (
    app_id    TEXT NOT NULL,
    preview   TEXT NOT NULL,
    minute    BIGINT NOT NULL, -- minutes since 1970
    writer    TEXT NOT NULL, -- one run of one server
    requests  BIGINT NOT NULL,
    errors    BIGINT NOT NULL,
    memory_mb INTEGER NOT NULL,
    latencies TEXT NOT NULL, -- JSON
    PRIMARY KEY (app_id, preview, minute, writer),
    FOREIGN KEY (app_id, preview) REFERENCES environments (app_id, preview) ON DELETE CASCADE
);
CREATE INDEX traffic_minutes_by_age ON traffic_minutes (minute);

-- What each of several servers tells the others of the apps that it runs.
CREATE TABLE server_reports (
    server     TEXT PRIMARY KEY,
    sites      TEXT NOT NULL, -- JSON
    expires_at BIGINT NOT NULL
);

-- HOSTED AGENTS

CREATE TABLE agents (
    id                   TEXT PRIMARY KEY,
    workspace_id         TEXT NOT NULL REFERENCES workspaces (id),
    name                 TEXT NOT NULL,
    owner_id             TEXT NOT NULL REFERENCES people (id),
    app_id               TEXT NOT NULL, -- empty for an agent with no app
    recipe               TEXT NOT NULL, -- JSON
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
    agent_id     TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    name         TEXT NOT NULL,
    sealed_value BYTEA NOT NULL,
    PRIMARY KEY (agent_id, name)
);

-- NOTIFICATIONS AND THE AUDIT LOG

-- Like an audit record, it names things as they were, and outlives them.
CREATE TABLE notifications (
    id           TEXT PRIMARY KEY,
    workspace_id TEXT NOT NULL, -- empty for the server's own
    workspace    TEXT NOT NULL,
    app          TEXT NOT NULL,
    kind         TEXT NOT NULL,
    subject      TEXT NOT NULL, -- the same for a repeat of the same news
    title        TEXT NOT NULL,
    detail       TEXT NOT NULL,
    path         TEXT NOT NULL,
    created_at   BIGINT NOT NULL
);
CREATE INDEX notifications_by_subject ON notifications (kind, subject, created_at);

CREATE TABLE notification_recipients (
    person_id       TEXT NOT NULL REFERENCES people (id),
    notification_id TEXT NOT NULL REFERENCES notifications (id) ON DELETE CASCADE,
    seen            BOOLEAN NOT NULL,
    PRIMARY KEY (person_id, notification_id)
);
CREATE INDEX notification_recipients_by_notification ON notification_recipients (notification_id);
CREATE INDEX notification_recipients_unseen ON notification_recipients (person_id) WHERE NOT seen;

-- A way for notifications to leave the server: the mail server, or one workspace's webhook.
CREATE TABLE notification_channels (
    name            TEXT PRIMARY KEY,
    sealed_settings BYTEA NOT NULL,
    problem         TEXT NOT NULL
);

-- What has yet to leave the server.
CREATE TABLE notification_outbox (
    notification_id TEXT NOT NULL REFERENCES notifications (id) ON DELETE CASCADE,
    email           TEXT NOT NULL, -- empty for the workspace's webhook
    attempts        INTEGER NOT NULL,
    due_at          BIGINT NOT NULL,
    PRIMARY KEY (notification_id, email)
);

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
    detail       TEXT NOT NULL, -- JSON
    outcome      TEXT NOT NULL
);
CREATE INDEX audit_by_workspace ON audit (workspace_id, id);
CREATE INDEX audit_by_person ON audit (workspace_id, email, id);
CREATE INDEX audit_by_assistant ON audit (workspace_id, assistant, id);
CREATE INDEX audit_by_app ON audit (workspace_id, app, id);
