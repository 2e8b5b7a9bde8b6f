// The bar at the foot of the window: sim time, what holds it or is planned for it, and the main commands.
import { $, setText } from "./dom.js";
import { inWords } from "./format.js";

function stateOf(values) {
  if (values["/sim/time/control/rewind/active"]) return "Rewinding";
  if (values["/sim/freeze/clock"]) return "Paused";
  if (values["/sim/time/stepped/waiting-for"]) return "Held";
  return values["/sim/time/grid/paused"] ? "Paused" : "";
}

export function showTransport(values) {
  const state = stateOf(values);
  const holder = values["/sim/time/stepped/waiting-for"];
  const resumeAt = values["/sim/time/control/resume-at"];
  const pauseAt = values["/sim/time/control/pause-at-sec"];
  const rewinding = state === "Rewinding";
  $("#paused").hidden = state === "";
  setText($("#paused"), state);
  const plans = [
    rewinding ? `Going back to ${Number(values["/sim/time/control/rewind/to-sec"].toFixed(3))} s.` : holder && `Waiting for ${holder}.`,
    resumeAt && `Resumes at ${resumeAt.replace("T", " ").replace("Z", " UTC")}.`,
    pauseAt > 0 && `Pauses at ${Number(pauseAt.toFixed(6))} s.`,
    inWords(values["/sim/time/control/rewind/fault"] ?? ""),
  ];
  setText($("#plans"), plans.filter(Boolean).join(" "));
  $("#rewound").hidden = !rewinding;
  $("#rewound").value = values["/sim/time/control/rewind/progress"] ?? 0;

  // Each button has one command, so a second click, or a second instructor, never undoes the first.
  const frozen = values["/sim/freeze/clock"];
  setText($("#pause"), resumeAt ? "Cancel" : "Pause");
  $("#pause").ariaLabel = resumeAt ? "Cancel the planned start" : null;
  $("#pause").classList.toggle("primary", !frozen || resumeAt !== "");
  $("#play").classList.toggle("primary", frozen && resumeAt === "");
  $("#play").form.dataset.command = pauseAt > 0 ? `resume --until ${pauseAt}` : "resume";
  $("#without-name").value = values["/sim/time/control/lost"];
  $("#without").hidden = !values["/sim/time/control/lost"];
}
