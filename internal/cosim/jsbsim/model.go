package jsbsim

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	frameProperty = "simulation/frame"
	pauseProperty = "simulation/pause"
	// startFrames is well over the two frames that JSBSim runs while it listens, before --suspend holds it.
	startFrames = 10
	// firstFrame is where --suspend holds JSBSim.
	firstFrame = 1
)

// A model is one JSBSim process with blocking input.
//
// It reads in the middle of a frame, with time and position already new. Each
// write lets it finish that frame and begin the next, unless the write holds it.
// So a step sets the inputs, reads the state that the step starts from, and
// leaves JSBSim one step on; the closing hold reads the last state and costs no step.
type model struct {
	*console
	set, get []string   // JSBSim's names
	reads    []byte     // the gets that end every write
	fine     []finePart // these follow the outputs in reads
	write    []byte
	outputs  []props.Value
	frame    int64 // where JSBSim stands
	running  bool

	// These say what the step that is under way has asked for.
	sets    int
	resumes bool
	refused []int
}

func newModel(c *console, set, get []string) *model {
	m := &model{console: c, set: set, get: get, outputs: make([]props.Value, len(get))}
	m.reads = appendGets(appendGets(nil, frameProperty), get...)
	return m
}

func appendGets(commands []byte, names ...string) []byte {
	for _, name := range names {
		commands = fmt.Appendf(commands, "get %s\n", name)
	}
	return commands
}

// meet holds JSBSim, and checks its step, its state and the mapped names.
func (m *model) meet(rate steadyclock.Rate) error {
	if err := m.expect("the connection", "Connected to JSBSim"); err != nil {
		return err
	}
	if err := m.awaitSuspend(); err != nil {
		return err
	}
	if err := m.send([]byte("hold\nget simulation/dt\nget " + frameProperty + "\n")); err != nil {
		return err
	}
	var dt, frame float64
	err := m.expect("hold", "Holding")
	if err == nil {
		dt, err = m.value("simulation/dt")
	}
	if err == nil {
		frame, err = m.value(frameProperty)
	}
	switch {
	case err != nil:
		return err
	case !printsAs(rate.Seconds(1), dt):
		return faultf("JSBSim's dt is %g s (%.5g Hz), but ours is %.6g s (%v Hz): "+
			"start it with --simulation-rate=%v, or change --model-hz",
			dt, 1/dt, rate.Seconds(1), rate, rate.Float())
	case frame > firstFrame:
		// Newer JSBSims take one client after another.
		return faultf("JSBSim is at frame %.0f already, so this run would go on with an earlier flight: "+
			"restart it, and start it with --suspend", frame)
	}
	m.frame = int64(frame)
	if err := m.checkWritable(); err != nil {
		return err
	}
	if err := m.findFineParts(); err != nil {
		return err
	}
	return m.checkNames()
}

// awaitSuspend lets a JSBSim that is still starting finish its own frames. A hold in the middle
// of one of those would skip half of it, and the trajectory would depend on when we connected.
func (m *model) awaitSuspend() error {
	for range startFrames {
		if err := m.send(appendGets(nil, pauseProperty)); err != nil {
			return err
		}
		if paused, err := m.value(pauseProperty); err != nil || paused != 0 {
			return err
		}
	}
	return nil
}

// checkWritable refuses an input that is read-only, for which JSBSim would report each set as successful.
// A get of a folder lists its properties, each with its access.
func (m *model) checkWritable() error {
	listed := map[string][]string{".": nil}
	for _, spelled := range m.set {
		name := plainName(spelled)
		folder := path.Dir(name)
		if _, asked := listed[folder]; !asked {
			if err := m.send(appendGets(nil, folder)); err != nil {
				return err
			}
			list, err := m.reply()
			if err != nil {
				return err
			}
			listed[folder] = strings.FieldsFunc(string(list), func(r rune) bool { return r == '\r' || r == '\n' })
		}
		if slices.Contains(listed[folder], name+" (R)") {
			return faultf("--jsbsim-set: JSBSim's %s is read-only, so setting it would do nothing", spelled)
		}
	}
	return nil
}

// checkNames comes before the first step, since an unknown name would discard the
// rest of a step's write. It leaves the initial state in outputs.
func (m *model) checkNames() error {
	if err := m.send(append(appendGets(nil, m.set...), m.reads...)); err != nil {
		return err
	}
	for _, name := range m.set {
		if _, err := m.value(name); err != nil {
			return err
		}
	}
	return m.readState()
}

