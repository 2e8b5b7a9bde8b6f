//go:build peers && linux

package browser

import (
	"net/http"
	"testing"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
	"github.com/fgtime/fgtime/tests/webrig"
)

// withCounter starts a paused session whose model, plant, counts its steps.
func withCounter(t *testing.T, args ...string) *webrig.Server {
	s := webrig.Start(t, "0", append(args, "--participants", "0", "--wait-for", "1", "--prop", "/sim/freeze/clock=true")...)
	syncrig.JoinCounter(t, s.Address("participants"), "plant")
	return s
}

func command(s *webrig.Server, text string) {
	s.Request(http.MethodPost, "/json/sim/time/control/command", `{"value":"`+text+`"}`)
}

func TestTheMainControlsStayPut(t *testing.T) {
	for _, screen := range []string{"desktop", "phone"} {
		t.Run(screen, func(t *testing.T) {
			s := webrig.Start(t, "0", "--participants", "0")
			b := openDashboard(t, s)
			if screen == "phone" {
				b.becomePhone()
			}
			const places = `$$("#transport form:not(#without) button").map((e) => {
				const { x, y, width, height } = e.getBoundingClientRect();
				return [x, y, width, height, document.elementFromPoint(x + width / 2, y + height / 2) == e];
			})`
			b.expect(places+`.every((place) => place[4])`, "true")
			first := b.eval(places)

			b.click("#one-step")
			b.awaitText("#transport-error", "pause it first")
			b.expect(places, first)

			plant := syncrig.JoinCounter(t, s.Address("participants"), "a-model-with-a-name-that-is-long-enough-to-wrap")
			b.awaitText("#participants", "in-step")
			plant.Close()
			b.awaitText("#without", "Resume without it")
			b.click("#pause")
			s.Await("/sim/freeze/clock", "true")
			command(s, "resume --at +1h --until 5000")
			b.awaitText("#plans", "Pauses at 5000 s")
			b.expect(places, first)
			b.photograph("transport-" + screen)
			b.eval(`scrollTo(0, document.body.scrollHeight)`)
			b.expect(places, first)
		})
	}
}

func TestADoubleClickCountsOnce(t *testing.T) {
	s := webrig.Start(t, "0")
	b := openDashboard(t, s)
	b.clickTimes("#pause", 2)
	b.clickTimes("#again", 2)
	b.awaitText("#sim-time", "run 1,")
	b.clickTimes("#reset", 2)
	b.awaitText("#sim-time", "run 2,")
	b.click("#one-step")
	b.awaitText("#now", "00:00:00.008")
	if run, paused := s.Get("/sim/time/grid/run"), s.Get("/sim/freeze/clock"); run != "2" || paused != "true" {
		t.Errorf("the run is %s, and the pause %s", run, paused)
	}
}

func TestAPlannedStartCanBeCancelledOrBroughtForward(t *testing.T) {
	s := webrig.Start(t, "0", "--prop", "/sim/freeze/clock=true", "--prop", "/sim/freeze/master=true")
	b := openDashboard(t, s)
	command(s, "resume --at +1h --until 0.5")
	b.awaitText("#pause", "Cancel")
	b.click("#pause")
	b.await(`$("#plans").innerText == "" && $("#now").innerText.includes("00:00:00.000 Paused")`)

	command(s, "resume --at +1h --until 0.5")
	b.awaitText("#plans", "Pauses at 0.5 s")
	b.click("#play")
	b.awaitText("#now", "00:00:00.500 Paused")

	b.click("#play")
	s.Request(http.MethodPost, "/json/sim/freeze/master", `{"value":true}`)
	b.await(`$("#paused").hidden && $("#pause").matches(".primary") && !$("#play").matches(".primary")`)
}

func TestAnInstructorRewindsAndStops(t *testing.T) {
	s := withCounter(t, "--prop", "/sim/speed-up=20")
	b := openDashboard(t, s)
	command(s, "resume --until 12")
	b.awaitText("#now", "00:00:12.000 Paused")
	b.clickTimes("#back", 2)
	s.Await("/plant/count", "240")
	b.awaitText("#now", "00:00:02.000 Paused")
	b.enter("#rewind-to", "0.5")
	s.Await("/plant/count", "60")
	b.awaitText("#sim-time", "run 2,")

	b.eval(`window.confirm = (question) => (window.asked = question)`)
	b.click("#stop")
	if status := s.Wait(); status != 0 {
		t.Errorf("the session ended with %d", status)
	}
	b.expect(`asked.startsWith("Stop every member")`, "true")
}

func TestTheHeadlineIsTheRigsVerdict(t *testing.T) {
	s := webrig.Start(t, "0", "--group", "0")
	b := openDashboard(t, s)
	rig.Start(t, "run", "--join", s.Address("group"), "--member-name", "fdm", "--connect", "/no/writer=/a", "--participants", "0")
	b.awaitText("#reasons", "dm: nothing writes /no/writer")
	b.expect(`$("#verdict").dataset.tone != "good"`, "true")
}

func TestAnyNumberIsPlottedRunOverRunAndTheAddressKeepsTheChoice(t *testing.T) {
	s := withCounter(t)
	b := openDashboard(t, s)
	command(s, "step")
	s.Await("/plant/count", "1")
	b.enter("#trend-path", "nothing/here")
	b.awaitText("#new-trend", "No number is at nothing/here")
	b.enter("#trend-path", "plant count")
	b.enter("#trends input", "/sim/time/elapsed-sec")
	const readings = `$$("#trends .reading").map((e) => e.innerText).join(" | ")`
	b.await(readings + ` == "1 | 0.008333333"`)
	command(s, "resume --until 1")
	b.await(readings + ` == "120 | 1"`)
	command(s, "reset")
	command(s, "resume --until 1")
	b.await(readings + ` == "120, was 120 | 1, was 1"`)

	b.eval(`location.hash = "/plant"`)
	b.click(`#properties [aria-label="Plot /plant/count"]`)
	b.expect(`location.search + location.hash`, "?plot=/plant/count,/sim/time/elapsed-sec&plot=/plant/count#/plant")
	again := openTab(t, b.eval(`location.href`))
	again.await(readings + ` == "120, was 120 | 1, was 1 | 120, was 120"`)
	again.photograph("trends")
	again.tabTo("#trends .trend:last-child li button")
	again.press(" ")
	again.expect(`location.search`, "?plot=/plant/count,/sim/time/elapsed-sec")
}

func TestTheScenariosEventsAndChecksAreShown(t *testing.T) {
	scenario := rig.File(t, "drill.yaml", `
- {at: 0.5, expect: 'getprop("/plant/count") < 10'}
- {at: 900, set: {/plant/broken: true}}
`)
	s := withCounter(t, "--scenario", scenario, "--prop", "bool:/plant/broken=false")
	b := openDashboard(t, s)
	b.click("#play")
	b.awaitText("#checks", "failed")
	b.awaitText("#checks", "60")
	b.awaitText("#events", "900 s")
	b.expect(`$$("#models td").filter((e) => /–|NaN|undefined/.test(e.textContent)).map((e) => e.outerHTML)`, "")
	b.photograph("scenario")
}
