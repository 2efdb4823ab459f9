import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { addExpense, listExpenses, readReceipt, Refusal, removeExpense, totals } from "./expenses.js";
import { homePage, problemPage } from "./pages.js";
import { signedInPerson } from "./person.js";

const largestForm = 10 * 1024 * 1024;
const style = await readFile(new URL("public/style.css", import.meta.url));

const routes = {
  "GET /": async (request, url) => {
    const [person, month] = [personOf(request), monthOf(url)];
    return page(200, homePage(person, month, await listExpenses(person, month)));
  },
  "POST /expenses": async (request) => showMonth(await addExpense(personOf(request), await readForm(request))),
  "POST /expenses/remove": async (request, url) => showMonth(await removeExpense(personOf(request), url.searchParams.get("id"))),
  "GET /receipt": async (request, url) => {
    const { type, content } = await readReceipt(personOf(request), url.searchParams.get("id"));
    return { status: 200, headers: { "Content-Type": type }, body: content };
  },
  "GET /style.css": () => ({ status: 200, headers: { "Content-Type": "text/css" }, body: style }),

  // The capability "totals". Ghosty sets the header only for an app whose connection an admin has approved.
  "GET /api/totals": async (request, url) => {
    if (!request.headers["x-ghosty-caller-app"]) throw new Refusal(403, "Only a connected app can read the totals.");
    const month = monthOf(url);
    return { status: 200, headers: { "Content-Type": "application/json" }, body: JSON.stringify({ month, totals: await totals(month) }) };
  },
};

const page = (status, body) => ({ status, headers: { "Content-Type": "text/html; charset=utf-8" }, body });
const showMonth = (month) => ({ status: 303, headers: { Location: `/?month=${month}` } });
const monthOf = (url) => url.searchParams.get("month") || new Date().toISOString().slice(0, 7);

function personOf(request) {
  const person = signedInPerson(request);
  if (!person) throw new Refusal(401, "Sign in to see your expenses.");
  return person;
}

async function readForm(request) {
  if (!(Number(request.headers["content-length"]) <= largestForm)) throw new Refusal(413, "A receipt can be 10 MB at most.");
  const body = new Response(ReadableStream.from(request), { headers: { "Content-Type": request.headers["content-type"] } });
  return body.formData().catch(() => {
    throw new Refusal(400, "The form did not arrive whole. Try again.");
  });
}

async function answer(request) {
  try {
    const url = new URL(`http://app${request.url}`);
    const route = routes[`${request.method} ${url.pathname.replace(/(.)\/$/, "$1")}`];
    if (!route) throw new Refusal(404, "There is no such page.");
    return await route(request, url);
  } catch (error) {
    if (error instanceof Refusal) return page(error.status, problemPage(error.message));
    console.error(error);
    return page(500, problemPage("Something went wrong."));
  }
}

createServer(async (request, response) => {
  const { status, headers, body } = await answer(request);
  response.writeHead(status, { ...headers, "X-Content-Type-Options": "nosniff" }).end(body);
}).listen(process.env.PORT);
