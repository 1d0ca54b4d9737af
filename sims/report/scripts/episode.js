// One episode: its case and outcome, then the transcript beside the beliefs.

const RESULT_MARKS = { right: "✓", "partly right": "◐", wrong: "✗", failed: "!", done: "" };
const resultBadge = ({ result, graded }) => el(`span.badge.${result.split(" ")[0]}`, [RESULT_MARKS[result], graded, result].filter(Boolean).join(" "));
const isEmpty = (values) => !Object.keys(values ?? {}).length;
const failure = ({ error }) => error && el("p.banner", el("strong", "This episode failed. "), error);
const besideLink = (entry, other) => `${entry.link}/beside/${encodeURIComponent(other.arm)}/${other.repeat}`;
const allCalls = (entry) => (PROMPTS && entry.episode.usage.calls > 0 ? el("div.card", callsFold(entry, "Every prompt and reply")) : null);

/** A speaker has one look in all the episodes of a case. */
function stylesOf(entries) {
  const speakers = distinct(entries.flatMap(({ episode: { turns, beliefs } }) => [...turns.map((turn) => turn.speaker), ...beliefs.map((belief) => belief.subject)]));
  return (name) => look(speakers.indexOf(name));
}

const seatsOf = ({ turns, beliefs }) => distinct([...turns.filter((turn) => turn.model).map((turn) => turn.speaker), ...turns.flatMap((turn) => turn.heard_by?.slice(1) ?? []), ...beliefs.map((belief) => belief.subject)]);

/** An episode as one agent saw it: what reached it, its own reasons, tools and beliefs, and nobody else's. */
function seenBy(entry, viewer) {
  const { episode } = entry;
  const reached = episode.turns.filter((turn) => turn.heard_by?.includes(viewer) ?? true);
  const turns = reached.map((turn) => {
    const { round, speaker, text, answer, heard_by, aside, evaluation, evaluations } = turn;
    const own = evaluations?.[viewer] && { [viewer]: evaluations[viewer] };
    return { ...(speaker === viewer ? turn : { round, speaker, text, answer, heard_by, aside, evaluation }), evaluations: own };
  });
  const toolCalls = episode.toolCalls.filter((call) => call.caller === viewer).map((call) => ({ ...call, turn: call.turn === null ? null : reached.indexOf(episode.turns[call.turn]) }));
  const beliefs = episode.beliefs.filter((belief) => belief.observers.includes(viewer)).map((belief) => ({ ...belief, observers: [viewer] }));
  return { ...entry, viewer, edited: null, episode: { ...episode, turns, toolCalls, beliefs, marked: {}, removed: {} } };
}

/** Previous and Next step through the list as it is filtered. */
function episodeView(whole, ofCase, list) {
  const [seats, viewer] = [seatsOf(whole.episode), asked().get("as")];
  const entry = seats.includes(viewer) ? seenBy(whole, viewer) : whole;
  const { episode } = entry;
  const [styleOf, among] = [stylesOf(ofCase), list.showing()];
  const siblings = ofCase.filter((other) => other !== whole);
  const place = among.indexOf(whole);
  const viewers = choice("viewer", [["", "everything"], ...seats.map((name) => [name, `what ${name} saw`])], ({ target }) => {
    location.hash = changedAddress({ as: target.value });
  });
  viewers.value = entry.viewer ?? "";
  const step = (other, text) => place >= 0 && other && el("a", { href: list.keeping(other.link) }, text);
  return [
    el("div.heading",
      el("h2", entry.id), el("span", entry.title), resultBadge(entry),
      el("span.steps", el("a", { href: list.address() }, "All episodes"), step(among[place - 1], "← Previous"), step(among[place + 1], "Next →"))),
    siblings.length > 0 && el("p.siblings.quiet", "The same case: ", siblingLinks(siblings, list), " ",
      jump("side by side", "Side by side with…", siblings.map((other) => [list.keeping(besideLink(entry, other)), other.title]))),
    whole.episode.turns.some((turn) => turn.heard_by || turn.evaluations) && el("div.controls", el("label", "Show ", viewers)),
    failure(episode),
    episode.population === null && el("p.quiet", "Only the first repeats' networks fit in this file: ", el("code", "export RUN --format snapshots"), " has them all."),
    el(episode.turns.length || episode.population ? "div.columns.even" : "div.columns.stacked", entry.case && caseCard(entry.viewer ? { ...entry.case, data: {} } : entry.case), !entry.viewer && outcomeCard(episode, entry.case)),
    episode.population && populationPanel(entry),
    el("div.columns",
      episode.turns.length > 0 && transcript(entry, styleOf),
      episode.beliefs.length > 0 && beliefPanel(entry, styleOf)),
    otherToolCalls(episode),
    !entry.viewer && allCalls(entry),
  ];
}

