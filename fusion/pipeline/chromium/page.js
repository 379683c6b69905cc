// Evaluated in the page, to find what an action names: by what a person reads on it, or else by a CSS selector.
(() => {
  const FIELDS = "input:not([type=hidden], [type=submit], [type=button]), textarea, select, [contenteditable]";
  const CONTROLS = `${FIELDS}, a[href], button, input, summary, [role], [onclick], [tabindex]`;
  const TYPED = ["text", "search", "email", "url", "tel", "password", "number", "textarea", undefined];

  const plain = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const folded = (text) => plain(text).toLowerCase();
  const roots = (root) => [root, ...[...root.querySelectorAll("*")].flatMap((each) => (each.shadowRoot ? roots(each.shadowRoot) : []))];
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length;
  const shown = (selector) => roots(document).flatMap((root) => [...root.querySelectorAll(selector)]).filter(isShown);
  const text = () => roots(document).flatMap((root) => [...root.children].map((each) => each.innerText ?? "")).join("\n");

  const names = (element) =>
    [
      element.getAttribute("aria-label"),
      ...[...(element.labels ?? [])].map((label) => label.innerText.replace(element.innerText, "")),
      element.matches(FIELDS) ? "" : element.innerText || element.value || element.querySelector("img")?.alt,
      ...["placeholder", "title", "name"].map((name) => element.getAttribute(name)),
    ].map(plain).filter(Boolean);

  function find(target, ...kinds) {
    const wanted = folded(target);
    // The innermost, since all that is around it has the same text.
    const named = (kind, fits) => {
      const found = shown(kind).filter((each) => !each.disabled && names(each).map(folded).some(fits));
      return found.find((each) => !found.some((other) => other !== each && each.contains(other)));
    };
    const selected = () => {
      try {
        return shown(target)[0];
      } catch {
        return undefined;
      }
    };
    for (const kind of kinds) {
      const found = named(kind, (name) => name === wanted);
      if (found) return found;
    }
    return selected() ?? named(kinds[0], (name) => name.includes(wanted));
  }

  return {
    point(target) {
      const element = find(target, CONTROLS, "body *");
      if (!element) return null;
      element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const box = element.getClientRects()[0];
      const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
      const onTop = element.getRootNode().elementFromPoint(x, y);
      const isReached = element.contains(onTop) || onTop?.closest("label")?.control === element;
      return isReached && !element.disabled ? { x: x - visualViewport.offsetLeft, y: y - visualViewport.offsetTop } : null;
    },

    fill([target, value]) {
      const field = find(target, FIELDS);
      if (!field?.matches(FIELDS) || field.readOnly || ["checkbox", "radio", "file"].includes(field.type)) return null;
      field.focus();
      if (TYPED.includes(field.type)) {
        field.select ? field.select() : getSelection().selectAllChildren(field);
        return "selected";
      }
      const choice = [...(field.options ?? [])].find((each) => [each.label, each.value].map(folded).includes(folded(value)));
      if (field.options && !choice) return null;
      // Through the prototype, since frameworks that shadow `value` would take it for their own change.
      Object.getOwnPropertyDescriptor(Object.getPrototypeOf(field), "value").set.call(field, choice?.value ?? value);
      for (const kind of ["input", "change"]) field.dispatchEvent(new Event(kind, { bubbles: true }));
      return "set";
    },

    shows: (wanted) => folded(text()).includes(folded(wanted)),

    outline() {
      const described = (each) => {
        const state = ["checkbox", "radio"].includes(each.type) ? each.checked : each.matches(FIELDS) ? each.value : "";
        const what = [each.getAttribute("role") ?? each.localName, each.id && `#${each.id}`, each.disabled && "(disabled)"];
        return plain(`${what.filter(Boolean).join(" ")} “${names(each)[0] ?? ""}” ${state ?? ""}`).slice(0, 120);
      };
      const controls = shown(CONTROLS).slice(0, 100).map(described);
      const place = `${location.pathname}${location.search}${location.hash}: ${document.title}`.slice(0, 300);
      return [place, "", text().slice(0, 6000), "", "Controls:", ...controls].join("\n");
    },
  };
})();
