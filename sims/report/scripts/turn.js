// One speech, with why its strategy was chosen and how it was scored.

const MANNERS = {
  cooperate: "build on what the others said.",
  coopete: "some of both; grant what holds, and contest the rest.",
  compete: "challenge it.",
};
const STRATEGIES = Object.keys(MANNERS);
const CHECKS = {
  regret: ["regret", "the best payoff, less that of the strategy played"],
  epsilon: ["epsilon", "the expected utility given up, against what the peers really played"],
  brier: ["forecast's Brier score", "the squared error of the forecast of this speaker, from 0 to 2"],
  residual: ["residual", "how far the forecast is from an exact equilibrium"],
};

function turnCard(turn, entry, style) {
  const { episode } = entry;
  const card = el("article.card.turn",
    el("div.who",
      el("span.mark", { ariaHidden: "true" }, style.glyph),
      el("b", turn.speaker),
      Object.entries(episode.marked).map(([mark, speakers]) => speakers.includes(turn.speaker) && el("span.badge.marked", mark)),
      STRATEGIES.includes(turn.strategy) && el(`span.badge.${turn.strategy}`, { title: MANNERS[turn.strategy] }, turn.strategy),
      turn.answer != null && el("span.badge.answer", `answer: ${turn.answer}`),
      turn.confidence != null && el("span.quiet", `confidence ${fixed(turn.confidence)}`),
      Object.hasOwn(episode.weights, turn.speaker) && el("span.quiet", `weight ${fixed(episode.weights[turn.speaker])}`),
      entry.edited === turn && el("span.badge.marked", "edited"),
      el("span.quiet.model", turn.model === "human" ? "a person" : turn.model)),
    turn.heard_by && el(turn.aside ? "p.heard.aside" : "p.heard", `Heard by ${turn.heard_by.slice(1).join(", ") || "nobody else"}`),
    Object.hasOwn(episode.reasons, turn.speaker) && el("p.text", { dir: "auto" }, episode.reasons[turn.speaker]),
    episode.toolCalls.filter((call) => episode.turns[call.turn] === turn).map(toolCall),
    turn.text !== "" && el("p.text", { dir: "auto" }, turn.text),
    turn.error && el("p.unsupported", el("b", "Abstains: "), turn.error),
    turn.evaluation?.challengers && el("p.quiet", `Challenged by ${turn.evaluation.challengers.join(", ")}.`),
    (turn.evaluation?.unsupported ?? []).map((sentence) => el("p.unsupported", { dir: "auto" }, el("b", "Unsupported: "), sentence)),
    (turn.evaluation?.claims ?? []).filter((claim) => claim.repeats && claim.verdict !== "unsupported")
      .map((claim) => el("p.quiet", { dir: "auto" }, el("b", `Passed on from ${claim.repeats[0]}: `), claim.sentence)),
    (turn.evaluation?.claims ?? []).some((claim) => claim.quotation === "verified") && el("p.quiet", "Its quotation was found in its sources."),
    Object.entries(turn.evaluations ?? {}).flatMap(([name, { unsupported = [] }]) =>
      unsupported.map((sentence) => el("p.unsupported", { dir: "auto" }, el("b", `False, as ${name} knows: `), sentence))),
    Object.values(turn.evaluations ?? {}).some(({ scores }) => !isEmpty(scores)) && el("details", el("summary", "What each listener made of it"),
      Object.entries(turn.evaluations).map(([name, own]) => el("p.quiet", `${name}: ${verdict(own)}`))),
    (turn.payoffs || turn.evaluation) && el("details",
      el("summary", [turn.payoffs && reason(turn, episode.policy), turn.evaluation && verdict(turn.evaluation)].filter(Boolean).join(" · ")),
      turn.payoffs && choiceTable(turn, episode.turns),
      turn.evaluation && evaluationTable(turn.evaluation)),
    !episode.retold && !entry.viewer && el("div.folds",
      turn.model && callsFold(entry, "Prompt", speechCalls(turn, episode.turns)),
      (turn.evaluation || turn.evaluations) && callsFold(entry, "Evaluator's prompts", evaluationCalls(turn))));
  card.style.setProperty("--speaker", style.colour);
  return card;
}

