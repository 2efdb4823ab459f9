package orms

import (
	"testing"

	"github.com/ghosty/ghosty/e2e/harness"
)

func TestPrismaIsDetectedAndDropsNothingUnasked(t *testing.T) {
	t.Parallel()
	app := deployLeads(t, harness.Files{
		"app.config.json": `{"name": "leads", "database": "sqlite"}`,
		"package.json":    `{"dependencies": {"prisma": "6.19.3", "@prisma/adapter-libsql": "6.19.3"}}`,
		// This picks the WebAssembly engine in Prisma's package, since the native one is a download.
		"prisma.config.ts": `import {PrismaLibSQL} from '@prisma/adapter-libsql'
			export default {experimental: {adapter: true}, engine: 'js', adapter: async () => new PrismaLibSQL({url: process.env.DATABASE_URL})}`,
		"prisma/schema.prisma":                    "datasource db {\nprovider = \"sqlite\"\nurl = env(\"DATABASE_URL\")\n}\n",
		"prisma/migrations/1_leads/migration.sql": `CREATE TABLE "leads" ("id" INTEGER NOT NULL PRIMARY KEY, "mobile" TEXT);`,
	})
	app.write(harness.Files{"prisma/migrations/2_no_mobile/migration.sql": `ALTER TABLE "leads" DROP COLUMN "mobile";`})
	app.dropsOnlyWhenTold("mobile")
	app.staysRestored("mobile", "2_no_mobile")
}
