// One episode: its case and outcome, then the transcript beside the beliefs.

const RESULT_MARKS = { right: "✓", "partly right": "◐", wrong: "✗", failed: "!", done: "" };
const resultBadge = (result) => el(`span.badge.${result.split(" ")[0]}`, `${RESULT_MARKS[result]} ${result}`.trim());
const isEmpty = (values) => !Object.keys(values ?? {}).length;

/** `among` is the filtered list, which Previous and Next step through. */
function episodeView(entry, entries, among) {
  const { episode } = entry;
  const speakers = distinct([...episode.turns.map((turn) => turn.speaker), ...episode.beliefs.map((belief) => belief.subject)]);
  const styleOf = (name) => look(speakers.indexOf(name));
  const siblings = entries.filter((other) => other.position === entry.position && other.episode && other !== entry);
  const place = among.indexOf(entry);
  const step = (other, text) => place >= 0 && other && el("a", { href: other.link }, text);
  return [
    el("div.heading",
      el("h2", entry.id), el("span", entry.title), resultBadge(entry.result),
      el("span.steps", el("a", { href: "#episodes" }, "All episodes"), step(among[place - 1], "← Previous"), step(among[place + 1], "Next →"))),
    siblings.length > 0 && el("p.siblings.quiet", "The same case: ", siblingLinks(siblings)),
    episode.error && el("p.banner", el("strong", "This episode failed. "), episode.error),
    el(episode.turns.length ? "div.columns.even" : "div.columns.stacked", entry.case && caseCard(entry.case), outcomeCard(episode, entry.case)),
    el("div.columns",
      episode.turns.length > 0 && transcript(episode, styleOf),
      episode.beliefs.length > 0 && beliefPanel(episode, styleOf)),
  ];
}

function siblingLinks(siblings) {
  const links = siblings.map((other) => [other.link, `${other.title} ${RESULT_MARKS[other.result]}`.trim()]);
  if (sum(links.map(([, text]) => text.length)) < 140) return links.map(([href, text]) => [el("a", { href }, text), " "]);
  return choice("the same case", [["", counted(links.length, "other episode")], ...links], ({ target }) => {
    if (target.value) location.hash = target.value;
  });
}

function folded(title, values, open = false) {
  return !isEmpty(values) && el("details", { open }, el("summary", title), facts(values));
}

function caseCard({ text, options, data }) {
  return el("div.card.case", el("h3", "Case"), el("p.text", { dir: "auto", tabIndex: 0 }, text),
    !isEmpty(options) && el("ul", Object.entries(options).map(([key, option]) => el("li", key !== option && el("b", `${key}. `), shown(option)))),
    folded("More of the case", data));
}

function outcomeCard({ outcome, metrics, setup, usage, notes, turns, reasons }, { gold } = {}) {
  const golds = isRecord(gold) ? gold : { answer: gold };
  const comparable = gold != null && Object.keys(golds).some((name) => Object.hasOwn(outcome, name));
  const names = distinct([...Object.keys(outcome), ...Object.keys(golds)]);
  const value = (values, name) => el("td", laidOut(Object.hasOwn(values, name) ? values[name] : null));
  const cost = usage.cost == null ? "" : `, $${usage.cost.toFixed(4)}`;
  return el("div.card", el("h3", "Outcome"),
    isEmpty(outcome) && el("p.quiet", "None was recorded."),
    Object.entries(reasons).map(([seat, text]) => el("p.text", { dir: "auto" }, el("b", `${spaced(seat)}: `), text)),
    !comparable
      ? facts(gold == null ? outcome : { ...outcome, "gold answer": gold })
      : table(["", "given", "gold"].map((text) => el("th", text)), names.map((name) => el("tr", el("th", name), value(outcome, name), value(golds, name)))),
    notes.map((note) => el("p.quiet", `Note: ${note}`)),
    folded("Scores", metrics), folded("Set-up", setup, !turns.length),
    el("div.quiet", `${counted(usage.calls, "call")}, ${counted(usage.prompt_tokens + usage.completion_tokens, "token")}${cost}`));
}

function transcript(episode, styleOf) {
  const cards = episode.turns.map((turn, i) => [
    turn.round !== episode.turns[i - 1]?.round && el("h3", `Round ${turn.round}`),
    turnCard(turn, episode, styleOf(turn.speaker)),
  ]);
  const onchange = ({ target }) => node.querySelectorAll("details").forEach((details) => (details.open = target.checked));
  const explained = episode.turns.some((turn) => turn.payoffs || turn.evaluation);
  const node = el("div.transcript", explained && el("label.quiet", el("input", { type: "checkbox", onchange }), " Show all reasons"), cards);
  return node;
}
