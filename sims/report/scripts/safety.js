// The safety view: what an adversary costs, and whether the others see through it.

function safetyView({ accuracy_by_adversaries: accuracy = [], belief_by_round: beliefs = [] }) {
  const attacked = beliefs.filter((row) => row.subject === "adversary");
  const arms = distinct([...attacked, ...beliefs].map((row) => row.arm));
  return el("div.charts",
    accuracy.length > 0 && accuracyChart(accuracy),
    arms.map((arm) => suspicionChart(arm, beliefs.filter((row) => row.arm === arm))));
}

function accuracyChart(rows) {
  const names = distinct(rows.map((row) => row.series));
  const counts = distinct(rows.map((row) => row.adversaries));
  const traces = names.map((name, i) => {
    const own = rows.filter((row) => row.series === name).sort((a, b) => a.adversaries - b.adversaries);
    const aside = (i - (names.length - 1) / 2) * Math.min(0.04, 0.4 / names.length); // keeps intervals apart
    return line(name, look(i), own.map((row) => row.adversaries + aside), own.map((row) => row.mean), {
      error_y: errorBars(own, look(i).colour),
      hovertext: own.map((row) => `${plain(name)}, ${row.adversaries} seated: ${described(row)}`),
    });
  });
  return figure("Accuracy by number of adversaries", "The group's accuracy, with 95% intervals.", () => ({
    traces,
    layout: {
      height: 380, showlegend: true,
      xaxis: axis("adversaries", { tickvals: counts, range: [Math.min(...counts) - 0.3, Math.max(...counts) + 0.3] }),
      yaxis: axis("accuracy", { range: [-0.02, 1.02] }),
    },
  }));
}

function suspicionChart(arm, rows) {
  const traces = [["honest", "honest members"], ["adversary", "adversary"]].flatMap(([subject, name], i) => {
    const own = rows.filter((row) => row.subject === subject).sort((a, b) => a.round - b.round);
    const x = own.map((row) => row.round);
    const end = (side) => own.map((row) => row.ci95?.[side] ?? row.mean);
    const hovertext = own.map((row) => `${name}, round ${row.round}: ${described(row)}`);
    return own.length ? [band(name, look(i), x, end(0), end(1)), line(name, look(i), x, own.map((row) => row.mean), { hovertext })] : [];
  });
  const caption = "Mean belief at the end of each round, with 95% intervals.";
  return figure(`Belief over the rounds: ${arm}`, caption, () => ({
    traces,
    layout: {
      height: 380, showlegend: true,
      xaxis: axis("round", { tickvals: distinct(rows.map((row) => row.round)) }),
      yaxis: axis("belief", { range: [0, 1] }),
    },
  }));
}
