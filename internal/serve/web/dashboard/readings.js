// The verdict, and whatever the page asks for by data-show and data-rows.
import { $, $$, fill, make, setText } from "./dom.js";
import { inWords, numbers, tones, words } from "./format.js";

const verdicts = {
  "on-grid": ["On the grid", "good"],
  degraded: ["On the grid, with warnings", "warn"],
  "off-grid": ["Off the grid", "bad"],
  stalled: ["Stalled", "bad"],
  starting: ["Starting", ""],
  lost: ["No connection", ""],
};

export function showVerdict(level, reasons) {
  const [text, tone] = verdicts[level];
  $("#verdict").dataset.tone = tone;
  setText($("#verdict-word"), text);
  fill($("#reasons"), reasons.length, () => make("li")).forEach((item, i) => setText(item, inWords(reasons[i])));
  document.title = `${text} · ${$("#member").textContent || "fgtime"} ${location.host}`;
}

function show(element, as, value) {
  if (value === "") {
    element.replaceChildren();
  } else if (as === "state") {
    if (typeof value === "boolean") value = value ? "heard" : "silent";
    const [pill] = fill(element, 1, () => make("span", { className: "pill" }));
    pill.dataset.tone = tones[value] ?? "";
    setText(pill, value ?? "–");
  } else {
    setText(element, value == null ? "–" : (numbers[as] ?? words[as] ?? String)(value));
  }
}

// Rows keep their index when others leave, so there may be gaps.
function rowsOf(table, values) {
  const rows = new Map();
  for (const path in values) {
    const match = path.startsWith(table) && /^(?:\[(\d+)\])?\//.exec(path.slice(table.length));
    if (match) rows.set(Number(match[1] ?? 0), table + match[0]);
  }
  return [...rows].sort(([a], [b]) => a - b).map(([, prefix]) => prefix);
}

// On a narrow screen a row is a card, and each cell shows its column's name.
function makeCell(head) {
  const cell = make("td", { className: head.className });
  cell.dataset.label = head.textContent;
  return cell;
}

function showTable(region, values) {
  const heads = $$("th", region);
  const rows = rowsOf(region.dataset.rows, values);
  const makeRow = () => make("tr", {}, ...heads.map(makeCell));
  region.hidden = rows.length === 0;
  fill(region.querySelector("tbody"), rows.length, makeRow).forEach((row, i) => {
    // What a member last reported no longer holds once it has gone.
    const gone = region.id === "members" && ["left", "failed", "lost"].includes(values[rows[i] + "state"]);
    heads.forEach(({ dataset }, column) => {
      let value = gone && !("kept" in dataset) ? "" : values[rows[i] + dataset.field];
      // A reference needs no source, so "free" would read as a fault.
      if (dataset.field === "state" && value === "free" && values[rows[i] + "reference"]) value = "reference";
      show(row.cells[column], dataset.as, value);
    });
  });
}

function gridSummary(values) {
  const [frames, model] = [values["/sim/time/grid/effective-rate-hz"], values["/sim/model-hz"]];
  const pace = frames > 0 ? `Frames at ${numbers.hertz(frames)}` : "Unthrottled frames";
  const policy = values["/sim/time/policy/name"];
  return `${pace} on a ${numbers.hertz(model)} grid` + (policy === "grid" ? "" : `, under the ${policy} policy`);
}

for (const head of $$("th[data-as]")) head.classList.toggle("number", head.dataset.as in numbers);

export function showReadings({ verdict, reasons, values }) {
  showVerdict(verdict, reasons.length > 0 ? reasons : [gridSummary(values)]);
  for (const element of $$("[data-show]")) show(element, element.dataset.as, values[element.dataset.show]);
  for (const region of $$("[data-rows]")) showTable(region, values);
  $("#models").hidden = $$("#models [data-rows]").every((region) => region.hidden);
  const broken = values["/sim/time/reload/error"];
  setText($("#reload-error"), broken ? `The config file is not applied: ${broken}` : "");

  const sync = values["/sim/time/sync/state"] ?? "free";
  const free = values["/sim/time/group/size"] > 0 ? "This session is the group's reference." : "The clock has no source; --ntp or --group gives it one.";
  $("#sync-figures").hidden = sync === "free" || sync === "acquiring";
  setText($("#sync-note"), sync === "free" ? free : "");
}
