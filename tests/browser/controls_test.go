//go:build peers && linux

package browser

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/syncrig"
	"github.com/fgtime/fgtime/tests/webrig"
)

func TestAnInstructorConductsTheRig(t *testing.T) {
	group := "127.0.0.1:" + rig.FreePort(t, "udp")
	other := webrig.Start(t, "0", "--group", group)
	other.AwaitLog("running")
	b := openDashboard(t, webrig.Start(t, "0", "--join", group))
	const simTime = `[data-show="/sim/time/elapsed-sec"]`

	b.enter("#steps", "3")
	b.await(`$("#steps-error").innerText == "sim time is not paused: pause it first"`)
	b.click("#pause")
	b.awaitText("#paused", "Paused")
	b.expect(`$("#steps-error").innerText`, "")

	b.enter("#reset-to", "10")
	b.awaitText("#sim-time", "run 1,")
	b.awaitText(simTime, "00:00:10.000")
	b.enter("#steps", "60")
	b.awaitText(simTime, "00:00:10.500")
	b.enter("#date", "June")
	b.await(`$("#date-error").innerText.startsWith('"June" is not a time such as')`)
	b.enter("#date", "2026-06-21 12:00")
	b.awaitText("#sim-date", "2026-06-21")
	other.Await("/sim/time/gmt", `"2026-06-21T12:00:00"`)

	b.tabTo("#resume-at")
	b.press("+1h")
	b.enter("#resume-until", "12.5")
	b.awaitText("#plans", "Resumes at")
	b.awaitText("#plans", "Pauses at 12.5 s")
	b.photograph("planned")
	b.enter("#resume-at", "now")
	other.Await("/sim/time/elapsed-sec", "12.5")
	b.awaitText(simTime, "00:00:12.500")
	b.awaitText("#sim-date", "12:00:02")
	b.await(`$("#plans").innerText == "" && $("#play").matches(".primary")`)
	b.expect(`$$("#links td").some((e) => e.innerText.endsWith(":0"))`, "false")
}

func TestMembersThatHaveGoneStayListed(t *testing.T) {
	group := "127.0.0.1:" + rig.FreePort(t, "udp")
	b := openDashboard(t, webrig.Start(t, "0", "--group", group))
	for name, signal := range map[string]syscall.Signal{"ended": syscall.SIGTERM, "crashed": syscall.SIGKILL} {
		member := rig.Start(t, "run", "--join", group, "--member-name", name)
		member.AwaitLog("running")
		b.awaitText("#members", name)
		member.Signal(signal)
	}
	b.await(`$$("#members tbody tr").slice(1).map((row) => row.cells[0].innerText + " " + row.cells[1].innerText)
		.sort().join() == "crashed lost,ended left"`)
	b.expect(`$$("#members tbody tr").slice(1).some((row) => /µs|follower|on-grid/.test(row.innerText))`, "false")
	b.photograph("gone")
}

func TestAnUnansweredWriteHasAnUnknownOutcome(t *testing.T) {
	s := webrig.Start(t, "0")
	b := openDashboard(t, s)
	b.tabTo("#speed-up")
	b.selectAll()
	b.press("5")
	// The page sends nothing once it knows of the stop. Holding back its news of that makes the order certain.
	b.holdRequests(http.MethodGet)
	b.await(`held.length > 0`)
	s.Signal(syscall.SIGSTOP)
	rig.Eventually(t, "the session to stop", func() bool {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
		return strings.Contains(string(status), "(stopped)")
	})
	b.press(kb.Enter)
	b.awaitText("#speed-up-error", "unknown whether the write of 5 took effect")
	s.Signal(syscall.SIGCONT)
	b.eval(`release()`)

	s.Await("/sim/speed-up", "5")
	b.press(kb.Tab)
	b.await(`$("#speed-up").value == "5"`)
	s.Request(http.MethodPost, "/json/sim/speed-up", `{"value":3}`)
	b.await(`$("#speed-up").value == "3"`)
	b.await(`$("#speed-up-error").innerText == ""`)
}

func TestAFieldFollowsTheSessionAfterALateAnswer(t *testing.T) {
	for name, meanwhile := range map[string]func(*tab){
		"Escape": func(b *tab) { b.press(kb.Escape) },
		"a second Enter, and no answer to the first": func(b *tab) {
			b.press(kb.Enter)
			b.eval(`held[0].fail()`)
			b.awaitText("#speed-up-error", "unknown")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := webrig.Start(t, "0")
			b := openDashboard(t, s)
			b.holdRequests(http.MethodPost)
			b.enter("#speed-up", "5")
			b.expect(`held.length`, "1")
			meanwhile(b)
			b.expect(`$("#speed-up").value`, "1")
			b.eval(`release()`)
			b.press(kb.Tab)

			b.await(`$("#speed-up").value == "5"`)
			s.Request(http.MethodPost, "/json/sim/speed-up", `{"value":3}`)
			b.await(`$("#speed-up").value == "3"`)
		})
	}
}

