CREATE TABLE expenses (
  id          TEXT PRIMARY KEY,
  person_id   TEXT NOT NULL,
  person_name TEXT NOT NULL,
  spent_on    TEXT NOT NULL, -- as in 2026-03-31
  category    TEXT NOT NULL,
  description TEXT NOT NULL,
  cents       INTEGER NOT NULL CHECK (cents > 0)
);
CREATE INDEX expenses_by_day ON expenses (spent_on);
