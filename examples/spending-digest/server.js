import { readdir, readFile, rename, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";

const folder = process.env.GHOSTY_FILES_DIR;

/** Asks the expense tracker for this month's totals, and keeps them as a file named for the day. */
async function writeDigest() {
  const response = await fetch(`${process.env.GHOSTY_CONNECT_URL}/expense-tracker/totals`);
  if (!response.ok) throw new Error(`The expense tracker answered ${response.status}: ${await response.text()}`);
  const { totals } = await response.json();

  const day = new Date().toISOString().slice(0, 10);
  const lines = totals.map(({ category, cents }) => `  ${category}: ${(cents / 100).toFixed(2)}\n`);
  const unfinished = join(folder, "unfinished");
  await writeFile(unfinished, `The month up to ${day}\n${lines.join("") || "  Nothing spent.\n"}`, { flush: true });
  await rename(unfinished, join(folder, `${day}.txt`));
  if (process.env.SLACK_CHANNEL) await announce(day);
}

/** Tells the team on Slack, and names whom to ask. Ghosty adds the company's key, so this app holds none. */
async function announce(day) {
  const base = process.env.GHOSTY_INTEGRATIONS_URL;
  const { people = [] } = await (await fetch(`${base}/people`)).json();
  const admins = people.filter(({ role }) => role !== "member").map(({ name, email }) => name || email);
  const text = `Spending up to ${day} is at ${process.env.GHOSTY_URL}. Questions go to ${admins.join(", ") || "an admin"}.`;
  const response = await fetch(`${base}/slack/chat.postMessage`, { method: "POST", body: new URLSearchParams({ channel: process.env.SLACK_CHANNEL, text }) });
  const { ok, error } = await response.json();
  if (!ok) console.log(`The digest was not announced on Slack: ${error}`);
}

async function latestDigests() {
  const names = (await readdir(folder)).filter((name) => name.endsWith(".txt"));
  const digests = await Promise.all(names.sort().reverse().slice(0, 12).map((name) => readFile(join(folder, name), "utf8")));
  return digests.join("\n") || "No digest yet. The first is written on Monday, or by `ghosty routines run weekly`.\n";
}

async function answer(request) {
  if (request.url === "/") return [200, await latestDigests()];
  // Only Ghosty can set this header, so no visitor can start the job.
  if (request.url !== "/jobs/weekly" || !request.headers["x-ghosty-routine"]) return [404, "Not found"];
  await writeDigest();
  return [200, "Written"];
}

createServer(async (request, response) => {
  const [status, text] = await answer(request).catch((error) => {
    console.error(error);
    return [500, "Something went wrong"];
  });
  response.writeHead(status, { "Content-Type": "text/plain; charset=utf-8" }).end(text);
}).listen(process.env.PORT);
