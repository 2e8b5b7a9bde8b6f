// Plots of properties against sim time. The address keeps the choice: ?plot=/a,/b&plot=/c is two plots.
import * as api from "./api.js";
import { axis, colour } from "./chart.js";
import { $, make, setText } from "./dom.js";

const colours = ["--accent", "--second", "--good", "--third", "--bad", "--text"];
const mostPoints = 20000; // of one property in one run
const faint = "55"; // as the opacity of a colour

let choice = new URLSearchParams(location.search).getAll("plot").map((paths) => paths.split(",").filter(Boolean).slice(0, colours.length));
let charts = [];
// runs has each property's present run and the one before it, as {run, sim: [], value: []}.
let runs = new Map();
let newest = 0;

export const isPlottable = (row) => ["bool", "int", "long", "float", "double"].includes(row.type) || (row.type === "unspecified" && Number.isFinite(parseFloat(row.value)));

// addTrend puts a property in the plot of that index, or in a new one.
export function addTrend(path, index = choice.length) {
  const paths = (choice[index] ??= []);
  if (paths.length === colours.length) return addTrend(path);
  if (!paths.includes(path)) paths.push(path);
  choose();
}

function choose() {
  choice = choice.filter((paths) => paths.length > 0);
  const query = choice.map((paths) => "plot=" + paths.map(encodeURI).join(",")).join("&");
  history.replaceState(null, "", location.pathname + (query && "?" + query) + location.hash);
  charts.forEach((chart) => chart.destroy());
  charts = choice.map(makeChart);
  $("#trends").replaceChildren(...charts.map((chart) => chart.element));
  forgetTrends();
  drawTrends();
}

export function forgetTrends() {
  runs = new Map();
  newest = 0;
}

function makeKey(paths, path) {
  const value = make("span", { className: "reading" });
  const remove = make("button", { type: "button", ariaLabel: `Remove ${path} from the plot` }, "×");
  remove.addEventListener("click", () => {
    paths.splice(paths.indexOf(path), 1);
    choose();
    $("#trend-path").focus();
  });
  const element = make("li", {}, make("span", { className: "name" }, path), value, remove);
  element.style.setProperty("--ink", `var(${colours[paths.indexOf(path)]})`);
  return { element, value };
}

// makeAdder returns a form that adds a property to the plot of that index.
function makeAdder(index) {
  const input = make("input", { placeholder: "Add a property", ariaLabel: `Add a property to plot ${index + 1}` });
  const form = make("form", {}, input, make("p", { className: "error", role: "alert" }));
  takePaths(form, () => index);
  return form;
}

function makeChart(paths, index) {
  const keys = paths.map((path) => makeKey(paths, path));
  const area = make("div", { className: "plot" });
  const element = make("div", { className: "trend" }, area, make("ul", {}, ...keys.map((key) => key.element)), makeAdder(index));
  const line = (i, opacity) => ({ stroke: () => colour(colours[i]) + opacity, width: 1.5, points: { show: false } });
  const size = () => ({ width: area.clientWidth, height: 200 });
  let pointedAt = null;

  function showValues() {
    paths.forEach((path, i) => {
      const [before, now] = (runs.get(path) ?? []).map((run) => valueAt(run, pointedAt ?? present(path)));
      setText(keys[i].value, (now ?? "no value") + (before === undefined ? "" : `, was ${before}`));
    });
  }
  const follow = ({ cursor }) => {
    pointedAt = cursor.left >= 0 ? chart.posToVal(cursor.left, "x") : null;
    showValues();
  };
  const chart = new uPlot({
    ...size(),
    padding: [10, 20, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false }, points: { show: false }, sync: { key: "sim" } },
    hooks: { setCursor: [follow] },
    scales: { x: { time: false, range: shownSpan } },
    axes: [axis({ size: 26, space: 60, values: (_, splits) => splits.map((sec) => `${+sec.toFixed(3)} s`) }),
      axis({ size: 72, space: 26, values: (_, splits) => splits.map((y) => +y.toPrecision(9)) })],
    // The runs before come first, so that they are drawn behind.
    series: [{}, ...paths.map((_, i) => line(i, faint)), ...paths.map((_, i) => line(i, ""))],
  }, [[], ...paths.flatMap(() => [[], []])], area);
  Object.assign(area.querySelector("canvas"), { role: "img", ariaLabel: `Plot of ${paths.join(", ")} against sim time` });
  const sizer = new ResizeObserver(() => chart.setSize(size()));
  sizer.observe(area);

  const table = (path, which) => {
    const run = runs.get(path)?.[which];
    return run ? [run.sim, run.value] : [[], []];
  };
  return {
    element,
    draw() {
      chart.setData(uPlot.join([0, 1].flatMap((which) => paths.map((path) => table(path, which)))));
      showValues();
    },
    destroy() {
      sizer.disconnect();
      chart.destroy();
    },
  };
}

