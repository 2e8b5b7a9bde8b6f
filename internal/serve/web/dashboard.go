package web

import (
	"cmp"
	"embed"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"strconv"
	"time"

	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/base/uplot"
	"github.com/fgtime/fgtime/internal/core/health"
	"github.com/fgtime/fgtime/props"
)

//go:embed dashboard
var dashboard embed.FS

func (s *server) addDashboard(trends *trends) {
	// Package mime is not used, because on Windows it reads types that other programs can misconfigure.
	types := map[string]string{
		".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml",
	}
	add := func(name, content string) {
		s.routes["/dashboard/"+name] = route{get: func(w http.ResponseWriter, _ *http.Request) error {
			w.Header().Set("Content-Type", types[path.Ext(name)]+"; charset=utf-8")
			_, _ = io.WriteString(w, content) // It fails only if the browser has gone.
			return nil
		}}
	}
	files, _ := fs.Glob(dashboard, "dashboard/*") // Embedded files are always there.
	for _, file := range files {
		content, _ := dashboard.ReadFile(file)
		add(path.Base(file), string(content))
	}
	add("uplot.js", "/*\n"+uplot.License+"*/\n"+uplot.JS)
	add("uplot.css", uplot.CSS)
	s.routes["/"] = s.routes["/dashboard/index.html"]
	delete(s.routes, "/dashboard/index.html") // Its links are relative to the root.

	id := strconv.FormatInt(int64(s.env.Clock.Read().Machine), 36)
	s.routes["/dashboard/state"] = route{get: func(w http.ResponseWriter,
		r *http.Request) error {
		return s.sendState(w, r, id)
	}}
	s.routes["/dashboard/properties"] = route{get: s.inTurn(s.listProperties)}
	s.routes["/dashboard/trends"] = route{get: s.inTurn(trends.send)}
}

// A state is one refresh of the dashboard. Both ends ship together, so it has no version.
type state struct {
	health.Verdict
	// Session changes with a restart.
	Session string `json:"session"`
	// Member is the session's name in its group, or else its host's.
	Member  string           `json:"member"`
	Writes  writePolicy      `json:"writes"`
	Values  map[string]value `json:"values"`
	NowUS   int64            `json:"now"`
	Samples []sample         `json:"samples"`
}

// A sample has null where nothing was measured.
type sample struct {
	AtUS     int64    `json:"at"`
	MedianUS *float64 `json:"median"`
	MaxUS    *float64 `json:"max"`
	DriftUS  *float64 `json:"drift"`
	OffsetUS *float64 `json:"offset"`
}

type value props.Value

func (v value) MarshalJSON() ([]byte, error) { return appendValue(nil, props.Value(v)), nil }

func (s *server) sendState(w http.ResponseWriter, r *http.Request, id string) error {
	after, err := wholeNumber(r, "after", 0, 0)
	if err != nil {
		return err
	}
	if r.URL.Query().Get("session") != id {
		after = 0
	}
	host, _ := os.Hostname() // Without one, the page still shows the address.
	st := state{
		Member:  cmp.Or(s.env.Standing().Member, host),
		Verdict: s.monitor.Verdict().OfRig(s.members()), Session: id, Writes: s.guard.policy(),
		Values: map[string]value{}, NowUS: s.monitor.Uptime().Microseconds(), Samples: []sample{},
	}
	for _, top := range []string{"/sim", "/ai/models"} {
		if n, err := s.env.Tree.Find(top); err == nil {
			walk(n.Snapshot(props.MaxDepth), func(at props.Snapshot) {
				if _, declared := at.Node.Spec(); declared {
					st.Values[at.Node.Path()] = value(at.Value)
				}
			})
		}
	}
	micros := func(d time.Duration, known bool) *float64 {
		if !known {
			return nil
		}
		return new(units.Micros(d))
	}
	for _, h := range s.monitor.History(time.Duration(after+1)*time.Microsecond - 1) {
		st.Samples = append(st.Samples, sample{
			h.At.Microseconds(), micros(h.LateMedian, h.Frames > 0),
			micros(h.LateMax, h.Frames > 0), micros(h.Drift, true), micros(h.Offset, h.Synced),
		})
	}
	reply(w, http.StatusOK, st)
	return nil
}

// members returns nothing for a lone session.
func (s *server) members() (rows []health.Row) {
	group, err := s.env.Tree.Find("/sim/time/group")
	if err != nil {
		return nil
	}
	for _, member := range group.Children() {
		if member.Name() == "member" {
			rows = append(rows, func(field string) props.Value { return s.env.Tree.Get(member.Path() + "/" + field) })
		}
	}
	return rows
}

// walk visits all below s.
func walk(s props.Snapshot, visit func(props.Snapshot)) {
	for _, child := range s.Children {
		visit(child)
		walk(child, visit)
	}
}
