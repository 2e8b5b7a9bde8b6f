//go:build peers && linux

package browser

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/webrig"
)

var screenshots = flag.String("screenshots", "", "write pictures of the dashboard to this `folder`, after a minute of running")

func TestControlsWorkByKeyboard(t *testing.T) {
	s := webrig.Start(t, "0")
	b := openDashboard(t, s)
	b.awaitText("#verdict-word", "the grid")

	b.tabTo("#pause")
	b.press(" ")
	s.Await("/sim/time/grid/paused", "true")
	b.awaitText("#paused", "Paused")
	steps, err := strconv.Atoi(s.Get("/sim/time/game/tick"))
	if err != nil {
		t.Fatal(err)
	}
	b.tabTo("#step")
	b.press(kb.Enter)
	s.Await("/sim/time/game/tick", strconv.Itoa(steps+1))
	held := time.Time{}.Add(time.Duration(steps+1) * time.Second / 120)
	b.awaitText(`[data-show="/sim/time/elapsed-sec"]`, held.Format("15:04:05.000"))

	for _, c := range [][3]string{
		{"#speed-up", "/sim/speed-up", "2.5"}, {"#throttle", "/sim/frame-rate-throttle-hz", "45"},
		{"#frame-offset", "/sim/time/frame-time-offset-ms", "-1.5"}, {"#mp-offset", "/sim/time/mp-clock-offset-sec", "0.25"},
	} {
		b.enter(c[0], c[2])
		s.Await(c[1], c[2])
	}
	b.awaitText(`label[for="throttle"]`, "gives 40 Hz")

	b.enter("#speed-up", "2000")
	b.awaitText("#speed-up-error", "out of the range")
	s.Request(http.MethodPost, "/json/sim/speed-up", `{"value":3}`)
	b.awaitText(`[data-show="/sim/speed-up"]`, "3")
	b.expect(`$("#speed-up").value`, "2000") // Nothing overwrites what is being typed.
	b.press(kb.Escape)
	b.expect(`$("#speed-up").value + $("#speed-up-error").innerText`, "3")

	b.tabTo("#play")
	b.press(kb.Enter)
	s.Await("/sim/freeze/clock", "false")
}

func TestPropertyBrowserEdits(t *testing.T) {
	const markup = `<img src=x id=injected>`
	s := webrig.Start(t, "0", "--prop", "/demo/note="+markup, "--prop", "long:/demo/big=9007199254740993")
	b := openDashboard(t, s)
	row := func(path, inside string) string { return fmt.Sprintf(`[data-path=%q] %s`, path, inside) }

	b.tabTo(`#crumbs a[href="#/"]`)
	b.press(kb.Enter)
	b.tabTo(row("/demo", "a"))
	b.press(kb.Enter)
	b.tabTo(row("/demo/note", "input"))
	b.expect(`$$("#properties input").map((e) => e.value)`, "9007199254740993,"+markup)
	b.enter(row("/demo/big", "input"), "many")
	b.awaitText(row("/demo/big", ".error"), "not a whole number")
	b.enter(row("/demo/big", "input"), "9007199254740995")
	s.Await("/demo/big", "9007199254740995")

	b.tabTo("#theme")
	b.press("/")
	b.expect(`[document.activeElement.id, $("#find").value]`, "find,")
	b.press("pauses sim")
	b.await(`$$("#properties li").map((e) => e.dataset.path).join() == "/sim/freeze/clock"`)
	b.tabTo(row("/sim/freeze/clock", "input"))
	b.press(" ")
	s.Await("/sim/freeze/clock", "true")

	b.enter("#find", "frame-rate")
	b.await(`$$("#properties li").length > 1`)
	b.expect(`new Set($$("#properties .about").map((e) => e.innerText)).size == $$("#properties li").length`, "true")

	b.eval(`location.hash = "/sim/time/grid"`)
	b.tabTo(row("/sim/time/grid/wait", "select"))
	b.press("e" + kb.Enter)
	s.Await("/sim/time/grid/wait", `"eco"`)
	b.expect(`$('[data-path="/sim/time/grid/tick"] input')`, "null")

	b.eval(`location.hash = encodeURI("/` + markup + `")`)
	b.awaitText("#browser-note", markup)
	b.expect(`$("#injected")`, "null")
}

func TestLostConnectionShowsAndHeals(t *testing.T) {
	port := rig.FreePort(t, "tcp")
	s := webrig.Start(t, port)
	b := openDashboard(t, s)
	lost := func() {
		b.awaitText("#lost", "lost")
		b.expect(`[$("#verdict-word").innerText, $("#controls").ariaDisabled]`, "No connection,true")
	}

	s.Signal(syscall.SIGSTOP)
	lost()
	s.Signal(syscall.SIGCONT)
	b.awaitText("#connection", "Live")

	s.Signal(syscall.SIGTERM)
	s.Wait()
	lost()
	webrig.Start(t, port, "--model-hz", "240")
	b.await(`$("#lost").hidden && $('[data-path="/sim/model-hz"] input')?.value == "240" && !$("#controls").ariaDisabled`)
}

func TestAPageFromAnotherOriginWritesNothing(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<!doctype html><p>A panel") }))
	defer other.Close()
	b := openTab(t, other.URL)
	for _, c := range []struct {
		args         []string
		read, socket string
	}{{nil, "refused", "refused"}, {[]string{"--http-allow-origin", other.URL}, "1", "403"}} {
		s := webrig.Start(t, "0", c.args...)
		b.expect(fmt.Sprintf(`fetch("%s/json/sim/speed-up").then((r) => r.json()).then((node) => node.value, () => "refused")`, s.URL), c.read)
		b.expect(fmt.Sprintf(`fetch("%s/json/sim/speed-up", {method: "POST", mode: "no-cors", body: '{"value":2}'}).then((r) => r.type)`, s.URL), "opaque")
		b.expect(fmt.Sprintf(`new Promise((done) => {
			const socket = new WebSocket("%s/PropertyListener");
			socket.onopen = () => socket.send('{"command":"set","node":"/sim/speed-up","value":2}');
			socket.onmessage = (event) => done(JSON.parse(event.data).status);
			socket.onerror = () => done("refused");
		})`, s.URL), c.socket)
		if got := s.Get("/sim/speed-up"); got != "1" {
			t.Errorf("with %v the speed-up became %s", c.args, got)
		}
	}
}