const present = (path) => runs.get(path)?.[1].sim.at(-1) ?? 0;

// shownSpan is the same for all plots. It follows the present run, or holds the whole of both.
function shownSpan() {
  const span = Number($("#trend-span").value);
  const all = [...runs.values()].flat().filter((run) => run?.sim.length > 0);
  if (all.length === 0) return [0, span || 1];
  if (span > 0) {
    const end = Math.max(span, ...[...runs.keys()].map(present));
    return [end - span, end];
  }
  const start = Math.min(...all.map((run) => run.sim[0]));
  return [start, Math.max(start + 1, ...all.map((run) => run.sim.at(-1)))];
}

function valueAt(run, sim) {
  if (!run || run.sim.length === 0 || sim < run.sim[0] || sim > run.sim.at(-1)) return undefined;
  const value = run.value[run.sim.findLastIndex((at) => at <= sim)];
  return value === null ? "not finite" : +value.toPrecision(7);
}

function addPoint(path, [run, sim, value]) {
  let now = runs.get(path)?.[1];
  // Within a run, sim time goes back only on a member that rejoins its rig.
  if (!now || now.run !== run || sim < now.sim.at(-1)) {
    runs.set(path, [now, { run, sim: [], value: [] }]);
    now = runs.get(path)[1];
  }
  const index = now.sim.length - (now.sim.at(-1) === sim ? 1 : 0);
  now.sim[index] = sim;
  now.value[index] = value;
  if (now.sim.length > mostPoints) {
    const kept = (_, i) => i % 2 === 0 || i > mostPoints / 2;
    Object.assign(now, { sim: now.sim.filter(kept), value: now.value.filter(kept) });
  }
}

export const drawTrends = () => charts.forEach((chart) => chart.draw());

export async function refreshTrends() {
  if (choice.length === 0) return setText($("#trends-error"), "");
  const askedFor = runs;
  const query = [["after", newest], ...[...new Set(choice.flat())].map((path) => ["path", path])];
  const news = await api.get("trends", query).catch((error) => ({ error }));
  setText($("#trends-error"), news.error?.status ? news.error.message : "");
  if (news.error || runs !== askedFor) return;
  newest = news.newest;
  for (const path in news.points) news.points[path].forEach((point) => addPoint(path, point));
  drawTrends();
}

const findNumbers = (find) => api.get("properties", { find }).then(({ rows }) => rows.filter(isPlottable).map((row) => row.path), () => []);

// takePaths has a form suggest properties, and plot the one that is entered.
function takePaths(form, index) {
  const input = form.querySelector("input");
  Object.assign(input, { autocomplete: "off", autocapitalize: "off", spellcheck: false });
  input.setAttribute("list", "trend-paths");
  input.addEventListener("input", async () => {
    const paths = input.value.trim() === "" ? [] : await findNumbers(input.value);
    $("#trend-paths").replaceChildren(...paths.slice(0, 30).map((value) => make("option", { value })));
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const typed = input.value.trim();
    if (typed === "") return;
    const paths = await findNumbers(typed);
    const path = paths.length === 1 ? paths[0] : paths.find((found) => found === typed);
    const problem = paths.length === 0 ? `No number is at ${typed}.` : `${paths.length} properties match: choose one.`;
    setText(form.querySelector(".error"), path ? "" : problem);
    if (!path) return;
    input.value = "";
    addTrend(path, index());
  });
}

takePaths($("#new-trend"), () => choice.length);
$("#trend-span").addEventListener("change", drawTrends);
choose();
