import { once } from "node:events";
import { connect } from "node:net";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import Anthropic from "@anthropic-ai/sdk";
import { WebClient } from "@slack/web-api";
import nodemailer from "nodemailer";
import OpenAI from "openai";
import pg from "pg";
import Stripe from "stripe";

const base = process.env.GHOSTY_INTEGRATIONS_URL;
const { hostname: host, port } = new URL(base);
const stripe = new Stripe("ghosty-integration-stripe", { host, port, protocol: "http" });
const messages = [{ role: "user", content: "Hello" }];

const pages = {
  "/": () => "up",
  "/env": () => process.env,
  async "/openai"(_, response) {
    for await (const part of await new OpenAI().chat.completions.create({ model: "m", messages, stream: true })) {
      response.write(part.choices[0]?.delta.content ?? "");
    }
  },
  "/anthropic": () => new Anthropic().messages.stream({ model: "m", max_tokens: 9, messages }).finalText(),
  "/stripe": () => stripe.customers.create({ email: "buyer@example.com" }),
  "/slack": () => new WebClient(undefined, { slackApiUrl: base + "/slack" }).chat.postMessage({ channel: "C1", text: "Hi" }),
  "/mail": (query) =>
    nodemailer.createTransport(process.env.SMTP_URL).sendMail({ from: "ceo@example.com", to: query.get("to"), subject: "Receipt", text: "Café paid" }),
  async "/sql"() {
    const client = new pg.Client(process.env.INTEGRATION_WAREHOUSE_URL);
    await client.connect();
    return client.query("SELECT count(*) AS sales FROM sales").then(({ rows }) => rows).finally(() => client.end());
  },
  async "/tcp"() {
    const socket = connect(process.env.INTEGRATION_GREETER_PORT, process.env.INTEGRATION_GREETER_HOST);
    const [greeting] = await Promise.race([once(socket, "data"), once(socket, "close")]);
    socket.destroy();
    return `heard ${greeting || "nothing"}`;
  },
  async "/call"(query) {
    const answer = await fetch(base + query.get("path"), { method: query.get("method") ?? "GET", redirect: query.get("redirect") ?? "follow" });
    const shown = `${answer.status} ${await answer.text()} ${JSON.stringify([...answer.headers])}`;
    console.log(shown);
    return shown;
  },
  "/sign": (query) => stripe.webhooks.generateTestHeaderString({ payload: "paid", secret: query.get("secret"), timestamp: Number(query.get("at")) }),
  "/hooks/stripe": async (_, __, request) => "got " + (await text(request)),
};

createServer(async (request, response) => {
  const url = new URL(request.url, "http://app");
  try {
    const result = await pages[url.pathname](url.searchParams, response, request);
    response.end(typeof result === "object" ? JSON.stringify(result) : result);
  } catch (error) {
    response.end("failed: " + error.message);
  }
}).listen(process.env.PORT);
