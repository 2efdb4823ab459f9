package orms

import (
	"fmt"
	"testing"

	"github.com/ghosty/ghosty/api"
	"github.com/ghosty/ghosty/e2e/harness"
)

// drizzleApp takes the columns that follow id.
func drizzleApp(command, columns string) harness.Files {
	return harness.Files{
		"app.config.json":   fmt.Sprintf(`{"name": "leads", "database": "postgres", "migrate": %q}`, command),
		"package.json":      `{"dependencies": {"drizzle-kit": "0.31.11", "drizzle-orm": "0.44.7", "pg": "8.16.3"}}`,
		"drizzle.config.ts": `export default {schema: './schema.ts', out: './drizzle', dialect: 'postgresql', dbCredentials: {url: process.env.DATABASE_URL}}`,
		"schema.ts":         `import {pgTable, integer, text} from 'drizzle-orm/pg-core'; export const leads = pgTable('leads', {id: integer('id').primaryKey(), ` + columns + `})`,
	}
}

func TestDrizzleDropsNothingUnaskedAndNoDeployPassesItsQuestion(t *testing.T) {
	t.Parallel()
	app := deployLeads(t, drizzleApp("npx drizzle-kit push", "mobile: text('mobile')"))

	app.write(drizzleApp("npx drizzle-kit push", "phone: text('phone')"))
	app.Fails(api.CodeDeployFailed, app.dir, "deploy").Has(t, "error", "stopped at a question")

	app.write(drizzleApp("npx drizzle-kit push --force", ""))
	app.Fails(api.CodeDeployFailed, app.dir, "deploy").Has(t, "error", "the column leads.mobile")

	app.write(harness.Files{"app.config.json": `{"name": "leads", "database": "postgres", "start": "npx drizzle-kit push --force && node server.js"}`})
	app.Fails(api.CodeDeployFailed, app.dir, "deploy").Has(t, "error", "the column leads.mobile")

	app.write(harness.Files{
		"app.config.json": `{"name": "leads", "database": "postgres", "start": "sh start.sh"}`,
		"start.sh":        "set -e\nnpx drizzle-kit push --force\nexec node server.js\n",
	})
	app.dropsOnlyWhenTold("mobile")
}
