-- +goose Up
-- What a browser made of the front page after a deploy.
CREATE TABLE page_checks (
    deploy_id  TEXT PRIMARY KEY REFERENCES deploys (id),
    app_id     TEXT NOT NULL REFERENCES apps (id),
    finding    TEXT NOT NULL,
    screenshot TEXT NOT NULL DEFAULT '', -- a JPEG in base64
    created_at BIGINT NOT NULL
);
CREATE INDEX page_checks_by_app ON page_checks (app_id, created_at);