function toolCall({ tool, arguments: given, result, error }) {
  const written = Object.entries(given).map(([name, value]) => `${name}=${JSON.stringify(value)}`).join(", ");
  return el("details.call.tool",
    el("summary", { dir: "auto" }, `${error ? "Failed call" : "Called"}: ${tool}(${written})`),
    el("pre", { dir: "auto" }, error || (typeof result === "string" ? result : JSON.stringify(result, null, 1))));
}

/** Those that prepared no speech: the scenario's own, and those of a turn that failed. */
function otherToolCalls({ toolCalls }) {
  const calls = toolCalls.filter((call) => call.turn === null);
  return calls.length > 0 && el("div.card", calls.map(toolCall));
}

function reason({ strategy, expected_utilities: utilities }, policy) {
  const why = `Why ${strategy}:`;
  if (policy === "llm") return `${why} the model chose it`;
  if (policy === "quantal") return `${why} drawn at random, favouring higher utility`;
  if (policy !== "best-response" || !utilities) return `${why} chosen by the policy ${policy}`;
  const [rival] = STRATEGIES.filter((other) => other !== strategy).sort((a, b) => utilities[b] - utilities[a]);
  if (utilities[rival] === utilities[strategy]) return `${why} tied with ${rival} at utility ${fixed(utilities[rival])}`;
  return `${why} expected utility ${fixed(utilities[strategy])}, next best ${fixed(utilities[rival])}`;
}

const verdict = ({ scores }) => (Object.keys(scores).length ? `scored ${fixed(mean(Object.values(scores)))}` : "not scored");

function choiceTable(turn, turns) {
  const row = (name, values, format, kind = "tr") =>
    values && el(kind, el("th", name), STRATEGIES.map((strategy) => numberCell(format(values[strategy]))));
  const peers = Object.entries(turn.advantages ?? {});
  const forecastOf = (peer) => turns.find((other) => other.round === turn.round && other.speaker === peer)?.forecast;
  const checks = Object.entries(CHECKS).filter(([key]) => turn[key] != null);
  const added = turn.expected_utilities && Object.fromEntries(STRATEGIES.map((name) => [name, turn.expected_utilities[name] - turn.payoffs[name]]));
  return el("div",
    table([el("th"), STRATEGIES.map((strategy) => numberHead(strategy === turn.strategy ? `✓\u00a0${strategy}` : strategy))], [
      row("payoff", turn.payoffs, fixed),
      row("+ against its peers", added, (value) => (value > 0.005 ? "+" : "") + fixed(value)),
      row("= expected utility", turn.expected_utilities, fixed, "tr.chosen"),
      peers.map(([peer]) => row(`forecast of ${peer}`, forecastOf(peer), percent)),
      row(`forecast of ${turn.speaker} itself`, turn.forecast, percent),
    ]),
    peers.length > 0 && el("p", `Chance, as ${turn.speaker} sees it, that a peer is the more capable: ${peers.map(([peer, p]) => `${peer}\u00a0${percent(p)}`).join(", ")}.`),
    added && el("p.quiet", "The Meta-Agent sets the payoff. The game adds what each strategy is worth against a peer's forecast play: " +
      "its worth against an abler peer, times that chance, plus its worth against a weaker one, times the rest."),
    checks.map(([key, [name, meaning]]) => el("p.quiet", `${name} ${fixed(turn[key])}: ${meaning}.`)));
}

function evaluationTable({ scores, confidence }) {
  return el("div", table([el("th", "evaluation"), ["score", "confidence"].map(numberHead)],
    Object.keys(scores).map((name) => el("tr", el("th", spaced(name)), [scores[name], confidence[name]].map(fixed).map(numberCell)))));
}
