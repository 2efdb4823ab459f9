// An editor on the TypeScript SDK's client. It holds a whole conversation, and prints what it saw as JSON.
//
//   node editor.js CWD COMMAND ARG…   launches a command, as editors do
//   node editor.js CWD ws://…         connects with the SDK's own WebSocket client
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { createWebSocketStream } from "@agentclientprotocol/sdk/experimental/ws-client";
import WebSocket from "ws";

const [cwd, command, ...args] = process.argv.slice(2);
const child = command.startsWith("ws://") ? null : spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
const exited = child && once(child, "exit");
const stream = child
  ? acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout))
  : createWebSocketStream(command, { WebSocket, headers: { Authorization: `Bearer ${process.env.GHOSTY_ACP_TOKEN}` } });

const saw = { permissions: 0, fileReads: 0 };
let onUpdate = () => {};

async function converse(agent) {
  const mcpServers = [
    { name: "private", command: "/bin/db", args: [], env: [{ name: "PASSWORD", value: "hunter2" }] },
    { name: "public", command: "/bin/time", args: [], env: [] },
  ];
  const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };
  await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
  const { sessionId } = await agent.request("session/new", { cwd, mcpServers });
  const prompt = (text) => agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  const listen = async (action) => {
    let text = "";
    onUpdate = (update) => (text += update.sessionUpdate === "agent_message_chunk" ? update.content.text : "");
    await action();
    await new Promise(setImmediate); // handlers of updates already read run first
    return text;
  };

  saw.answer = await listen(async () => (saw.firstStop = (await prompt("edit")).stopReason));
  saw.listed = (await agent.request("session/list", { cwd })).sessions.map((session) => session.cwd);
  saw.replay = await listen(() => agent.request("session/load", { sessionId, cwd, mcpServers }));

  onUpdate = () => agent.notify("session/cancel", { sessionId });
  saw.secondStop = (await prompt("wait")).stopReason;
}

try {
  await acp
    .client({ name: "test editor" })
    .onNotification("session/update", ({ params }) => onUpdate(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      saw.permissions++;
      return { outcome: { outcome: "selected", optionId: params.options[0].optionId } };
    })
    .onRequest("fs/read_text_file", () => {
      saw.fileReads++;
      return { content: "local notes" };
    })
    .connectWith(stream, converse);
} catch (error) {
  saw.error = error.message;
}
if (child) {
  child.stdin.end();
  [saw.exitStatus] = await exited;
}
console.log(JSON.stringify(saw));
