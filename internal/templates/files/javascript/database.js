import Database from "libsql";

if (!process.env.DATABASE_PATH) {
  throw new Error('There is no database. Run the app with `ghosty dev`, and keep "database": "sqlite" in app.config.json.');
}

/** The app's SQLite database. Its tables come from migrations/. */
export const database = new Database(process.env.DATABASE_PATH);

// During a deploy, a migration and the next version use the same file. Wait for them rather than fail.
database.exec("PRAGMA busy_timeout = 30000; PRAGMA foreign_keys = ON");
