// One population: its network at any round, and one person's history.

const OPINIONS = [[0, "#d55e00"], [0.5, "#f1f1ec"], [1, "#0072b2"]];

function networkPlot({ people, places, ties, sides }, frame, chosen, width) {
  const along = (axis) => ties.flatMap((tie) => [...tie.map((end) => places[end][axis]), null]);
  const size = Math.max(7, Math.min(22, width / Math.sqrt(people.length) / 4.5));
  const hovertext = people.map(({ name, committed }, i) => plain(
    `${name}${committed ? " (committed)" : ""}: opinion ${fixed(frame.opinions[i])}${frame.trust?.[i] == null ? "" : `, trusted ${fixed(frame.trust[i])}`}`));
  const colorbar = { orientation: "h", y: 0, yanchor: "top", thickness: 10, len: 0.6, tickvals: [0, 1], ticktext: sides.map(plain), outlinewidth: 0 };
  const marker = {
    color: frame.opinions, colorscale: OPINIONS, cmin: 0, cmax: 1, colorbar, opacity: 1,
    size: people.map((_, i) => (i === chosen ? size + 5 : size)), symbol: people.map(({ committed }) => (committed ? "diamond" : "circle")),
    line: { color: INK, width: people.map((_, i) => (i === chosen ? 3 : 0.6)) },
  };
  const hidden = { visible: false, fixedrange: true };
  return {
    traces: [
      { x: along(0), y: along(1), mode: "lines", line: { color: "#c3cad3", width: 0.8 }, hoverinfo: "skip" },
      { x: places.map(([x]) => x), y: places.map(([, y]) => y), mode: "markers", marker, hovertext, hoverinfo: "text" },
    ],
    layout: { height: Math.min(540, width + 60), xaxis: hidden, yaxis: hidden },
  };
}

function personHistory({ people, frames, encounters, followed }, chosen, about) {
  const { name, persona, model, committed } = people[chosen];
  const points = [["opinion", "opinions"], ["trusted by others", "trust"]].flatMap(([label, key]) =>
    frames.filter((frame) => frame[key]?.[chosen] != null).map((frame) => [label, frame.round, { mean: frame[key][chosen] }]));
  const own = encounters.filter((one) => one.people.includes(chosen));
  return [
    el("p.text", { dir: "auto" }, committed && [el("span.badge.marked", "committed"), " "], persona, model && el("span.quiet", ` Played by ${model}.`)),
    chartFigure({ title: `${name} over the rounds`, points, x: "round", y: "", bounds: [0, 1], arm: about.join(", ") }),
    chosen >= followed && encounters.length > 0 && el("p.quiet", "Not all of this person's encounters fit in the file: ", el("code", "export RUN --format encounters"), " has them."),
    own.map(({ round, people: pair, names, opinions, lines }) => el("div.card.encounter",
      el("h3", `Round ${round}, with ${names.filter((_, i) => pair[i] !== chosen).join(", ")}`),
      lines.map((text) => el("p.text", { dir: "auto" }, text)),
      el("p.quiet", `Opinion afterwards: ${fixed(opinions[pair.indexOf(chosen)])}`))),
  ];
}

function populationPanel(entry) {
  const { population } = entry.episode;
  const { people, frames, size, complete, thinned } = population;
  if (!frames.length) return null;
  const about = [`case ${entry.id}`, entry.title];
  const slider = el("input", { type: "range", min: 0, max: frames.length - 1, ariaLabel: "round", oninput: redraw });
  slider.onchange = () => remember({ round: String(frames[slider.value].round) });
  const named = frames.findIndex(({ round }) => String(round) === asked().get("round"));
  slider.value = named < 0 ? frames.length - 1 : named;
  const menu = choice("person", people.map(({ name }, i) => [i, name]), choose);
  menu.selectedIndex = Math.max(0, people.findIndex(({ name }) => name === asked().get("person")));
  const caption = [
    size > people.length && `A sample of ${whole(people.length)} of the ${whole(size)} people.`, thinned && "A sample of their ties.", complete && "Everyone is tied to everyone.",
    people.some(({ committed }) => committed) && "Diamonds are committed.", "Click a person to follow them.",
  ].filter(Boolean).join(" ");
  const build = (width) => networkPlot(population, frames[slider.value], menu.selectedIndex, width);
  const [network, round, person] = [figure("The network, by opinion", caption, build, { about }), el("output"), el("div.history")];
  const plot = network.querySelector(".plot");
  plot.onclick = () => {
    const [point] = plot._hoverdata ?? [];
    if (point) choose((menu.selectedIndex = point.pointNumber));
  };

  function redraw() {
    about[2] = round.value = `round ${frames[slider.value].round}`;
    plots.get(plot).width = 0;
    draw(plot);
  }

  function choose() {
    remember({ person: people[menu.selectedIndex].name });
    follow();
  }

  function follow() {
    refill(person, personHistory(population, menu.selectedIndex, about.slice(0, 2)));
    redraw();
  }

  network.append(el("label.slider", slider, round));
  follow();
  return el("div.columns.population", network, el("div", el("div.controls", el("label", "Person ", menu)), person));
}
