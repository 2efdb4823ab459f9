-- +goose Up

-- An app with no row has the default.
CREATE TABLE disk_allowances (
    app_id    TEXT PRIMARY KEY REFERENCES apps (id),
    megabytes BIGINT NOT NULL
);
