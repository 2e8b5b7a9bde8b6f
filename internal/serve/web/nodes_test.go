package web

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/internal/testkit/proptest"
	"github.com/fgtime/fgtime/props"
)

func TestBadRequestsNameTheirCauseAndChangeNothing(t *testing.T) {
	s := newSite(t, "/demo/x=1")
	before := s.do("GET", "/json/?d=9", "").body
	for _, c := range []struct {
		request, body string
		status        int
		text          string
	}{
		{"GET /json/1st", "", 400, "must start with a letter"},
		{"GET /json/sim?d=deep", "", 400, "not a whole number"},
		{"GET /json/sim?d=-1", "", 400, "from 0 up"},
		{"GET /json/../go.mod", "", 400, "above the root"},
		{"GET /jsonp", "", 404, "/json/PATH"},
		{"GET /run.cgi?value=pause", "", 405, "takes POST"},
		{"DELETE /json/demo", "", 405, "takes GET, HEAD, POST"},
		{"GET /PropertyListener", "", 426, "WebSocket"},
		{"GET /frames?format=xml", "", 400, "jsonl or csv"},
		{"GET /frames?every=0", "", 400, "from 1 up"},
		{"POST /json/demo/x", "", 400, "not JSON"},
		{"POST /json/demo/x", `{"value":2} {`, 400, "at byte 13"},
		{"POST /json/demo/x", "{\"value\":\"caf\xe9\"}", 400, "not UTF-8"},
		{"POST /json/demo/x", `2`, 400, "expected a JSON object"},
		{"POST /json/demo/x", `{"valeu":2}`, 400, "neither"},
		{"POST /json/demo/x", `{"value":null}`, 400, "not a number, a string"},
		{"POST /json/demo/x", `{"value":1e999}`, 400, "too large"},
		{"POST /json/demo", `{"children":[{"value":1}]}`, 400, "needs a"},
		{"POST /json/demo", `{"children":[{"name":"../sim","value":1}]}`, 400, "one step"},
		{"POST /json/demo", `{"children":[{"name":"a","index":-1}]}`, 400, "from 0 up"},
		{"POST /json/demo", `{"children":[{"name":"a","index":"1"}]}`, 400, "index"},
		{"POST /json/sim", `{"children":[{"name":"speed-up","value":2},{"name":"model-hz","value":0}]}`,
			400, "/sim/model-hz"},
		{"POST /json/sim/time/elapsed-sec", `{"value":1}`, 403, "output"},
		{"POST /json/sim/time/http/address", `{"value":"1"}`, 403, "read at start"},
		{"POST /run.cgi?value=nasal", "", 404, "no such command"},
		{"POST /run.cgi", "", 400, "name of the command"},
		{"POST /run.cgi?value=property-assign", `{"children":[{"name":"property"}]}`, 400, "no value"},
	} {
		if a := s.expect(c.request, c.body, c.status, c.text); parse[failure](t, a.body).Status != c.status {
			t.Errorf("%s: %s", c.request, a.body)
		}
	}
	if after := s.do("GET", "/json/?d=9", "").body; after != before {
		t.Error("the tree changed")
	}
}

func TestPostsAsScriptsSendThem(t *testing.T) {
	s := newSite(t)
	utf16 := "\xff\xfe" + strings.Join(strings.Split(`{"value":5}`, ""), "\x00") + "\x00"
	for _, c := range []struct{ url, body, want string }{
		{"/json//sim/speed-up", `{"value":2}`, "2"},
		{"/json/sim[0]/speed-up/", "\ufeff{\"value\": \"3\"}\r\n", "3"},
		{"/json/", `{"name":"sim","children":[{"name":"speed-up","value":4}]}`, "4"},
		{"/json/sim/speed-up", utf16, "5"},
		{"/json/sim/speed-up",
			`{"path":"/sim/speed-up","name":"speed-up","value":6,"type":"double","index":0,"nChildren":0}`, "6"},
		{"/run.cgi?value=property-adjust",
			`{"children":[{"name":"property","value":"/sim/speed-up"},{"name":"step","value":1}]}`, "7"},
	} {
		s.expect("POST "+c.url, c.body, 200, "")
		if s.value("/sim/speed-up") != c.want {
			t.Errorf("%s %q gave %s", c.url, c.body, s.value("/sim/speed-up"))
		}
	}
	s.expect("POST /run.cgi?value=pause", "", 200, "ok.")
	if !s.Frame().Paused {
		t.Error("not paused")
	}
}