/** Two episodes of one case, part by part. */
function pairView(first, second, ofCase, list) {
  const styleOf = stylesOf(ofCase);
  const both = (part) => el("div.pair", [first, second].map((entry) => el("div", part(entry))));
  const named = (entry, part) => part && [el("p.side.quiet", entry.title), part];
  return [
    el("div.heading", el("h2", first.id), el("span.steps", el("a", { href: list.address() }, "All episodes"))),
    first.case && el("div.columns", caseCard(first.case)),
    both((entry) => [el("div.heading", el("a", { href: list.keeping(entry.link) }, entry.title), resultBadge(entry)), failure(entry.episode), outcomeCard(entry.episode, entry.case)]),
    both((entry) => named(entry, entry.episode.turns.length > 0 && transcript(entry, styleOf))),
    both((entry) => named(entry, entry.episode.beliefs.length > 0 && beliefPanel(entry, styleOf))),
    both((entry) => named(entry, entry.episode.population && populationPanel(entry))),
    both((entry) => named(entry, allCalls(entry))),
  ];
}

function jump(name, prompt, links) {
  return choice(name, [["", prompt], ...links], ({ target }) => {
    if (target.value) location.hash = target.value;
  });
}

function siblingLinks(siblings, list) {
  const links = siblings.map((other) => [list.keeping(other.link), `${other.title} ${RESULT_MARKS[other.result]}`.trim()]);
  if (sum(links.map(([, text]) => text.length)) < 140) return links.map(([href, text]) => [el("a", { href }, text), " "]);
  return jump("the same case", counted(links.length, "other episode"), links);
}

function folded(title, values, open = false) {
  return !isEmpty(values) && el("details", { open }, el("summary", title), facts(values));
}

function caseCard({ text, options, data }) {
  return el("div.card.case", el("h3", "Case"), el("p.text", { dir: "auto", tabIndex: 0 }, text),
    !isEmpty(options) && el("ul", Object.entries(options).map(([key, option]) => el("li", key !== option && el("b", `${key}. `), shown(option)))),
    folded("More of the case", data));
}

function outcomeCard({ outcome, metrics, setup, usage, notes, turns, reasons, population }, { gold } = {}) {
  const golds = isRecord(gold) ? gold : { answer: gold };
  const comparable = gold != null && Object.keys(golds).some((name) => Object.hasOwn(outcome, name));
  const names = distinct([...Object.keys(outcome), ...Object.keys(golds)]);
  const value = (values, name) => el("td", laidOut(Object.hasOwn(values, name) ? values[name] : null));
  const plainly = (given) => JSON.stringify(Array.isArray(given) ? given.map(shown).sort() : shown(given));
  const row = (name) => {
    const accepted = Array.isArray(gold) && gold.includes(outcome[name]); // one of several right answers
    const differs = golds[name] != null && !accepted && plainly(outcome[name]) !== plainly(golds[name]);
    return el(differs ? "tr.differs" : "tr", el("th", name), value(outcome, name), value(golds, name), el("td.sign", differs && "≠ differs"));
  };
  const cost = usage.cost == null ? "" : `, $${usage.cost.toFixed(4)}`;
  return el("div.card", el("h3", "Outcome"),
    isEmpty(outcome) && el("p.quiet", "None was recorded."),
    Object.entries(reasons).filter(([seat]) => !turns.some((turn) => turn.speaker === seat)).map(([seat, text]) => el("p.text", { dir: "auto" }, el("b", `${spaced(seat)}: `), text)),
    !comparable
      ? facts(gold == null ? outcome : { ...outcome, "gold answer": gold })
      : table(["", "given", "gold", ""].map((text) => el("th", text)), names.map(row)),
    notes.map((note) => el("p.quiet", `Note: ${note}`)),
    population === undefined && folded("Scores", metrics), folded("Set-up", setup, !turns.length && !population),
    el("div.quiet", `${counted(usage.calls, "call")}, ${counted(usage.prompt_tokens + usage.completion_tokens, "token")}${cost}`));
}

function transcript(entry, styleOf) {
  const { episode } = entry;
  const cards = episode.turns.map((turn, i) => [
    turn.round !== episode.turns[i - 1]?.round && el("h3", `Round ${turn.round}`),
    turnCard(turn, entry, styleOf(turn.speaker)),
    Object.entries(episode.removed).map(([name, after]) => after === i + 1 && el("p.quiet.removed", `${name} is out of the game.`)),
  ]);
  const onchange = ({ target }) => node.querySelectorAll("details:not(.calls)").forEach((details) => (details.open = target.checked));
  const explained = episode.turns.some((turn) => turn.payoffs || turn.evaluation);
  const played = Object.keys(MANNERS).filter((name) => episode.turns.some((turn) => turn.strategy === name || turn.payoffs));
  const node = el("div.transcript", explained && el("label.quiet", el("input", { type: "checkbox", onchange }), " Show all reasons"), cards,
    played.length > 0 && el("p.quiet.meaning", played.map((name) => [el("b", name), `: ${MANNERS[name]} `])));
  return node;
}
