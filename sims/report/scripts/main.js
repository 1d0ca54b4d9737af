// Showing the view that the address names. Episodes are unpacked when they are first asked for.

const section = (name) => document.getElementById(`view-${name}`);

async function listEpisodes() {
  const entries = await unpackEpisodes();
  const list = episodeList(entries);
  section("episodes").append(...list.nodes);
  return { entries, list };
}

let listed;
const episodes = () => (listed ??= listEpisodes());

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // typed with a bare %
  }
}

const VIEWS = {
  async episodes() {
    (await episodes()).list.set(asked());
  },
  /** POSITION/ARM/REPEAT, and perhaps /beside/ARM/REPEAT. The arms' names may be escaped or as they are typed. */
  async episode(address) {
    const [, rest] = /^(.*?\/\d+)(?:\?[^/]*)?$/.exec(address) ?? [];
    const { entries, list } = await episodes();
    list.set(asked());
    const [, position, first, second] = /^(\d+)\/(.*?\/\d+)(?:\/beside\/(.*))?$/.exec(rest) ?? [];
    const ofCase = entries.filter((one) => one.position === Number(position) && one.episode);
    const [entry, other] = [first, second].map((name) => name && ofCase.find((one) => `${one.arm}/${one.repeat}` === decoded(name)));
    const missing = el("p", "This file does not hold that episode. ", el("a", { href: "#episodes" }, "All episodes"));
    refill(section("episode"), !entry ? missing : other ? pairView(entry, other, ofCase, list) : episodeView(entry, ofCase, list));
  },
};

/** A page with several arms shows the one that the address names. */
function showArm(view) {
  const menu = view.querySelector("select.arms");
  if (!menu) return;
  menu.selectedIndex = optionFor(menu, asked().get("arm"))?.index ?? 0;
  view.querySelectorAll(".arm").forEach((arm, i) => (arm.hidden = i !== menu.selectedIndex));
}

/** A view's link leads back to it as the reader left it. An episode keeps the list's filter. */
async function markLinks() {
  const name = current === "episode" ? "episodes" : current;
  const address = name === "episodes" ? (await episodes()).list.address() : withQuery(`#${name}`, { arm: asked().get("arm") });
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash.split("?")[0] === `#${name}` ? "page" : null;
    if (link.ariaCurrent) link.href = address;
  }
}

const scrolled = {};
let current;

async function route() {
  const address = location.hash;
  const [, named, rest] = /^#?([^/?]*).?(.*)$/.exec(address);
  const name = named && section(named) ? named : "overview";
  scrolled[current] = scrollY;
  if (Object.hasOwn(VIEWS, name)) await VIEWS[name](rest);
  if (address !== location.hash) return;
  current = name;
  for (const other of document.querySelectorAll("main > section")) other.hidden = other !== section(name);
  showArm(section(name));
  markLinks();
  scrollTo(0, name === "episodes" ? (scrolled[name] ?? 0) : 0);
}

for (const view of document.querySelectorAll("main > section")) {
  const charts = [...view.querySelectorAll("script.chart")].map((data) => [data, JSON.parse(data.textContent)]);
  const names = distinct(charts.filter(([, chart]) => chart.kind !== "beacof.HeatMap").flatMap(([, chart]) => chart.points.map(([name]) => name)));
  for (const [data, chart] of charts) data.replaceWith(chartFigure(chart, names));
  view.querySelector("select.arms")?.addEventListener("change", ({ target }) => {
    remember({ arm: target.value });
    showArm(view);
  });
}
addEventListener("remembered", markLinks);
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
