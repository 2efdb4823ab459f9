-- +goose Up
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

CREATE TABLE notified (
    person_id       TEXT NOT NULL REFERENCES people (id),
    notification_id TEXT NOT NULL REFERENCES notifications (id) ON DELETE CASCADE,
    seen            BOOLEAN NOT NULL,
    PRIMARY KEY (person_id, notification_id)
);
CREATE INDEX notified_by_notification ON notified (notification_id);
CREATE INDEX notified_unseen ON notified (person_id) WHERE NOT seen;

-- What has yet to leave the server.
CREATE TABLE outbox (
    notification_id TEXT NOT NULL REFERENCES notifications (id) ON DELETE CASCADE,
    email           TEXT NOT NULL, -- empty for the workspace's webhook
    attempts        INTEGER NOT NULL,
    due_at          BIGINT NOT NULL,
    PRIMARY KEY (notification_id, email)
);

CREATE TABLE channels (
    name    TEXT PRIMARY KEY,
    sealed  BYTEA NOT NULL,
    problem TEXT NOT NULL
);

CREATE INDEX audit_by_person ON audit (workspace_id, email, id);
CREATE INDEX audit_by_assistant ON audit (workspace_id, assistant, id);
CREATE INDEX audit_by_app ON audit (workspace_id, app, id);