// contrast is the least WCAG ratio of any text colour on any background.
const contrast = `(() => {
	const style = getComputedStyle(document.documentElement);
	const light = (name) => {
		const hex = style.getPropertyValue(name).trim().replace(/^#(.)(.)(.)$/, "#$1$1$2$2$3$3");
		const [r, g, b] = [1, 3, 5].map((i) => ((parseInt(hex.slice(i, i + 2), 16) / 255 + 0.055) / 1.055) ** 2.4);
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
	};
	return Math.min(...["--text", "--soft", "--accent", "--good", "--warn", "--bad"].flatMap((ink) =>
		["--page", "--card", "--field"].map((paper) => Math.max(light(ink) / light(paper), light(paper) / light(ink)))));
})()`

func TestAParticipantThatHoldsSimTimeIsShown(t *testing.T) {
	s := webrig.Start(t, "8080", "--participants", "5600", "--late", "hold")
	b := openDashboard(t, s)
	conn, err := net.Dial("tcp", "127.0.0.1:5600")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprintln(conn, "join 1 name=autopilot period=2")
	b.awaitText("#participants", "autopilot")
	b.awaitText("#participants", "holding")
	b.awaitText("#plans", "Waiting for autopilot")
	b.awaitText("#paused", "Held")
	b.click("#pause")
	b.awaitText("#paused", "Paused")
	b.awaitText("#plans", "Waiting for autopilot")
	b.expect(`$$("#participants td").filter((e) => /^$|–|NaN|undefined/.test(e.textContent)).map((e) => e.outerHTML)`, "")
	b.photograph("participants")
	conn.Close()
	b.await(`!$$("#participants td").some((e) => /holding/.test(e.textContent))`)
}

// drawn reports whether each plot holds a line in the accent colour, the only strong blue.
const drawn = `$$(".plot canvas").filter((c) =>
	c.getContext("2d").getImageData(0, 0, c.width, c.height).data.some((red, i, all) => i % 4 == 0 && all[i + 3] > 99 && all[i + 2] - red > 99)).length == 2`

func TestARigShowsOnEveryScreen(t *testing.T) {
	group, radio := "127.0.0.1:"+rig.FreePort(t, "udp"), rig.FreePort(t, "udp")
	rig.Start(t, "run", "--group", group, "--member-name", "host", "--callsign", "LEAD", "--multiplay", "out,20,127.0.0.1,"+radio,
		"--prop", "/position/latitude-deg=37.619", "--prop", "/position/longitude-deg=-122.375", "--prop", "/position/altitude-ft=3500").AwaitLog("running")
	s := webrig.Start(t, "8080", "--group", rig.FreePort(t, "udp"), "--join", group, "--member-name", "left-screen", "--clock-error-ppm", "20", "--multiplay", "in,20,127.0.0.1,"+radio)
	b := openDashboard(t, s)
	if *screenshots != "" {
		// The plots fill while the browser does not compete for the processor.
		b.do(chromedp.Navigate("about:blank"), chromedp.Sleep(time.Minute), chromedp.Navigate(s.URL))
	}
	b.awaitText("#sync header", "locked")
	b.awaitText("#members", "left-screen")
	b.awaitText("#members", "reference")
	b.awaitText("#links", "127.0.0.1:8080")
	b.awaitText("#peers", "37.61900°")
	b.awaitText("#properties", "model-hz")
	b.expect(`$$("[data-show], .rows td").filter((e) => /–|NaN|undefined/.test(e.textContent)).map((e) => e.outerHTML)`, "")
	b.expect(`$$("input:not([type=hidden]), select, button").filter((e) => !(e.ariaLabel || e.labels.length || e.textContent)).map((e) => e.outerHTML)`, "")
	b.prefer("dark")
	b.await(drawn)
	b.photograph("dashboard") // The first screen, for the docs.

	for _, screen := range []string{"desktop", "phone"} {
		if screen == "phone" {
			b.becomePhone()
			b.expect(`[innerWidth, document.documentElement.scrollWidth]`, "360,360")
			b.expect(`$$(".rows, .rows td, #identity").filter((e) => e.scrollWidth > e.clientWidth).map((e) => e.outerHTML)`, "")
			b.awaitText("#identity", "left-screen 127.0.0.1:8080")
			b.expect(`$$("button, input").filter((e) => e.checkVisibility() && e.offsetHeight < 44).map((e) => e.outerHTML)`, "")
		}
		for _, scheme := range []string{"dark", "light"} {
			b.prefer(scheme)
			b.await(drawn)
			b.expect(contrast+" >= 4.5", "true")
			b.photograph(screen + "-" + scheme)
		}
	}
	b.do(chromedp.Click("#theme"), chromedp.Click("#theme"), chromedp.Reload())
	b.await(`getComputedStyle(document.documentElement).colorScheme == "dark"`)
}

func (b *tab) photograph(name string) {
	if *screenshots == "" {
		return
	}
	shot := chromedp.FullScreenshot(100)
	if name == "dashboard" {
		shot = chromedp.CaptureScreenshot()
	}
	png, err := chromedp.Run(b.ctx, shot)
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}
