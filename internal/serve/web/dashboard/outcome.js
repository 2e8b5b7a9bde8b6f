// The line under a control that says what became of the last write.
import { $$, make, setText } from "./dom.js";
import { inWords } from "./format.js";

// How long an unknown outcome stays on the page after the session answers again.
const unknownKept = 10e3;

export const makeOutcome = (properties) => make("p", { className: "error", role: "alert", ...properties });

function show(message, text, cause) {
  setText(message, text);
  message.dataset.cause = cause;
  delete message.dataset.until;
}

export const clearOutcome = (message) => show(message, "", "");

// what names the write, for when its outcome is unknown.
export function showFailure(message, error, what) {
  if (error.unanswered) {
    show(message, `The session did not answer, so it is unknown whether ${what} took effect.`, "unknown");
  } else {
    show(message, inWords(error.message), error.unsent ? "unsent" : error.status === 401 ? "token" : "refused");
  }
}

export const clearOutcomes = (cause) => $$(`[data-cause="${cause}"]`).forEach(clearOutcome);

// Call this with each answer from the session.
export function ageOutcomes() {
  clearOutcomes("unsent");
  for (const message of $$('[data-cause="unknown"]')) {
    message.dataset.until ??= performance.now() + unknownKept;
    if (performance.now() > Number(message.dataset.until)) clearOutcome(message);
  }
}
