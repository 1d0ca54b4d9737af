// The prompts and replies behind an episode. They are unpacked when the first is opened.

const PROMPTS = document.getElementById("prompts");
let unpackedCalls;

async function callsOf(entry) {
  const held = await (unpackedCalls ??= unpack(PROMPTS));
  return held.find(({ row }) => row === entry.row)?.calls;
}

/** A fold with those of an episode's calls that are `wanted`. */
function callsFold(entry, title, wanted = () => true) {
  if (!PROMPTS || !entry.episode.usage.calls) return null;
  const holder = el("div");
  async function ontoggle() {
    const calls = (await callsOf(entry))?.filter(wanted);
    const command = ["To stay small, this file leaves them out. ", el("code", "python -m sims show RUN CASE --prompts"), " prints them."];
    fill(holder, calls?.length ? calls.map(callView) : el("p.quiet", calls ? "No call is stored under this step." : command));
  }
  return el("details.calls", { ontoggle }, el("summary", title), holder);
}

function callView({ seat, step, origin, prompt, parameters, replies, likeliest }) {
  const odds = likeliest.map(([token, chance]) => `${JSON.stringify(token)} ${percent(chance)}`).join(", ");
  return el("div.call",
    el("p", el("b", `${seat} at ${step}`), el("span.quiet", ` ${origin}`)),
    prompt == null ? el("p.quiet", "The run did not keep its prompts.") : [el("pre.prompt", { dir: "auto" }, prompt), el("p.quiet", Object.entries(parameters).map(([name, value]) => `${name}: ${shown(value)}`).join(" · "))],
    replies.map((reply) => el("pre.reply", { dir: "auto" }, reply)),
    odds !== "" && el("p.quiet", `First token: ${odds}`));
}

const isStep = (step, name) => step === name || step.startsWith(`${name} `);

/** A speaker's own calls in a round. One that has a single turn, such as a voter, owns all of its seat's. */
function speechCalls(turn, turns) {
  const once = turns.filter((other) => other.speaker === turn.speaker).length === 1;
  return ({ seat, step }) => seat === turn.speaker && (once || new RegExp(`^[a-z ]+ ${turn.round}( |$)`).test(step));
}

const evaluationCalls = (turn) => ({ step }) => isStep(step.replace(/^ask in /, ""), `evaluate ${turn.round} ${turn.speaker}`);