func TestValuesSurviveARoundTrip(t *testing.T) {
	s := newSite(t)
	proptest.Check(t, func(r *rapid.T) {
		v := rapid.OneOf(
			rapid.Map(rapid.Float64(), props.Of), rapid.Map(rapid.Float32(), props.Of),
			rapid.Map(rapid.Int64(), props.Of),
			rapid.Map(rapid.Int32(), props.Of), rapid.Map(rapid.Bool(), props.Of), rapid.Map(rapid.String(), props.Of),
		).Draw(r, "value")
		from, to := "/from/"+v.Type().String(), "/to/"+v.Type().String()
		s.put(from, v)
		s.put(to, props.Value{}.As(v.Type()))
		got := parse[message](t, s.do("GET", "/json"+from, "").body).Value
		s.do("POST", "/json"+to, `{"value":`+string(got)+`}`)
		if s.Tree.Get(to) != v {
			r.Fatalf("%v went as %s and came back as %v", v, got, s.Tree.Get(to))
		}
	})
	for _, x := range []float64{math.NaN(), math.Inf(-1)} {
		s.put("/odd", props.Of(x))
		s.expect("GET /json/odd", "", 200, `"value":null`)
	}
}

func TestLimitsOfWrites(t *testing.T) {
	s := newSite(t, "/demo/x=1")
	padded := func(size int) string { return `{"value":2}` + strings.Repeat(" ", size-len(`{"value":2}`)) }
	s.expect("POST /json/demo/x", padded(maxBody), 200, "{}")
	s.expect("POST /json/demo/x", padded(maxBody+1), 413, "65536 bytes")
	s.expect("POST /json/demo/x", `{"value":"`+strings.Repeat("a", props.MaxQuotaText+1)+`"}`, 413, "4096 bytes")

	for batch := range feature.MaxClientNodes / 1000 {
		var children []string
		for i := range 1000 {
			children = append(children, fmt.Sprintf(`{"name":"n","index":%d}`, batch*1000+i))
		}
		s.expect("POST /json/demo", `{"children":[`+strings.Join(children, ",")+`]}`, 200, "{}")
	}
	s.expect("POST /json/demo", `{"name":"more"}`, 413, "10000 nodes")
	if all := parse[posted](t, s.do("GET", "/json/demo?i=y", "").body); len(all.Children) != feature.MaxClientNodes+1 {
		t.Errorf("a large reply has %d children", len(all.Children))
	}
	list := parse[listing](t, s.do("GET", "/dashboard/properties?path=/demo", "").body)
	if len(list.Rows) != maxRows || list.Total != feature.MaxClientNodes+1 {
		t.Errorf("the browser gets %d rows of %d", len(list.Rows), list.Total)
	}
}

func FuzzPost(f *testing.F) {
	f.Add(`{"value":1.5}`)
	f.Add(`{"name":"a","index":3,"children":[{"name":"b[2]","value":"\ud800"},{"name":"c","value":true}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		tree := props.New()
		demo, _ := tree.Make("/demo")
		var p posted
		if decode([]byte(body), &p) != nil {
			return
		}
		writes, err := p.writesAt(tree, "/demo")
		if err != nil || tree.Apply(writes...) != nil {
			return
		}
		if len(tree.Root().Children()) != 1 {
			t.Error("it wrote outside its path")
		}
		var e encoder
		e.node(new(demo.Snapshot(props.MaxDepth)), 0)
		if !json.Valid(e.buf) {
			t.Errorf("not JSON: %s", e.buf)
		}
	})
}
