// A scripted agent behind the TypeScript SDK's WebSocket and Streamable HTTP servers. It prints its port.
// Its answer tells what it was given, so a test sees the bridge's changes from the far side.
import { createServer } from "node:http";
import * as acp from "@agentclientprotocol/sdk";
import { createNodeHttpHandler, createNodeWebSocketUpgradeHandler } from "@agentclientprotocol/sdk/experimental/node";
import { AcpServer } from "@agentclientprotocol/sdk/experimental/server";
import { WebSocketServer } from "ws";

function createAgent() {
  const sessionId = "session-1";
  const history = [];
  let capabilities, session, cancel;
  const say = (client, text) =>
    client.notify("session/update", { sessionId, update: { sessionUpdate: "agent_message_chunk", content: { type: "text", text } } });

  async function edit(client) {
    const { outcome } = await client.request("session/request_permission", {
      sessionId,
      toolCall: { toolCallId: "call-1" },
      options: [{ optionId: "allow", name: "Allow", kind: "allow_once" }],
    });
    const file = await client.request("fs/read_text_file", { sessionId, path: "/notes.txt" }).catch((error) => ({ content: error.code }));
    const servers = session.mcpServers.map((server) => server.name);
    // A letter at a time, so that order matters.
    history.push(...`${outcome.optionId} cwd=${session.cwd} fs=${capabilities.fs.readTextFile} terminal=${capabilities.terminal} mcp=${servers} file=${file.content}`);
    for (const text of history) await say(client, text);
    return { stopReason: "end_turn" };
  }

  async function wait(client) {
    const cancelled = new Promise((resolve) => (cancel = resolve));
    await say(client, "waiting");
    await cancelled;
    return { stopReason: "cancelled" };
  }

  return acp
    .agent({ name: "test agent" })
    .onRequest("initialize", ({ params }) => {
      capabilities = params.clientCapabilities;
      return { protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: { loadSession: true, sessionCapabilities: { list: {} } } };
    })
    .onRequest("session/new", ({ params }) => {
      session = params;
      return { sessionId };
    })
    .onRequest("session/prompt", ({ params, client }) => (params.prompt[0].text === "edit" ? edit(client) : wait(client)))
    .onNotification("session/cancel", () => cancel())
    .onRequest("session/list", ({ params }) => ({ sessions: params.cwd === session.cwd ? [{ sessionId, cwd: session.cwd }] : [] }))
    .onRequest("session/load", async ({ params, client }) => {
      if (params.cwd !== session.cwd) throw acp.RequestError.invalidParams();
      for (const text of history) await say(client, text);
      return {};
    });
}

const agents = new AcpServer({ createAgent });
const server = createServer(createNodeHttpHandler(agents));
server.on("upgrade", createNodeWebSocketUpgradeHandler(agents, new WebSocketServer({ noServer: true })));
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
