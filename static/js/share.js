// Fills the new task with what another app shared, which the service worker holds.

const { title, description, files } = document.getElementById("share").elements;
const held = new URLSearchParams(location.search).get("held");

function fill({ data: entries }) {
  document.querySelector("[data-share-lost]").hidden = Boolean(entries);
  const all = (name) => (entries ?? []).filter(([key, value]) => key === name && value).map(([, value]) => value);
  title.value = all("title").join(" ").slice(0, title.maxLength);
  description.value = [...new Set([...all("text"), ...all("url")])].join("\n\n");
  const transfer = new DataTransfer();
  for (const file of all("files")) if (file.name) transfer.items.add(file);
  if (transfer.files.length) {
    files.files = transfer.files;
    files.dispatchEvent(new Event("change", { bubbles: true }));
  }
}

if (held) {
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = fill;
  navigator.serviceWorker.ready.then(({ active }) => active.postMessage({ share: held }, [port2]));
}
