// The least that a bridge on Node and ws can do: it parses nothing and checks nothing.
import { createInterface } from "node:readline";
import WebSocket from "ws";

const socket = new WebSocket(process.argv[2]);
socket.on("message", (message) => process.stdout.write(message + "\n"));
socket.on("close", () => process.exit());
socket.on("open", () => {
  createInterface({ input: process.stdin })
    .on("line", (line) => socket.send(line))
    .on("close", () => socket.close());
});
