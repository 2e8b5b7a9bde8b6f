// The plots of lateness and drift.
import { axis, colour } from "./chart.js";
import { $ } from "./dom.js";
import { duration } from "./format.js";

const kept = 300e6; // µs, as long as the session's own history
const gap = 2e6; // Samples further apart are not joined.
const floor = 0.1; // A log scale has no zero.

let samples = [];
let now = 0;

const span = () => Number($("#span").value);
const ago = (s) => (s === 0 ? "now" : span() > 60 ? `−${-s / 60} min` : `−${-s} s`);

// lines are [field of a sample, label, colour]; place maps a value onto the scale.
function plot(element, lines, scale, yAxis, place) {
  let shown = [];
  const size = () => ({ width: element.clientWidth, height: 160 });
  const legend = (field) => (_plot, _value, _series, index) => {
    const value = (shown[index] ?? samples.at(-1))?.[field];
    return value == null ? "–" : duration(value);
  };
  const chart = new uPlot({
    ...size(),
    padding: [10, 14, 0, 0],
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "time" } },
    scales: { x: { time: false, range: () => [-span(), 0] }, y: scale },
    axes: [axis({ size: 26, space: 44, incrs: [10, 20, 30, 60, 120], values: (_, splits) => splits.map(ago) }), axis({ size: 66, ...yAxis })],
    series: [{}, ...lines.map(([field, label, name]) => ({
      label, value: legend(field), stroke: () => colour(name), width: 1.5, points: { show: false },
    }))],
  }, [[], ...lines.map(() => [])], element);
  const canvas = element.querySelector("canvas");
  canvas.role = "img";
  canvas.ariaLabel = `Plot of ${element.id} over time; the legend has the newest values`;
  new ResizeObserver(() => chart.setSize(size())).observe(element);

  return () => {
    shown = samples.filter((s) => s.at >= now - span() * 1e6);
    chart.setData([
      shown.map((s) => (s.at - now) / 1e6),
      ...lines.map(([field]) => shown.map((s) => (s[field] == null ? null : place(s[field])))),
    ]);
    chart.root.querySelectorAll(".u-marker").forEach((marker, i) => i > 0 && (marker.style.borderColor = colour(lines[i - 1][2])));
  };
}

function decades(_plot, _axis, min, max) {
  const all = [];
  for (let power = Math.log10(min); power <= Math.log10(max) + 0.01; power++) all.push(10 ** power);
  return all;
}

const draws = [
  plot($("#lateness"), [["max", "Worst", "--second"], ["median", "Median", "--accent"]],
    { distr: 3, range: (_plot, _min, max) => [floor, 10 ** Math.ceil(Math.log10(Math.max(max ?? 0, 1e3)))] },
    { splits: decades, filter: (_, splits) => splits, values: (_, splits) => splits.map(duration) },
    (us) => Math.max(us, floor)),
  plot($("#drift"), [["drift", "From the wall clock", "--accent"], ["offset", "Offset to the source", "--second"]],
    // At least 10 µs either way, or the noise of reading two clocks would fill the plot.
    { range: (_plot, min, max) => [min - Math.max(10, (max - min) / 8), max + Math.max(10, (max - min) / 8)] },
    { space: 26, values: (_plot, splits, _axis, _space, step) => splits.map((us) => tickLabel(us, splits, step)) },
    (us) => us),
];

// Ticks may differ only in their last digits, which duration would round away.
function tickLabel(us, splits, step) {
  const largest = Math.max(...splits.map(Math.abs));
  const [per, unit] = largest >= 1e6 ? [1e6, "s"] : largest >= 1e3 ? [1e3, "ms"] : [1, "µs"];
  const places = (String(Number((step / per).toPrecision(3))).split(".")[1] ?? "").length;
  return `${(us / per).toFixed(places).replace("-", "−")} ${unit}`;
}

export const drawPlots = () => draws.forEach((draw) => draw());

export const newestSample = () => samples.at(-1)?.at ?? 0;

export function showPlots(state, restarted) {
  if (restarted) samples = [];
  for (const sample of state.samples) {
    if (samples.length > 0 && sample.at - newestSample() > gap) samples.push({ at: sample.at - 1 });
    samples.push(sample);
  }
  now = state.now;
  samples = samples.filter((s) => s.at >= now - kept);
  drawPlots();
}

$("#span").addEventListener("change", drawPlots);
