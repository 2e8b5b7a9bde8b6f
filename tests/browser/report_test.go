//go:build peers && linux

package browser

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fgtime/fgtime/tests/rig"
)

// openReport shows the check of two sessions, of which the second doubles its speed.
func openReport(t *testing.T) *tab {
	simulate := func(name, script string) string {
		return rig.File(t, name, rig.Run(t, script, "simulate", "-", "--start", "2030-01-01T00:00:00Z").Stdout())
	}
	long, short := simulate("long.jsonl", strings.Repeat("5\n30\n1\n", 1000)), simulate("short.jsonl", "speed 2\n1\n")
	page := filepath.Join(t.TempDir(), "report.html")
	if p := rig.Run(t, "", "report", "--check", long, short, "--html", page); p.Wait() != 1 {
		t.Fatalf("the report ended with %d", p.Wait())
	}
	return openTab(t, "file://"+page)
}

func TestAReportShowsItsVerdictAndEveryPlot(t *testing.T) {
	b := openReport(t)
	b.awaitText("section:first-of-type", "Check failed")
	b.await(`$$("canvas").length == 7`) // Three for each trace, and one for the skew.
	b.expect(`$$("figure button").filter((e) => e.checkVisibility()).length`, "0")
	b.photograph("report")
}

func TestEveryWayOfZoomingActsOnAllThePlotsOfATrace(t *testing.T) {
	b := openReport(t)
	b.do(chromedp.EmulateViewport(360, 760, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.await(`$$("canvas").every((c) => c.clientWidth < 360)`)
	b.expect(`document.documentElement.scrollWidth`, "360")
	const pictures = `$$("canvas").map((c) => c.toDataURL())`
	const changed = pictures + `.map((picture, i) => +(picture != whole[i])).join("")`
	b.eval(`new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))`)
	b.eval(`(window.whole = ` + pictures + `).length`)

	for name, zoom := range map[string]func(x, y float64){
		"touch": func(x, y float64) {
			for _, touch := range []input.DispatchTouchEventParams{
				{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: x, Y: y}}},
				{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: x + 30, Y: y}}},
				{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: x + 50, Y: y}}},
				{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
			} {
				if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, touch); err != nil {
					t.Fatal(err)
				}
			}
		},
		"mouse": func(x, y float64) {
			b.mouse("mousePressed", x, y, 1)
			b.mouse("mouseMoved", x+50, y, 0)
			b.mouse("mouseReleased", x+50, y, 1)
		},
		"keyboard": func(float64, float64) {
			b.eval(`$("figure").focus()`)
			b.press("+" + kb.ArrowRight)
		},
	} {
		zoom(b.middle(".u-over"))
		b.await(changed + ` == "1110000"`)
		b.photograph("report-" + name)
		b.click("figure button:not([hidden])")
		b.await(changed + ` == "0000000" && $$("figure button").every((e) => e.hidden)`)
	}
}

func TestAReportPlotsStepRecordsRunOverRun(t *testing.T) {
	steps := rig.File(t, "steps.csv", "run,step,sim_sec,/height\n0,0,0,1\n0,1,1,2\n0,2,2,4\n1,0,0,1\n1,1,1,7\n1,2,2,3\n")
	page := filepath.Join(t.TempDir(), "report.html")
	if p := rig.Run(t, "", "report", steps, "--html", page); p.Wait() != 0 {
		t.Fatal(p.Stderr())
	}
	b := openTab(t, "file://"+page)
	b.awaitText("figcaption", "/height")
	x, y := b.middle(".u-over")
	b.mouse("mouseMoved", x, y, 0)
	b.await(`$$(".u-series").map((e) => e.textContent).join() == "sim time1 s,run 02,run 17"`)
	b.photograph("report-steps")
}
