// The list of episodes: unpacking, searching and filtering.

const PAGE_ROWS = 100;

async function unpackEpisodes() {
  const text = atob(document.getElementById("packed").textContent);
  const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  const [{ list }, ...held] = lines.trimEnd().split("\n").map((json) => JSON.parse(json));
  const repeated = list.some((row) => row[3] > 0);
  const entries = list.map(([position, id, arm, repeat, result, error]) => ({
    position, id, arm, result, error,
    title: repeated ? `${arm}, repeat ${repeat}` : arm,
    link: `#episode/${position}/${encodeURIComponent(arm)}/${repeat}`,
  }));
  const cases = new Map(held.filter((item) => item.case).map((item) => [entries[item.row].position, item.case]));
  for (const { row, episode } of held) entries[row].episode = episode;
  for (const entry of entries) entry.case = cases.get(entry.position);
  return entries;
}

function searchText(entry) {
  const { turns = [], outcome, setup, notes = [] } = entry.episode ?? {};
  const parts = [entry.id, entry.arm, entry.error, entry.case?.text, outcome && shown(outcome), setup && shown(setup), ...notes, ...turns.map((turn) => turn.text)];
  return (entry.searchText ??= parts.join("\n").toLowerCase());
}

/** The list's elements, and a function that gives the episodes now showing that can be opened. */
function episodeList(entries) {
  const options = (key, all) => {
    const counts = new Map();
    for (const entry of entries) counts.set(entry[key], (counts.get(entry[key]) ?? 0) + 1);
    return [["", all], ...[...counts].map(([value, count]) => [value, `${value} (${whole(count)})`])];
  };
  const search = el("input", { type: "search", placeholder: "Search cases, speeches and outcomes", ariaLabel: "search", oninput: filter });
  const arm = choice("arm", options("arm", "All arms"), filter);
  const result = choice("result", options("result", "All results"), filter);
  const inFull = el("input", { type: "checkbox", onchange: filter });
  const tally = el("span.quiet", { role: "status" });
  const more = el("button.more", { onclick: extend }, "Show more");
  const grid = table([el("th", "case"), el("th", "arm"), el("th", "result"), el("th.wide")], []);
  const [rows] = grid.tBodies;
  let matches;

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    matches = entries.filter((entry) =>
      (!arm.value || entry.arm === arm.value) && (!result.value || entry.result === result.value) &&
      (!inFull.checked || entry.episode) && words.every((word) => searchText(entry).includes(word)));
    fill(tally, `${whole(matches.length)} of ${counted(entries.length, "episode")}`);
    fill(rows);
    extend();
    if (!matches.length) fill(rows, el("tr", el("td.quiet", { colSpan: 4 }, entries.length ? "No episode matches." : "No episode has finished.")));
  }

  function extend() {
    rows.append(...matches.slice(rows.children.length, rows.children.length + PAGE_ROWS).map(listRow));
    more.hidden = rows.children.length >= matches.length;
  }

  filter();
  const partial = entries.some((entry) => !entry.episode);
  const controls = el("div.controls", search, arm, result, partial && el("label", inFull, " Held in full"), tally);
  return { nodes: [controls, el("div.scroll.list", grid), more], showing: () => matches.filter((entry) => entry.episode) };
}

function listRow(entry) {
  const gist = entry.error ?? (entry.episode ? entry.case?.text.slice(0, 200) : "Left out of this file");
  const onclick = (event) => {
    if (entry.episode && !event.target.closest("a")) location.hash = entry.link;
  };
  return el("tr", { onclick },
    el("td", entry.episode ? el("a", { href: entry.link }, entry.id) : entry.id),
    el("td", entry.title), el("td", resultBadge(entry.result)), el("td.gist", gist));
}
