package buildplan_test

import (
	"strings"
	"testing"
)

func TestAStartCommandsMigrationMovesToTheGuardedStep(t *testing.T) {
	const database, push, rest = `"database": "postgres"`, "drizzle-kit push --force", "node seed.js && node server.js"
	const spared = `npx --no-install drizzle-kit push --dialect postgresql --schema "my db/schema.ts" --url "$DATABASE_URL" --tablesFilter "!session"`
	quoted := strings.Replace(spared, `"!session"`, `'!session'`, 1)
	logs := strings.Replace(spared, "$DATABASE_URL", "$LOGS_URL", 1)
	procfile := func(web string) files { return files{"Procfile": "web: " + web, "app.config.json": database} }
	script := manifest(`"start": "npm run db && node seed.js && node server.js", "db": "` + push + `"`)
	for name, c := range map[string]struct {
		files          files
		migrate, start string
	}{
		"a script":                  {files{"package.json": script, "app.config.json": database}, push, rest},
		"the config has it too":     {files{"package.json": script, "app.config.json": database + `, "migrate": "npx ` + push + `"`}, "npx " + push, rest},
		"the config spares a table": {files{"package.json": script, "app.config.json": database + `, "migrate": "drizzle-kit push --tablesFilter x"`}, "drizzle-kit push --tablesFilter x", rest},
		"with its usual config": {
			procfile("drizzle-kit push --config=./drizzle.config.ts --force && ./serve\nrelease: " + spared), spared, "./serve",
		},
		"with another config": {
			procfile("drizzle-kit push --config logs.config.ts && ./serve\nrelease: " + spared), "( " + spared + " ) && ( drizzle-kit push --config logs.config.ts )", "./serve",
		},
		"in single quotes":       {procfile("drizzle-kit push && ./serve\nrelease: " + quoted), quoted, "./serve"},
		"with another address":   {procfile("drizzle-kit push && ./serve\nrelease: " + logs), "( " + logs + " ) && ( drizzle-kit push )", "./serve"},
		"another database":       {procfile("./manage.py migrate && ./serve\nrelease: ./manage.py migrate --database=b"), "( ./manage.py migrate --database=b ) && ( ./manage.py migrate )", "./serve"},
		"the config has another": {files{"package.json": script, "app.config.json": database + `, "migrate": "drizzle-kit migrate"`}, "( drizzle-kit migrate ) && ( " + push + " )", rest},
		"a database elsewhere":   {files{"package.json": script}, "", push + " && " + rest},
		"in a folder":            {procfile("cd api && alembic upgrade head && ./serve"), "cd api && alembic upgrade head", "cd api && ./serve"},
		"before quotes":          {procfile(`alembic upgrade head && ./serve "a && b"`), "alembic upgrade head", `./serve "a && b"`},
		"beside another process": {procfile("./work & alembic upgrade head && ./serve"), "", "./work & alembic upgrade head && ./serve"},
	} {
		if plan := c.files.plan(t); plan.Migrate != c.migrate || plan.Start != c.start {
			t.Errorf("%s: it migrates with %q and starts with %q", name, plan.Migrate, plan.Start)
		} else if warned := strings.Contains(said(plan.Warnings), "dropping data"); warned != (name == "beside another process") {
			t.Errorf("%s: it warns %q", name, said(plan.Warnings))
		}
	}
}

