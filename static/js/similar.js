// data-similar: a text box whose words are sent to that address once typing pauses. The answer fills its form's hint.

let timer, asking;

function forget() {
  clearTimeout(timer);
  asking?.abort();
}

async function ask(box) {
  const address = new URL(box.dataset.similar, location);
  address.searchParams.set("q", box.value.slice(0, 400));
  asking = new AbortController();
  const html = await fetch(address, { signal: asking.signal, redirect: "error" })
    .then((answer) => (answer.ok ? answer.text() : ""))
    .catch(() => null);
  if (html !== null) show(box.form, html);
}

function show(form, html) {
  const hint = form.querySelector("[data-similar-hint]");
  if (hint && hint.innerHTML !== html.trim()) hint.innerHTML = html.trim();
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-similar]")) return;
  forget();
  timer = setTimeout(ask, 250, target);
});

document.addEventListener("reset", ({ target }) => {
  forget();
  show(target, "");
});
