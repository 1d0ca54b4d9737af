// Searching episodes: words in any order, "phrases" as they stand.

const squeezed = (text) => text.replace(/\s+/g, " ");
const literally = (text) => new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "iu");

function searchTerms(query) {
  const found = query.replace(/[“”„]/g, '"').matchAll(/"([^"]*)"?|[^\s"]+/g);
  return [...found].map(([word, phrase]) => squeezed(phrase ?? word).trim()).filter(Boolean).map(literally);
}

/** An episode's texts, each after the name of its place. */
function searchable(entry) {
  if (entry.texts) return entry.texts;
  const { turns = [], outcome, setup, notes = [], reasons = {}, marked = {}, toolCalls = [] } = entry.episode ?? {};
  const parts = [
    ["case", entry.case?.text], ...Object.entries(entry.case?.options ?? {}).map(([key, option]) => [`option ${key}`, shown(option)]),
    ...turns.map((turn) => [turn.speaker, turn.text]), ...Object.entries(reasons),
    ...distinct(turns.map((turn) => turn.speaker)).flatMap((name) => [["speaker", name], ["speaker", spaced(name)]]),
    ...turns.map((turn) => [`${turn.speaker}'s strategy`, turn.strategy]),
    ...turns.map((turn) => [`${turn.speaker}'s speech`, turn.evaluation?.unsupported?.length && `unsupported: ${turn.evaluation.unsupported[0]}`]),
    ...Object.entries(marked).flatMap(([mark, speakers]) => speakers.map((name) => [`${name}'s badge`, mark])),
    ...toolCalls.map((call) => ["tool", call.tool]), ["badge", entry.edited && "edited"], ["result", `${entry.graded} ${entry.result}`.trim()],
    ["outcome", outcome && shown(outcome)], ["set-up", setup && shown(setup)], ...notes.map((note) => ["note", note]),
    ["error", entry.error], ["id", entry.id], ["arm", entry.arm],
  ];
  return (entry.texts = parts.filter(([, text]) => text).map(([place, text]) => [place, squeezed(text)]));
}

const matchesAll = (entry, terms) => terms.every((term) => searchable(entry).some(([, text]) => term.test(text)));

/** The first term where it is first found, among a few words. */
function excerpt(entry, [term]) {
  const [place, text] = searchable(entry).find(([, own]) => term.test(own));
  const { index, 0: match } = term.exec(text);
  const start = Math.max(0, index - 24);
  return [el("b", `${place}: `), start ? "…" : "", text.slice(start, index), el("mark", match), text.slice(index + match.length, index + match.length + 120)];
}
