// Shows the offline page, takes what other apps share, and shows pushes. The server puts BUILD before this.
// The cache is filled once, without cookies, so it cannot come to hold anything private.

const CACHE = `fusion-${BUILD.version}`;
const PROXY_FOUND_NO_SERVER = [502, 503, 504];
const PATIENCE = 4000;
const SHARE_KEPT = 240_000; // Time enough to sign in. Browsers end an event after five minutes.

addEventListener("install", (event) => event.waitUntil(fillCache().then(() => skipWaiting())));
addEventListener("activate", (event) => event.waitUntil(takeOver()));
addEventListener("push", (event) => event.waitUntil(notify(event.data.json())));
addEventListener("notificationclick", (event) => event.waitUntil(open(event.notification)));
addEventListener("pushsubscriptionchange", (event) => event.waitUntil(subscribeAgain(event)));

addEventListener("fetch", (event) => {
  const { method, mode, url } = event.request;
  const { pathname } = new URL(url);
  if (method === "POST" && pathname === "/share") event.respondWith(takeShare(event));
  else if (method === "GET" && mode === "navigate") event.respondWith(navigate(event));
  else if (method === "GET" && pathname.startsWith("/static/")) event.respondWith(staticFile(event.request));
});

// The offline page

async function fillCache() {
  const anonymous = (url) => new Request(url, { credentials: "omit" });
  const cache = await caches.open(CACHE);
  await cache.add(anonymous(BUILD.offline));
  const page = await (await cache.match(BUILD.offline, { ignoreVary: true })).text();
  await cache.addAll([...new Set(page.match(/\/static\/[^"#]+/g))].map(anonymous));
}

async function takeOver() {
  for (const name of await caches.keys()) if (name !== CACHE) await caches.delete(name);
  await registration.navigationPreload?.enable();
  await clients.claim();
}

const cached = (request) => caches.match(request, { cacheName: CACHE, ignoreVary: true });
const staticFile = async (request) => (await cached(request)) ?? fetch(request);

async function navigate({ request, preloadResponse }) {
  const page = Promise.resolve(preloadResponse).then((preloaded) => preloaded ?? fetch(request));
  const response = await Promise.race([page, outOfReach(page)]).catch(() => null);
  if (response && !PROXY_FOUND_NO_SERVER.includes(response.status)) return response;
  return (await cached(BUILD.offline)) ?? page;
}

/** With its VPN off, a phone would wait a minute for a connection. A page that is merely slow is waited for. */
function outOfReach(page) {
  return new Promise((_, reject) => {
    const ask = () => fetch("/api/health", { signal: AbortSignal.timeout(PATIENCE) }).catch(reject);
    const timer = setTimeout(ask, PATIENCE);
    page.catch(() => {}).then(() => clearTimeout(timer));
  });
}

// Shares. One stays in memory until its page asks for it, and reaches the server only if the user confirms it.

const shares = new Map();

async function takeShare(event) {
  const { referrer } = event.request;
  if (/^https?:/.test(referrer) && new URL(referrer).origin !== location.origin) {
    return new Response("Requests from other sites are refused.", { status: 403 });
  }
  const id = crypto.randomUUID();
  const entries = [...(await event.request.formData())];
  const kept = new Promise((release) => {
    shares.set(id, { entries, release });
    setTimeout(release, SHARE_KEPT);
  });
  event.waitUntil(kept.then(() => shares.delete(id)));
  return Response.redirect(`/share?held=${id}`, 303);
}

addEventListener("message", ({ data, ports: [port] }) => {
  const share = shares.get(data.share);
  port.postMessage(share?.entries);
  share?.release();
});

// Pushes

async function notify({ title, body, url, tag, event, count }) {
  const [shown] = await registration.getNotifications({ tag });
  const isRepeat = Boolean(event) && shown?.data.event === event;
  const pictures = { icon: "/static/app/icon-192.png", badge: "/static/app/badge-96.png" };
  await registration.showNotification(title, { body, tag, renotify: !isRepeat, data: { url, event }, ...pictures });
  await navigator.setAppBadge?.(count);
}

/** A window that shows something else is left alone, since it may hold typed text. */
async function open(notification) {
  notification.close();
  const url = new URL(notification.data.url, location.origin).href;
  const showing = (await clients.matchAll({ type: "window" })).find((client) => client.url === url);
  await (showing ? showing.focus() : clients.openWindow(url));
}

async function subscribeAgain({ oldSubscription, newSubscription }) {
  const subscription = newSubscription ?? (await registration.pushManager.subscribe(oldSubscription.options));
  const { device, csrf } = await (await fetch("/connection")).json();
  const headers = { "X-CSRF-Token": csrf };
  await fetch(`/api/devices/${device}/push`, { method: "PUT", headers, body: JSON.stringify(subscription) });
}
