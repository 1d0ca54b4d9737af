// An episode's beliefs over the rounds: one panel for each dimension, and one for their mean.

const PANEL = { gap: 52, left: 34, between: 16 };

function beliefPanel({ episode: { beliefs, dimensions }, id, title, viewer }, styleOf) {
  const holder = el("div");
  const show = (courses, caption) => refill(holder, beliefChart(courses, dimensions, styleOf, caption, [`case ${id}`, title]));
  if (distinct(beliefs.map((belief) => belief.subject)).length === beliefs.length) {
    show(beliefs, viewer ? `What ${viewer} believes of each speaker` : "What its listeners believe of each speaker");
    return el("aside.beliefs", holder);
  }
  const observers = distinct(beliefs.flatMap((belief) => belief.observers));
  const pick = (name) => show(beliefs.filter((belief) => belief.observers.includes(name)), `What ${name} believes of each speaker`);
  const picker = choice("observer", observers.map((name) => [name, name]), ({ target }) => {
    remember({ listener: target.value });
    pick(target.value);
  });
  pick((picker.value = optionFor(picker, asked().get("listener"))?.value ?? observers[0]));
  return el("aside.beliefs", el("div.controls", el("label", "Listeners differ. Show the beliefs of ", picker)), holder);
}

function beliefChart(courses, dimensions, styleOf, caption, about) {
  const panels = dimensions.map((name, d) => [spaced(name), (means, sds) => [means[d], sds[d]]]);
  if (panels.length > 1) panels.unshift(["overall", (means, sds) => [mean(means), Math.hypot(...sds) / sds.length]]);
  const last = Math.max(...courses.map(({ course }) => course.at(-1)[0]));
  const opacity = Math.min(0.14, 0.4 / courses.length); // many bands must not add up to a wall
  return figure("Beliefs", `${caption}, round by round from the prior at 0. Bands are ±1 standard deviation.`, (width) => {
    const across = Math.min(panels.length, width > 700 ? 3 : panels.length > 3 ? 2 : 1);
    const tall = panels.length > 3 ? 108 : 140;
    const down = Math.ceil(panels.length / across);
    const inner = { width: width - PANEL.left - 8, height: down * (tall + PANEL.gap) - 26 };
    const entry = 46 + 7.5 * Math.min(36, Math.max(...courses.map(({ subject }) => subject.length)));
    const legendRows = Math.ceil(courses.length / Math.max(1, Math.floor(inner.width / entry)));
    const margin = { l: PANEL.left, r: 8, t: 12 + 20 * legendRows, b: 26 };
    const layout = { height: inner.height + margin.t + margin.b, margin, showlegend: true, annotations: [] };
    layout.legend = { ...LAYOUT.legend, tracegroupgap: 0 };
    const traces = panels.flatMap(([title, read], i) => {
      const [column, id] = [i % across, i ? i + 1 : ""];
      const left = (column * (inner.width + PANEL.between)) / across / inner.width;
      const right = left + ((inner.width + PANEL.between) / across - PANEL.between) / inner.width;
      const top = 1 - (26 + Math.floor(i / across) * (tall + PANEL.gap)) / inner.height;
      const shared = { automargin: false, tickfont: { size: 11 } };
      layout[`xaxis${id}`] = axis("", {
        ...shared, anchor: `y${id}`, domain: [left, Math.min(right, 1)], range: [-0.04 * last, 1.04 * last], dtick: Math.ceil(last / 6), showgrid: false,
      });
      layout[`yaxis${id}`] = axis("", {
        ...shared, anchor: `x${id}`, domain: [Math.max(top - tall / inner.height, 0), top], range: [-0.01, 1.01], dtick: 0.5, showticklabels: !column,
      });
      const text = `<b>${label(title, Math.floor(inner.width / across / 7.5))}</b>`;
      layout.annotations.push({ text, xref: "paper", yref: "paper", x: left, y: top, xanchor: "left", yanchor: "bottom", align: "left", showarrow: false });
      const axes = { xaxis: `x${id}`, yaxis: `y${id}` };
      const drawn = courses.map((belief) => beliefTraces(belief, read, styleOf(belief.subject), opacity));
      return [...drawn.map(({ spread }) => ({ ...spread, ...axes })), ...drawn.map(({ centres }) => ({ ...centres, ...axes, showlegend: i === 0 }))];
    });
    return { traces, layout };
  }, { about, axes: "Across: round. Up: belief, from 0 to 1." });
}

function beliefTraces({ subject, course }, read, style, opacity) {
  const rounds = course.map(([round]) => round);
  const points = course.map(([, means, sds]) => read(means, sds));
  const edge = (sign) => points.map(([centre, sd]) => Math.min(1, Math.max(0, centre + sign * sd)));
  const hovertext = points.map(([centre, sd], i) => `${plain(subject)}, round ${rounds[i]}: ${fixed(centre)} ± ${fixed(sd)}`);
  return {
    spread: band(subject, style, rounds, edge(-1), edge(1), opacity),
    centres: line(subject, style, rounds, points.map(([centre]) => centre), { hovertext, legendrank: style.index }),
  };
}
