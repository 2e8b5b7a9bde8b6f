
(() => {
  "use strict";
  const colour = (name, opacity = "") => () => getComputedStyle(document.documentElement).getPropertyValue(name).trim() + opacity;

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

  // A drag across a chart, by mouse or finger, zooms to what it covers.
  function zoomByDrag(chart, zoom) {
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
      if (!event.isPrimary || event.button !== 0) return;
      from = across(event);
      over.setPointerCapture(event.pointerId);
    });
    over.addEventListener("pointermove", (event) => {
      if (from !== null) select(Math.min(from, across(event)), Math.abs(across(event) - from));
    });
    over.addEventListener("pointerup", () => {
      const { left, width } = chart.select;
      // A narrower selection is a tap that slipped.
      if (from !== null && width > 10) zoom(chart.posToVal(left, "x"), chart.posToVal(left + width, "x"));
      end();
    });
    over.addEventListener("pointercancel", end);
    over.addEventListener("dblclick", () => zoom());
  }

  // Each key moves the left and the right edge by these shares of the width.
  const keys = { "+": [0.25, -0.25], "=": [0.25, -0.25], "-": [-0.5, 0.5], ArrowLeft: [-0.25, -0.25], ArrowRight: [0.25, 0.25] };

  function zoomByKeys(figure, chart, zoom) {
    figure.addEventListener("keydown", (event) => {
      const { min, max } = chart.scales.x;
      const move = keys[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || !(move || event.key === "Escape")) return;
      event.preventDefault();
      if (move) zoom(min + move[0] * (max - min), max + move[1] * (max - min));
      else zoom();
    });
  }

  // frameLines and runLines return a chart's data, its series after the first, and how a value is written.
  function frameLines(plot) {
    const lines = plot.thinned
      ? [["max", plot.max, "--peak"], ["min", plot.min, "--dim"], ["mean", plot.mean, "--line"]]
      : [[plot.title, plot.mean, "--line"]];
    return {
      // A log scale has no place for 0.
      data: [plot.x, ...lines.map(([, values]) => (plot.log ? values.map((v) => Math.max(v, 1)) : values))],
      series: lines.map(([label, values, stroke]) => ({ label, stroke: colour(stroke), value: (_, __, ___, i) => duration(values[i]) })),
      format: duration,
    };
  }

  function runLines({ runs }) {
    const format = (y) => (y == null ? "" : `${+y.toPrecision(9)}`);
    const faint = ["--peak", "--good", "--bad", "--dim"];
    return {
      data: uPlot.join(runs.map(({ x, y }) => [x, y])),
      series: runs.map(({ label, x, y }, i) => ({
        label, points: { show: false },
        stroke: i === runs.length - 1 ? colour("--line") : colour(faint[i % faint.length], "77"),
        // Runs are thinned apart, so one may have no point at the cursor.
        value: (chart, _, __, at) => (at == null || chart.data[0][at] > x.at(-1) ? "" : format(y[x.findLastIndex((sim) => sim <= chart.data[0][at])])),
      })),
      format,
    };
  }

  function draw(figure, zoom) {
    const plot = JSON.parse(figure.dataset.plot);
    const { data, series, format } = plot.runs ? runLines(plot) : frameLines(plot);
    const axis = { stroke: colour("--dim"), grid: { stroke: colour("--rule"), width: 1 }, ticks: { show: false } };
    const position = (x) => (x == null ? "" : plot.timed ? `${+x.toFixed(3)} s` : `${x}`);
    const size = () => ({ width: figure.clientWidth, height: 200 });
    const wholeDecades = (_, min, max) => [10 ** Math.floor(Math.log10(min)), 10 ** (Math.floor(Math.log10(max)) + 1)];
    const chart = new uPlot({
      ...size(),
      // uPlot's own zoom knows only the mouse.
      cursor: { y: false, bind: { mousedown: () => null, dblclick: () => null }, sync: { key: figure.closest("section").id } },
      scales: { x: { time: false }, y: plot.log ? { distr: 3, range: wholeDecades } : {} },
      axes: [
        { ...axis, size: 28, space: 70, values: (_, xs) => xs.map(position) },
        { ...axis, size: 78, values: (_, ys) => ys.map(format), ...(plot.log && { splits: decades, filter: (_, ys) => ys }) },
      ],
      series: [
        { label: plot.runs ? "sim time" : plot.timed ? "time" : "record", value: (_, x) => position(x) },
        ...series.map((line) => ({ ...line, width: 1.25 })),
      ],
    }, data, figure);
    zoomByDrag(chart, zoom);
    zoomByKeys(figure, chart, zoom);
    figure.querySelector("button").addEventListener("click", () => {
      zoom();
      figure.focus({ preventScroll: true }); // The button is gone.
    });
    new ResizeObserver(() => chart.setSize(size())).observe(figure);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => chart.redraw());
    return chart;
  }

  // The plots of one section show the same stretch of time.
  for (const section of document.querySelectorAll("section")) {
    const charts = [...section.querySelectorAll("figure")].map((figure) => draw(figure, zoom));
    const [start, end] = [Math.min(...charts.map((c) => c.data[0][0])), Math.max(...charts.map((c) => c.data[0].at(-1)))];
    function zoom(from = start, to = end) {
      const width = Math.min(to - from, end - start);
      const min = Math.max(start, Math.min(from, end - width));
      if (width > 0) for (const chart of charts) chart.setScale("x", { min, max: min + width });
      for (const button of section.querySelectorAll("figure button")) button.hidden = width === end - start;
    }
    zoom();
  }
})();
