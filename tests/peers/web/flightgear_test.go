//go:build peers && linux

// Package web compares the HTTP server with FlightGear's.
package web

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"github.com/fgtime/fgtime/tests/rig"
	"github.com/fgtime/fgtime/tests/webrig"
)

func TestMain(m *testing.M) { rig.MainIsolated(m) }

var (
	timestamp = regexp.MustCompile(`("ts":\t?)[0-9.]+`)
	zeros     = regexp.MustCompile(`(\.\d*[1-9])0+,`)
)

// alike takes out the time, and FlightGear's padding to six decimals.
func alike(reply string) string {
	return zeros.ReplaceAllString(timestamp.ReplaceAllString(reply, "${1}0"), "$1,")
}

// overHTTP is a script that is written for FlightGear.
func overHTTP(s *webrig.Server) (transcript []string) {
	for _, step := range []string{
		`POST /json/ {"name":"demo","children":[{"name":"x","value":0.25},{"name":"on","value":true},{"name":"marker","value":0},` +
			`{"name":"item","index":2,"children":[{"name":"text","value":"a \"b\"\\ é\n"}]},{"name":"bare"}]}`,
		"GET /json/demo", "GET /json/demo?d=0", "GET /json/demo?d=3", "GET /json/demo?d=3&i=y&t=y",
		"GET /json/demo/item[2]/text", "GET /json/demo/item%5B2%5D/", "GET /json/demo[0]/x", "GET /json//demo/x",
		`POST /json/demo/x {"value":"1.5 m"}`, `POST /json/demo/on {"value":0}`, `POST /json/demo/item[2]/text {"value":2}`,
		`POST /json/demo/x {"name":"y","value":"child"}`, `POST /json/demo/bare {"value":"filled"}`, "GET /json/demo?d=3",
		`POST /run.cgi?value=property-toggle {"children":[{"name":"property","value":"/demo/on"}]}`, "GET /json/demo/on",
		`POST /json/sim/speed-up {"value":2.5}`, "GET /json/sim/speed-up", "GET /json/sim/model-hz",
		"POST /run.cgi?value=pause {}", "GET /json/sim/freeze/clock", "POST /run.cgi?value=pause {}", "GET /json/sim/freeze/clock",
		"GET /json/missing", `POST /json/missing {"value":1}`, `PUT /json/demo/x {"value":1}`,
	} {
		words := append(strings.SplitN(step, " ", 3), "")
		status, reply := s.Request(words[0], words[1], words[2])
		if status != http.StatusOK {
			reply = "" // Only fgtime says why.
		}
		transcript = append(transcript, fmt.Sprintf("%s: %d %s", step, status, alike(reply)))
	}
	_, root := s.Request(http.MethodGet, "/json/", "")
	root, _, _ = strings.Cut(root, `"nChildren"`)
	return append(transcript, root)
}

// overSocket is another, which knows how many replies each message gets.
func overSocket(t *testing.T, s *webrig.Server) (transcript []string) {
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	conn, _, err := websocket.Dial(ctx, s.URL+"/PropertyListener", nil) //nolint:bodyclose // Dial closes it.
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	for _, step := range []struct {
		message string
		replies int
	}{
		{`{"command":"get","nodes":["/demo/x","demo/item[2]"]}`, 2},
		{`{"command":"addListener","node":"/demo/x"}`, 1},
		{`{"command":"set","nodes":["/demo/x","/demo/on"],"values":[7,false]}`, 1},
		{`{"command":"set","node":"/demo/x","value":7}`, 0},
		{`{"command":"exec","fgcommand":"property-multiply","children":[{"name":"property","value":"/demo/x"},{"name":"factor","value":0.5}]}`, 1},
		{`{"command":"removeListener","node":"/demo/x"}`, 0},
		{`{"command":"set","node":"/demo/x","value":8}`, 0},
		{`{"command":"addListener","node":"/demo/unborn"}`, 0},
		{`{"command":"set","node":"/demo/unborn","value":"here"}`, 1},
		{`{"command":"set","node":"/demo/unheard-of","value":1}`, 0},
		{`{"command":"get","nodes":["/demo/on","/demo/x"]}`, 2},
	} {
		if err := conn.Write(ctx, websocket.MessageText, []byte(step.message)); err != nil {
			t.Fatal(err)
		}
		for step.replies > 0 {
			_, reply, err := conn.Read(ctx)
			if err != nil {
				t.Fatalf("%s to %s: %v", step.message, s.URL, err)
			}
			if !strings.HasPrefix(string(reply), `{"error":"/demo/unheard-of`) {
				transcript = append(transcript, step.message+": "+alike(string(reply)))
				step.replies--
			}
		}
	}
	status, _ := s.Request(http.MethodGet, "/json/demo/unheard-of", "")
	return append(transcript, fmt.Sprint("a set of a missing node leaves ", status))
}

func TestScriptsGetWhatFlightGearGives(t *testing.T) {
	port := rig.FreePort(t, "tcp")
	// At its default interval FlightGear would drop changes.
	fg := rig.FlightGear(t, "--httpd="+port, "--prop:double:/sim/http/property-websocket/update-interval-secs=0")
	theirs, ours := webrig.At(t, fg.Process, port), webrig.Start(t, "0")
	want := slices.Concat(overHTTP(theirs), overSocket(t, theirs))
	got := slices.Concat(overHTTP(ours), overSocket(t, ours))
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("\n    fgtime: %s\nFlightGear: %s", got[i], want[i])
		}
	}
}
