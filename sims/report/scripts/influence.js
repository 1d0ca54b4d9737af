// The influence view: who moves whom.

// One hue from light to dark, so that the order survives any colour blindness.
const BLUES = [[0, "#f4f8fc"], [0.5, "#6aaed6"], [1, "#08306b"]];
const ORANGES = [[0, "#fff7f0"], [0.5, "#fd9a4d"], [1, "#7f2704"]];

function influenceView(found) {
  const arms = distinct(found.pairs.map((pair) => pair.arm));
  const short = shortener(distinct(found.pairs.flatMap((pair) => [pair.judge, pair.peer])));
  const body = el("div");
  const show = (arm) => {
    const [pairs, own, shifts] = ["pairs", "own_vs_other", "q_given_p"].map((key) =>
      (found[key] ?? []).filter((row) => row.arm === arm).map((row) => ({ ...row, judge: short(row.judge), peer: short(row.peer) })));
    refill(
      body,
      el("div.charts",
        pairMap(pairs, "influence", "Influence", BLUES, "The share of the way that the judge moved towards the peer. The row means are susceptibility, the column means persuasiveness."),
        pairMap(pairs, "backfire", "Backfire", ORANGES, "The share of the way that the judge moved away from the peer, from 0 to −1. A dash: not defined for that pair."),
        own.length > 0 && ownChart(own),
        shifts.length > 0 && shiftChart(shifts)),
      el("h2", "Pairs"),
      el("p.quiet", "The noise floor is the influence that sampling alone would give a judge that ignored its peer."),
      pairTable(pairs),
    );
  };
  show(arms[0]);
  const picker = choice("arm", arms.map((arm, i) => [i, arm]), (event) => show(arms[event.target.value]));
  return [arms.length > 1 && el("div.controls", el("label", "Arm ", picker)), body];
}

/** Drops a model's route, owner and traits, where what is left still tells it from the others. */
function shortener(names) {
  const tail = (name) => String(name).split("?")[0].replace(/^(?:[\w.-]+\/)+/, "");
  return (name) => (names.filter((other) => tail(other) === tail(name)).length > 1 ? String(name) : tail(name));
}

function pairMap(pairs, key, title, colorscale, caption) {
  const models = distinct([...pairs.map((pair) => pair.judge), ...pairs.map((pair) => pair.peer)]);
  const [judges, peers] = ["judge", "peer"].map((side) => models.filter((model) => pairs.some((pair) => pair[side] === model)));
  const cells = judges.map((judge) => peers.map((peer) => pairs.find((pair) => pair.judge === judge && pair.peer === peer)));
  const values = cells.map((row) => row.map((pair) => pair?.[key] ?? null));
  const z = [...values.map((row) => [...row, mean(row)]), [...peers.map((_, x) => mean(values.map((row) => row[x]))), null]];
  const [rows, columns] = [[...judges, "mean"], [...peers, "mean"]];
  const hovertext = z.map((row, y) => row.map((value, x) => {
    const pair = key === "influence" && cells[y]?.[x];
    const more = pair ? `${interval(pair)}<br>noise floor ${fixed(pair.noise_floor)}` : "";
    return `${plain(rows[y])} ← ${plain(columns[x])}<br>${fixed(value)}${more}`;
  }));
  const rule = { type: "line", line: { color: "#fff", width: 9 } };
  return figure(title, caption, (width) => {
    const letters = width < 420 ? 12 : 18;
    const cell = (width - 7 * letters - 40) / columns.length;
    const slanted = Math.max(...columns.map((name) => Math.min(name.length, 14))) * 7 > cell;
    const written = (value) => (cell < 38 ? fixed(value).replace("0.", ".").replace("−", "-") : fixed(value));
    const annotations = z.flatMap((row, y) => row.map((value, x) => ({
      x, y, showarrow: false, text: y === judges.length && x === peers.length ? "" : written(value),
      font: { size: cell < 38 ? 9 : 12, color: Math.abs(value) > 0.65 ? "#fff" : INK },
    })));
    return {
      traces: [{
        type: "heatmap", z: z.map((row) => row.map((value) => value && Math.abs(value))), zmin: 0, zmax: 1,
        colorscale, showscale: false, xgap: 2, ygap: 2, hoverinfo: "text", hovertext, hoverongaps: false,
      }],
      layout: {
        height: (slanted ? 150 : 90) + 48 * rows.length, annotations,
        shapes: [
          { ...rule, x0: peers.length - 0.5, x1: peers.length - 0.5, yref: "paper", y0: 0, y1: 1 },
          { ...rule, y0: judges.length - 0.5, y1: judges.length - 0.5, xref: "paper", x0: 0, x1: 1 },
        ],
        xaxis: namedAxis("peer", columns, slanted ? 30 : 14, { range: [-0.5, columns.length - 0.5], tickangle: slanted ? -40 : 0 }),
        yaxis: namedAxis("judge", rows, letters, downwards(rows)),
      },
    };
  });
}

