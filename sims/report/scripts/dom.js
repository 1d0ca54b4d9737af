// Building elements. Text only ever becomes text nodes, so nothing in a run is read as HTML.

/** el("p.quiet", {title: "…"}, ...children). Children may be nested lists; null and false are skipped. */
function el(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  if (parts[0]?.constructor === Object) Object.assign(node, parts.shift());
  return fill(node, parts);
}

function fill(node, ...parts) {
  node.replaceChildren(...parts.flat(Infinity).filter((part) => part != null && part !== false));
  return node;
}

/** A drop-down of [value, label] pairs. */
function choice(name, options, onchange) {
  return el("select", { name, ariaLabel: name, onchange }, options.map(([value, label]) => el("option", { value }, label)));
}

function table(columns, rows) {
  return el("table", el("thead", el("tr", columns)), el("tbody", rows));
}

const distinct = (values) => [...new Set(values)];
const sum = (values) => values.reduce((total, value) => total + value, 0);
const fixed = (value) => (value == null ? "–" : value.toFixed(2).replace(/^-(?=0\.00$)/, "").replace("-", "−"));
const whole = (value) => value?.toLocaleString("en") ?? "–";
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (chance) => `${Math.round(100 * chance)}%`;
const spaced = (name) => name.replaceAll("_", " ");
const numberCell = (text) => el("td.number", text);
const numberHead = (text) => el("th.number", text);

function mean(values) {
  const known = values.filter((value) => value != null);
  return known.length ? sum(known) / known.length : null;
}

/** Any JSON value, in words. */
function shown(value) {
  if (value == null) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toFixed(3)) || value);
  if (typeof value === "string") return value;
  const parts = Array.isArray(value) ? value.map(shown) : Object.entries(value).map(([key, part]) => `${key}: ${shown(part)}`);
  return parts.join(parts.some((part) => part.length > 30) ? "\n" : ", ") || "none";
}

const isRecord = (value) => value?.constructor === Object;

/** Any JSON value, laid out: flat records as a table, nested ones one below another. */
function laidOut(value) {
  const isNested = (part) => typeof part === "object" && part !== null;
  if (isRecord(value) && Object.values(value).some(isNested)) return facts(value);
  if (!Array.isArray(value) || !value.some(isNested)) return shown(value);
  const records = value.filter(isRecord);
  if (!records.length || records.length < value.filter((part) => part != null).length || records.flatMap(Object.values).some(isNested)) {
    return value.map((part) => el("div.part", laidOut(part)));
  }
  const keys = distinct(records.flatMap(Object.keys));
  return table(keys.map((key) => el("th", key)), value.map((row) => el("tr", keys.map((key) => el("td", shown(row?.[key]))))));
}

function facts(values) {
  return el("table.facts", el("tbody", Object.entries(values).map(([name, value]) => el("tr", el("th", name), el("td", laidOut(value))))));
}

/** The values in an element that holds base64 of deflated JSON Lines. */
async function unpack(holder) {
  const text = atob(holder.textContent);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return lines.split("\n").filter(Boolean).map((json) => JSON.parse(json));
}
