//go:build peers && linux

package browser

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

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

func TestAReportZoomsByTouch(t *testing.T) {
	b := openReport(t)
	b.do(chromedp.EmulateViewport(360, 760, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.await(`$("canvas").clientWidth < 360`)
	b.expect(`document.documentElement.scrollWidth`, "360")
	b.eval(`$("figure").scrollIntoView()`)
	const picture = `$("canvas").toDataURL()`
	b.eval(`window.whole = ` + picture)

	y, err := strconv.ParseFloat(b.eval(`$(".u-over").getBoundingClientRect().top + 50`), 64)
	if err != nil {
		t.Fatal(err)
	}
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: 150, Y: y}}},
		{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: 180, Y: y}}},
		{Type: "touchMove", TouchPoints: []*input.TouchPoint{{X: 200, Y: y}}},
		{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}},
	} {
		if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, touch); err != nil {
			t.Fatal(err)
		}
	}
	b.awaitText("figure", "Zoom out")
	b.await(picture + ` != whole`)
	b.photograph("report-phone")
	b.do(chromedp.Click("figure button:not([hidden])"))
	b.await(picture + ` == whole && $("figure button").hidden`)
}
