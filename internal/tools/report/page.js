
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

  // uPlot itself zooms only by mouse.
  function zoomByTouch(chart) {
    const over = chart.over;
    const across = (event) => Math.max(0, Math.min(event.clientX - over.getBoundingClientRect().left, over.clientWidth));
    const select = (left, width) => chart.setSelect({ left, width, top: 0, height: over.clientHeight }, false);
    let from = null;
    const end = () => {
      if (from !== null) select(0, 0);
      from = null;
    };
    over.addEventListener("pointerdown", (event) => {
      end();
      if (event.pointerType === "touch" && event.isPrimary) from = across(event);
    });
    over.addEventListener("pointermove", (event) => {
      if (from !== null) select(Math.min(from, across(event)), Math.abs(across(event) - from));
    });
    over.addEventListener("pointerup", () => {
      const { left, width } = chart.select;
      // A narrower selection is a tap that slipped.
      if (from !== null && width > 10) {
        chart.setScale("x", { min: chart.posToVal(left, "x"), max: chart.posToVal(left + width, "x") });
      }
      end();
    });
    over.addEventListener("pointercancel", end);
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
    const whole = { min: plot.x[0], max: plot.x.at(-1) };
    const zoomOut = figure.querySelector("button");
    const showZoom = ({ scales: { x } }) => (zoomOut.hidden = x.min <= whole.min && x.max >= whole.max);
    const chart = new uPlot({
      ...size(),
      hooks: { setScale: [showZoom] },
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
    zoomByTouch(chart);
    zoomOut.addEventListener("click", () => chart.setScale("x", whole));
    new ResizeObserver(() => chart.setSize(size())).observe(figure);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.redraw());
  }

  document.querySelectorAll("figure").forEach(draw);
})();
