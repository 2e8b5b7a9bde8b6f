package workload

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/sheet"
)

// headRows is how many rows are read ahead, to see how the file spells numbers.
const headRows = 256

// A capture is a frame-time log. The position of a column that it lacks is -1.
type capture struct {
	sheet.Layout
	header                            []string
	times                             []int // the columns that add up to a frame's time
	fps, elapsed, app, process, chain int
	mark                              byte

	followed                     struct{ app, chain string }
	rows                         int
	untimed, totals, otherChains int // rows that were left out
	coverage                     coverage
}

// findCapture looks for a capture's header in the lines to come, and moves past it. It returns nil if there is none.
func findCapture(r *Reader) *capture {
	for i := range sheet.MaxPreamble + 1 {
		lines := r.peek(i + 1)
		if len(lines) <= i {
			break
		}
		if c := parseHeader(lines[i].Text); c != nil {
			r.ahead = r.ahead[i+1:]
			c.findMark(r.peek(headRows))
			return c
		}
	}
	return nil
}

func parseHeader(line string) *capture {
	for _, separator := range []byte(sheet.Separators) {
		c := &capture{Layout: sheet.Layout{Separator: separator}}
		c.header = slices.Clone(c.Split(line))
		c.Columns = sheet.Filled(c.header)
		find := func(name string) int {
			return slices.IndexFunc(c.header, func(cell string) bool {
				return strings.Join(sheet.Words(cell), "") == name
			})
		}
		c.fps, c.elapsed = find("fps"), find("elapsed")
		c.app, c.process, c.chain = find("application"), find("processid"), find("swapchainaddress")
		if separator == ' ' && c.fps < 0 && c.app < 0 {
			return nil // A title may well hold the word "frametime".
		}
		for _, times := range [][]int{
			{find("msbetweenpresents")},
			{find("frametime")}, // MangoHud, and PresentMon from 2.1
			{find("frametimems")},
			{find("cpubusy"), find("cpuwait")}, // PresentMon 2.0
		} {
			if !slices.Contains(times, -1) {
				c.times = times
				c.NumberFirst = slices.Contains(times, 0) || c.fps == 0 || c.elapsed == 0 || c.process == 0
				return c
			}
		}
	}
	return nil
}

// findMark sets the decimal mark. In a log with three decimals no cell proves it, since 16.667 could be
// thousands. A mark that most frame times have is then for decimals, because few frames take over a second.
func (c *capture) findMark(head []sheet.Line) {
	var marks sheet.Marks
	points, commas := 0, 0
	for _, line := range head {
		cells := c.Split(line.Text)
		for i, cell := range cells {
			marks.Add(cell)
			if i == c.times[0] {
				points += strings.Count(cell, ".")
				commas += strings.Count(cell, ",")
			}
		}
	}
	c.mark = marks.Decimal()
	switch {
	case c.mark != 0:
	case 2*commas > len(head):
		c.mark = ','
	case 2*points > len(head), c.Separator == ',' && commas == 0:
		c.mark = '.'
	}
}

// next returns the time of the next frame, or [io.EOF].
func (c *capture) next(r *Reader) (time.Duration, error) {
	for {
		if err := r.nextLine(); errors.Is(err, io.EOF) {
			return 0, c.finish(r)
		} else if err != nil {
			return 0, err
		}
		if work, ok, err := c.row(r); ok || err != nil {
			return work, r.placed(err)
		}
	}
}

// row returns the frame time of the line last read, and whether that line counts.
func (c *capture) row(r *Reader) (work time.Duration, ok bool, err error) {
	if c.IsComment(r.line.Text) {
		return 0, false, nil
	}
	cells := c.Split(r.line.Text)
	switch {
	case slices.Equal(cells, c.header):
		return 0, false, nil // Logs were joined.
	case len(cells) < c.Columns && r.line.Unended:
		r.Warn(r.Place() + ": the last row is cut short, and is left out")
		return 0, false, nil
	case len(cells) <= max(slices.Max(c.times), c.fps, c.app, c.process, c.chain):
		return 0, false, fmt.Errorf("%d columns, where the header has %d", len(cells), c.Columns)
	case sheet.Filled(cells) > len(c.header):
		return 0, false, fmt.Errorf("%d columns, where the header has %d; are there decimal commas?",
			len(cells), len(c.header))
	}
	if c.isTotal(cells) {
		c.totals++
		return 0, false, nil
	}
	if ok, err := c.follows(r.App, cells); !ok {
		return 0, false, err
	}
	if slices.ContainsFunc(c.times, func(i int) bool { return sheet.IsMissing(cells[i]) }) {
		c.untimed++
		return 0, false, nil
	}
	work, err = c.frameTime(cells)
	if err != nil {
		return 0, false, err
	}
	c.rows++
	if elapsed, err := c.number(cells, c.elapsed, 0); err == nil {
		c.coverage.add(time.Duration(elapsed), work)
	}
	return work, true, nil
}

