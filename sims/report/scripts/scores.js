// The overview's charts: each metric's estimates, arm by arm.

function scoreCharts({ results, ranges }) {
  const estimates = results.flatMap(({ arm, metrics }) =>
    Object.entries(metrics).filter(([, value]) => typeof value?.mean === "number").map(([metric, value]) => ({ ...value, arm, metric })),
  );
  const isRate = (row) => !Object.hasOwn(ranges, row.metric) && [row.mean, ...(row.ci95 ?? [])].every((x) => x >= 0 && x <= 1);
  if (results.length === 1) {
    const rates = estimates.filter((row) => isRate(row) && row.ci95);
    return rates.length ? [dotChart(`Rates: ${results[0].arm}`, rates, "metric", true)] : [];
  }
  return distinct(estimates.map((row) => row.metric))
    .map((metric) => estimates.filter((row) => row.metric === metric))
    .filter((rows) => rows.length > 1)
    .map((rows) => dotChart(rows[0].metric, rows, "arm", rows.every(isRate)));
}

function dotChart(title, rows, by, areRates) {
  const names = rows.map((row) => row[by]);
  const letters = (width) => Math.max(24, Math.floor(width / 16));
  const lines = (width) => Math.max(...names.map((name) => label(name, letters(width)).split("<br>").length));
  return figure(title, null, (width) => ({
    traces: [{
      x: rows.map((row) => row.mean), y: rows.map((_, i) => i), mode: "markers", cliponaxis: false,
      marker: { color: COLOURS[0], size: 9 }, error_x: errorBars(rows, COLOURS[0]),
      hoverinfo: "text", hovertext: rows.map((row) => `${plain(row[by])}: ${described(row)}`),
    }],
    layout: {
      height: 44 + rows.length * (12 + 15 * lines(width)),
      xaxis: axis("", areRates ? { range: [-0.02, 1.02], dtick: 0.25 } : { rangemode: "tozero" }),
      yaxis: namedAxis("", names, letters(width), downwards(names)),
    },
  }));
}
