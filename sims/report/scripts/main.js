// Showing the view that the address names. Episodes are unpacked when they are first asked for.

const section = (name) => document.getElementById(`view-${name}`);

async function listEpisodes() {
  const entries = await unpackEpisodes();
  const list = episodeList(entries);
  section("episodes").append(...list.nodes);
  return { entries, showing: list.showing };
}

let listed;
const episodes = () => (listed ??= listEpisodes());

const VIEWS = {
  episodes,
  async episode() {
    const { entries, showing } = await episodes();
    const entry = entries.find((one) => one.link === location.hash && one.episode);
    const missing = el("p", "This file does not hold that episode. ", el("a", { href: "#episodes" }, "All episodes"));
    refill(section("episode"), entry ? episodeView(entry, entries, showing()) : missing);
  },
};
const scrolled = {};
let current;

async function route() {
  const address = location.hash;
  const [asked] = address.slice(1).split("/");
  const name = asked && section(asked) ? asked : "overview";
  scrolled[current] = scrollY;
  if (Object.hasOwn(VIEWS, name)) await VIEWS[name]();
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