func TestAMigrationInAScriptOrAnImageIsGuardedOrNamed(t *testing.T) {
	const database, upgrade, unguarded, again = `"database": "postgres"`, "alembic upgrade head", "where nothing stops it", "after a rollback"
	script := func(text string) files {
		return files{"Procfile": "web: sh ./start.sh", "start.sh": text, "app.config.json": database}
	}
	image := func(text string) files {
		return files{"Dockerfile": "FROM base\n" + text, "app.config.json": database + `, "dockerfile": "Dockerfile"`}
	}
	for name, c := range map[string]struct {
		files            files
		migrate, warning string
	}{
		"a script":         {script("#!/bin/sh\r\nset -e\r\n\r\necho \"Migrating (slowly)\"\r\ncd api\r\nuv run " + upgrade + "\r\nexec ./serve\r\n"), "cd api && uv run " + upgrade, again},
		"after a wait":     {script("./wait-for-db\n" + upgrade + "\n./serve"), "", unguarded},
		"in a condition":   {script("if [ -n \"$A\" ]; then\n" + upgrade + "\nfi\n./serve"), "", unguarded},
		"with a variable":  {script(upgrade + "\n./serve").with(files{"Procfile": "web: A=1 ./start.sh"}), "", unguarded},
		"calling itself":   {script("./start.sh\n./serve"), "", ""},
		"only mentioned":   {script("# " + upgrade + "\necho Run " + upgrade + " first\n./serve"), "", ""},
		"no data here":     {script(upgrade + "\n./serve").with(files{"app.config.json": ""}), "", ""},
		"under persist":    {files{"Procfile": "web: " + upgrade + " && ./serve", "app.config.json": `"persist": ["app.db"]`}, upgrade, again},
		"a hosted one":     {script(upgrade).with(files{"app.config.json": `"persist": ["uploads"], "secrets": ["DATABASE_URL"]`}), "", ""},
		"only named":       {script(upgrade).with(files{"Procfile": "web: chmod +x start.sh && ./serve"}), "", unguarded},
		"behind another":   {script("flask --app x db upgrade").with(files{"Procfile": "web: ./wait.sh -- ./start.sh", "wait.sh": "sleep 1"}), "", unguarded},
		"a declared one":   {script(upgrade).with(files{"app.config.json": database + `, "migrate": "./own"`}), "./own", unguarded},
		"a namesake":       {image("COPY . .\nCMD /start.sh").with(files{"dev/start.sh": upgrade}), "", unguarded},
		"two namesakes":    {image("COPY a/go.sh /\nFROM x\nCOPY b/go.sh /\nCMD /go.sh").with(files{"a/go.sh": upgrade, "b/go.sh": ""}), "", unguarded},
		"renamed":          {image("COPY a/prod.sh /go.sh\nCMD /go.sh").with(files{"a/prod.sh": upgrade}), upgrade, again},
		"renamed over one": {image("COPY --from=a /prod.sh /go.sh\nCMD /go.sh").with(files{"go.sh": upgrade}), "", unguarded},
		"another image's":  {image("COPY --from=a /prod.sh /go.sh\nCMD /go.sh").with(files{"prod.sh": upgrade}), "", ""},
		"added over one":   {image("ADD prod.sh /go.sh\nCMD /go.sh").with(files{"go.sh": upgrade, "prod.sh": ""}), "", unguarded},
		"written over one": {image("COPY <<END /go.sh\n./serve\nEND\nCMD /go.sh").with(files{"go.sh": upgrade}), "", unguarded},
		"in a variable":    {image("COPY . /app\nCMD /app/go.sh").with(files{"go.sh": "STEP=/app/up.sh\n./serve", "up.sh": upgrade}), "", unguarded},
		"a linter's note":  {image("# check=skip=all\nCMD " + upgrade + " && ./serve"), upgrade, again},
		"in a loop":        {script("until " + upgrade + "\ndo sleep 1\ndone"), "", unguarded},
		"with an argument": {script("alembic upgrade $1"), "", unguarded},
		"printed":          {script("echo \"Run:\n" + upgrade + "\n\""), "", unguarded},
		"an emptied CMD":   {image("FROM x AS a\nCMD " + upgrade + " && ./serve\nFROM a\nCMD []"), "", ""},
		"a new entrypoint": {image("FROM x AS a\nCMD " + upgrade + " && ./serve\nFROM a\nENTRYPOINT [\"node\"]"), "", ""},
		"after a cd":       {image("COPY . /app\nCMD cd /app && ./go.sh").with(files{"go.sh": upgrade}), "cd /app && " + upgrade, again},
		"with no ending":   {image("COPY ./a/b/c/start /start\nCMD /start").with(files{"a/b/c/start": "#!/bin/bash\n" + upgrade}), upgrade, again},
		"a base stage's":   {image("FROM x AS Base\nCOPY . /app\nENTRYPOINT /app/bin/go.sh\nFROM base").with(files{"bin/go.sh": upgrade}), upgrade, again},
		"not copied": {
			image("COPY server/ ./\nENTRYPOINT [\"npm\"]\nCMD [\"start\"]").with(files{"package.json": manifest(`"start": "cd server && npx prisma@6 db push && node ."`)}), "", unguarded,
		},
		"a shell CMD":   {image("cmd " + upgrade + " && \\\n ./serve"), upgrade, again},
		"a listed CMD":  {image(`CMD ["sh", "-c", "npx prisma db push --accept-data-loss && node ."]`), "npx prisma db push --accept-data-loss", again},
		"another stage": {image("CMD " + upgrade + " && ./serve\nFROM base\nCMD ./serve"), "", ""},
		"beside files":  {image("CMD " + upgrade + " && ./serve").with(files{"migrations/1.sql": ""}), "", unguarded},
		"a volume":      {files{"Dockerfile": "FROM php\nVOLUME /data\nCMD php artisan migrate --force && ./serve"}, "php artisan migrate --force", again},
		"an entrypoint": {
			image("COPY docker/entrypoint.sh /usr/local/bin/\n" + `ENTRYPOINT ["/usr/local/bin/entrypoint.sh"]`).with(files{"docker/entrypoint.sh": "python manage.py migrate\nexec \"$@\""}),
			"python manage.py migrate", again,
		},
		"a package's script": {
			image(`CMD ["npm", "start"]`).with(files{"package.json": manifest(`"prestart": "drizzle-kit push --force", "start": "node ."`)}),
			"", unguarded,
		},
		"another package's": {
			image(`CMD cd api && npm start`).with(files{"package.json": manifest(`"start": "drizzle-kit push && node ."`)}), "", "",
		},
	} {
		plan := c.files.plan(t)
		warnings := said(plan.Warnings)
		if plan.Migrate != c.migrate || !strings.Contains(warnings, c.warning) || c.warning == "" && strings.Contains(warnings, "dropping data") {
			t.Errorf("%s: it migrates with %q and warns %q", name, plan.Migrate, warnings)
		}
	}
}
