// Every request to the session. Addresses are relative, so a proxy may add a prefix.
import { stored } from "./dom.js";

// A session that is frozen or unplugged never refuses; it only stays silent.
const patience = 3000;

const commandPath = "/sim/time/control/command";

let token = stored("sessionStorage", "fgtime-token") ?? "";
let connected = false;

export const hasToken = () => token !== "";

export function setConnected(on) {
  connected = on;
}

function keepToken(text) {
  token = text;
  stored("sessionStorage", "fgtime-token", text);
}

// An error has the status of the session's answer, or is marked unanswered.
async function request(url, options) {
  const silence = () => Promise.reject(Object.assign(new Error("The session did not answer."), { unanswered: true }));
  const signal = AbortSignal.timeout(patience);
  const response = await fetch(url, { ...options, cache: "no-store", signal }).catch(silence);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  const { status } = response;
  // A proxy answers with 502 or 504 in place of a silent session.
  const unanswered = !body.error && (status === 502 || status === 504);
  throw Object.assign(new Error(body.error ?? `The session answered ${status}.`), { status, unanswered });
}

export async function get(name, query) {
  return (await request(`dashboard/${name}?${new URLSearchParams(query)}`)).json();
}

async function post(url, body, bearer = token) {
  // A frozen session would carry the write out whenever it went on, long after the user had given up.
  if (!connected) throw Object.assign(new Error("Not sent: there is no connection."), { unsent: true });
  const headers = { "Content-Type": "application/json" };
  if (bearer) headers.Authorization = `Bearer ${bearer}`;
  try {
    await request(url, { method: "POST", headers, body: JSON.stringify(body) });
  } catch (error) {
    if (error.status === 401) keepToken("");
    throw error;
  }
}

export async function set(path, value) {
  try {
    await post("json" + encodeURI(path), { value });
  } catch (error) {
    error.message = error.message.replace(path + ": ", "");
    throw error;
  }
}

export const command = (text) => set(commandPath, text);

export async function unlock(text) {
  const wrong = new Error("That is not the session's token.");
  if (!/^[!-~]+$/.test(text)) throw wrong;
  await post("run.cgi?value=null", {}, text).catch((error) => Promise.reject(error.status === 401 ? wrong : error));
  keepToken(text);
}
