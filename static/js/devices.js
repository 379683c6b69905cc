// data-this-device: marks this browser's own row. data-subscribe: turns its notifications on.

const panel = document.querySelector("[data-this-device]");
const problem = panel.querySelector("[data-push-problem]");
const { thisDevice, csrf } = panel.dataset;

const mark = () => document.getElementById(`device-${thisDevice}`)?.classList.add("here");
document.addEventListener("htmx:after:settle", mark);
mark();

panel.addEventListener("change", ({ target }) => target.name === "name" && target.form.requestSubmit());

panel.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-subscribe]");
  if (!button || button.matches(".htmx-request")) return;
  problem.textContent = "";
  button.classList.add("htmx-request");
  await subscribe().catch((error) => (problem.textContent = error.message));
  button.classList.remove("htmx-request");
});

async function subscribe() {
  if (!isSecureContext) throw new Error("Notifications need HTTPS. Open Fusion at an https address.");
  if (!("PushManager" in window)) {
    throw new Error("This browser has no notifications here. On an iPhone, choose Share, then Add to Home Screen, and pair that app.");
  }
  // Safari asks only as the first thing after a tap.
  if ((await Notification.requestPermission()) !== "granted") {
    throw new Error("Notifications are blocked. Allow them for this site in the browser's settings, and try again.");
  }
  const { publicKey } = await api("GET", "push-key");
  await navigator.serviceWorker.register("/service-worker.js"); // Says why, where `ready` would wait for ever.
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager.getSubscription())?.unsubscribe(); // It may have ended, or be for another key.
  await api("PUT", `${thisDevice}/push`, await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey }));
}

async function api(method, path, body) {
  const response = await fetch(`/api/devices/${path}`, { method, headers: { "X-CSRF-Token": csrf }, body: JSON.stringify(body) });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
