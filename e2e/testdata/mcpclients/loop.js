// Runs an assistant's working loop with the official TypeScript client, in the current folder. Usage: loop.js GHOSTY
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const client = new Client({ name: "typescript-loop", version: "1" });
const protocolErrors = [];
client.onerror = (error) => protocolErrors.push(error.message);
// The transport passes on little more than HOME and PATH, as real assistants do.
await client.connect(new StdioClientTransport({ command: process.argv[2], args: ["mcp"] }));

const progress = [];
async function call(name, args = {}) {
  const answer = await client.callTool({ name, arguments: args }, { onprogress: (news) => progress.push(news.message) });
  const result = answer.structuredContent;
  assert.deepEqual(JSON.parse(answer.content[0].text), result);
  assert.equal(Boolean(answer.isError), !result.ok);
  const unfinished = ["queued", "building", "starting"].includes(result.status);
  return unfinished ? call("wait_for_deploy", { deploy_id: result.deploy_id }) : result;
}
const page = async () => (await call("request_app", { path: "/" })).body;

const { tools } = await client.listTools();
assert.ok(tools.some((tool) => tool.name === "deploy_app"));

assert.ok((await call("init_app", { name: "from-typescript" })).ok);
assert.equal((await call("deploy_app")).status, "live");
assert.match(await page(), /from-typescript/);

await writeFile("server.js", 'import http from "node:http"; http.createServer((_, res) => res.end("the edit")).listen(process.env.PORT)');
assert.equal((await call("deploy_app")).status, "live");
assert.equal(await page(), "the edit");

await writeFile("server.js", "listen(");
assert.equal((await call("deploy_app")).code, "DEPLOY_FAILED");
assert.equal(await page(), "the edit");

assert.ok(progress.length > 0);
assert.deepEqual(protocolErrors, []);
await client.close();
