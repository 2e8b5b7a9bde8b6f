// The property browser. Its folder, or its one property, is the address's fragment, so Back and bookmarks work.
import * as api from "./api.js";
import { mayWrite } from "./controls.js";
import { $, make, setText } from "./dom.js";
import { editor } from "./editor.js";
import { addTrend, isPlottable } from "./trends.js";

let items = new Map();
let newest = 0;

function folder() {
  try {
    return location.hash.startsWith("#/") ? decodeURI(location.hash.slice(1)) : "/sim";
  } catch {
    return location.hash.slice(1); // The session will say what is wrong with it.
  }
}

function showCrumbs() {
  const links = [make("a", { href: "#/" }, "root")];
  let path = "";
  for (const name of folder().split("/").filter(Boolean)) {
    path += "/" + name;
    links.push("/", make("a", { href: "#" + path }, name));
  }
  links.at(-1).ariaCurrent = "location";
  $("#crumbs").replaceChildren(...links);
}

// A plain node turns junk into 0, as in FlightGear. Someone typing wants to be told.
function checkFor({ type, access }) {
  const [pattern, kind] = { int: whole, long: whole, float: real, double: real }[type] ?? [];
  return (text) => {
    if (!access && pattern && !pattern.test(text.trim())) throw new Error(`refused "${text}": not a ${kind}`);
  };
}
const whole = [/^[+-]?\d+$/, "whole number"];
const real = [/^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i, "number"];

function controlFor(row) {
  if (row.type === "bool") return make("input", { type: "checkbox" });
  if (row.choices) return make("select", {}, ...row.choices.map((choice) => make("option", {}, choice)));
  return make("input");
}

function describe(row) {
  if (row.aliasOf) return `Another name for ${row.aliasOf}`;
  if (row.type === "none" && row.children > 0) return `${row.children} inside`;
  const notes = [row.writable && !row.choices && row.range, row.access === "startup" && "read at start"];
  return [row.meaning ?? row.type, ...notes].filter(Boolean).join(" · ");
}

// The Set button goes away with the edit. Focusing a field would bring a phone's keyboard back.
function keepFocus(set, control) {
  if (set.matches(":focus-visible")) control.focus();
}

function makePlotButton(path) {
  const button = make("button", { type: "button", className: "to-plot", ariaLabel: "Plot " + path }, "Plot");
  button.addEventListener("click", () => {
    addTrend(path);
    $("#trends").lastElementChild.scrollIntoView({ block: "nearest" });
  });
  return button;
}

function makeItem(row, label, editable) {
  const folder = row.children > 0;
  const link = row.aliasOf ?? (folder && row.path);
  const name = link ? make("a", { href: "#" + link }, label + (folder ? "/" : "")) : make("span", {}, label);
  name.className = "name";
  const control = editable ? controlFor(row) : make("span");
  const about = make("span", { className: "about" });
  const value = make("span", { className: "value" }, control, make("span", { className: "unit" }, row.unit ?? ""));
  const element = make("li", { className: row.type === "none" && !editable ? "folder" : "" }, name, value, about);
  element.dataset.path = row.path;
  if (isPlottable(row)) value.append(makePlotButton(row.path));
  let show = (text) => setText(control, text);
  if (editable) {
    control.ariaLabel = row.path;
    const field = editor(control, element, row.path, checkFor(row));
    show = field.show;
    if (row.type !== "bool") {
      const set = make("button", { type: "button", className: "set primary", ariaLabel: "Set " + row.path }, "Set");
      set.addEventListener("click", () => field.write().then(() => keepFocus(set, control)));
      control.after(set);
    }
  }
  return { element, about, show };
}

// Items that stay are not moved or made anew, which would take the focus from them.
function showRows(rows, searching, askedAt) {
  const next = new Map();
  for (const row of rows) {
    const label = searching ? row.path : row.path.split("/").at(-1);
    const editable = row.writable && mayWrite();
    const key = [row.path, label, editable, row.type === "bool", isPlottable(row), row.children > 0].join();
    const item = items.get(key) ?? makeItem(row, label, editable);
    item.show(row.value, askedAt);
    setText(item.about, describe(row));
    next.set(key, item);
  }
  for (const [key, { element }] of items) if (!next.has(key)) element.remove();
  const list = $("#properties");
  [...next.values()].forEach(({ element }, i) => list.children[i] === element || list.insertBefore(element, list.children[i] ?? null));
  items = next;
}

export async function refreshBrowser() {
  const find = $("#find").value.trim();
  const askedAt = performance.now();
  const turn = ++newest;
  let note = "";
  const { rows, total } = await api.get("properties", { path: folder(), find }).catch((error) => {
    note = error.message;
    return error.status ? { rows: [], total: 0 } : {};
  });
  if (turn !== newest || !rows) return;
  showRows(rows, find !== "", askedAt);
  if (total > rows.length) note = `The first ${rows.length} of ${total}. Search to narrow them down.`;
  setText($("#browser-note"), note || (total > 0 ? "" : find ? "Nothing matches." : "Nothing is inside."));
}

addEventListener("hashchange", () => {
  $("#find").value = "";
  showCrumbs();
  $("#crumbs").focus();
  refreshBrowser();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  $("#find").focus();
});
$("#find").addEventListener("input", refreshBrowser);
showCrumbs();
