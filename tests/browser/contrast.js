// For each theme and mode, the weakest contrast between any text colour and any ground that pages put it on.
(themes) => {
  const TEXTS = ["ink", "muted", "accent", "good", "attention", "bad"].concat(
    ["keyword", "string", "name", "constant", "comment"].map((kind) => `syntax-${kind}`),
  );
  const NOTICES = ["notice", "notice waiting", "notice failed", "call running", "call done"];
  const TINTS = ["accent", "good", "bad"]; // A person's message in a transcript, and a diff's lines.

  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (...layers) => {
    for (const colour of layers) {
      brush.fillStyle = colour;
      brush.fillRect(0, 0, 1, 1);
    }
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...brush.getImageData(0, 0, 1, 1).data].map((byte) => linear(byte / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const ratio = (one, other) => (Math.max(one, other) + 0.05) / (Math.min(one, other) + 0.05);

  const stage = document.body.appendChild(document.createElement("div"));
  stage.hidden = true;
  const sample = (className, style) => {
    const element = stage.appendChild(Object.assign(document.createElement("p"), { className }));
    Object.assign(element.style, style);
    return getComputedStyle(element);
  };
  const texts = TEXTS.map((token) => [token, sample("", { color: `var(--${token})` })]);
  const bases = ["canvas", "surface"].map((token) => [token, sample("", { background: `var(--${token})` })]);
  const covers = [
    ["plain", sample("")],
    ...NOTICES.map((classes) => [classes, sample(classes)]),
    ...TINTS.map((token) => [`${token} tint`, sample("", { background: `color-mix(in oklab, var(--${token}) 10%, transparent)` })]),
  ];
  const button = sample("button primary");

  const measure = (theme, mode) => {
    Object.assign(stage.dataset, { theme, mode });
    const grounds = bases.flatMap(([base, under]) =>
      covers.map(([cover, over]) => [`${cover} on ${base}`, luminance(under.backgroundColor, over.backgroundColor)]),
    );
    const pairs = texts.flatMap(([text, { color }]) => {
      const own = luminance(color);
      return grounds.map(([ground, behind]) => [ratio(own, behind), `${text} on ${ground}`]);
    });
    pairs.push([ratio(luminance(button.color), luminance(button.backgroundColor)), "a primary button's label"]);
    const [contrast, pair] = pairs.reduce((weakest, each) => (each[0] < weakest[0] ? each : weakest));
    const colours = [...bases.map(([, style]) => style.backgroundColor), ...texts.map(([, style]) => style.color)];
    const unpainted = covers.slice(1).filter(([, style]) => style.backgroundColor === "rgba(0, 0, 0, 0)");
    return { theme, mode, contrast, pair, colours: colours.join(), unpainted: unpainted.map(([name]) => name) };
  };
  const found = themes.flatMap((theme) => ["light", "dark"].map((mode) => measure(theme, mode)));
  stage.remove();
  return found;
}
