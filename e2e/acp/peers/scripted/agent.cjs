// An agent with no model. It keeps its conversations in HOME, and a prompt is one of:
//
//   preview TEXT   writes index.html, and asks the session's ghosty MCP server for a preview
//   count N        streams the numbers below N
//   servers        reports the session's MCP servers
//   sh COMMAND     reports what a command prints
const { spawn, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");

const history = path.join(process.env.HOME, ".scripted-history");
const write = (stream, message) => stream.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n");
const send = (message) => write(process.stdout, message);
const say = (text) =>
  send({ method: "session/update", params: { sessionId: "only", update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } } } });
let session;

// callTool passes on as little of its environment as the strictest agents do.
async function callTool(name, args) {
  const server = session.mcpServers.find((server) => server.name === "ghosty");
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, ...Object.fromEntries(server.env.map((v) => [v.name, v.value])) };
  const child = spawn(server.command, server.args, { env, cwd: "/", stdio: ["pipe", "pipe", "inherit"] });
  const clientInfo = { name: "scripted", version: "1" };
  write(child.stdin, { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } });
  for await (const line of readline.createInterface({ input: child.stdout })) {
    const message = JSON.parse(line);
    if (message.id === 1) {
      write(child.stdin, { method: "notifications/initialized" });
      write(child.stdin, { id: 2, method: "tools/call", params: { name, arguments: args } });
    } else if (message.id === 2) {
      child.stdin.end();
      return JSON.stringify(message.result.structuredContent);
    }
  }
}

const verbs = {
  preview(text) {
    fs.writeFileSync(path.join(session.cwd, "index.html"), text);
    return callTool("create_preview", { name: "draft" });
  },
  async count(limit) {
    for (let n = 0; n < limit; n++) {
      say(`${n},`);
      if (n % 100 === 0) await new Promise((resolve) => setTimeout(resolve, 1));
    }
    return "";
  },
  servers: () => JSON.stringify(session.mcpServers),
  sh: (command) => spawnSync("sh", ["-c", `exec 2>&1; ${command}`], { cwd: session.cwd }).stdout.toString(),
};

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: { loadSession: true } }),
  "session/new"(params) {
    session = params;
    return { sessionId: "only" };
  },
  "session/load"(params) {
    session = params;
    say(fs.readFileSync(history, "utf8"));
    return {};
  },
  async "session/prompt"({ prompt: [{ text }] }) {
    fs.appendFileSync(history, text + "\n");
    const [verb] = text.split(" ");
    say(await verbs[verb](text.slice(verb.length + 1)));
    return { stopReason: "end_turn" };
  },
};

readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  send({ id, result: await methods[method](params) });
});
