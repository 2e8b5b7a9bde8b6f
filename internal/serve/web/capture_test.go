package web

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fgtime/fgtime/props"
)

// The files in testdata were recorded from FlightGear 2020.3.16.
func capture(t *testing.T, name string) []string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

var (
	timestamp = regexp.MustCompile(`("ts":\t?)[0-9.]+`)
	fraction  = regexp.MustCompile(`"value":\t?-?[0-9]+[.e][-+e0-9]+`)
)

// rounded gives a reply FlightGear's six decimals, and takes the time out.
func rounded(reply string) string {
	return fraction.ReplaceAllStringFunc(timestamp.ReplaceAllString(reply, "${1}0"), func(pair string) string {
		cut := strings.LastIndexAny(pair, ":\t") + 1
		x, _ := strconv.ParseFloat(pair[cut:], 64)
		if x < 1e-6 {
			return pair[:cut] + strconv.FormatFloat(x, 'e', 6, 64)
		}
		return pair[:cut] + strconv.FormatFloat(x, 'f', 6, 64)
	})
}

func TestCapturesReplay(t *testing.T) {
	s := newSite(t, "/sim/frame-rate-throttle-hz=0")
	s.Frame()
	for _, w := range []props.Write{
		{Path: "name", Value: props.Of("1.500000")},
		{Path: "count", Value: props.Of(13)}, {Path: "ratio", Value: props.Of(0.5)},
		{Path: "f", Value: props.Of(2.5)}, {Path: "on", Value: props.Of(true)},
		{Path: "item[1]/x", Value: props.Of("10")}, {Path: "item/x", Value: props.Of("6")},
	} {
		s.put("/demo/"+w.Path, w.Value)
	}

	for _, line := range capture(t, "http.jsonl") {
		c := parse[map[string]string](t, line)
		status, _ := strconv.Atoi(strings.Fields(c["status"])[1])
		want := rounded(c["body"])
		switch {
		case c["request_body"] == "not json":
			status = 400
		case strings.HasSuffix(c["url"], "frame-time-offset-ms"): // FlightGear leaves it unset.
			want = strings.Replace(want, `"type":"-"`, `"value":0,"type":"double"`, 1)
		}
		got := s.do(c["method"], c["url"], c["request_body"])
		same := rounded(got.body) == want
		if status != 200 { // FlightGear says only {}.
			same = parse[failure](t, got.body).Text != ""
		}
		if got.status != status || !same {
			t.Errorf("%s %s:\n got %d %s\nwant %d %s", c["method"], c["url"], got.status, got.body, status, want)
		}
	}

	socket := s.dial("/PropertyListener")
	for _, line := range capture(t, "websocket.jsonl") {
		c := parse[struct {
			Send string
			Recv []string
		}](t, line)
		if strings.Contains(c.Send, "/missing") { // FlightGear stays silent.
			c.Recv = []string{`{"error":"/missing: no such property","status":404}`}
		}
		if got := socket.exchange(c.Send); !slices.EqualFunc(got, c.Recv,
			func(a, b string) bool { return rounded(a) == rounded(b) }) {
			t.Errorf("%s:\n got %s\nwant %s", c.Send, got, c.Recv)
		}
	}
}
