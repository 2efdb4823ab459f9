import { database } from "./database.js";

export function latestNotes() {
  return database?.prepare("SELECT id, text, author_name FROM notes ORDER BY id DESC LIMIT 20").all() ?? [];
}

/** Stores a note, or returns false if it is empty or too long. What a person typed goes in as a ? value, never in the SQL. */
export function addNote(typed, person) {
  const text = typeof typed === "string" ? typed.trim() : "";
  if (!text || text.length > 500) return false;
  if (!database) throw new Error('There is no database. Set "database": "sqlite" in app.config.json, and run the app with `ghosty dev`.');
  database
    .prepare("INSERT INTO notes (text, author_id, author_name) VALUES (?, ?, ?)")
    .run(text, person?.id ?? "", person?.name || person?.email || "A visitor");
  return true;
}
