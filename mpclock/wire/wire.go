// Package wire reads and writes the position packets of FlightGear's
// multiplayer protocol. It does no I/O.
package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/fgtime/fgtime/mpclock"
)

// The longest texts that a packet carries, in bytes.
const (
	MaxCallsign = 7
	MaxModel    = 95
)

const (
	magic      = "FGFS"
	version    = 0x00010001
	positionID = 7
	rangeNM    = 100 // How far around us a server should relay aircraft from.

	headerSize = 32
	stateStart = headerSize + MaxModel + 1
	fixedSize  = 232
	maxSize    = 1200

	// The mark of protocol version 2, then two properties: protocol-version 2 and mp-clock-mode 1.
	trailer = "\x1f\xac\xe0\x02" + "\x00\x0a\x00\x02" + "\x2e\xd6\x00\x01"
)

// ErrOtherMessage is the error for a valid packet that is not a position.
var ErrOtherMessage = errors.New("not a position message")

// A Packet says where an aircraft was at one time. Body axes point forward, right and down.
type Packet struct {
	// Callsign and Model, a path in FlightGear's data, are whatever bytes the sender chose.
	Callsign, Model string
	// Time is the sender's multiplayer clock.
	Time mpclock.Time
	// Interval is the seconds between the sender's packets. FlightGear calls it lag.
	Interval float64
	// Position is in metres on the earth-centred axes of WGS84.
	Position [3]float64
	// Orientation turns body axes into earth-centred ones: an axis times an angle in radians.
	Orientation [3]float64
	// Velocity is in metres per second along the body axes.
	Velocity [3]float64
	// Spin is in radians per second about the body axes.
	Spin [3]float64
}

// Append adds the packet's datagram to b. Texts are cut to fit, and the last
// three vectors are rounded to 32-bit floats.
func (p *Packet) Append(b []byte) []byte {
	be, start := binary.BigEndian, len(b)
	b = append(b, magic...)
	for _, word := range [...]uint32{version, positionID, uint32(fixedSize - 4 + len(trailer)), rangeNM, 0} {
		b = be.AppendUint32(b, word)
	}
	b = padTo(append(b, p.Callsign[:min(len(p.Callsign), MaxCallsign)]...), start+headerSize)
	b = padTo(append(b, p.Model[:min(len(p.Model), MaxModel)]...), start+stateStart)
	for _, v := range [...]float64{float64(p.Time), p.Interval, p.Position[0], p.Position[1], p.Position[2]} {
		b = be.AppendUint64(b, math.Float64bits(v))
	}
	for _, vector := range [...][3]float64{p.Orientation, p.Velocity, p.Spin} {
		for _, v := range vector {
			b = be.AppendUint32(b, math.Float32bits(float32(v)))
		}
	}
	// Two accelerations follow, which FlightGear too leaves at 0.
	return append(padTo(b, start+fixedSize-4), trailer...)
}

var zeros [fixedSize]byte

func padTo(b []byte, size int) []byte { return append(b, zeros[:size-len(b)]...) }

// Parse reads one datagram. Every number in the result is finite. It skips the
// properties after the fixed part, which animate the model.
func Parse(b []byte) (Packet, error) {
	be := binary.BigEndian
	switch {
	case len(b) < headerSize || string(b[:len(magic)]) != magic:
		return Packet{}, errors.New("not a FlightGear multiplayer packet")
	case be.Uint32(b[4:]) != version:
		return Packet{}, fmt.Errorf("unknown protocol version %#08x", be.Uint32(b[4:]))
	case int64(be.Uint32(b[12:])) != int64(len(b)):
		return Packet{}, fmt.Errorf("a packet of %d bytes claims to have %d", len(b), be.Uint32(b[12:]))
	case be.Uint32(b[8:]) != positionID:
		return Packet{}, ErrOtherMessage
	case len(b) < fixedSize || len(b) > maxSize:
		return Packet{}, fmt.Errorf("a position has %d to %d bytes, not %d", fixedSize, maxSize, len(b))
	}

	p := Packet{Callsign: text(b[24:], MaxCallsign), Model: text(b[headerSize:], MaxModel)}
	b = b[stateStart:]
	finite := true
	for _, v := range [...]*float64{(*float64)(&p.Time), &p.Interval, &p.Position[0], &p.Position[1], &p.Position[2]} {
		*v, b = math.Float64frombits(be.Uint64(b)), b[8:]
		finite = finite && math.Abs(*v) <= math.MaxFloat64
	}
	for _, vector := range [...]*[3]float64{&p.Orientation, &p.Velocity, &p.Spin} {
		for i := range vector {
			vector[i], b = float64(math.Float32frombits(be.Uint32(b))), b[4:]
			finite = finite && math.Abs(vector[i]) <= math.MaxFloat64
		}
	}
	if !finite {
		return Packet{}, errors.New("a position holds NaN or an infinity")
	}
	return p, nil
}

func text(b []byte, limit int) string {
	b, _, _ = bytes.Cut(b[:limit], []byte{0})
	return string(b)
}
