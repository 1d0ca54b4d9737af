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
  async episodes(rest) {
    (await episodes()).list.set(new URLSearchParams(rest));
  },
  /** POSITION/ARM/REPEAT, and perhaps /beside/ARM/REPEAT or ?as=AGENT. The arms' names may be escaped or as they are typed. */
  async episode(address) {
    const [, rest, query] = /^(.*?\/\d+)(?:\?([^/]*))?$/.exec(address) ?? [];
    const given = new URLSearchParams(query);
    const { entries, list } = await episodes();
    const [, position, first, second] = /^(\d+)\/(.*?\/\d+)(?:\/beside\/(.*))?$/.exec(rest) ?? [];
    const find = (name) => name && entries.find((one) => one.position === Number(position) && one.episode && `${one.arm}/${one.repeat}` === decoded(name));
    const [entry, other] = [find(first), find(second)];
    const missing = el("p", "This file does not hold that episode. ", el("a", { href: "#episodes" }, "All episodes"));
    refill(section("episode"), !entry ? missing : other ? pairView(entry, other, list) : episodeView(entry, entries, list, given.get("as")));
  },
};
const scrolled = {};
let current;

async function route() {
  const address = location.hash;
  const [, asked, rest] = /^#?([^/?]*).?(.*)$/.exec(address);
  const name = asked && section(asked) ? asked : "overview";
  scrolled[current] = scrollY;
  if (Object.hasOwn(VIEWS, name)) await VIEWS[name](rest);
  if (address !== location.hash) return;
  current = name;
  for (const other of document.querySelectorAll("main > section")) other.hidden = other !== section(name);
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name === "episode" ? "episodes" : name}` ? "page" : null;
  scrollTo(0, name === "episodes" ? (scrolled[name] ?? 0) : 0);
}

for (const data of document.querySelectorAll("script.chart")) data.replaceWith(chartFigure(JSON.parse(data.textContent)));
for (const menu of document.querySelectorAll("select.arms")) {
  menu.onchange = () => menu.closest("section").querySelectorAll(".arm").forEach((arm, i) => (arm.hidden = i !== menu.selectedIndex));
}
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
