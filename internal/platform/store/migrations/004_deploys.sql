-- In these tables, preview is empty for the live app.

-- +goose Up
CREATE TABLE deploys (
    id                TEXT PRIMARY KEY,
    app_id            TEXT NOT NULL REFERENCES apps (id),
    number            BIGINT NOT NULL,
    preview           TEXT NOT NULL,
    kind              TEXT NOT NULL,
    status            TEXT NOT NULL,
    commit_id         TEXT NOT NULL,
    message           TEXT NOT NULL,
    email             TEXT NOT NULL,
    assistant         TEXT NOT NULL,
    confirm_data_loss BOOLEAN NOT NULL,
    copy_live_data    BOOLEAN NOT NULL,
    built_by          BIGINT NOT NULL,
    build             TEXT NOT NULL,
    failure           TEXT NOT NULL,
    notes             TEXT NOT NULL,
    went_live         BOOLEAN NOT NULL,
    log_removed       BOOLEAN NOT NULL DEFAULT FALSE,
    created_at        BIGINT NOT NULL,
    ended_at          BIGINT NOT NULL,
    holder            TEXT NOT NULL,
    attempt           INTEGER NOT NULL,
    lease_until       BIGINT NOT NULL,
    UNIQUE (app_id, number)
);
CREATE INDEX deploys_by_environment ON deploys (app_id, preview, number);
CREATE INDEX deploys_pending ON deploys (app_id, preview, number) WHERE ended_at = 0;
CREATE INDEX deploys_with_logs ON deploys (app_id, number) WHERE NOT log_removed;

CREATE TABLE environments (
    app_id      TEXT NOT NULL REFERENCES apps (id),
    preview     TEXT NOT NULL,
    deploy_id   TEXT NOT NULL,
    secrets     BYTEA,
    port        INTEGER NOT NULL,
    always_on   BOOLEAN NOT NULL,
    static      BOOLEAN NOT NULL,
    deployed_at BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL,
    generation  INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (app_id, preview)
);

CREATE TABLE requests (
    app_id     TEXT NOT NULL,
    preview    TEXT NOT NULL,
    position   BIGINT NOT NULL,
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
    minute    BIGINT NOT NULL,
    writer    TEXT NOT NULL,
    requests  BIGINT NOT NULL,
    errors    BIGINT NOT NULL,
    memory_mb INTEGER NOT NULL,
    latencies TEXT NOT NULL,
    PRIMARY KEY (app_id, preview, minute, writer),
    FOREIGN KEY (app_id, preview) REFERENCES environments (app_id, preview) ON DELETE CASCADE
);
CREATE INDEX traffic_minutes_by_age ON traffic_minutes (minute);

CREATE TABLE reports (
    server     TEXT PRIMARY KEY,
    sites      TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE secrets (
    app_id     TEXT NOT NULL REFERENCES apps (id),
    name       TEXT NOT NULL,
    env_var    TEXT NOT NULL,
    target     TEXT NOT NULL,
    sealed     BYTEA NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (app_id, name)
);
