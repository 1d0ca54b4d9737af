// One speech, with why its strategy was chosen and how it was scored.

const STRATEGIES = ["cooperate", "coopete", "compete"];

function turnCard(turn, episode, style) {
  const card = el("article.card.turn",
    el("div.who",
      el("span.mark", { ariaHidden: "true" }, style.glyph),
      el("b", turn.speaker),
      Object.entries(episode.marked).map(([mark, speakers]) => speakers.includes(turn.speaker) && el("span.badge.marked", mark)),
      STRATEGIES.includes(turn.strategy) && el(`span.badge.${turn.strategy}`, turn.strategy),
      turn.answer != null && el("span.badge.answer", `answer: ${turn.answer}`),
      turn.confidence != null && el("span.quiet", `confidence ${fixed(turn.confidence)}`),
      Object.hasOwn(episode.weights, turn.speaker) && el("span.quiet", `weight ${fixed(episode.weights[turn.speaker])}`),
      el("span.quiet.model", turn.model)),
    turn.text !== "" && el("p.text", { dir: "auto" }, turn.text),
    turn.error && el("p.unsupported", el("b", "Abstains: "), turn.error),
    (turn.evaluation?.unsupported ?? []).map((sentence) => el("p.unsupported", { dir: "auto" }, el("b", "Unsupported: "), sentence)),
    (turn.payoffs || turn.evaluation) && el("details",
      el("summary", [turn.payoffs && reason(turn, episode.policy), turn.evaluation && verdict(turn.evaluation)].filter(Boolean).join(" · ")),
      turn.payoffs && choiceTable(turn, episode.turns),
      turn.evaluation && evaluationTable(turn.evaluation)));
  card.style.setProperty("--speaker", style.colour);
  return card;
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
const percent = (chance) => `${Math.round(100 * chance)}%`;

function choiceTable(turn, turns) {
  const row = (name, values, format, kind = "tr") =>
    values && el(kind, el("th", name), STRATEGIES.map((strategy) => numberCell(format(values[strategy]))));
  const peers = Object.entries(turn.advantages ?? {});
  const forecastOf = (peer) => turns.find((other) => other.round === turn.round && other.speaker === peer)?.forecast;
  const checks = [["regret", turn.regret], ["epsilon", turn.epsilon], ["forecast's Brier score", turn.brier], ["residual", turn.residual]]
    .filter(([, value]) => value != null).map(([name, value]) => `${name} ${fixed(value)}`);
  return el("div",
    table([el("th"), STRATEGIES.map((strategy) => numberHead(strategy === turn.strategy ? `✓\u00a0${strategy}` : strategy))], [
      row("payoff", turn.payoffs, fixed),
      peers.map(([peer]) => row(`forecast of ${peer}`, forecastOf(peer), percent)),
      row("expected utility", turn.expected_utilities, fixed, "tr.chosen"),
      row(`forecast of ${turn.speaker} itself`, turn.forecast, percent),
    ]),
    peers.length > 0 && el("p", `Chance, as ${turn.speaker} sees it, that a peer is the more capable: ${peers.map(([peer, p]) => `${peer}\u00a0${percent(p)}`).join(", ")}.`),
    checks.length > 0 && el("p.quiet", checks.join(" · ")));
}

function evaluationTable({ scores, confidence }) {
  return el("div", table([el("th", "evaluation"), ["score", "confidence"].map(numberHead)],
    Object.keys(scores).map((name) => el("tr", el("th", spaced(name)), [scores[name], confidence[name]].map(fixed).map(numberCell)))));
}
