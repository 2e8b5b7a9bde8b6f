package main

import (
	"fmt"
	"math"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/fgtime/fgtime/internal/cosim/fmu/wire"
)

const (
	// maxRounds limits the updates of one event, and maxPieces the events of one step.
	maxRounds = 10_000
	maxPieces = 1_000_000
	// sameTime is how close two times are, in seconds, that differ only by rounding.
	sameTime = 1e-9
)

// These are values of fmi3IntervalQualifier.
const (
	intervalUnknown = iota
	intervalUnchanged
	intervalChanged
)

var never = math.Inf(1)

// events steps an FMU of FMI 3 in event mode. It cuts a step at each time that the FMU or a clock asks for,
// handles the event there, and goes on. So fgtime sees whole steps only.
type events struct {
	*fmi3
	clocks []*clock
	// now is the FMU's time, and next is that of the time event which it has announced.
	now, next float64
	ended     bool
}

// A clock is one that the importer must make tick. It ticks at from + ticks*Interval.
type clock struct {
	wire.Clock
	from  float64
	ticks int64
}

func (c *clock) due() float64 { return c.from + float64(c.ticks)*c.Interval }

// periodic reports whether the clock's first tick is at the start, after its shift.
func (c *clock) periodic() bool { return c.Timing != "changing" && c.Timing != "countdown" }

func newEvents(f *fmi3) *events {
	e := &events{fmi3: f, next: never}
	for _, c := range f.setup.Clocks {
		if c.Timed {
			e.clocks = append(e.clocks, &clock{Clock: c, from: never})
		}
	}
	return e
}

// begin ends the initialization, which leaves the FMU in event mode.
func (e *events) begin() error {
	for _, c := range e.clocks {
		if err := e.startClock(c); err != nil {
			return err
		}
	}
	if err := e.call("fmi3ExitInitializationMode"); err != nil {
		return err
	}
	return e.handle()
}

func (e *events) startClock(c *clock) error {
	if c.Timing == "countdown" {
		return nil
	}
	if c.Timing != "constant" || c.Interval == 0 {
		if err := e.askInterval(c); err != nil {
			return err
		}
	}
	if !c.periodic() {
		return nil
	}
	if c.Timing != "constant" {
		if err := e.callOnClock("fmi3GetShiftDecimal", c, unsafe.Pointer(&c.Shift), nil); err != nil {
			return err
		}
	}
	if !(c.Interval > 0) {
		return fmt.Errorf("its periodic clock %d has no interval", c.Ref)
	}
	c.from, c.ticks = e.now+c.Shift, 0
	return nil
}

// askInterval plans a clock's next tick, if the FMU has a new interval for it.
func (e *events) askInterval(c *clock) error {
	var interval float64
	var qualifier int32
	err := e.callOnClock("fmi3GetIntervalDecimal", c, unsafe.Pointer(&interval), unsafe.Pointer(&qualifier))
	if qualifier == intervalChanged {
		c.Interval, c.from, c.ticks = interval, e.now, 1
	}
	return err
}

func (e *events) callOnClock(name string, c *clock, first, second unsafe.Pointer) error {
	function, err := e.find(name)
	if err != nil {
		return err
	}
	status, _, _ := purego.SyscallN(function, e.instance,
		uintptr(unsafe.Pointer(&c.Ref)), 1, uintptr(first), uintptr(second))
	return check(name, wire.FMIStatus(status))
}

// around makes an event of what set does.
func (e *events) around(set func() error) error {
	if e.ended {
		return nil
	}
	return inOrder(func() error { return e.call("fmi3EnterEventMode") }, set, e.handle)
}

// handle takes an FMU from event mode back to step mode, unless it asks to end.
func (e *events) handle() error {
	for range maxRounds {
		again, err := e.update()
		if err != nil || e.ended {
			return err
		}
		if !again {
			return e.call("fmi3EnterStepMode")
		}
	}
	return fmt.Errorf("its event at %v s has not settled after %d updates", e.now, maxRounds)
}

// update makes the clocks tick that are due, and has the FMU update its states. It reports whether more is due now.
func (e *events) update() (again bool, err error) {
	ticked, err := e.tick()
	if err != nil {
		return false, err
	}
	// FMI has the intervals read before the update, which ends the ticks.
	for _, c := range e.clocks {
		if c.Timing == "countdown" || ticked[c] && (c.Timing == "changing" || c.Timing == "tunable") {
			if err := e.askInterval(c); err != nil {
				return false, err
			}
		}
		again = again || c.due() <= e.now+sameTime
	}
	function, err := e.find("fmi3UpdateDiscreteStates")
	if err != nil {
		return false, err
	}
	var unsettled, unused, hasNext bool
	status, _, _ := purego.SyscallN(function, e.instance, uintptr(unsafe.Pointer(&unsettled)),
		uintptr(unsafe.Pointer(&e.ended)), uintptr(unsafe.Pointer(&unused)), uintptr(unsafe.Pointer(&unused)),
		uintptr(unsafe.Pointer(&hasNext)), uintptr(unsafe.Pointer(&e.next)))
	if !hasNext {
		e.next = never
	}
	return again || unsettled, check("fmi3UpdateDiscreteStates", wire.FMIStatus(status))
}

func (e *events) tick() (ticked map[*clock]bool, err error) {
	ticked = map[*clock]bool{}
	for _, c := range e.clocks {
		if c.due() > e.now+sameTime {
			continue
		}
		if err := e.callOnClock("fmi3SetClock", c, unsafe.Pointer(new(true)), nil); err != nil {
			return nil, err
		}
		ticked[c] = true
		c.ticks++
		if c.Timing == "countdown" {
			c.from = never
		}
	}
	return ticked, nil
}

// due returns the time of the next event that is known beforehand.
func (e *events) due() float64 {
	due := e.next
	for _, c := range e.clocks {
		due = min(due, c.due())
	}
	return due
}

func (e *events) step(time, dt float64) (ended bool, err error) {
	e.now = time
	end := time + dt
	for range maxPieces {
		if e.ended || e.now >= end-sameTime {
			return e.ended, nil
		}
		if err := e.piece(dt, end); err != nil {
			return false, err
		}
		dt = end - e.now
	}
	return false, fmt.Errorf("it has over %d events in one step", maxPieces)
}

// piece steps by dt, or up to an event before the end, and handles any event at which it arrives.
func (e *events) piece(dt, end float64) (err error) {
	due := e.due()
	if e.setup.VariableStep && due > e.now+sameTime && due < end-sameTime {
		dt = due - e.now
	}
	e.ended, err = e.advance(e.now, dt)
	if err != nil {
		return err
	}
	e.now += dt
	if e.early {
		e.now = e.reached
	}
	if e.event || due <= e.now+sameTime {
		return e.around(func() error { return nil })
	}
	return nil
}
