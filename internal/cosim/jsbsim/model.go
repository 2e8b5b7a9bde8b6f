package jsbsim

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/fgtime/fgtime/props"
	"github.com/fgtime/fgtime/steadyclock"
)

const (
	frameProperty = "simulation/frame"
	pauseProperty = "simulation/pause"
	// startFrames is well over the two frames that JSBSim runs while it listens, before --suspend holds it.
	startFrames = 10
	// exactBelow is where JSBSim starts to round the frame number that it prints.
	exactBelow = 1_000_000
)

// A model is one JSBSim process with blocking input.
//
// It reads in the middle of a frame, with time and position already new. Each
// write lets it finish that frame and begin the next, unless the write holds it.
// So a step sets the inputs, reads the state that the step starts from, and
// leaves JSBSim one step on; the closing hold reads the last state and costs no step.
type model struct {
	*console
	set, get []string // JSBSim's names
	reads    []byte   // the gets that end every write
	fine     []int    // the indexes in get of the outputs whose fine parts follow in reads
	coarse   []string // the outputs that lack a fine part
	write    []byte
	outputs  []props.Value
	frame    int64 // where JSBSim stands
	running  bool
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

// meet holds JSBSim and checks its step and the mapped names. It reports whether
// JSBSim was held already.
func (m *model) meet(rate steadyclock.Rate) (wasHeld bool, err error) {
	if err := m.expect("the connection", "Connected to JSBSim"); err != nil {
		return false, err
	}
	if wasHeld, err = m.awaitSuspend(); err != nil {
		return false, err
	}
	if err := m.send([]byte("hold\nget simulation/dt\nget " + frameProperty + "\n")); err != nil {
		return false, err
	}
	var dt, frame float64
	err = m.expect("hold", "Holding")
	if err == nil {
		dt, err = m.value("simulation/dt")
	}
	if err == nil {
		frame, err = m.value(frameProperty)
	}
	if err != nil {
		return false, err
	}
	if !printsAs(rate.Seconds(1), dt) {
		return false, faultf("JSBSim's dt is %g s (%.5g Hz), but ours is %.6g s (%v Hz): "+
			"start it with --simulation-rate=%v, or change --model-hz",
			dt, 1/dt, rate.Seconds(1), rate, rate.Float())
	}
	m.frame = int64(frame)
	if frame >= exactBelow {
		if err := m.zeroFrame(); err != nil {
			return false, err
		}
	}
	if err := m.findFineParts(); err != nil {
		return false, err
	}
	return wasHeld, m.checkNames()
}

// awaitSuspend lets a JSBSim that is still starting finish its own frames, and reports whether it is then held.
// A hold in the middle of one of those would skip half of it, and the trajectory would depend on when we connected.
func (m *model) awaitSuspend() (held bool, err error) {
	for range startFrames {
		if err := m.send(appendGets(nil, pauseProperty)); err != nil {
			return false, err
		}
		if paused, err := m.value(pauseProperty); err != nil || paused != 0 {
			return err == nil, err
		}
	}
	return false, nil
}

// zeroFrame gives the count an exact start.
func (m *model) zeroFrame() error {
	m.frame = 0
	if err := m.send([]byte("set " + frameProperty + " 0\n")); err != nil {
		return err
	}
	return m.expect("set "+frameProperty, "set successful")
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

// step leaves the state from before the step in outputs. It returns how many
// inputs it left out because they are not finite numbers.
func (m *model) step(inputs []props.Value) (refused int64, err error) {
	w, sets := m.write[:0], 0
	for i, v := range inputs {
		if v.Type() == props.None {
			continue // JSBSim keeps its own value until the tree has one.
		}
		x, ok := number(v)
		if !ok {
			refused++
			continue
		}
		w = append(append(append(w, "set "...), m.set[i]...), ' ')
		w = append(strconv.AppendFloat(w, x, 'g', -1, 64), '\n')
		sets++
	}
	resume := !m.running
	if resume {
		w = append(w, "resume\n"...)
	}
	w = append(w, m.reads...)
	m.write, m.running = w, true
	err = m.send(m.write)
	for ; sets > 0 && err == nil; sets-- {
		err = m.expect("a set", "set successful")
	}
	if resume && err == nil {
		err = m.expect("resume", "Resuming")
	}
	if err == nil {
		err = m.readState()
	}
	if err == nil {
		m.frame++
	}
	return refused, err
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
	for _, i := range m.fine {
		fine, err := m.value(finePrefix + m.get[i])
		if err != nil {
			return err
		}
		m.outputs[i] = props.Of(refine(m.outputs[i].Float(), fine, fineScales[m.get[i]]))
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
