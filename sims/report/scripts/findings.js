// Drawing a LineChart or a HeatMap. Its points are [name, x, estimate or null].

// Light to dark in one hue on each side of zero, so that the order survives any colour blindness.
const SHADES = [[0, "#7f2704"], [0.25, "#fd9a4d"], [0.5, "#f5f7fa"], [0.75, "#6aaed6"], [1, "#08306b"]];
const FEW = 12; // points on a line that still get their own ticks and error bars

/** A line has the same look in all the charts of a page, whose lines are `among`. */
function chartFigure(chart, among = []) {
  const draw = chart.kind === "beacof.HeatMap" ? heatMap : chart.points.some(([, x]) => typeof x === "string") ? dots : lines;
  const [names, xs] = [0, 1].map((side) => distinct(chart.points.map((point) => point[side])));
  const series = names.map((name) => chart.points.filter((point) => point[0] === name && point[2]).map(([, x, value]) => ({ ...value, x })));
  const looks = names.map((name, i) => look(name && among.includes(name) ? among.filter(Boolean).indexOf(name) : i));
  return figure(chart.title, chart.caption, (width) => draw({ ...chart, looks }, names, xs, series, width), { about: [chart.arm] });
}

function valueAxis({ y, bounds }, otherwise) {
  const room = bounds && 0.02 * (bounds[1] - bounds[0]);
  return axis(plain(y), bounds ? { range: [bounds[0] - room, bounds[1] + room] } : otherwise);
}

function lines(chart, names, xs, series) {
  const few = xs.length <= FEW;
  const barred = few && ((names.length > 2 && xs.length <= FEW / 2) || series.some((rows) => rows.length < 3));
  const step = xs.length > 1 && few ? (Math.max(...xs) - Math.min(...xs)) / (xs.length - 1) : 1;
  const traces = names.flatMap((name, i) => {
    const rows = series[i].toSorted((a, b) => a.x - b.x);
    const [x, uncertain] = [rows.map((row) => row.x), rows.some((row) => row.ci95)];
    const aside = barred && uncertain ? step * (i - (names.length - 1) / 2) * Math.min(0.04, 0.4 / names.length) : 0; // keeps bars apart
    const end = (side) => rows.map((row) => row.ci95?.[side] ?? row.mean);
    const drawn = line(name, chart.looks[i], x.map((at) => at + aside), rows.map((row) => row.mean), {
      mode: rows.length > 3 * FEW ? "lines" : "lines+markers", error_y: barred ? errorBars(rows, chart.looks[i].colour) : {},
      hovertext: rows.map((row) => `${plain(`${name}, ${chart.x} ${shown(row.x)}`)}: ${described(row)}`),
    });
    return uncertain && !barred ? [band(name, chart.looks[i], x, end(0), end(1)), drawn] : [drawn];
  });
  const ticks = few && xs.every(Number.isInteger) ? { tickvals: xs, range: [Math.min(...xs) - 0.3 * step, Math.max(...xs) + 0.3 * step] } : {};
  return { traces, layout: { height: 380, showlegend: names.some(Boolean), xaxis: axis(plain(chart.x), ticks), yaxis: valueAxis(chart) } };
}

/** Names run down the side, where there is room to read them. */
function dots(chart, names, xs, series, width) {
  const letters = Math.max(24, Math.floor(width / 16));
  const tallest = Math.max(names.length, ...xs.map((x) => label(x, letters).split("<br>").length));
  const traces = series.map((rows, i) => line(names[i], chart.looks[i], rows.map((row) => row.mean), rows.map((row) => xs.indexOf(row.x) + (i + 0.5) / names.length / 2 - 0.25), {
    mode: "markers", marker: { color: chart.looks[i].colour, symbol: chart.looks[i].symbol, size: 9 }, error_x: errorBars(rows, chart.looks[i].colour),
    hovertext: rows.map((row) => `${plain(`${row.x} ${names[i]}`.trim())}: ${described(row)}`),
  }));
  const showlegend = names.some(Boolean);
  const height = Math.max(showlegend ? 340 : 0, (showlegend ? 90 : 44) + (chart.y ? 26 : 0) + xs.length * (12 + 15 * tallest));
  const yaxis = namedAxis(plain(chart.x), xs, letters, { ...downwards(xs), showgrid: showlegend });
  return { traces, layout: { height, showlegend, xaxis: valueAxis(chart, { rangemode: "tozero" }), yaxis } };
}

function heatMap(chart, names, xs, series, width) {
  let [rows, columns] = [names, xs.map(shown)];
  let cells = series.map((own) => xs.map((x) => own.find((row) => row.x === x)));
  if (chart.means) {
    const over = (some) => ({ mean: mean(some.map((cell) => cell?.mean)) });
    cells = [...cells.map((row) => [...row, over(row)]), [...xs.map((_, x) => over(cells.map((row) => row[x]))), null]];
    [rows, columns] = [[...rows, "mean"], [...columns, "mean"]];
  }
  const values = series.flat().map((cell) => cell.mean).sort((a, b) => a - b);
  const [low, high] = chart.bounds ?? [values[0], values.at(-1)];
  const shade = (value) => (value == null ? null : low < 0 ? value / Math.max(-low, high) : (value - low) / (high - low || 1));
  const letters = width < 420 ? 12 : 18;
  const room = (width - 7 * Math.min(letters, Math.max(...rows.map((name) => name.length))) - 50) / columns.length;
  const slanted = Math.max(...columns.map((name) => Math.min(name.length, 14))) * 7 > room;
  const written = (value) => (room < 38 ? fixed(value).replace(/\b0\./, ".").replace("−", "-") : fixed(value));
  const annotations = room < 14 || rows.length > 60 ? [] : cells.flatMap((row, y) => row.map((cell, x) => ({
    x, y, showarrow: false, text: cell === null ? "" : written(cell?.mean),
    font: { size: room < 38 ? 9 : 12, color: Math.abs(shade(cell?.mean)) > 0.65 ? "#fff" : INK },
  })));
  const rule = { type: "line", line: { color: "#fff", width: 9 } };
  const shapes = [
    { ...rule, x0: xs.length - 0.5, x1: xs.length - 0.5, yref: "paper", y0: 0, y1: 1 },
    { ...rule, y0: names.length - 0.5, y1: names.length - 0.5, xref: "paper", x0: 0, x1: 1 },
  ];
  const hovertext = cells.map((row, y) => row.map((cell, x) => `${plain(`${chart.y} ${rows[y]}, ${chart.x} ${columns[x]}`)}<br>${described(cell ?? {})}`));
  return {
    traces: [{
      type: "heatmap", z: cells.map((row) => row.map((cell) => shade(cell?.mean))), zmin: -1, zmax: 1,
      colorscale: SHADES, showscale: false, xgap: 2, ygap: 2, hoverinfo: "text", hovertext, hoverongaps: false,
    }],
    layout: {
      height: (slanted ? 150 : 90) + rows.length * (rows.length > 6 && rows.every((name) => name.length <= letters) ? 26 : 48),
      annotations, shapes: chart.means ? shapes : [],
      xaxis: namedAxis(plain(chart.x), columns, slanted ? 30 : 14, { range: [-0.5, columns.length - 0.5], tickangle: slanted ? -40 : 0 }),
      yaxis: namedAxis(plain(chart.y), rows, letters, downwards(rows)),
    },
  };
}