// isTotal reports whether a row is a sum or a mean that someone added: its first cell is a label such as "Total".
func (c *capture) isTotal(cells []string) bool {
	label := strings.TrimSuffix(strings.ToLower(cells[0]), ":")
	return slices.Contains([]string{"total", "sum", "mean", "average", "median", "min", "max"}, label)
}

func (c *capture) frameTime(cells []string) (time.Duration, error) {
	var ms float64
	for _, column := range c.times {
		ns, err := c.number(cells, column, 6)
		if err != nil {
			return 0, fmt.Errorf("%.80q is %w", cells[column], err)
		}
		ms += float64(ns) / 1e6
	}
	// Older MangoHud logs are in microseconds, under the same header.
	if milliFPS, err := c.number(cells, c.fps, 3); err == nil {
		if perSecond := float64(milliFPS) / 1e3 * ms; perSecond > 1e5 && perSecond < 1e7 {
			ms /= 1000
		}
	}
	return workOf(ms)
}

// number returns a cell times 10^shift.
func (c *capture) number(cells []string, column, shift int) (int64, error) {
	if column < 0 || column >= len(cells) {
		return 0, sheet.ErrNumber
	}
	n, err := sheet.ParseNumber(cells[column], c.mark, false)
	if err != nil {
		return 0, err
	}
	v, _, err := n.Scaled(shift)
	return v, err
}

// follows reports whether a row is of the one application and swap chain that is played. wanted may be empty.
func (c *capture) follows(wanted string, cells []string) (bool, error) {
	var app, chain string
	if c.app >= 0 {
		app = cells[c.app]
	} else if wanted != "" {
		return false, errors.New("--app needs an Application column")
	}
	if c.chain >= 0 {
		chain = cells[c.chain]
	}
	if c.process >= 0 {
		chain += " " + cells[c.process] // An address means something only within its process.
	}
	switch {
	case wanted != "" && !strings.EqualFold(app, wanted):
		return false, nil
	case c.rows == 0:
		c.followed.app, c.followed.chain = app, chain
	case c.app >= 0 && sheet.IsMissing(app) && sheet.IsMissing(cells[c.times[0]]):
		c.untimed++
		return false, nil
	case !strings.EqualFold(app, c.followed.app):
		return false, fmt.Errorf("the capture holds %.60q as well as %.60q: choose one with --app", app, c.followed.app)
	case !strings.EqualFold(chain, c.followed.chain):
		c.otherChains++
		return false, nil
	}
	return true, nil
}

// finish returns io.EOF if the capture had any frame.
func (c *capture) finish(r *Reader) error {
	warnLeftOut := func(rows int, reason string) {
		if rows == 1 {
			r.Warn(fmt.Sprintf("%s: 1 row was left out %s", r.name, reason))
		} else if rows > 1 {
			r.Warn(fmt.Sprintf("%s: %d rows were left out %s", r.name, rows, reason))
		}
	}
	warnLeftOut(c.untimed, "for having no frame time")
	warnLeftOut(c.totals, "for being a total or a mean")
	warnLeftOut(c.otherChains, "for not being of the first swap chain")
	if span, sampled := c.coverage.sampled(c.untimed); sampled {
		r.Warn(fmt.Sprintf("%s: the rows are samples, not every frame: %v of a %v log is played; "+
			"MangoHud logs every frame with log_interval=0",
			r.name, c.coverage.played.Round(time.Millisecond), span.Round(time.Millisecond)))
	}
	switch {
	case c.rows > 0:
		return io.EOF
	case r.App != "":
		return fmt.Errorf("%s: no frame is of the application %.60q", r.name, r.App)
	}
	return fmt.Errorf("%s: the capture has no frames", r.name)
}
