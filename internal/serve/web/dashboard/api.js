// Every request to the session. Addresses are relative, so a proxy may add a prefix.
import { stored } from "./dom.js";

// A session that is frozen or unplugged never refuses; it only stays silent.
const patience = 3000;

let token = stored("sessionStorage", "fgtime-token") ?? "";

export const hasToken = () => token !== "";

function keepToken(text) {
  token = text;
  stored("sessionStorage", "fgtime-token", text);
}

async function request(url, options) {
  const silence = () => Promise.reject(new Error("The session did not answer."));
  const response = await fetch(url, { ...options, cache: "no-store", signal: AbortSignal.timeout(patience) }).catch(silence);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw Object.assign(new Error(body.error ?? `The session answered ${response.status}.`), { status: response.status });
}

export async function get(name, query) {
  return (await request(`dashboard/${name}?${new URLSearchParams(query)}`)).json();
}

async function post(url, body, bearer = token) {
  const headers = { "Content-Type": "application/json" };
  if (bearer) headers.Authorization = `Bearer ${bearer}`;
  try {
    await request(url, { method: "POST", headers, body: JSON.stringify(body) });
  } catch (error) {
    if (error.status === 401) keepToken("");
    throw error;
  }
}

export const set = (path, value) => post("json" + encodeURI(path), { value });

export const pause = (on) => post("run.cgi?value=pause", { children: [{ name: on ? "force-pause" : "force-play", value: true }] });

export async function unlock(text) {
  const wrong = new Error("That is not the session's token.");
  if (!/^[!-~]+$/.test(text)) throw wrong;
  await post("run.cgi?value=null", {}, text).catch((error) => Promise.reject(error.status === 401 ? wrong : error));
  keepToken(text);
}
