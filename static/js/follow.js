// data-follow: a scrolling list keeps to its end as it grows, for as long as the reader is there.

for (const list of document.querySelectorAll("[data-follow]")) {
  const toEnd = () => list.scrollTo({ top: list.scrollHeight });
  let atEnd;
  document.addEventListener("htmx:ws:before:message:incoming", () => {
    atEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
  });
  document.addEventListener("htmx:ws:after:message:incoming", () => atEnd && toEnd());
  toEnd();
}
