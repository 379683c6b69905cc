// data-attach: a file field that gathers what is picked, pasted or dropped, and shows it in its form's tray.
// Its value is the size limit of one file. data-or-files: a text box that may be left empty if there are files.
// data-sends: a file field that sends its form as soon as files are picked.

const LONGEST_UPLOAD = 20 * 60_000;

const filesOfItems = new WeakMap();
const itemsOf = (form) => [...form.querySelectorAll("[data-tray] li")];
const hasFiles = (transfer) => transfer?.types.includes("Files");

/** The form that holds the element, or else the page's last one that takes files. */
function formFor(element) {
  const scope = element.closest?.("form:has([data-attach]), dialog") ?? document;
  return [...scope.querySelectorAll("[data-attach]")].filter((field) => field.checkVisibility()).at(-1)?.form;
}

function add(form, files) {
  const largest = Number(form.querySelector("[data-attach]").dataset.attach);
  for (const file of files) {
    const item = form.querySelector("[data-tray-item]").content.firstElementChild.cloneNode(true);
    const problem = file.size > largest ? ` is over ${largest / 1e6} MB, and is left out` : file.size ? "" : " is empty, and is left out";
    item.querySelector("span").textContent = file.name + problem;
    item.querySelector("button").ariaLabel = `Remove ${file.name}`;
    item.classList.toggle("failed", Boolean(problem));
    form.querySelector("[data-tray]").append(item);
    if (problem) continue;
    filesOfItems.set(item, file);
    if (file.type.startsWith("image/")) draw(item.querySelector("canvas"), file);
  }
  fill(form);
}

/** The tray is the truth, and the field is made to hold what it shows. */
function fill(form) {
  const transfer = new DataTransfer();
  for (const item of itemsOf(form)) if (filesOfItems.has(item)) transfer.items.add(filesOfItems.get(item));
  form.querySelector("[data-attach]").files = transfer.files;
  form.querySelector("[data-or-files]")?.toggleAttribute("required", !transfer.files.length);
}

// On a canvas, since the content security policy allows no blob: image.
async function draw(canvas, file) {
  const image = await createImageBitmap(file).catch(() => null);
  if (!image) return;
  const side = Math.min(image.width, image.height);
  const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" });
  pen.drawImage(image, (image.width - side) / 2, 0, side, side, 0, 0, canvas.width, canvas.height);
  canvas.hidden = false;
  image.close();
}

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-attach]")) add(target.form, [...target.files]);
  if (target.matches("[data-sends]") && target.files.length) target.form.requestSubmit();
});

document.addEventListener("cancel", ({ target }) => target.matches("[data-attach]") && fill(target.form), true);

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-tray] button");
  if (!button) return;
  const { form } = button;
  button.closest("li").remove();
  fill(form);
  form.querySelector("textarea").focus();
});

// Office programs copy text together with a picture of it, and the text is what is meant.
document.addEventListener("paste", (event) => {
  const { clipboardData: copied, target } = event;
  const isRichText = copied.types.includes("text/html") && copied.getData("text/plain");
  if (hasFiles(copied) && !isRichText) take(event, formFor(target), copied.files);
});

document.addEventListener("drop", (event) => {
  markDropping(null);
  if (hasFiles(event.dataTransfer)) take(event, formFor(event.target), event.dataTransfer.files);
});

function take(event, form, files) {
  if (!form) return;
  event.preventDefault();
  add(form, files);
  form.querySelector("textarea").focus();
}

document.addEventListener("dragover", (event) => {
  const form = hasFiles(event.dataTransfer) && formFor(event.target);
  if (form) event.preventDefault();
  markDropping(form);
});
document.addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || markDropping(null));

function markDropping(form) {
  for (const each of document.querySelectorAll(".composer")) each.classList.toggle("dropping", each === form);
}

document.addEventListener("htmx:config:request", ({ target, detail: { ctx } }) => {
  if (target.enctype !== "multipart/form-data") return;
  ctx.sentItems = itemsOf(target);
  if ([...target.querySelectorAll("[type=file]")].some(({ files }) => files.length)) ctx.request.timeout = LONGEST_UPLOAD;
});

document.addEventListener("htmx:after:request", ({ target, detail: { ctx } }) => {
  if (!ctx.sentItems || target === document) return; // A live update may have taken the form.
  if (target.querySelector("[data-sends]")) return target.reset();
  if (ctx.response.status >= 400 || !target.querySelector("[data-attach]")) return;
  for (const item of ctx.sentItems) item.remove();
  fill(target);
});

// Files that were added while the form was on its way stay.
document.addEventListener("cleared", ({ target }) => target.querySelector("[data-attach]") && fill(target));
