// The view's side of the MCP Apps protocol: JSON-RPC over postMessage, with the parent frame and no other.

const RESULT_KEY = "ambient-bridge/chart";
const INITIALIZE = 1;

let shown = null;
let locale;
let drawnWidth = 0;

function send(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

function adopt(context = {}) {
  const root = document.documentElement;
  if (context.theme === "light" || context.theme === "dark") root.style.colorScheme = context.theme;
  for (const [name, value] of Object.entries(context.styles?.variables ?? {})) {
    if (name.startsWith("--") && value) root.style.setProperty(name, value);
  }
  try {
    if (context.locale) [locale] = Intl.getCanonicalLocales(context.locale);
  } catch {
    locale = undefined;
  }
  redraw();
}

function show(chart, otherwise) {
  shown = chart?.points?.length ? chart : null;
  byId("chart").hidden = !shown;
  byId("status").hidden = Boolean(shown);
  byId("status").textContent = otherwise;
  redraw();
}

function redraw() {
  drawnWidth = document.body.clientWidth;
  if (shown) draw(shown, locale);
}

const NOTIFICATIONS = new Map([
  ["ui/notifications/tool-result", (result) => show(result?._meta?.[RESULT_KEY], "There is nothing to chart.")],
  ["ui/notifications/tool-cancelled", () => show(null, "The request was cancelled.")],
  ["ui/notifications/host-context-changed", adopt],
]);

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  if (!data.method) {
    if (data.id !== INITIALIZE || !data.result) return;
    adopt(data.result.hostContext);
    send({ method: "ui/notifications/initialized", params: {} });
    new ResizeObserver(resized).observe(document.body);
  } else if (data.id === undefined) {
    NOTIFICATIONS.get(data.method)?.(data.params);
  } else if (data.method === "ping" || data.method === "ui/resource-teardown") {
    send({ id: data.id, result: {} });
  } else {
    send({ id: data.id, error: { code: -32601, message: "Method not found" } });
  }
});

function resized() {
  // Drawing changes the size, which an observer may not do within its own call.
  if (document.body.clientWidth !== drawnWidth) requestAnimationFrame(redraw);
  const height = Math.ceil(document.body.getBoundingClientRect().height);
  send({ method: "ui/notifications/size-changed", params: { height } });
}

send({
  id: INITIALIZE,
  method: "ui/initialize",
  params: {
    protocolVersion: "2026-01-26",
    appInfo: { name: "ambient-bridge-chart", version: "1" },
    appCapabilities: { availableDisplayModes: ["inline"] },
  },
});
