-- +goose Up
ALTER TABLE workspaces ADD COLUMN chat_assistants BOOLEAN NOT NULL DEFAULT TRUE;

-- JSON, for a request that came through OAuth: who asked, and the credential that its code was spent on.
ALTER TABLE sign_in_requests ADD COLUMN oauth TEXT NOT NULL DEFAULT '{}';

-- What OAuth adds to a credential, whose token_hash is that of the current access token.
CREATE TABLE oauth_grants (
    credential_id     TEXT PRIMARY KEY REFERENCES credentials (id) ON DELETE CASCADE,
    client_id         TEXT NOT NULL,
    resource          TEXT NOT NULL,
    family_hash       TEXT NOT NULL UNIQUE, -- of the part that all its refresh tokens share
    refresh_hash      TEXT NOT NULL, -- of the one that is not spent yet
    repeat_salt       TEXT NOT NULL DEFAULT '', -- makes the last refresh's answer again, until that answer is used
    access_expires_at BIGINT NOT NULL
);