// ask begins a step without waiting. It leaves out the inputs that are not finite numbers, and lists them in refused.
func (m *model) ask(inputs []props.Value) {
	w := m.write[:0]
	m.sets, m.refused = 0, nil
	for i, v := range inputs {
		if v.Type() == props.None {
			continue // JSBSim keeps its own value until the tree has one.
		}
		x, ok := number(v)
		if !ok {
			m.refused = append(m.refused, i)
			continue
		}
		w = append(append(append(w, "set "...), m.set[i]...), ' ')
		w = append(strconv.AppendFloat(w, x, 'g', -1, 64), '\n')
		m.sets++
	}
	m.resumes = !m.running
	if m.resumes {
		w = append(w, "resume\n"...)
	}
	w = append(w, m.reads...)
	m.write, m.running = w, true
	m.conn.BeginWrite(w)
	m.quickAck()
}

// answered reports whether every line of the step has its reply.
func (m *model) answered() bool {
	return m.conn.Written() && m.arrived(bytes.Count(m.write, []byte{'\n'}))
}

// step finishes the step, and leaves the state from before it in outputs.
func (m *model) step() error {
	err := m.conn.FinishWrite()
	for i := 0; i < m.sets && err == nil; i++ {
		err = m.expect("a set", "set successful")
	}
	if m.resumes && err == nil {
		err = m.expect("resume", "Resuming")
	}
	if err == nil {
		err = m.readState()
	}
	if err == nil {
		m.frame++
	}
	return err
}

func number(v props.Value) (float64, bool) {
	x := v.Float()
	if v.Type() == props.String || v.Type() == props.Unspecified {
		var err error
		if x, err = strconv.ParseFloat(v.String(), 64); err != nil {
			on, err := strconv.ParseBool(v.String())
			return props.Of(on).Float(), err == nil
		}
	}
	return x, !math.IsNaN(x) && !math.IsInf(x, 0)
}

// readState reads the replies to m.reads.
func (m *model) readState() error {
	frame, err := m.value(frameProperty)
	switch want := float64(m.frame); {
	case err != nil:
		return err
	case printsAs(want, frame):
	case frame > want:
		return faultf(`JSBSim is at frame %.0f and not %d, so it runs by itself: `+
			`its <input> needs action="BLOCKING_INPUT"`, frame, m.frame)
	default:
		return faultf("JSBSim is at frame %.0f and not %d: something held or reset it, or it runs with --realtime",
			frame, m.frame)
	}
	for i, name := range m.get {
		x, err := m.value(name)
		if err != nil {
			return err
		}
		m.outputs[i] = props.Of(x)
	}
	for _, part := range m.fine {
		fine, err := m.value(part.name)
		if err != nil {
			return err
		}
		m.outputs[part.output] = props.Of(refine(m.outputs[part.output].Float(), fine, part.scale))
	}
	return nil
}

// finish holds JSBSim, and leaves its last state in outputs.
func (m *model) finish() error {
	if err := m.send(append([]byte("hold\n"), m.reads...)); err != nil {
		return err
	}
	if err := m.expect("hold", "Holding"); err != nil {
		return err
	}
	m.running = false
	return m.readState()
}

// abort holds a JSBSim that may have any number of replies under way, and
// reports whether it said so in time.
func (m *model) abort(patience time.Duration) (held bool) {
	if !m.running {
		return true
	}
	defer m.conn.SetDeadline(time.Time{}) //nolint:errcheck // The next read reports a closed socket.
	if m.conn.SetDeadline(time.Now().Add(patience)) != nil || m.send([]byte("hold\n")) != nil {
		return false
	}
	for m.running {
		text, err := m.reply()
		if err != nil {
			return false
		}
		m.running = !bytes.HasPrefix(text, []byte("Holding"))
	}
	return true
}

// probe notices a JSBSim that has ended while nothing was asked of it.
func (m *model) probe() error {
	if err := m.conn.SetReadDeadline(time.Now().Add(100 * time.Microsecond)); err != nil {
		return err
	}
	if err := m.fill(); !errors.Is(err, os.ErrDeadlineExceeded) && err != nil {
		return err
	}
	return m.conn.SetReadDeadline(time.Time{})
}
