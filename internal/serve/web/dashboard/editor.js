import * as api from "./api.js";
import { setText } from "./dom.js";

// Ties a control to a property. It follows the session until the user types;
// Enter then writes, and Escape goes back. check may throw to refuse a text.
export function editor(control, message, path, check = () => {}) {
  const key = control.type === "checkbox" ? "checked" : "value";
  let current = "";
  let writtenAt = 0;
  const edited = (on) => control.toggleAttribute("data-edited", on);
  const complain = (text) => {
    setText(message, text.replace(path + ": ", ""));
    control.setAttribute("aria-invalid", text !== "");
  };

  // askedAt keeps a reply from before a write from flashing the old value.
  function show(text, askedAt = Infinity) {
    if (askedAt < writtenAt) return;
    current = text;
    const value = key === "checked" ? text === "true" : text;
    if (!control.hasAttribute("data-edited") && control[key] !== value) control[key] = value;
  }

  async function write() {
    const value = control[key];
    try {
      check(value);
      await api.set(path, value);
      writtenAt = performance.now();
      complain("");
      edited(control[key] !== value);
    } catch (error) {
      complain(error.message);
      if (control.type !== "text") edited(false);
    }
  }

  control.addEventListener("input", () => edited(true));
  if (control.type === "text") {
    Object.assign(control, { autocomplete: "off", spellcheck: false, enterKeyHint: "done" });
    control.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) {
        event.preventDefault();
        write();
      } else if (event.key === "Escape") {
        edited(false);
        complain("");
        show(current);
      }
    });
  } else {
    control.addEventListener("change", write);
  }
  return { show, write };
}
