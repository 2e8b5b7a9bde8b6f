// The commands, the settings and the token.
import * as api from "./api.js";
import { $, $$, setText } from "./dom.js";
import { editor } from "./editor.js";
import { clearOutcome, clearOutcomes, makeOutcome, showFailure } from "./outcome.js";

function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

function describe(form, message) {
  const inputs = $$("input", form);
  message.id = (inputs[0] ?? form).id + "-error";
  for (const input of inputs) input.setAttribute("aria-describedby", message.id);
}

const settings = $$("[data-set]").map((form) => {
  const { show, write, message } = editor(form.querySelector("input"), form, form.dataset.set);
  describe(form, message);
  onSubmit(form, write);
  return { path: form.dataset.set, show };
});

// A command is the form's verb, then each field that is filled in, after its flag.
function commandOf(form) {
  const words = [form.dataset.command];
  for (const input of $$("input", form)) {
    if (input.value.trim() !== "") words.push(input.dataset.flag ?? "", input.value.trim());
  }
  return words.filter(Boolean).join(" ");
}

// A command that must not count twice ignores the second half of a double click or a double tap.
const doubleClick = 700; // ms
for (const form of $$("[data-once]")) {
  let last = -Infinity;
  form.addEventListener("click", (event) => {
    if (!event.target.matches("button")) return;
    if (event.detail > 1 || (event.detail === 1 && event.timeStamp - last < doubleClick)) event.preventDefault();
    last = event.timeStamp;
  });
}

for (const form of $$("[data-command]")) {
  // The bar has one line for all its refusals, above the buttons, so that they stay in their place.
  let message = $("#transport-error");
  if (!form.closest("#transport")) {
    message = makeOutcome();
    form.append(message);
    describe(form, message);
  }
  onSubmit(form, () => {
    if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
    // The refusal of one command is often cured by another, so none outlives the next.
    $$("#transport-error, [data-command] .error").forEach(clearOutcome);
    api.command(commandOf(form)).catch((error) => showFailure(message, error, `“${form.querySelector("button").textContent}”`));
  });
}

onSubmit($("#unlock"), async () => {
  try {
    await api.unlock($("#token").value.trim());
  } catch (error) {
    setText($("#token-error"), error.message);
    return;
  }
  setText($("#token-error"), "");
  clearOutcomes("token");
  $("#token").value = "";
  showAccess("token");
  $("#pause").focus();
});

export const mayWrite = () => !$("#controls").disabled;

// Disabling the controls would take the focus from them, so they only say that they are off.
export function showControlsOffline(offline) {
  for (const element of $$("#controls, #transport fieldset, #properties")) element.ariaDisabled = offline ? "true" : null;
}

function showAccess(writes) {
  const locked = writes === "token" && !api.hasToken();
  const inUse = document.activeElement.matches("#controls *, #transport *, #properties :is(input, select, button)");
  $("#unlock").hidden = !locked;
  for (const fieldset of $$("fieldset")) fieldset.disabled = locked || writes === "none";
  if (locked && inUse) $("#token").focus();
  const readOnly = "Read-only: the session listens beyond loopback and has no token (--http-token-file).";
  setText($("#access"), writes === "none" ? readOnly : locked ? "Changes need the session's token." : "");
}

export function showControls({ values, writes }, askedAt) {
  showAccess(writes);
  for (const { path, show } of settings) show(String(values[path]), askedAt);
}
