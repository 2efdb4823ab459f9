// The official TypeScript client, given only an address. It prints the link to approve, reads the address that the
// browser came back to, and then makes each tool call that it reads. Every message is one line of JSON.
import { createInterface } from "node:readline";
import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

const [address, callback] = process.argv.slice(2);
const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const say = (message) => console.log(JSON.stringify(message));
const hear = async () => JSON.parse((await lines.next()).value ?? "null");

const kept = {};
const authProvider = {
  redirectUrl: callback,
  clientMetadata: { client_name: "TypeScript Chat", redirect_uris: [callback] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: (discovery) => void (kept.discovery = discovery),
  redirectToAuthorization: (link) => say(link.href),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(address), { authProvider });
const newClient = () => new Client({ name: "typescript", version: "1" });

const first = newTransport();
await newClient()
  .connect(first)
  .catch((error) => {
    if (!(error instanceof UnauthorizedError)) throw error;
  });
await first.finishAuth(new URL(await hear()).searchParams);

const client = newClient();
await client.connect(newTransport());
await client.listTools();
for (let call; (call = await hear()); ) say((await client.callTool(call, { timeout: 300_000 })).structuredContent);
await client.close();
