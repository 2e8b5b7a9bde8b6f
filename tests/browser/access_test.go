//go:build peers && linux

package browser

import (
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/webrig"
)

// startAcrossALink runs a session in a network namespace of its own, at the far end of a veth pair.
//
// Chromium aborts its requests whenever the network changes, so the link must have settled before it starts.
// An IPv6 address would appear a second or two late. An MTU below 1280 keeps IPv6 off the link.
func startAcrossALink(t *testing.T, args ...string) *webrig.Server {
	session := append([]string{"--net", rig.Binary(t), "run", "--http", "0.0.0.0:8080"}, args...)
	p := rig.StartCommand(t, exec.Command("unshare", session...))
	p.AwaitLog("running")
	pid := strconv.Itoa(p.PID())
	for _, line := range []string{
		"ip link add near up mtu 1200 type veth peer name far mtu 1200 netns " + pid,
		"ip address add 10.78.0.1/24 dev near",
		"nsenter --net --target " + pid + " ip address add 10.78.0.2/24 dev far",
		"nsenter --net --target " + pid + " ip link set far up",
	} {
		words := strings.Fields(line)
		if out, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	// The pair would go with the namespace, but not at once.
	t.Cleanup(func() { _ = exec.Command("ip", "link", "delete", "near").Run() })
	rig.Eventually(t, "the link to be up", func() bool {
		out, _ := exec.Command("ip", "link", "show", "near").Output()
		return strings.Contains(string(out), "state UP")
	})
	s := webrig.At(t, p, "8080")
	s.URL = "http://10.78.0.2:8080"
	return s
}

func TestBeyondLoopbackTheDashboardIsReadOnly(t *testing.T) {
	s := startAcrossALink(t)
	b := openDashboard(t, s)
	b.expect(`isSecureContext`, "false") // The page must do without what browsers keep for HTTPS and localhost.
	b.awaitText("#access", "Read-only")
	b.awaitText("#properties", "model-hz")
	b.await(drawn)
	b.expect(`$$("#controls :enabled, #transport :enabled, #properties :is(input, select, button:not(.to-plot))").length`, "0")
	b.expect(`fetch("json/sim/time/control/command", {method: "POST", body: '{"value":"pause"}'})
		.then((r) => r.status)`, strconv.Itoa(http.StatusForbidden))
	if got := s.Get("/sim/freeze/clock"); got != "false" {
		t.Errorf("the pause is %s", got)
	}
}

func TestBeyondLoopbackATokenUnlocksIt(t *testing.T) {
	const token = "a-token-for-this-test"
	s := startAcrossALink(t, "--http-token-file", rig.File(t, "token", token))
	b := openDashboard(t, s)
	b.awaitText("#access", "token")
	b.enter("#token", "wrong")
	b.awaitText("#token-error", "not the session's token")

	// The page has a token that the session no longer takes, as after a restart with a new one.
	b.eval(fmt.Sprintf(`sessionStorage.setItem("fgtime-token", %q)`, "old-"+token))
	b.do(chromedp.Reload())
	b.enter("#speed-up", "4")
	b.awaitText("#speed-up-error", "token")
	b.await(`document.activeElement.id == "token"`)
	b.enter("#token", token)
	b.await(`$("#unlock").hidden`)
	b.expect(`$$(".error").map((e) => e.innerText).join("")`, "")
	b.enter("#speed-up", "4")
	s.Await("/sim/speed-up", "4")
}
