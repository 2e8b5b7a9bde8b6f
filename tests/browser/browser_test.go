//go:build peers && linux

// Package browser tries the dashboard and the report's page in Chromium. It is a module
// of its own, so that chromedp stays out of the module graph of programs that import fgtime.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/webrig"
)

// TestMain leaves only loopback, so the dashboard is tried offline.
func TestMain(m *testing.M) { rig.MainIsolated(m) }

// A tab is a page in headless Chromium. Its test fails if a script throws, or
// breaks the content security policy.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) *tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatal(err)
	}
	profile, err := os.MkdirTemp("", "fgtime-chromium") //nolint:usetesting // Chromium's children may still write when the test ends, which fails t.TempDir.
	if err != nil {
		t.Fatal(err)
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(program), chromedp.UserDataDir(profile), chromedp.WSURLReadTimeout(rig.Patience)}
	for name := range strings.FieldsSeq("headless hide-scrollbars disable-gpu disable-quic no-proxy-server no-first-run disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(name, true))
	}
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var watching sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stop()
		watching.Wait()
		os.RemoveAll(profile)
	})
	b := &tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 890))
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.IsException() || m.Source == "security" && strings.HasPrefix(m.URL, url+"/dashboard") {
				t.Errorf("%s:%d: %s", m.URL, m.Line+1, m.Text)
			}
		}
	})
	b.do(chromedp.Navigate(url))
	return b
}

func openDashboard(t *testing.T, s *webrig.Server) *tab {
	b := openTab(t, s.URL)
	b.awaitText("#connection", "Live")
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval returns an expression's value as text. It may use $ and $$.
func (b *tab) eval(expression string) string {
	b.t.Helper()
	const wrapper = `(async ($, $$) => String(await (%s)))((s) => document.querySelector(s), (s) => [...document.querySelectorAll(s)])`
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf(wrapper, expression), chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return text
}

func (b *tab) await(expression string) {
	b.t.Helper()
	rig.Eventually(b.t, expression, func() bool { return b.eval(expression) == "true" })
}

func (b *tab) expect(expression, want string) {
	b.t.Helper()
	if got := b.eval(expression); got != want {
		b.t.Errorf("%s is %s, want %s", expression, got, want)
	}
}

// awaitText waits for text that can be seen.
func (b *tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`$$(%q).some((e) => e.checkVisibility() && e.innerText.includes(%q))`, selector, text))
}

// press types as a keyboard does: a key that the page cancels has no effect. chromedp.KeyEvent sends
// the character as a separate event, so an Enter that the page has handled would also submit the form.
func (b *tab) press(keys string) {
	b.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := *events[0], *events[len(events)-1]
		down.Text = events[1].Text // The character's event, or for a key without one the release.
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event); err != nil {
				b.t.Fatal(err)
			}
		}
	}
}

// click aims the mouse at an element once it can be seen, and so misses one that moves or is covered.
func (b *tab) click(selector string) {
	b.t.Helper()
	b.clickTimes(selector, 1)
}

func (b *tab) clickTimes(selector string, times int64) {
	b.t.Helper()
	x, y := b.middle(selector)
	for count := range times {
		b.mouse("mousePressed", x, y, count+1)
		b.mouse("mouseReleased", x, y, count+1)
	}
}

// middle brings an element into view, and returns where it then is.
func (b *tab) middle(selector string) (x, y float64) {
	b.t.Helper()
	b.await(fmt.Sprintf(`$(%q)?.checkVisibility() && !$(%[1]q).matches(":disabled")`, selector))
	place := b.eval(fmt.Sprintf(`((e) => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return box.x + box.width / 2 + " " + (box.y + box.height / 2);
	})($(%q))`, selector))
	if _, err := fmt.Sscan(place, &x, &y); err != nil {
		b.t.Fatal(err)
	}
	return x, y
}

func (b *tab) mouse(kind input.DispatchMouseEventType, x, y float64, count int64) {
	b.t.Helper()
	event := input.DispatchMouseEventParams{Type: kind, X: x, Y: y, Button: "left", ClickCount: count}
	if _, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, event); err != nil {
		b.t.Fatal(err)
	}
}

// holdRequests delays the page's requests of one HTTP method, and takes their time limit away. Each waits in the
// array held until a script calls its fail, or calls release, which sends them all and ends the delay.
func (b *tab) holdRequests(method string) {
	b.t.Helper()
	b.eval(fmt.Sprintf(`((fetch) => {
		window.held = [];
		window.fetch = (url, options) => (options.method ?? "GET") != %q ? fetch(url, options) :
			new Promise((send, fail) => held.push({ send, fail })).then(() => fetch(url, { ...options, signal: null }));
		window.release = () => {
			window.fetch = fetch;
			held.forEach((request) => request.send());
		};
	})(window.fetch)`, method))
}

// tabTo reaches an element as someone without a mouse would.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`$(%q)?.matches(":enabled, a")`, selector))
	for range 200 {
		if b.eval(fmt.Sprintf(`document.activeElement.matches(%q)`, selector)) == "true" {
			return
		}
		// Going past the end would take the focus out of the page.
		if b.eval(fmt.Sprintf(`document.activeElement.compareDocumentPosition($(%q)) & Node.DOCUMENT_POSITION_PRECEDING`, selector)) != "0" {
			b.do(chromedp.KeyEvent(kb.Tab, chromedp.KeyModifiers(kb.ModifierShift)))
		} else {
			b.press(kb.Tab)
		}
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

// enter replaces a field's text by keyboard, and presses Enter.
func (b *tab) enter(selector, text string) {
	b.t.Helper()
	b.tabTo(selector)
	b.selectAll()
	b.press(text + kb.Enter)
}

func (b *tab) selectAll() {
	b.t.Helper()
	b.do(chromedp.KeyEvent("a", chromedp.KeyModifiers(kb.ModifierCtrl)))
}

func (b *tab) prefer(scheme string) {
	b.t.Helper()
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media); err != nil {
		b.t.Fatal(err)
	}
	b.await(fmt.Sprintf(`getComputedStyle(document.documentElement).colorScheme == %q`, scheme))
}

func (b *tab) becomePhone() {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(360, 760, chromedp.EmulateMobile, chromedp.EmulateTouch))
	b.await(`$("#lateness canvas").clientWidth < 360`)
}
