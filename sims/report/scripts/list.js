// The list of episodes. Its filters live in the address.

const PAGE_ROWS = 100;

async function unpackEpisodes() {
  const [{ list, branch }, ...held] = await unpack(document.getElementById("packed"));
  const repeated = list.some((row) => row[3] > 0);
  const entries = list.map(([position, id, arm, repeat, result, error, graded], row) => ({
    row, position, id, arm, repeat, result, error, graded,
    title: repeated ? `${arm}, repeat ${repeat}` : arm,
    link: `#episode/${position}/${encodeURIComponent(arm)}/${repeat}`,
  }));
  const cases = new Map(held.filter((item) => item.case).map((item) => [entries[item.row].position, item.case]));
  for (const { row, episode } of held) entries[row].episode = episode;
  for (const entry of entries) entry.case = cases.get(entry.position);
  for (const entry of entries.filter(({ arm, episode }) => branch && episode && arm === "edited")) {
    entry.edited = entry.episode.turns.filter((turn) => turn.round === branch.round && turn.speaker === branch.speaker && turn.heard_by?.length !== 1)[branch.speech - 1];
  }
  return entries;
}

/** The list's elements, a function that sets its filters, and one that gives the episodes showing that can be opened. */
function episodeList(entries) {
  const search = el("input", { type: "search", placeholder: 'Search for words, or a "whole phrase"', ariaLabel: "search", oninput: changed });
  const menus = Object.fromEntries([["arm", "All arms"], ["result", "All results"]].map(([key, all]) =>
    [key, choice(key, [["", all], ...distinct(entries.map((entry) => entry[key])).map((value) => [value, value])], changed)]));
  const inFull = el("input", { type: "checkbox", onchange: changed });
  const tally = el("span.quiet", { role: "status" });
  const more = el("button.more", { onclick: extend }, "Show more");
  const grid = table([el("th", "case"), el("th", "arm"), el("th", "result"), el("th.wide")], []);
  const [rows] = grid.tBodies;
  let matches, terms, applied;

  const filters = () => ({ q: search.value, arm: menus.arm.value, result: menus.result.value, full: inFull.checked ? "1" : "" });
  const address = () => withQuery("#episodes", filters());
  /** An episode's address keeps the filter, so that Previous and Next do so too. */
  const keeping = (link) => withQuery(link, filters());

  function changed() {
    remember(filters());
    filter();
  }

  function set(given) {
    search.value = given.get("q") ?? "";
    inFull.checked = given.has("full");
    for (const [key, menu] of Object.entries(menus)) {
      const value = given.get(key) ?? "";
      menu.value = (optionFor(menu, value) ?? menu.appendChild(el("option", { value }))).value; // one that no episode has matches none
    }
    if (address() !== applied) filter();
  }

  function filter() {
    [terms, applied] = [searchTerms(search.value), address()];
    const found = entries.filter((entry) => (!inFull.checked || entry.episode) && matchesAll(entry, terms));
    const passing = (but) => found.filter((entry) => Object.entries(menus).every(([key, { value }]) => key === but || !value || entry[key] === value));
    for (const [key, menu] of Object.entries(menus)) {
      const counts = new Map();
      for (const entry of passing(key)) counts.set(entry[key], (counts.get(entry[key]) ?? 0) + 1);
      for (const option of [...menu.options].slice(1)) option.textContent = `${option.value} (${whole(counts.get(option.value) ?? 0)})`;
    }
    matches = passing();
    fill(tally, `${whole(matches.length)} of ${counted(entries.length, "episode")}`);
    fill(rows);
    extend();
    if (!matches.length) fill(rows, el("tr", el("td.quiet", { colSpan: 4 }, entries.length ? "No episode matches." : "No episode has finished.")));
  }

  function extend() {
    rows.append(...matches.slice(rows.children.length, rows.children.length + PAGE_ROWS).map((entry) => listRow(entry, terms, keeping(entry.link))));
    more.hidden = rows.children.length >= matches.length;
  }

  filter();
  const partial = entries.some((entry) => !entry.episode);
  const controls = el("div.controls", search, menus.arm, menus.result, partial && el("label", inFull, " Held in full"), tally);
  return { nodes: [controls, el("div.scroll.list", grid), more], set, address, keeping, showing: () => matches.filter((entry) => entry.episode) };
}

function listRow(entry, terms, href) {
  const gist = entry.error ?? (entry.episode ? entry.case?.text.slice(0, 200) : "Left out of this file");
  const onclick = (event) => {
    if (entry.episode && !event.target.closest("a")) location.hash = href;
  };
  return el("tr", { onclick },
    el("td", entry.episode ? el("a", { href }, entry.id) : entry.id),
    el("td", entry.title), el("td", resultBadge(entry)), terms.length ? el("td.gist.match", excerpt(entry, terms)) : el("td.gist", gist));
}
