import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { addNote, latestNotes } from "./notes.js";
import { homePage } from "./pages.js";
import { signedInPerson } from "./person.js";

const routes = {
  "GET /": (request, response) => send(response, 200, ".html", homePage(signedInPerson(request), latestNotes())),
  "GET /api/me": (request, response) => send(response, 200, ".json", JSON.stringify(signedInPerson(request))),
  "POST /notes": async (request, response) => {
    const form = await readForm(request);
    if (!addNote(form.get("text"), signedInPerson(request))) return send(response, 400, ".txt", "A note has 1 to 500 characters");
    response.writeHead(303, { Location: "/" }).end();
  },
};

const contentTypes = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".jpg": "image/jpeg",
  ".js": "text/javascript",
  ".json": "application/json",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
};

function send(response, status, extension, body) {
  response.writeHead(status, { "Content-Type": contentTypes[extension] ?? "application/octet-stream" });
  response.end(body);
}

async function readForm(request) {
  let body = "";
  for await (const chunk of request.setEncoding("utf8")) {
    body += chunk;
    if (body.length > 100_000) throw new Error("The form is too large");
  }
  return new URLSearchParams(body);
}

// A parsed URL's path has no "..", so this stays inside public/.
async function sendPublicFile(request, response, url) {
  const file = await readFile(join(import.meta.dirname, "public", url.pathname)).catch(() => null);
  if (file) send(response, 200, extname(url.pathname), file);
  else send(response, 404, ".txt", "Not found");
}

const server = createServer(async (request, response) => {
  try {
    const url = new URL(`http://app${request.url}`);
    const method = request.method === "HEAD" ? "GET" : request.method;
    const handle = routes[`${method} ${url.pathname}`] ?? sendPublicFile;
    await handle(request, response, url);
  } catch (error) {
    console.error(error);
    if (response.headersSent) response.destroy();
    else send(response, 500, ".txt", "Something went wrong");
  }
});

const port = process.env.PORT ?? 3000;
server.listen(port, () => console.log(`Listening on port ${port}`));
