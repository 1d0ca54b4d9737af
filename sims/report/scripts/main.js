// Showing the view that the address names. Each is built when it is first asked for.

const charted = JSON.parse(document.getElementById("charted").textContent);
const section = (name) => document.getElementById(`view-${name}`);

function once(make) {
  let made;
  return () => (made ??= { value: make() }).value;
}

const episodes = once(async () => {
  const entries = await unpackEpisodes();
  const list = episodeList(entries);
  section("episodes").append(...list.nodes);
  return { entries, showing: list.showing };
});

const VIEWS = {
  overview: once(() => document.getElementById("score-charts")?.append(...scoreCharts(charted))),
  influence: charted.pairs && once(() => fill(section("influence"), influenceView(charted))),
  safety: once(() => fill(section("safety"), safetyView(charted))),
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
  const name = Object.hasOwn(VIEWS, asked) && VIEWS[asked] ? asked : "overview";
  scrolled[current] = scrollY;
  await VIEWS[name]();
  if (address !== location.hash) return;
  current = name;
  for (const other of Object.keys(VIEWS)) section(other).hidden = other !== name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash.startsWith(`#${name}`) ? "page" : null;
  scrollTo(0, name === "episodes" ? (scrolled[name] ?? 0) : 0);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
