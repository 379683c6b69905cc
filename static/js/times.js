// Shows each <time> in the reader's own zone, and one with data-ago as how long ago it was.

const format = new Intl.DateTimeFormat(undefined, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});
const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const UNITS = { year: 31_536_000, month: 2_592_000, day: 86_400, hour: 3600, minute: 60 };

function ago(date) {
  const seconds = (date - Date.now()) / 1000;
  const [unit, size] = Object.entries(UNITS).find(([, size]) => Math.abs(seconds) >= size) ?? [];
  return unit ? relative.format(Math.trunc(seconds / size), unit) : "just now";
}

function localise() {
  for (const time of document.querySelectorAll("time[datetime]")) {
    const date = new Date(time.dateTime);
    const isRelative = "ago" in time.dataset;
    const text = isRelative ? ago(date) : format.format(date);
    if (time.textContent !== text) time.textContent = text;
    if (isRelative) time.title ||= format.format(date);
  }
}

document.addEventListener("htmx:after:settle", localise);
setInterval(localise, 30_000);
localise();
