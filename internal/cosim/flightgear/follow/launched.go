package follow

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fgtime/fgtime/internal/base/netio"
	"github.com/fgtime/fgtime/internal/base/outlet"
	"github.com/fgtime/fgtime/internal/base/units"
	"github.com/fgtime/fgtime/internal/cosim/launch"
	"github.com/fgtime/fgtime/internal/feature"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/throttle"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	optionsPath  = root + "launch-options"
	throttlePath = "/sim/frame-rate-throttle-hz"
)

//go:embed fgtime.xml
var configXML string

var (
	programName = regexp.MustCompile(`(?i)^(fgfs|run_fgfs|flightgear)\b`)
	wrappedName = regexp.MustCompile(`^([^-=][^=]*/|/)?fgfs$`)
)

// isFlightGear reports whether a command runs FlightGear. It may come after a wrapper such as nice or xvfb-run.
func isFlightGear(args []string) bool {
	return programName.MatchString(filepath.Base(args[0])) || slices.ContainsFunc(args[1:], wrappedName.MatchString)
}

// startLaunched uses generic channels, because FlightGear's telnet server would listen on every interface.
func (s *service) startLaunched(env *feature.Env, p *launch.Program) error {
	dir, err := os.MkdirTemp("", "fgtime-flightgear-")
	if err != nil {
		return fmt.Errorf("no folder for FlightGear's set-up: %w", err)
	}
	env.Defer(func() error { return os.RemoveAll(dir) })
	cfg, config := env.TM.Config(), filepath.Join(dir, "fgtime.xml")
	text := strings.Replace(configXML, "MODEL-HZ", number(cfg.ModelRate.Float()), 1)
	err = errors.Join(os.Mkdir(filepath.Join(dir, "Protocol"), 0o700), os.WriteFile(config, []byte(text), 0o600),
		os.WriteFile(filepath.Join(dir, "Protocol", "fgtime.xml"), protocolXML(), 0o600),
		os.WriteFile(filepath.Join(dir, "Protocol", "fgtime-view.xml"), []byte(feedXML), 0o600))
	if err != nil {
		return fmt.Errorf("cannot write FlightGear's set-up: %w", err)
	}
	conn, err := env.ListenUDP("flightgear", "127.0.0.1:0")
	if err != nil {
		return err
	}
	theirs, err := freePort()
	if err != nil {
		return fmt.Errorf("no port for FlightGear's orders: %w", err)
	}
	options := append(gridOptions(cfg, env.Clock.Now()), "--data="+dir, "--config="+config,
		channelOption("out", conn.LocalAddr().(*net.UDPAddr), "fgtime"), channelOption("in", theirs, "fgtime"))
	// FlightGear would save the throttle, and any viewed property that it archives, as its user's own.
	if !hasOption(p, "--enable-save-on-exit") {
		options = append(options, "--prop:bool:/sim/startup/save-on-exit=false")
	}
	var added []string
	add := func(options ...string) {
		p.Args, added = append(p.Args, options...), append(added, options...)
		s.options.Publish(strings.Join(added, "\n"))
	}
	add(options...)
	p.Env = append(p.Env, "FGTIME_FRAME_SLEEP=0") // It wakes on the rig's frame ticks.

	l := s.addLink(env, cmp.Or(p.Name(), "launched"), p.OnRigClocks())
	l.health.Set(outlet.Waiting, loading)
	l.connect(func(o order) error {
		o.set(throttlePath, frameHz(env.TM.Config()))
		o.setFlag("/sim/time/compute-clock-drift", true)
		_, err := conn.WriteToUDP(o.line(), theirs)
		return err
	})
	env.Go(func(context.Context) { netio.Receive(conn, env.Clock, l.receive) })
	if s.view() == nil {
		return nil
	}

	// The feed has a port of its own, so that it cannot crowd out an order while FlightGear stalls.
	f := &feed{link: l, view: s.view(), conn: conn, to: theirs}
	for f.to.Port == theirs.Port {
		if f.to, err = freePort(); err != nil {
			return fmt.Errorf("no port for FlightGear's view: %w", err)
		}
	}
	add(channelOption("in", f.to, "fgtime-view"))
	if f.view.Shows(latitudePath) && !hasOption(p, "--fdm") {
		add("--fdm=null") // Its own flight model would fight the view's.
	}
	p.BeforeStart = func(ctx context.Context) { add(f.startOptions(ctx)...) }
	env.Go(f.run)
	return nil
}

// channelOption gives a rate that means every frame.
func channelOption(direction string, at *net.UDPAddr, protocol string) string {
	return fmt.Sprintf("--generic=socket,%s,10000,127.0.0.1,%d,udp,%s", direction, at.Port, protocol)
}

func hasOption(p *launch.Program, name string) bool {
	return slices.ContainsFunc(p.Args, func(arg string) bool { return arg == name || strings.HasPrefix(arg, name+"=") })
}

func (l *link) receive(d netio.Datagram) {
	s, err := parseSample(strings.Split(string(d.Bytes), ","))
	if err != nil {
		l.health.Malformed.Add(1)
		return
	}
	s.arrived = d.Arrived
	l.observe(s)
}

// freePort finds a port for FlightGear, which cannot be told to choose one.
func freePort() (*net.UDPAddr, error) {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	return conn.LocalAddr().(*net.UDPAddr), conn.Close()
}

func frameHz(cfg timemanager.Config) float64 {
	return max(1, throttle.Snap(cfg.ModelRate, cfg.FrameRate)).Hz(cfg.ModelRate)
}

// gridOptions give FlightGear the session's grid.
func gridOptions(cfg timemanager.Config, now steadyclock.Instant) []string {
	// FlightGear counts its ticks from midnight, which at a rate such as 59.94 Hz is not one of ours.
	grid := steadyclock.Grid{Rate: cfg.ModelRate, Offset: cfg.Offset}
	midnight := steadyclock.Instant(time.Duration(now).Truncate(day))
	offset := grid.Instant(grid.TickAt(midnight)).Sub(midnight)
	return []string{
		"--prop:double:" + throttlePath + "=" + number(frameHz(cfg)),
		"--prop:double:/sim/time/frame-time-offset-ms=" + number(units.Millis(offset)),
		// A frame that hit this cap would take FlightGear's clock off the grid for good.
		"--prop:double:/sim/max-simtime-per-frame=0",
		"--prop:bool:/sim/time/simple-time/enabled=false",
		// Easing would go on moving the date for 10 s after a --timeofday.
		"--prop:bool:/sim/time/warp-easing=false",
	}
}

// protocolXML defines both channels: samples out, and orders in for the script in fgtime.xml.
func protocolXML() []byte {
	var chunks strings.Builder
	for _, path := range samplePaths {
		fmt.Fprintf(&chunks, "<chunk><node>%s</node><type>double</type><format>%%.15g</format></chunk>\n", path)
	}
	return fmt.Appendf(nil, `<?xml version="1.0"?>
<PropertyList><generic>
<output><var_separator>,</var_separator><line_separator>newline</line_separator>
%s</output>
<input><var_separator>,</var_separator><line_separator>newline</line_separator>
<chunk><node>/sim/time/fgtime-input</node><type>string</type></chunk></input>
</generic></PropertyList>
`, chunks.String())
}

// line returns an order for the script in fgtime.xml.
func (o *order) line() []byte {
	line := fmt.Appendf(nil, "%s %s ", number(o.thenSpeed), number(o.glide))
	for _, w := range o.writes {
		line = fmt.Appendf(line, "%s %s ", w.path, number(w.value))
	}
	return append(line, "end\n"...)
}
