package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ghosty/ghosty/e2e/harness"
	"github.com/ghosty/ghosty/internal/platform/infra/store"
)

// replitServer signs people in as Replit's template does, and keeps its sessions in a table that its schema lacks.
const replitServer = `import * as client from "openid-client"
import {Strategy} from "openid-client/passport"
import express from "express"
import session from "express-session"
import connectPg from "connect-pg-simple"
import passport from "passport"
import "./scripts/icons.js"

const app = express(), store = new (connectPg(session))({conString: process.env.DATABASE_URL, createTableIfMissing: true})
app.use(express.static("public"), session({secret: process.env.SESSION_SECRET, store, resave: false, saveUninitialized: false, cookie: {secure: true}}), passport.session())
const config = await client.discovery(new URL("https://replit.com/oidc"), process.env.REPL_ID)
for (const domain of process.env.REPLIT_DOMAINS.split(",")) {
	const options = {name: "replitauth:" + domain, config, scope: "openid email", callbackURL: "https://" + domain + "/api/callback"}
	passport.use(new Strategy(options, (tokens, done) => done(null, tokens.claims())))
}
passport.serializeUser((user, done) => done(null, user))
passport.deserializeUser((user, done) => done(null, user))
app.get(["/api/login", "/api/callback"], (req, res, next) => passport.authenticate("replitauth:" + req.hostname, {successRedirect: "/", failureRedirect: "/refused"})(req, res, next))
app.get("/api/logout", (req, res) => req.logout(() => res.redirect(client.buildEndSessionUrl(config).href)))
app.get("/", (req, res) => res.send(req.user ? [req.user.first_name, req.user.last_name, req.user.email].join("|") : "nobody"))
app.listen(5000)`

func TestAReplitExportSignsPeopleInAndOutlivesItsSecondDeploy(t *testing.T) {
	t.Parallel()
	p := harness.Quickstart(t)
	p.Join("demo", "member@example.com", store.RoleMember)
	_, err := p.SQL().Exec(`UPDATE people SET name = 'José de Nicolà' WHERE email = 'member@example.com'`)
	harness.Check(t, err)
	files := harness.Files{
		"drizzle.config.ts": `export default {schema: './schema.ts', dialect: 'postgresql', dbCredentials: {url: process.env.DATABASE_URL}}`,
		"schema.ts":         `import {pgTable, integer} from 'drizzle-orm/pg-core'; export const leads = pgTable('leads', {id: integer('id').primaryKey()})`,
	}
	files["app.config.json"], files[".replit"], files["server.js"] = `{"name": "leads", "access": "public"}`, "", replitServer
	files["package.json"] = `{"type": "module", "dependencies": {"drizzle-kit": "0.31.11", "drizzle-orm": "0.44.7", "pg": "8.16.3",
		"express": "4.21.2", "express-session": "1.18.2", "connect-pg-simple": "10.0.0", "passport": "0.7.0", "openid-client": "6.8.1"}}`
	files["scripts/icons.js"] = `import fs from "fs"
		for (const name of fs.readdirSync("art")) fs.copyFileSync("art/" + name, ` + "`public/assets/${name}`)"
	files["art/icon.txt"], files["public/assets/style.css"] = "made at start", "first"
	dir := p.Owner.Folder("leads", files)
	p.Owner.OK(dir, "init", "leads", "--existing").Has(t, `settings.#(key=="scratch").value`, `["public/assets"]`)
	p.Owner.PipeOK("a-long-random-text", dir, "secrets", "set", "SESSION_SECRET")
	url := p.Owner.OK(dir, "deploy").Get("url").String()
	harness.Serves(t, url+"/assets/icon.txt", "made at start")

	const member = "José|de Nicolà|member@example.com"
	visitor := p.Visitor("member@example.com")
	sees(t, visitor, url+"/api/login", member)

	stranger := harness.NewBrowser()
	if _, body, err := harness.Fetch(stranger, url+"/api/login"); err != nil || !strings.Contains(body, "password") {
		t.Errorf("a stranger was not asked to sign in to Ghosty: %v, %.300s", err, body)
	}
	harness.Fetch(stranger, url+"/api/callback?code=guessed")
	sees(t, stranger, url, "nobody")

	harness.Write(t, dir, harness.Files{"public/assets/style.css": "second", "schema.ts": strings.Replace(files["schema.ts"], "primaryKey()", "primaryKey(), age: integer('age')", 1)})
	p.Owner.OK(dir, "deploy")
	expectRows(t, p.Owner, dir, "SELECT count(age) FROM leads", "[[0]]")
	harness.Serves(t, url+"/assets/style.css", "second")
	sees(t, visitor, url, member)
	sees(t, visitor, url+"/api/logout", "nobody")
}

func TestLibrariesThatAskTheirSocketSeeTheVisitorsHTTPS(t *testing.T) {
	t.Parallel()
	certificates := t.TempDir()
	selfSigned(t, certificates, time.Hour)
	certFile := filepath.Join(certificates, "cert.pem")
	h := newHosted(t, harness.Server(t, "--domain", secureDomain, "--tls-cert", certFile, "--tls-key", filepath.Join(certificates, "key.pem")), certFile)
	_, url := h.admin.Deploy("shop", harness.Files{
		"app.config.json": `{"name": "shop", "publicPaths": ["/see"], "env": {"NODE_OPTIONS": "--title=kept"}}`,
		"package.json":    `{"type": "module", "dependencies": {"express": "4.21.2", "express-session": "1.18.2", "@hono/node-server": "1.19.5", "hono": "4.10.0", "srvx": "1.0.11"}}`,
		"server.js": `import express from "express"
			import session from "express-session"
			import {getRequestListener} from "@hono/node-server"
			import {toNodeHandler} from "srvx/node"
			const address = (request) => new Response(request.url)
			express().get("/see/hono", getRequestListener(address)).get("/see/srvx", toNodeHandler(address))
				.use(session({secret: "a", resave: false, saveUninitialized: false, cookie: {secure: true}, proxy: false}))
				.get("/see", (req, res) => res.send([req.protocol, process.title, req.session.visits = (req.session.visits ?? 0) + 1].join(" ")))
				.listen(process.env.PORT)`,
	})
	browser := h.browser()
	sees(t, browser, url+"/see", "https kept 1")
	sees(t, browser, url+"/see", "https kept 2")
	sees(t, browser, url+"/see/hono", url+"/see/hono")
	sees(t, browser, url+"/see/srvx", url+"/see/srvx")
}
