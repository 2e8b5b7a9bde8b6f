// The formats that an element can name in data-as.

const minus = (text) => text.replace("-", "−");
const digits = (x, n) => minus(String(Number(x.toPrecision(n))));
const signed = (x, text) => (x > 0 && parseFloat(text) !== 0 ? "+" : "") + text;

// Three digits in the unit that suits, and from a second on all the milliseconds.
export function duration(us) {
  const size = Math.abs(us);
  if (size < 0.005) return "0 µs";
  if (size < 1) return digits(us, 2) + " µs";
  if (size < 999.5) return digits(us, 3) + " µs";
  if (size < 999500) return digits(us / 1e3, 3) + " ms";
  return minus(String(Math.round(us / 1e3) / 1e3)) + " s";
}

function clock(seconds) {
  // The addend keeps 0.175, stored as 0.17499…, from showing as 0.174.
  const ms = Math.floor(Math.abs(seconds) * 1e3 + 1e-3);
  const pad = (n, width) => String(Math.floor(n)).padStart(width, "0");
  return `${seconds < 0 ? "−" : ""}${pad(ms / 36e5, 2)}:${pad((ms / 6e4) % 60, 2)}:${pad((ms / 1e3) % 60, 2)}.${pad(ms % 1e3, 3)}`;
}

export const numbers = {
  clock,
  timeOfDay: (ns) => clock((ns / 1e9) % 86400),
  count: (n) => minus(n.toLocaleString("en-US")),
  hertz: (hz) => digits(hz, 5) + " Hz",
  rate: (hz) => hz.toFixed(1) + " Hz",
  us: duration,
  ms: (ms) => duration(ms * 1e3),
  signedMs: (ms) => signed(ms, duration(ms * 1e3)),
  signedSec: (sec) => signed(sec, sec ? duration(sec * 1e6) : "0 s"),
  percent: (x) => `${x.toFixed(x < 10 ? 1 : 0)} %`,
  simSec: (sec) => (sec < 0 ? "" : `${Number(sec.toFixed(3))} s`),
  exactSec: (sec) => signed(sec, digits(sec, 15) + " s"),
  ppm: (ppm) => (Math.abs(ppm) < 0.005 ? "0" : signed(ppm, minus(ppm.toFixed(2)))) + " ppm",
  degrees: (x) => minus(x.toFixed(5)) + "°",
  feet: (x) => numbers.count(Math.round(x) + 0) + " ft",
};

export const words = {
  role: (reference) => (reference ? "reference" : "follower"),
  day: (date) => date.split("T")[0] || "–",
  time: (date) => date.split("T")[1] ?? "–",
  yesNo: (on) => (on ? "yes" : "no"),
};

// inWords takes the command line's syntax out of a message, since the page has a control for each command.
export const inWords = (message) => message
  .replace(/^refused "(pause|resume|step|rewind|reset|date|stop)\b(\\.|[^"\\])*": (\1: )?(--\w+: )?/, "")
  .replace(/resume --without [^;]*/, "resume without it");

export const tones = {
  up: "good", locked: "good", heard: "good", "in-step": "good", reference: "good", "on-grid": "good",
  passing: "good", passed: "good",
  waiting: "warn", acquiring: "warn", slewing: "warn", holdover: "warn", holding: "warn", behind: "warn", absent: "warn",
  degraded: "warn",
  down: "bad", "too-far": "bad", silent: "bad", lost: "bad", failed: "bad", "off-grid": "bad", stalled: "bad",
};
