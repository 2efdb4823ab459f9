import { createServer } from "node:http";
import { join } from "node:path";
import express from "express";
import { addNote, latestNotes } from "./notes.js";
import { signedInPerson } from "./person.js";

const app = express();
const server = createServer(app);

app.use(express.json());
app.get("/api/me", (request, response) => response.json(signedInPerson(request)));
app.get("/api/notes", (request, response) => response.json(latestNotes()));
app.post("/api/notes", (request, response) => {
  if (addNote(request.body?.text, signedInPerson(request))) response.json(latestNotes());
  else response.status(400).json({ error: "A note has 1 to 500 characters" });
});
app.use("/api", (request, response) => response.status(404).json({ error: "Not found" }));

if (process.argv.includes("--dev")) {
  // Vite serves the front end from its source, and updates the page as you edit.
  const { createServer: createVite } = await import("vite");
  const vite = await createVite({ configLoader: "native", server: { middlewareMode: true, hmr: { server } } });
  app.use(vite.middlewares);
} else {
  const built = join(import.meta.dirname, "dist");
  app.use(express.static(built));
  app.get("/{*page}", (request, response) => response.sendFile("index.html", { root: built }));
}

const port = process.env.PORT ?? 3000;
server.listen(port, () => console.log(`Listening on port ${port}`));
