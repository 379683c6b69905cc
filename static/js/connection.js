// data-offline: shown while the page may be out of date, or when a request could not reach the server.

const notice = document.querySelector("[data-offline]");
let timer;

function show(offline, delay = 0) {
  clearTimeout(timer);
  timer = setTimeout(() => (notice.hidden = !offline), delay);
}

document.addEventListener("htmx:ws:close", ({ detail }) => {
  if (detail.reason === "closed" && !document.hidden) show(true, 300);
});
document.addEventListener("htmx:error", ({ detail }) => detail.error instanceof TypeError && show(true));
document.addEventListener("htmx:ws:after:connection", () => show(false));
document.addEventListener("htmx:after:request", () => show(false));

// Deferred, htmx may start before its socket extension has arrived. This module runs after both.
htmx.process(document.body);

// A page that Back restores from memory has had its socket closed for good.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
