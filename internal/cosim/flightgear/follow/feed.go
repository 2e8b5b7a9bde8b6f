package follow

import (
	"context"
	"fmt"
	"math"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/cosim/flightgear/view"
	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
)

const (
	// lead is how long before a frame's tick its values are sent.
	lead = 8 * time.Millisecond
	// A line ends once it has longLine bytes, and a text is cut to longestText. Together with a path,
	// they stay under the 16 kB that FlightGear reads as a line, and the 9 kB of a datagram on macOS.
	longLine, longestText = 4000, 4000
	// positionWait is how long a launch waits to hear where the model is.
	positionWait = 3 * time.Second

	latitudePath, longitudePath = "/position/latitude-deg", "/position/longitude-deg"
)

// feedXML defines the channel of a feed. The script in fgtime.xml takes its lines.
const feedXML = `<?xml version="1.0"?>
<PropertyList><generic><input><var_separator>tab</var_separator><line_separator>newline</line_separator>
<chunk><node>/sim/time/view/due-sec</node><type>double</type></chunk>
<chunk><node>/sim/time/view/part</node><type>int</type></chunk>
<chunk><node>/sim/time/view/values</node><type>string</type></chunk>
</input></generic></PropertyList>
`

// A feed sends a launched FlightGear the view's values for each of its frames.
//
// The values go out ahead of their frame, and say when they are due. The script keeps them until then, so it does
// not matter when in a frame FlightGear reads its socket. Those of the frame after go with them, as a spare in case
// the next ones come late.
type feed struct {
	link *link
	view *view.View
	conn *net.UDPConn
	to   *net.UDPAddr

	sample view.Sample
	line   []byte
}

// coming is FlightGear's next two frames.
type coming struct {
	first, second steadyclock.Instant
	// origin is the rig's time when FlightGear's steady clock read 0.
	origin steadyclock.Instant
}

// run sends nothing while FlightGear loads. It waits for the scenery of the place where it started, and
// loads only that of the place where it is.
func (f *feed) run(ctx context.Context) {
	clock := f.link.env.Clock
	for fed := steadyclock.Instant(0); ; {
		now := clock.Now()
		if fed.Sub(now) > 2*time.Second {
			fed = 0 // The clock has jumped back.
		}
		next, ready := f.link.framesAfter(max(now, fed))
		wait := next.first.Sub(now) - lead
		if !ready {
			wait = lead
		}
		if !netio.Sleep(ctx, wait) {
			return
		}
		if ready {
			half := next.second.Sub(next.first) / 2
			f.view.Sample(next.first, &f.sample)
			f.send(next.first.Sub(next.origin) - half)
			f.view.Peek(next.second, &f.sample)
			f.send(next.second.Sub(next.origin) - half)
			fed = next.first.Add(half)
		}
	}
}

func (l *link) framesAfter(at steadyclock.Instant) (next coming, ready bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.follower.ready() {
		return next, false
	}
	return l.follower.framesAfter(at), true
}

// framesAfter takes FlightGear's frames to be the rig's if it is on the rig's clocks, and else goes on from its last.
func (f *follower) framesAfter(at steadyclock.Instant) coming {
	t := &f.timing
	if t.onRigClocks {
		grid, stride := f.rig.grid(), max(throttle.Stride(1), f.rig.newest.Stride)
		tick := stride.After(grid.TickAt(at))
		return coming{grid.Instant(tick), grid.Instant(stride.After(tick)), t.origin}
	}
	last, frame := t.instant(&f.last), f.rig.frame()
	frames := math.Floor(at.Sub(last).Seconds()/frame) + 1
	return coming{last.Add(units.FromSeconds(frames * frame)), last.Add(units.FromSeconds((frames + 1) * frame)), t.origin}
}

// send sends the sample as lines of "DUE PART VALUES". due is on FlightGear's steady clock.
func (f *feed) send(due time.Duration) {
	s := &f.sample
	for i, part := 0, 0; i < len(s.Paths); part++ {
		f.line = fmt.Appendf(f.line[:0], "%.6f\t%d\t", due.Seconds(), part)
		f.line = appendValue(f.line, view.SimPath, props.Of(s.Sim))
		for ; i < len(s.Paths) && len(f.line) < longLine; i++ {
			f.line = appendValue(f.line, s.Paths[i], s.Values[i])
		}
		f.line = append(f.line, "end\n"...)
		if _, err := f.conn.WriteToUDP(f.line, f.to); err != nil {
			f.link.health.Dropped.Add(1)
		}
	}
}

// appendValue appends a path and its value, each ended by the character 31. A text starts with a quote.
// FlightGear has no use for a number that is not finite.
func appendValue(line []byte, path string, v props.Value) []byte {
	isText := v.Type() >= props.String
	if v.Type() == props.None || !isText && math.IsNaN(v.Float()-v.Float()) {
		return line
	}
	line = append(append(line, path...), 31)
	if isText {
		text := v.String()
		line = append(append(line, '\''), strings.Map(printable, text[:min(len(text), longestText)])...)
	} else {
		line = strconv.AppendFloat(line, v.Float(), 'g', -1, 64)
	}
	return append(line, 31)
}

// printable keeps a text from ending its field or its line.
func printable(r rune) rune { return max(r, ' ') }

// startOptions waits briefly for the model's position, and returns the options that start FlightGear there.
// Without them it starts at its own place, and jumps once it has loaded.
func (f *feed) startOptions(ctx context.Context) (options []string) {
	if !f.view.Shows(latitudePath) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, positionWait)
	defer cancel()
	var s view.Sample
	known := func(path string) bool {
		v := s.Value(path)
		return v.Type() != props.None && !math.IsNaN(v.Float()-v.Float())
	}
	for {
		f.view.Peek(f.link.env.Clock.Now(), &s)
		if known(latitudePath) && known(longitudePath) {
			break
		}
		if !netio.Sleep(ctx, lead) {
			return nil
		}
	}
	for _, o := range [][2]string{
		{"--lat=", latitudePath}, {"--lon=", longitudePath},
		{"--altitude=", "/position/altitude-ft"}, {"--heading=", "/orientation/heading-deg"},
	} {
		if known(o[1]) {
			options = append(options, o[0]+number(s.Value(o[1]).Float()))
		}
	}
	return options
}
