import * as api from "./api.js";
import { make, setText } from "./dom.js";
import { clearOutcome, makeOutcome, showFailure } from "./outcome.js";

// Ties a control to a property, and adds its notes to holder. The control follows the session, except while it
// has the focus or an edit. A checkbox writes at once. Any other control waits for Enter or a call of write, since
// arrow keys change a menu at every choice that they pass; Escape goes back. check may throw to refuse a text.
export function editor(control, holder, path, check = () => {}) {
  const key = control.type === "checkbox" ? "checked" : "value";
  const message = makeOutcome();
  const pending = make("p", { className: "pending", hidden: true });
  holder.append(pending, message);
  let current = "";
  let writtenAt = 0;

  const isEdited = () => holder.hasAttribute("data-edited");
  // New text would drop the selection in a field, and what is typed next would be added to it.
  const isInUse = () => isEdited() || (key === "value" && document.activeElement === control);
  const held = (text) => (key === "checked" ? text === "true" : text);
  function setEdited(on) {
    holder.toggleAttribute("data-edited", on);
    if (!on && control[key] !== held(current)) control[key] = held(current);
    show(current);
  }
  function clear() {
    clearOutcome(message);
    control.ariaInvalid = "false";
  }

  // askedAt keeps a reply from before a write from flashing the old value.
  function show(text, askedAt = Infinity) {
    if (askedAt < writtenAt) return;
    current = text;
    if (!isInUse() && control[key] !== held(text)) control[key] = held(text);
    pending.hidden = key === "checked" || (!isEdited() && control.value === text);
    setText(pending, `${isEdited() ? "Not applied. " : ""}The session has ${text === "" ? "no text" : text}.`);
  }

  async function write() {
    if (!isEdited()) return; // The field may show a value that the session has left behind.
    const value = control[key];
    clear();
    try {
      check(value);
      await api.set(path, value);
      writtenAt = performance.now();
      current = String(value);
      // Only text typed since the write stays an edit. Escape or an earlier write may have put the old value back.
      setEdited(isEdited() && control[key] !== value);
    } catch (error) {
      showFailure(message, error, `the write of ${value}`);
      control.ariaInvalid = String(message.dataset.cause === "refused");
      // After an unknown outcome only the session can say what the value is.
      if (key === "checked" || (error.unanswered && control[key] === value)) setEdited(false);
    }
  }

  control.addEventListener("input", () => setEdited(true));
  control.addEventListener("blur", () => show(current));
  if (key === "checked") {
    control.addEventListener("change", write);
    return { show, write, message };
  }
  if (control.type === "text") Object.assign(control, { autocomplete: "off", spellcheck: false, enterKeyHint: "done" });
  control.addEventListener("keydown", (event) => {
    // On a menu that is unchanged, Enter keeps its usual meaning.
    if (event.key === "Enter" && !event.isComposing && (control.type === "text" || isEdited())) {
      event.preventDefault();
      write();
    } else if (event.key === "Escape") {
      clear();
      setEdited(false);
    }
  });
  return { show, write, message };
}