func TestALateAnswerKeepsWhatWasTypedSince(t *testing.T) {
	s := webrig.Start(t, "0")
	b := openDashboard(t, s)
	b.holdRequests(http.MethodPost)
	b.enter("#speed-up", "5")
	b.press("0")
	b.eval(`release()`)
	b.awaitText("#controls", "Not applied. The session has 5.")
	b.expect(`$("#speed-up").value`, "50")
}

func TestADisconnectionKeepsTheFocusAndSendsNothing(t *testing.T) {
	s := webrig.Start(t, "0")
	b := openDashboard(t, s)
	for _, field := range []string{"#speed-up", `[data-path="/sim/speed-up"] input`} {
		b.tabTo(field)
		s.Signal(syscall.SIGSTOP)
		b.awaitText("#lost", "lost")
		b.selectAll()
		b.press("7" + kb.Enter)
		b.awaitText(".error", "Not sent")
		s.Signal(syscall.SIGCONT)
		b.await(`$("#lost").hidden && !document.body.innerText.includes("Not sent")`)
		b.expect("document.activeElement == $(`"+field+"`) && document.activeElement.value", "7")
	}
	if got := s.Get("/sim/speed-up"); got != "1" {
		t.Errorf("the speed-up became %s", got)
	}
}

func TestAMenuWritesOnlyTheChoiceThatIsConfirmed(t *testing.T) {
	s := webrig.Start(t, "0")
	b := openTab(t, s.URL+"/#/sim/time/policy/name") // A link to a leaf shows that property.
	b.tabTo("#properties select")
	b.eval(`(() => {
		const fetch = window.fetch;
		window.writes = [];
		window.fetch = (url, options) => (options.body && writes.push(options.body), fetch(url, options));
	})()`)
	b.press(kb.ArrowDown + kb.ArrowDown)
	b.awaitText("#properties", "Not applied. The session has grid.")
	chosen := `"` + b.eval(`$("#properties select").value`) + `"`
	b.press(kb.Enter)
	s.Await("/sim/time/policy/name", chosen)
	b.expect(`writes`, `{"value":`+chosen+`}`)
}

func TestAnEditOnAPhoneShowsThatItIsNotApplied(t *testing.T) {
	s := webrig.Start(t, "0")
	b := openTab(t, s.URL+"/#/sim/time/mp-clock-offset-sec")
	b.await(`scrollY > 0`) // The link leads to the property.
	b.becomePhone()
	b.tabTo("#properties input")
	b.selectAll()
	b.press("100.25")
	b.eval(`document.activeElement.blur()`) // As when the keyboard is put away.
	b.awaitText("#properties", "Not applied. The session has 0.")
	b.photograph("phone-edit")
	b.click("#properties .set")
	s.Await("/sim/time/mp-clock-offset-sec", "100.25")
	b.awaitText("#clocks", "offset +100.25 s")
	b.await(`!$("#properties").innerText.includes("Not applied")`)
}

func TestTheRigResumesWithoutALostModel(t *testing.T) {
	session := webrig.Start(t, "0", "--participants", "0", "--wait-for", "1")
	b := openDashboard(t, session)
	plant := syncrig.JoinCounter(t, session.Address("participants"), "plant")
	b.await(`$('[data-show="/sim/time/elapsed-sec"]').innerText > "00:00:00.100"`)
	plant.Close()
	b.awaitText("#plans", "plant")
	b.awaitText("#reasons", "reset, or resume without it")
	b.click("#resume-without")
	b.await(`$("#without").hidden`)
	session.Await("/sim/time/stepped/waiting-for", `""`)
}

func TestAFieldWithTheFocusIsNeverRewritten(t *testing.T) {
	s := webrig.Start(t, "0", "--prop", "/sim/speed-up=1000")
	b := openTab(t, s.URL+"/#/sim/time/warp")
	b.tabTo("#properties input")
	b.selectAll()
	selected := b.eval(`document.activeElement.value`)
	b.await(`Number($("#properties .pending").innerText.match(/\d+/)) > ` + selected + ` + 1000`)
	b.expect(`document.activeElement.value`, selected)
	b.press("60")
	b.expect(`document.activeElement.value`, "60")
}
