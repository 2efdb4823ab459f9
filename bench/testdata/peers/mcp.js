// The least that a server on the TypeScript SDK can be: one tool, with no arguments.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";

const server = new McpServer({ name: "minimal", version: "1" });
server.registerTool("whoami", { description: "Says who is signed in." }, () => ({ content: [] }));
await server.connect(new StdioServerTransport());