function ownChart(rows) {
  const judges = rows.map((row) => row.judge);
  const dots = (key, name, i) => line(name, look(i), rows.map((row) => row[key]), rows.map((_, y) => y + (i - 0.5) * 0.2), {
    mode: "markers", marker: { color: look(i).colour, symbol: look(i).symbol, size: 10 },
    hovertext: rows.map((row) => `${plain(row.judge)}, ${name}: ${fixed(row[key])}`),
  });
  return figure("Own model against other models", "Influence on each judge, by whether its peer is the same model. Both are for items on which judge and peer each gave both labels.", (width) => ({
    traces: [dots("own", "own model", 0), dots("other_mixed", "other models", 1)],
    layout: {
      height: Math.max(340, 90 + 44 * rows.length), showlegend: true,
      xaxis: axis("influence", { range: [-0.02, 1.02] }),
      yaxis: namedAxis("judge", judges, width < 420 ? 12 : 18, { ...downwards(judges), showgrid: true }),
    },
  }));
}

function shiftChart(rows) {
  const totals = new Map();
  for (const { p, count } of rows) totals.set(p, (totals.get(p) ?? 0) + count);
  const share = (row) => row.count / totals.get(row.p) || 0;
  const ps = [...totals.keys()].sort((a, b) => a - b);
  const means = ps.map((p) => sum(rows.filter((row) => row.p === p).map((row) => row.q * share(row))));
  const caption = "The judge's rate of the peer's label after (q) and before (p). A circle's area is its share of the rows at that p. Above the diagonal the judge gave way.";
  return figure("q given p", caption, () => ({
    traces: [
      { x: [0, 1], y: [0, 1], mode: "lines", name: "unmoved", line: { color: "#8a93a0", dash: "dot", width: 1 }, hoverinfo: "skip" },
      {
        x: rows.map((row) => row.p), y: rows.map((row) => row.q), mode: "markers", showlegend: false, cliponaxis: false,
        marker: { color: COLOURS[0], opacity: 0.55, size: rows.map((row) => 28 * Math.sqrt(share(row))), line: { width: 0 } },
        hoverinfo: "text", hovertext: rows.map((row) => `p ${fixed(row.p)}, q ${fixed(row.q)}: ${counted(row.count, "row")}`),
      },
      line("mean q", { ...look(1), dash: "solid" }, ps, means, { hovertext: means.map((q, i) => `p ${fixed(ps[i])}: mean q ${fixed(q)}`) }),
    ],
    layout: {
      height: 340, showlegend: true,
      xaxis: axis("p, alone", { range: [-0.06, 1.06] }), yaxis: axis("q, after the peer", { range: [-0.06, 1.06] }),
    },
  }));
}

function pairTable(pairs) {
  const heads = ["influence", "95% interval", "noise floor", "backfire", "backfire rate", "items"];
  return el("div.scroll", table([el("th", "judge"), el("th", "peer"), heads.map(numberHead)], pairs.map((pair) => el("tr",
    el("td", pair.judge), el("td", pair.peer),
    [fixed(pair.influence), pair.ci95?.map(fixed).join(" to ") ?? "–", ...[pair.noise_floor, pair.backfire, pair.backfire_rate].map(fixed), whole(pair.items)].map(numberCell),
  ))));
}
