// data-appearance: a choice of mode or theme shows at once, while htmx saves it.

document.querySelector("[data-appearance]").addEventListener("change", ({ currentTarget: form }) => {
  const theme = form.querySelector("[name=theme]:checked");
  const mode = form.elements.mode.value;
  Object.assign(document.documentElement.dataset, { theme: theme.value, mode });
  for (const meta of document.querySelectorAll("meta[name=theme-color]")) {
    const system = meta.media.includes("dark") ? "dark" : "light";
    meta.content = theme.dataset[mode === "system" ? system : mode];
  }
});
