// Package wire is the protocol between fgtime and fgtime-fmu, the helper that loads one FMU.
//
// fgtime writes a [Setup] to one pipe, and the helper a greeting to another. From then on they use a [Mailbox].
// fgtime sends each [Request]. The greeting and each reply are a [Status], and then values or an error's text.
// Every message has a 32-bit length in front. Both ends are on one machine, so numbers are laid out as the FMU
// has them. The helper's log goes to its standard error.
package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// Protocol changes whenever a message does, since the two programs may be of different releases.
const Protocol = 3

// maxMessage is more than the values of any FMU that fits in a property tree.
const maxMessage = 256 << 20

var order = binary.NativeEndian

// ErrMalformed is for a message that does not have the layout of its kind.
var ErrMalformed = errors.New("a malformed message")

// A Setup is the first message, in JSON. Its reply, with no values, comes once the FMU is instantiated.
type Setup struct {
	Protocol int
	// FMI is the major version: 2 or 3.
	FMI int
	// Folder is where the FMU is unpacked, and Library is the file to load.
	Folder, Library string
	Name, Token     string
	// Tolerance is 0 if the FMU names none.
	Tolerance float64
	// Verbose turns on all of the FMU's logging, and not only that of failures.
	Verbose       bool
	LogCategories []string
	// VariableStep says that a call may step by any size. EventMode says that the FMU has FMI 3's event mode.
	VariableStep, EventMode bool
	Clocks                  []Clock
	// Calls is the number of equal calls that make up a step.
	Calls int
	// Variables are in the order of a reply's values. The reply to Begin has them all, and the reply to a
	// request's last step has the first Changing. The reply to any other step has only the first Watched.
	Variables         []Variable
	Watched, Changing int
}

// A Variable is a scalar or a whole array.
type Variable struct {
	Name string
	Ref  uint32
	Kind Kind
	// Size is the number of values.
	Size int
	// Phase says when the start value is set.
	Phase Phase
	// Discrete says that a new value is an event for the FMU.
	Discrete bool
}

// A Clock is one of FMI 3's.
type Clock struct {
	Ref uint32
	// Timed says that the importer must make it tick, at times that follow from Timing.
	Timed bool
	// Timing is the description's intervalVariability.
	Timing string
	// Interval and Shift are in seconds, and 0 if the description has none.
	Interval, Shift float64
}

// A Phase is a state of an FMU before its first step.
type Phase uint8

// Structural parameters are set while Configuring, inputs while Initializing, and the rest once Instantiated.
const (
	Instantiated Phase = iota
	Configuring
	Initializing
)

// An Op is what a request asks for.
type Op uint8

const (
	// Start takes the FMU into initialization mode, and has a reply with no values.
	// Times holds the start time, and then the stop time if that is known.
	// The inputs among Picks are set before that mode as well as in it.
	Start Op = iota
	// Settle replies with the variables of Picks, while the FMU stays in that mode.
	Settle
	// Begin ends the initialization.
	Begin
	// Step takes a step from each of Times, with a reply for each, up to the first that is not [OK].
	Step
	// End terminates the FMU. The helper exits in place of a reply.
	End
)

// A Status is the first byte of a reply.
type Status uint8

const (
	// OK comes with values.
	OK Status = iota
	// Ended comes with the values of a last step, and says that the FMU asks to end the simulation.
	Ended
	// Failed comes with text. The helper then exits.
	Failed
)

// A Request sets some variables, and then does its Op.
type Request struct {
	Op    Op
	Dt    float64
	Times []float64
	// Frame is the instant of the frame that granted a step, in nanoseconds. With 0 the helper does not poll.
	Frame int64
	// Picks are indexes into [Setup.Variables].
	Picks []int
	Sets  []Set
}

// A Set gives a variable its values.
type Set struct {
	// Variable is an index into [Setup.Variables].
	Variable int
	// Values are written by [Kind.Append].
	Values []byte
}

// Append adds the request to buf.
func (r *Request) Append(buf []byte) []byte {
	buf = append(buf, byte(r.Op))
	buf = order.AppendUint64(buf, math.Float64bits(r.Dt))
	buf = order.AppendUint32(buf, uint32(len(r.Times)))
	buf = order.AppendUint32(buf, uint32(len(r.Picks)))
	buf = order.AppendUint64(buf, uint64(r.Frame))
	for _, t := range r.Times {
		buf = order.AppendUint64(buf, math.Float64bits(t))
	}
	for _, variable := range r.Picks {
		buf = order.AppendUint32(buf, uint32(variable))
	}
	for _, set := range r.Sets {
		buf = order.AppendUint32(buf, uint32(set.Variable))
		buf = AppendText(buf, set.Values)
	}
	return buf
}

// Parse fills the request from a message. Its Sets then point into that message.
func (r *Request) Parse(message []byte) error {
	const head = 1 + 8 + 4 + 4 + 8
	if len(message) < head {
		return ErrMalformed
	}
	r.Op, r.Dt = Op(message[0]), math.Float64frombits(order.Uint64(message[1:]))
	r.Frame = int64(order.Uint64(message[17:]))
	r.Times, r.Picks, r.Sets = r.Times[:0], r.Picks[:0], r.Sets[:0]
	rest := message[head:]
	for range order.Uint32(message[9:]) {
		if len(rest) < 8 {
			return ErrMalformed
		}
		r.Times = append(r.Times, math.Float64frombits(order.Uint64(rest)))
		rest = rest[8:]
	}
	for range order.Uint32(message[13:]) {
		if len(rest) < 4 {
			return ErrMalformed
		}
		r.Picks = append(r.Picks, int(order.Uint32(rest)))
		rest = rest[4:]
	}
	for len(rest) > 0 {
		if len(rest) < 4 {
			return ErrMalformed
		}
		values, after, err := CutText(rest[4:])
		if err != nil {
			return err
		}
		r.Sets = append(r.Sets, Set{Variable: int(order.Uint32(rest)), Values: values})
		rest = after
	}
	return nil
}

// AppendText adds text to buf, after its length.
func AppendText(buf, text []byte) []byte {
	return append(order.AppendUint32(buf, uint32(len(text))), text...)
}

// CutText undoes [AppendText].
func CutText(buf []byte) (text, rest []byte, err error) {
	if len(buf) < 4 || int64(order.Uint32(buf)) > int64(len(buf)-4) {
		return nil, nil, ErrMalformed
	}
	end := 4 + int(order.Uint32(buf))
	return buf[4:end], buf[end:], nil
}

var errTooLong = fmt.Errorf("a message is over the limit of %d bytes", maxMessage)

// Send writes a message to a pipe.
func Send(pipe io.Writer, message []byte) error {
	_, err := pipe.Write(AppendText(nil, message))
	return err
}

// Receive reads a message from a pipe, and nothing beyond it.
func Receive(pipe io.Reader) ([]byte, error) {
	var size uint32
	if err := binary.Read(pipe, order, &size); err != nil {
		return nil, err
	}
	if size > maxMessage {
		return nil, errTooLong
	}
	message := make([]byte, size)
	_, err := io.ReadFull(pipe, message)
	return message, err
}
