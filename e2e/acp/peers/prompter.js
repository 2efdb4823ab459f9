// An editor on the TypeScript SDK's client that sends some prompts, and prints the answers as JSON.
//
//   node prompter.js BRIDGE URL PROMPT…   where the prompt "load" replays the earlier conversation instead
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const [command, url, ...prompts] = process.argv.slice(2);
const bridge = spawn(command, [url], { stdio: ["pipe", "pipe", "inherit"] });
const exited = once(bridge, "exit");
const saw = { answers: [] };
let answer;

async function converse(agent) {
  const place = { cwd: "/home/someone/project", mcpServers: [] };
  await agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} });
  const { sessionId } = await agent.request("session/new", place);
  for (const text of prompts) {
    answer = "";
    if (text === "load") await agent.request("session/load", { sessionId, ...place });
    else await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    await new Promise(setImmediate); // handlers of updates already read run first
    saw.answers.push(answer);
  }
}

try {
  await acp
    .client({ name: "test editor" })
    .onNotification("session/update", ({ params }) => void (answer += params.update.content.text))
    .connectWith(acp.ndJsonStream(Writable.toWeb(bridge.stdin), Readable.toWeb(bridge.stdout)), converse);
} catch (error) {
  saw.error = error.message;
}
bridge.stdin.end();
[saw.exitStatus] = await exited;
console.log(JSON.stringify(saw));
