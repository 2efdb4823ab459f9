// Loaded before an app's server, this answers the requests for the app's sites and leaves the rest to the server.
const http = require("node:http");
const path = require("node:path");
const sirv = require("sirv");

// The longest prefix comes first. A route with no folder is the server's.
const routes = require("./routes.json");

const emit = http.Server.prototype.emit;
http.Server.prototype.emit = function (event, request, response) {
  if (event !== "request") return emit.apply(this, arguments);
  const [pathname] = request.url.split("?");
  const route = routes.find(({ prefix }) => pathname === prefix || pathname.startsWith(prefix + "/"));
  if (!route && pathname === "/") {
    response.writeHead(302, { Location: routes.findLast((r) => r.folder).prefix + "/" }).end();
    return true;
  }
  if (!route?.folder || (request.method !== "GET" && request.method !== "HEAD")) return emit.apply(this, arguments);
  route.serve ??= sirv(path.join(__dirname, "../..", route.folder), { etag: true, single: true });
  request.url = "/" + request.url.slice(route.prefix.length).replace(/^\//, "");
  route.serve(request, response);
  return true;
};
