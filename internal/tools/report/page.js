
(() => {
  "use strict";
  const colour = (name) => () => getComputedStyle(document.documentElement).getPropertyValue(name);

  function duration(ns) {
    if (ns == null) return "";
    const [size, unit] = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]].find(([from]) => Math.abs(ns) >= from) ?? [1, "ns"];
    return `${+(ns / size).toPrecision(6)} ${unit}`;
  }

  function decades(_, __, min, max) {
    const splits = [];
    const factor = max / min > 1e7 ? 100 : 10;
    for (let at = min; at <= max; at *= factor) splits.push(at);
    return splits;
  }

  function draw(figure) {
    const plot = JSON.parse(figure.dataset.plot);
    const lines = plot.thinned
      ? [["max", plot.max, "--peak"], ["min", plot.min, "--dim"], ["mean", plot.mean, "--line"]]
      : [[plot.title, plot.mean, "--line"]];
    const axis = { stroke: colour("--dim"), grid: { stroke: colour("--rule"), width: 1 }, ticks: { show: false } };
    const position = (x) => (x == null ? "" : plot.timed ? `${+x.toFixed(3)} s` : `${x}`);
    const size = () => ({ width: figure.clientWidth, height: 200 });
    const wholeDecades = (_, min, max) => [10 ** Math.floor(Math.log10(min)), 10 ** (Math.floor(Math.log10(max)) + 1)];
    // A log scale has no place for 0.
    const data = [plot.x, ...lines.map(([, values]) => (plot.log ? values.map((v) => Math.max(v, 1)) : values))];
    const chart = new uPlot({
      ...size(),
      cursor: { y: false, sync: { key: figure.closest("section").id } },
      scales: { x: { time: false }, y: plot.log ? { distr: 3, range: wholeDecades } : {} },
      axes: [
        { ...axis, size: 28, space: 70, values: (_, xs) => xs.map(position) },
        { ...axis, size: 78, values: (_, ys) => ys.map(duration), ...(plot.log && { splits: decades, filter: (_, ys) => ys }) },
      ],
      series: [
        { label: plot.timed ? "time" : "record", value: (_, x) => position(x) },
        ...lines.map(([label, values, stroke]) => ({
          label, stroke: colour(stroke), width: 1.25,
          value: (_, __, ___, i) => duration(values[i]),
        })),
      ],
    }, data, figure);
    new ResizeObserver(() => chart.setSize(size())).observe(figure);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.redraw());
  }

  document.querySelectorAll("figure").forEach(draw);
})();
