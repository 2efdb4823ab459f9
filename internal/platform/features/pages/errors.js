// Tells Ghosty of this page's uncaught errors, for the app's log and its diagnosis.
(() => {
  const sent = new Set();
  function report(text, stack) {
    if (!stack.includes(location.origin + "/") || sent.has(text) || sent.size >= 5) return;
    sent.add(text);
    const body = JSON.stringify({ deploy: "DEPLOY_ID", page: location.pathname.slice(0, 200), text: text.slice(0, 1000), stack: stack.slice(0, 2000) });
    fetch("/.ghosty/errors", { method: "POST", body, keepalive: true }).catch(() => {});
  }
  addEventListener("error", event => {
    if (event.target instanceof HTMLScriptElement) report("A script did not load", `${event.target.src}:1:1`);
    else if (event.message) report(event.message, `${event.error?.stack ?? ""}\n${event.filename}:${event.lineno}:${event.colno}`);
  }, true);
  addEventListener("unhandledrejection", ({ reason }) => report(String(reason), String(reason?.stack ?? location.origin + "/")));
})();
