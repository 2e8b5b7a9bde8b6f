package workload

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// headerWithin is how many lines may come before a capture's header. MangoHud
// puts up to six there.
const headerWithin = 16

// A capture is the columns of a frame-time log. One that is absent is -1.
type capture struct {
	separator                      rune
	columns                        int
	time, fps, app, process, chain int

	followed struct{ app, chain string }
	rows     int
	leftOut  int // rows of the application's other swap chains, or with no time
}

// findHeader looks for a capture's header in text and the lines after it.
func (r *Reader) findHeader(text string) bool {
	for range headerWithin {
		for _, separator := range ",;\t" {
			r.capture = header(text, separator)
			if r.capture != nil {
				return true
			}
		}
		var err error
		text, err = r.nextLine()
		if err != nil {
			break
		}
	}
	return false
}

func header(text string, separator rune) *capture {
	names := split(strings.ToLower(text), separator)
	c := &capture{
		separator: separator, columns: len(names), time: slices.Index(names, "msbetweenpresents"),
		fps: slices.Index(names, "fps"), app: slices.Index(names, "application"),
		process: slices.Index(names, "processid"), chain: slices.Index(names, "swapchainaddress"),
	}
	if c.time < 0 {
		c.time = slices.Index(names, "frametime") // PresentMon 2 and MangoHud
	}
	if c.time < 0 {
		return nil
	}
	return c
}

func split(text string, separator rune) []string {
	cells := strings.Split(text, string(separator))
	if strings.Contains(text, `"`) {
		quoted := csv.NewReader(strings.NewReader(text))
		quoted.Comma, quoted.LazyQuotes = separator, true
		cells, _ = quoted.Read() // A row that does not parse has no cells, which the caller reports.
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}

// row returns a row's frame time, and whether the row counts.
func (c *capture) row(r *Reader, text string) (work time.Duration, ok bool, err error) {
	cells := split(text, c.separator)
	switch {
	case len(cells) < c.columns && r.cutOff:
		r.Warn(r.Place() + ": the last row is cut short, and is left out")
		return 0, false, nil
	case len(cells) <= max(c.time, c.fps, c.app, c.process, c.chain):
		return 0, false, fmt.Errorf("%d columns, where the header has %d", len(cells), c.columns)
	case len(cells) > c.columns && strings.Join(cells[c.columns:], "") != "":
		return 0, false, fmt.Errorf("%d columns, where the header has %d; are there decimal commas?",
			len(cells), c.columns)
	}
	if ok, err := c.follows(r, cells); !ok {
		return 0, false, err
	}
	if cell := cells[c.time]; cell == "" || strings.EqualFold(cell, "NA") {
		c.leftOut++
		return 0, false, nil
	}
	ms, err := c.number(cells[c.time])
	if err != nil {
		return 0, false, err
	}
	if c.fps >= 0 {
		// Older MangoHud logs are in microseconds, under the same header.
		if fps, err := c.number(cells[c.fps]); err == nil && fps*ms > 100_000 && fps*ms < 10_000_000 {
			ms /= 1000
		}
	}
	c.rows++
	work, err = workOf(ms)
	return work, err == nil, err
}

func (c *capture) number(cell string) (float64, error) {
	if c.separator != ',' || !strings.Contains(cell, ".") {
		cell = strings.Replace(cell, ",", ".", 1)
	}
	return number(cell)
}

// follows reports whether a row is of the one application and swap chain that is played.
func (c *capture) follows(r *Reader, cells []string) (bool, error) {
	var app, chain string
	if c.app >= 0 {
		app = cells[c.app]
	} else if r.App != "" {
		return false, errors.New("--app needs an Application column")
	}
	if c.chain >= 0 {
		chain = cells[c.chain]
	}
	if c.process >= 0 {
		chain += " " + cells[c.process] // An address means something only within its process.
	}
	switch {
	case r.App != "" && !strings.EqualFold(app, r.App):
		return false, nil
	case c.rows == 0:
		c.followed.app, c.followed.chain = app, chain
	case !strings.EqualFold(app, c.followed.app):
		return false, fmt.Errorf("the capture holds %.60q as well as %.60q: choose one with --app", app, c.followed.app)
	case !strings.EqualFold(chain, c.followed.chain):
		c.leftOut++
		return false, nil
	}
	return true, nil
}

// finish returns io.EOF if the capture had any frame.
func (c *capture) finish(r *Reader) error {
	if c.leftOut > 0 {
		r.Warn(fmt.Sprintf("%s: %d rows were left out: they have no frame time, or are not of the first swap chain",
			r.name, c.leftOut))
	}
	switch {
	case c.rows > 0:
		return io.EOF
	case r.App != "":
		return fmt.Errorf("%s: no frame is of the application %.60q", r.name, r.App)
	}
	return fmt.Errorf("%s: the capture has no frames", r.name)
}
