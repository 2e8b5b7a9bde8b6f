package web

import (
	"bufio"
	"encoding/json"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/fgtime/fgtime/internal/core/record"
	"github.com/fgtime/fgtime/internal/testkit/short"
)

func TestFramesAreTheRecordsOfTheSession(t *testing.T) {
	s := newSite(t)
	all, some, socket := s.open("GET", "/frames", ""), s.open("GET",
		"/frames?format=CSV&every=3&count=2", ""), s.dial("/frames?count=7")
	var jsonl []byte
	csv := record.CSV.Header()
	for i := range 7 {
		f := s.Frame()
		jsonl = record.JSONL.Append(jsonl, &f, s.Standing())
		if i == 0 || i == 3 {
			csv = record.CSV.Append(csv, &f, s.Standing())
		}
		if got, want := socket.next()+"\n", record.JSONL.Append(nil, &f, s.Standing()); got != string(want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if _, _, err := socket.Read(socket.ctx); websocket.CloseStatus(err) != websocket.StatusNormalClosure {
		t.Errorf("after the count: %v", err)
	}
	check := func(a answer, want []byte) {
		if got, err := io.ReadAll(a.stream); err != nil || string(got) != string(want) {
			t.Errorf("got %s%v, want %s", got, err, want)
		}
	}
	check(some, csv)
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	check(all, jsonl)
}

func TestASlowReaderOfFramesIsToldWhatItMissed(t *testing.T) {
	const frames = 60_000
	s := newSite(t)
	lines := bufio.NewScanner(s.open("GET", "/frames", "").stream)
	for range frames {
		s.Frame()
	}
	next, missed := 0, 0
	for next < frames && lines.Scan() {
		line := parse[struct{ Frame, Missed int }](t, lines.Text())
		if line.Missed == 0 && line.Frame != next {
			t.Fatalf("frame %d came in place of %d", line.Frame, next)
		}
		next, missed = next+max(1, line.Missed), missed+line.Missed
	}
	if next != frames || missed == 0 {
		t.Errorf("reached frame %d and missed %d: %v", next, missed, lines.Err())
	}
}

func TestClosingWaitsForNoClient(t *testing.T) {
	short.Skip(t)
	s := newSite(t)
	s.open("GET", "/frames", "")
	s.dial("/frames")
	polite := s.dial("/PropertyListener")
	for range 30_000 {
		s.Frame()
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, _, err := polite.Read(polite.ctx); websocket.CloseStatus(err) != websocket.StatusGoingAway {
		t.Errorf("got %v", err)
	}
}

func TestHealth(t *testing.T) {
	s := newSite(t)
	s.expect("GET /health", "", 503, `"verdict":"starting"`)
	s.Frame()
	s.expect("GET /health?strict", "", 200, `{"verdict":"on-grid","reasons":[]}`)
	s.host.Sleep(2 * time.Second)
	s.expect("GET /health", "", 503, `"verdict":"stalled"`)
	s.Frame()
	s.expect("GET /health", "", 200, "steps were lost")
	s.expect("GET /health?strict", "", 503, "steps were lost")
}

func TestDashboardGetsEachSampleOnce(t *testing.T) {
	s := newSite(t, "/sim/plain=1")
	type reply struct {
		Session string
		Samples []struct{ At json.Number }
	}
	for range 3 {
		s.Frame()
		s.Poll()
	}
	a := s.expect("GET /dashboard/state", "", 200, `"/sim/time/grid/frame":2`)
	first := parse[reply](t, a.body)
	if len(first.Samples) != 3 || strings.Contains(a.body, "plain") {
		t.Fatalf("got %s", a.body)
	}
	for session, want := range map[string]int{first.Session: 1, "an-earlier-one": 3} {
		url := "/dashboard/state?session=" + session + "&after=" + string(first.Samples[1].At)
		if got := parse[reply](t, s.do("GET", url, "").body); len(got.Samples) != want {
			t.Errorf("%s gave %d samples, want %d", url, len(got.Samples), want)
		}
	}
}
