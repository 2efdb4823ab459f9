// The app runs on whichever engine app.config.json names. A real one would keep only its own half of this file.

/** Runs one statement with ? for each value, and returns its rows. */
export const query = process.env.DATABASE_PATH ? await openSqlite() : await openPostgres();

async function openSqlite() {
  const { default: Database } = await import("libsql");
  const database = new Database(process.env.DATABASE_PATH);
  // During a deploy, a migration and the next version use the same file. Wait for them rather than fail.
  database.exec("PRAGMA busy_timeout = 30000");
  return async (sql, values = []) => {
    const statement = database.prepare(sql);
    if (sql.startsWith("SELECT")) return statement.all(values);
    statement.run(values);
    return [];
  };
}

async function openPostgres() {
  const { default: pg } = await import("pg");
  const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
  pool.on("error", (error) => console.error("An idle database connection ended:", error.message));
  return async (sql, values = []) => {
    let count = 0;
    const { rows } = await pool.query(sql.replaceAll("?", () => `$${++count}`), values);
    return rows;
  };
}
