import * as api from "./api.js";
import { refreshBrowser } from "./browser.js";
import { showControls, showControlsOffline } from "./controls.js";
import { $, setText, stored } from "./dom.js";
import { ageOutcomes } from "./outcome.js";
import { drawPlots, newestSample, showPlots } from "./plots.js";
import { showReadings, showVerdict } from "./readings.js";
import { showTransport } from "./transport.js";
import { drawTrends, forgetTrends, refreshTrends } from "./trends.js";

const refreshEvery = 250;
const retryEvery = 1000;

function startThemes() {
  const themes = ["auto", "light", "dark"];
  const dark = matchMedia("(prefers-color-scheme: dark)");
  let index = Math.max(0, themes.indexOf(stored("localStorage", "fgtime-theme")));
  const apply = () => {
    document.documentElement.dataset.theme = index > 0 ? themes[index] : dark.matches ? "dark" : "light";
    setText($("#theme"), `Theme: ${themes[index]}`);
    drawPlots();
    drawTrends();
  };
  $("#theme").addEventListener("click", () => {
    index = (index + 1) % themes.length;
    stored("localStorage", "fgtime-theme", themes[index]);
    apply();
  });
  dark.addEventListener("change", apply);
  apply();
}

function showConnection(live) {
  document.body.dataset.connection = live ? "live" : "lost";
  $("#connection").dataset.tone = live ? "good" : "bad";
  setText($("#connection"), live ? "Live" : "Reconnecting");
  $("#lost").hidden = live;
  api.setConnected(live);
  showControlsOffline(!live);
}

// Each refresh is a request of its own, so reconnecting is only asking again.
async function follow() {
  const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
  for (let session = ""; ; ) {
    const askedAt = performance.now();
    const state = await api.get("state", { session, after: newestSample() }).catch((error) => ({ error }));
    showConnection(!state.error);
    if (state.error) {
      showVerdict("lost", [state.error.message]);
      await sleep(retryEvery);
      continue;
    }
    ageOutcomes();
    setText($("#member"), state.member);
    showReadings(state);
    showControls(state, askedAt);
    showTransport(state.values);
    showPlots(state, state.session !== session);
    if (state.session !== session) forgetTrends();
    const first = session === "";
    session = state.session;
    await Promise.all([document.hidden || refreshBrowser(), refreshTrends(), sleep(refreshEvery)]);
    if (first && location.hash.startsWith("#/")) $("#browser").scrollIntoView();
  }
}

setText($("#host"), location.host);
startThemes();
follow();
