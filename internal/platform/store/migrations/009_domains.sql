-- +goose Up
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
