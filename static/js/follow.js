// data-follow: the page keeps to the end of a growing list, for as long as the reader is there.

if (document.querySelector("[data-follow]")) {
  const page = document.scrollingElement;
  const toEnd = () => page.scrollTo({ top: page.scrollHeight });
  let atEnd;
  document.addEventListener("htmx:ws:before:message:incoming", () => {
    atEnd = page.scrollHeight - page.scrollTop - page.clientHeight < 40;
  });
  document.addEventListener("htmx:ws:after:message:incoming", () => atEnd && toEnd());
  toEnd();
}
