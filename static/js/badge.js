// data-badge: the count of what needs the user, which the tab's title and the app's icon repeat.

const badge = document.querySelector("[data-badge]");

function repeat() {
  const count = Number(badge.textContent);
  document.title = (count ? `(${count}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  navigator.setAppBadge?.(count).catch(() => {}); // Refused unless the app is installed, or may notify.
}

new MutationObserver(repeat).observe(badge, { childList: true, characterData: true, subtree: true });
document.addEventListener("htmx:after:settle", repeat); // A search brings the page's plain title back.
repeat();

// A tab in the background gives up its socket, and that is when its title matters.
setInterval(async () => {
  const response = document.hidden && (await fetch(badge.dataset.badge, { redirect: "error" }).catch(() => {}));
  if (response?.ok) badge.textContent = await response.text();
}, 15_000);
