package report

import (
	"crypto/sha256"
	_ "embed" // For the page's parts.
	"encoding/base64"
	"encoding/json"
	"html/template"
	"io"
	"slices"

	"github.com/fgtime/fgtime/internal/base/uplot"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// A plot is a series as the page's script wants it, in nanoseconds.
type plot struct {
	Title string `json:"title"`
	// Timed says that x is in seconds, and not a count of records.
	Timed bool `json:"timed"`
	Log   bool `json:"log"`
	// Thinned says that a point stands for several frames.
	Thinned bool      `json:"thinned"`
	X       []float64 `json:"x"`
	Min     []int64   `json:"min"`
	Mean    []int64   `json:"mean"`
	Max     []int64   `json:"max"`
	// Runs stand in place of those four in a plot of step records.
	Runs []runLine `json:"runs,omitempty"`
}

func newPlot(title string, s series, timed, log bool) *plot {
	p := &plot{Title: title, Timed: timed, Log: log, Thinned: s.halved > 0}
	for i, point := range s.points {
		x := float64(i << s.halved)
		if timed {
			x = point.at.Seconds()
		}
		if i > 0 {
			x = max(x, p.X[i-1]) // A resync can set time back, and uPlot needs it in order.
		}
		p.X, p.Min = append(p.X, x), append(p.Min, point.min)
		p.Mean, p.Max = append(p.Mean, int64(point.mean())), append(p.Max, point.max)
	}
	return p
}

// JSON is for the template.
func (p *plot) JSON() (string, error) {
	text, err := json.Marshal(p)
	return string(text), err
}

// WriteHTML writes the report as one page that needs no other file and no network.
func (r *Report) WriteHTML(w io.Writer) error {
	page, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	script := "/*\n" + uplot.License + "*/\n" + uplot.JS + pageJS
	hash := sha256.Sum256([]byte(script))
	sections := r.sections()
	if r.Verdict != nil {
		// A terminal is read from its last line, and a page from its first.
		last := len(sections) - 1
		sections = slices.Concat(sections[last:], sections[:last])
	}
	return page.Execute(w, map[string]any{
		"Sections": sections,
		"Style":    template.CSS(uplot.CSS + pageCSS),
		"Script":   template.JS(script),
		"Hash":     base64.StdEncoding.EncodeToString(hash[:]),
	})
}
