// A part's form goes into the draft whenever a field is left, and the YAML when its page is. Links and buttons wait
// for that, so nothing typed is lost and Save saves what is shown. The drawing keeps its place from page to page.

const partForm = document.getElementById("workflow-form");
const form = partForm ?? document.getElementById("workflow-source");
const PLACE = `scroll:${location.pathname}`;

let isUnsent = false;
let isSending = false;
let wasRefused = false;
let waiting = null; // What was pressed meanwhile.

function send() {
  if (isUnsent && !isSending) form.requestSubmit();
}

form?.addEventListener("input", () => ([isUnsent, wasRefused] = [true, false]));
partForm?.addEventListener("change", () => {
  isUnsent = true;
  send();
});

form?.addEventListener("htmx:before:request", ({ target }) => {
  if (target === form) [isUnsent, isSending] = [false, true];
});

form?.addEventListener("htmx:finally:request", ({ target, detail: { ctx } }) => {
  if (target !== form || !isSending) return;
  isSending = false;
  wasRefused = !(ctx.response?.status < 400);
  if (wasRefused) waiting = null;
  setTimeout(goOn); // Once htmx has let go of the form.
});

function goOn() {
  if (isUnsent && (waiting || partForm)) return send();
  const [pressed, href] = waiting ?? [];
  waiting = null;
  if (href) location.assign(href);
  else pressed?.click();
}

document.addEventListener(
  "click",
  (event) => {
    const pressed = event.target.closest("a[href], form button");
    const isOwnButton = pressed?.form === form && !pressed.hasAttribute("formaction");
    if (!pressed || isOwnButton || event.ctrlKey || event.metaKey || !(isUnsent || isSending)) return;
    event.preventDefault();
    event.stopPropagation();
    waiting = [pressed, pressed.getAttribute("href")];
    send();
  },
  true,
);

addEventListener("beforeunload", (event) => {
  if (isUnsent || (wasRefused && !partForm)) event.preventDefault();
});

addEventListener("pagehide", () => sessionStorage.setItem(PLACE, scrollY));
if (!location.hash && document.referrer && new URL(document.referrer).pathname === location.pathname) {
  scrollTo(0, Number(sessionStorage.getItem(PLACE)));
}
document.querySelector(".flow .chosen")?.scrollIntoView({ block: "nearest" });
