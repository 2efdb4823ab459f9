-- +goose Up
-- A browser's sign-in to one app's host. It lasts no longer than the console session that it came from.
CREATE TABLE visits (
    token_hash   TEXT PRIMARY KEY,
    session_id   TEXT NOT NULL REFERENCES credentials (id) ON DELETE CASCADE,
    app_id       TEXT NOT NULL,
    host         TEXT NOT NULL,
    -- Until the browser that it names has redeemed it, the token is a one-time code. Afterwards this is empty.
    browser_hash TEXT NOT NULL,
    expires_at   BIGINT NOT NULL
);
CREATE INDEX visits_by_session ON visits (session_id);
CREATE INDEX visits_by_expiry ON visits (expires_at);
