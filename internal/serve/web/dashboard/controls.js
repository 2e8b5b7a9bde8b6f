import * as api from "./api.js";
import { $, $$, make, setText } from "./dom.js";
import { editor } from "./editor.js";

const settings = $$("[data-set]").map((form) => {
  const input = form.querySelector("input");
  const message = make("p", { className: "error", id: input.id + "-error", role: "alert" });
  form.append(message);
  input.setAttribute("aria-describedby", message.id);
  const { show, write } = editor(input, message, form.dataset.set);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    write();
  });
  return { path: form.dataset.set, show };
});

let frozen = false;

function attempt(action, message) {
  return action.then(() => setText(message, ""), (error) => setText(message, error.message));
}

$("#pause").addEventListener("click", () => attempt(api.pause(!frozen), $("#transport .error")));
$("#step").addEventListener("click", () => attempt(api.set("/sim/time/single-step", 1), $("#transport .error")));
$("#unlock").addEventListener("submit", async (event) => {
  event.preventDefault();
  await attempt(api.unlock($("#token").value.trim()), $("#token-error"));
  if (!api.hasToken()) return;
  $("#token").value = "";
  showAccess("token");
  $("#pause").focus();
});

export const mayWrite = () => !$("#controls").disabled;

export function lockControls() {
  $("#controls").disabled = true;
}

function showAccess(writes) {
  const locked = writes === "token" && !api.hasToken();
  $("#unlock").hidden = !locked;
  $("#controls").disabled = locked || writes === "none";
  const readOnly = "Read-only: the session listens beyond loopback and has no token (--http-token-file).";
  setText($("#access"), writes === "none" ? readOnly : locked ? "Changes need the session's token." : "");
}

export function showControls({ values, writes }, askedAt) {
  showAccess(writes);
  frozen = values["/sim/freeze/clock"];
  setText($("#pause"), frozen ? "Resume" : "Pause");
  $("#step").disabled = !frozen;
  for (const { path, show } of settings) show(String(values[path]), askedAt);
}
