// data-offline: shown while the page may be out of date, or when a request could not reach the server.
// A new socket catches up, so whenever the old one is in doubt it is replaced.

const VERSION = new URL(import.meta.url).searchParams.get("v");
const UNANSWERED_PING = 1008; // htmx does not connect again after this close code.
const PROXY_FOUND_NO_SERVER = [502, 503, 504];
const HEARTBEAT = 2000;
const TYPED = `typed:${location.pathname}`;

const notice = document.querySelector("[data-offline]");
let noticeTimer, reconnectTimer;
let wasAway = false;
let lastBeat = Date.now();

function show(offline, delay = 0) {
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = !offline), delay);
}

document.addEventListener("htmx:ws:close", ({ detail }) => {
  if (detail.reason !== "closed" || document.hidden) return;
  wasAway = true;
  show(true, 300);
  if (detail.code === UNANSWERED_PING) reconnect();
  check();
});
document.addEventListener("htmx:ws:after:connection", () => {
  clearTimeout(reconnectTimer);
  show(false);
  if (wasAway) check();
  wasAway = false;
});
document.addEventListener("htmx:error", ({ detail }) => detail.error instanceof TypeError && show(true));
document.addEventListener("htmx:after:request", ({ detail }) => show(PROXY_FOUND_NO_SERVER.includes(detail.ctx.response.status)));

// After sleep or a change of network, a dead socket still looks open.

document.addEventListener("visibilitychange", reconnect);
addEventListener("online", reconnect);
setInterval(() => {
  if (Date.now() - lastBeat > 5 * HEARTBEAT) reconnect();
  lastBeat = Date.now();
}, HEARTBEAT);

function reconnect() {
  if (document.hidden) return;
  lastBeat = Date.now();
  clearTimeout(reconnectTimer);
  reconnectTimer = setTimeout(replaceSockets, 400); // Unless htmx has connected by then.
  check();
}

function replaceSockets() {
  for (const live of document.querySelectorAll("[hx-ws\\:connect]")) {
    wasAway = true;
    show(true, 2000);
    htmx.swap({ sourceElement: live, target: live, swap: "outerHTML", text: live.outerHTML });
  }
}

/** A socket cannot say why it was refused, nor that Fusion has been upgraded. */
async function check() {
  const response = await fetch("/connection", { redirect: "manual" }).catch(() => null);
  if (response?.type === "opaqueredirect") reload(); // That leads to the sign-in page, and from there back here.
  else if (response?.ok && (await response.json()).version !== VERSION && losesNothing()) reload();
}

// What has been typed crosses a reload.

const fields = () => [...document.querySelectorAll("textarea, input:not([type=hidden]), select")];
const isTicked = (field) => ["checkbox", "radio"].includes(field.type);
const contentOf = (field) => (isTicked(field) ? "checked" : "value");
const keyOf = (field) => [field.form?.getAttribute("action"), field.id, field.name, isTicked(field) && field.value].join();
const served = new Set(fields().map(keyOf));

function isChanged(field) {
  if (isTicked(field)) return field.checked !== field.defaultChecked;
  if (!field.options) return field.value !== field.defaultValue;
  return field.selectedIndex !== Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
}

function canBeKept(field) {
  const isAlone = fields().filter((other) => keyOf(other) === keyOf(field)).length === 1;
  return isAlone && served.has(keyOf(field)) && !["password", "file"].includes(field.type);
}

/** If not, the upgrade waits for the next check or the next page. */
const losesNothing = () => fields().filter(isChanged).every(canBeKept) && !document.querySelector("[contenteditable=true]");

function reload() {
  const kept = fields().filter(isChanged).filter(canBeKept);
  sessionStorage.setItem(TYPED, JSON.stringify(kept.map((field) => [keyOf(field), field[contentOf(field)]])));
  location.reload();
}

const typed = new Map(JSON.parse(sessionStorage.getItem(TYPED)));
sessionStorage.removeItem(TYPED);
for (const field of fields()) {
  if (typed.has(keyOf(field))) field[contentOf(field)] = typed.get(keyOf(field));
}

// Deferred, htmx may start before its socket extension has arrived. This module runs after both.
htmx.process(document.body);

// A page that Back restores from memory has had its socket closed for good.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
