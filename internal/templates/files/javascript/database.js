import Database from "libsql";

/** The app's SQLite database, whose tables come from migrations/. It is null unless app.config.json has "database": "sqlite". */
export const database = process.env.DATABASE_PATH ? new Database(process.env.DATABASE_PATH) : null;

// During a deploy, a migration and the next version use the same file. Wait for them rather than fail.
database?.exec("PRAGMA busy_timeout = 30000; PRAGMA foreign_keys = ON");
