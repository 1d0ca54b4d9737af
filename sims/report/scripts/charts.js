// What every chart shares: the palette, escaping, drawing to fit, and saving.

const INK = "#1c2430";
const GRID = "#e8ebef";
// Okabe and Ito's colours, without the yellow. A series also differs in its marker and its dashes.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];
const MARKERS = [["circle", "●"], ["square", "■"], ["diamond", "◆"], ["triangle-up", "▲"], ["triangle-down", "▼"], ["star", "★"]];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash"];

function look(index) {
  const [symbol, glyph] = MARKERS[index % MARKERS.length];
  return { index, colour: COLOURS[index % COLOURS.length], symbol, glyph, dash: DASHES[index % DASHES.length] };
}

/** Plotly reads tags and entities in labels, so every name from a run passes through here. */
function plain(text) {
  return String(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** An escaped label of at most three lines, broken after punctuation where it can be. */
function label(text, width = 24) {
  const lines = [];
  for (let rest = [...String(text)]; rest.length; ) {
    const pause = rest.slice(0, width).findLastIndex((letter) => " /,[_-".includes(letter)) + 1;
    lines.push(rest.splice(0, rest.length > width && pause > width / 4 ? pause : width).join(""));
  }
  if (lines.length > 3) lines.splice(1, lines.length - 2, "…");
  return lines.map(plain).join("<br>");
}

function axis(title, more) {
  const text = title ? { text: title, standoff: 8, font: { size: 12 } } : {};
  return { title: text, automargin: true, fixedrange: true, zeroline: false, gridcolor: GRID, ticks: "", ...more };
}

/** Names at 0, 1, 2…, so that a name that looks like a number or a date stays a name. */
function namedAxis(title, names, width, more) {
  const ticks = { tickmode: "array", tickvals: names.map((_, i) => i), ticktext: names.map((name) => label(name, width)) };
  return axis(title, { ...ticks, showgrid: false, ticklabelstandoff: 6, ...more });
}

const downwards = (names) => ({ range: [names.length - 0.5, -0.5] });
const interval = (row) => (row.ci95 ? ` (${fixed(row.ci95[0])} to ${fixed(row.ci95[1])})` : "");
const described = (row) => `${fixed(row.mean)}${interval(row)}${row.n ? `, n = ${whole(row.n)}` : ""}`;

function errorBars(rows, colour) {
  const reach = (end, sign) => rows.map((row) => (row.ci95 ? sign * (row.ci95[end] - row.mean) : null));
  return { array: reach(1, 1), arrayminus: reach(0, -1), color: colour, thickness: 1.5, width: 3 };
}

function line(name, style, x, y, more) {
  return {
    name: label(name, 36), legendgroup: plain(name), x, y, mode: "lines+markers", hoverinfo: "text", cliponaxis: false,
    line: { color: style.colour, dash: style.dash, width: 2 },
    marker: { color: style.colour, symbol: style.symbol, size: 7 },
    ...more,
  };
}

function band(name, style, x, low, high, opacity = 0.14) {
  return {
    legendgroup: plain(name), x: [...x, ...x.toReversed()], y: [...high, ...low.toReversed()],
    mode: "none", fill: "toself", fillcolor: style.colour, opacity, hoverinfo: "skip", showlegend: false,
  };
}

const LAYOUT = {
  font: { family: getComputedStyle(document.body).fontFamily.replaceAll('"', "'"), size: 12, color: INK },
  margin: { l: 8, r: 12, t: 12, b: 8 },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  hoverlabel: { bgcolor: "#fff", bordercolor: GRID, font: { color: INK } },
  hovermode: "closest", dragmode: false, showlegend: false, uirevision: "kept",
};
const plots = new Map();
// A chart is drawn when it first has a width, and again when that changes.
const sizes = new ResizeObserver((changes) => requestAnimationFrame(() => changes.forEach(({ target }) => draw(target))));

function draw(plot) {
  const [state, width] = [plots.get(plot), plot.clientWidth];
  if (!state || !width || width === state.width) return;
  state.width = width;
  const { traces, layout } = state.build(width);
  Plotly.react(plot, traces, { ...LAYOUT, ...layout, width }, { displayModeBar: false, showTips: false });
}

/** A captioned chart. `build` takes the width in pixels and gives {traces, layout}. Saved, it also says what it is `about`, and any `axes` that have no titles. */
function figure(title, caption, build, { about = [], axes = "" } = {}) {
  const plot = el("div.plot", { role: "img", ariaLabel: title });
  plots.set(plot, { build });
  sizes.observe(plot);
  const save = el("button", { onclick: () => saveSvg(plot, title, caption, about.filter(Boolean), axes) }, "Save SVG");
  return el("figure", el("figcaption", el("b", title), save, caption && el("span.quiet", caption)), plot);
}

/** Replace what a node holds, and free the charts that were in it. */
function refill(node, ...parts) {
  for (const plot of node.querySelectorAll(".plot")) {
    sizes.unobserve(plot);
    plots.delete(plot);
    Plotly.purge(plot);
  }
  return fill(node, parts);
}

/** Lines of at most `width` letters, broken between words. */
const wrapped = (text, width) => text.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S{1,${width}}`, "gu")) ?? [];

async function saveSvg(plot, title, caption, about, axes) {
  // On the page all this stands around the chart. One that travels alone needs it inside.
  const { width } = plots.get(plot);
  const { traces, layout } = plots.get(plot).build(width);
  const context = [document.querySelector("h1").textContent, ...about].join(" · ");
  const notes = [context, caption, axes, document.getElementById("notice")?.dataset.short].flatMap((text) => wrapped(text ?? "", Math.floor(width / 6.2)));
  const [margin, room] = [layout.margin ?? LAYOUT.margin, 34 + 15 * notes.length + (layout.showlegend && !layout.margin ? 44 : 0)];
  const text = [`<b>${plain(title)}</b>`, ...notes.map((note) => `<span style="font-size:11px">${plain(note)}</span>`)].join("<br>");
  const heading = { text, font: { size: 12 }, x: 0, y: 1, yanchor: "top", pad: { l: 8, t: 20 } };
  const titled = { ...LAYOUT, ...layout, title: heading, margin: { ...margin, t: margin.t + room } };
  const data = traces.filter((_, i) => plot.data[i].visible !== "legendonly"); // as the reader has hidden them
  const href = await Plotly.toImage({ data, layout: titled }, { format: "svg", width, height: layout.height + room });
  el("a", { href, download: `${[title, ...about].join(" ").replace(/[^\p{L}\p{N}]+/gu, "-").replace(/-$/, "").toLowerCase()}.svg` }).click();
}
