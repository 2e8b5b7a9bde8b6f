package group

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/fgtime/fgtime/internal/base/words"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/steadyclock"
	"github.com/fgtime/fgtime/timemanager"
)

const (
	// label starts every gossip packet and stream. It is the protocol's version, and changes
	// with any struct that a message holds.
	label = "fgtime/2"
	// MaxName is the longest name of a member, in bytes.
	MaxName = 64
	// maxDatagram leaves room for memberlist's envelope in 1,400 bytes. A longer message goes by TCP.
	maxDatagram = 1320

	// These keep the usual messages within a datagram.
	reportsInMessage = 6
	writesInMessage  = 3
	maxVerdict       = 16
	maxReason        = 160
	maxLinks         = 256
	maxUsage         = 160

	// Values beyond these are refused, as arithmetic would not survive them.
	farTick  = 1 << 50
	farJump  = 200 * 366 * 24 * time.Hour
	oldest   = 100 * 366 * 24 * time.Hour
	topSpeed = 1000 * timemanager.RealTime
)

// A message is all that members say to each other beyond membership. It travels as CBOR.
type message struct {
	_    struct{} `cbor:",toarray"`
	From Info
	// Age is how long ago the sender's group was founded. It and the rate are zero while the sender is joining.
	Age              time.Duration
	RateNum, RateDen int64
	// Ask wants a message back, with the reports from the Cursor-th on, and perhaps with the timeline.
	Ask, WantsState bool
	Cursor          uint32
	Reports         []report
	News            []simtime.Write
	Digest          *digest
	State           *snapshot
	Summary         *Summary
}

var errMalformed = errors.New("a malformed group message")

// rate is zero if the message has none.
func (m *message) rate() steadyclock.Rate {
	rate, _ := steadyclock.NewRate(m.RateNum, m.RateDen)
	return rate
}

func encode[T Info | *message](v T) []byte {
	b, _ := cbor.Marshal(v) // CBOR has a form for every field.
	return b
}

// decodeInfo reads memberlist's metadata.
func decodeInfo(b []byte) (info Info, err error) {
	if cbor.Unmarshal(b, &info) != nil || !info.admit() {
		return Info{}, errMalformed
	}
	return info, nil
}

func decodeMessage(b []byte) (*message, error) {
	m := new(message)
	if cbor.Unmarshal(b, m) != nil || !m.admit() {
		return nil, errMalformed
	}
	return m, nil
}

// tame keeps text within a size in bytes, and from steering a terminal.
func tame(text string, size int) string {
	text = words.Printable(text)
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-len("...")], "") + "..."
}

func (s Summary) tamed() Summary {
	return Summary{
		Verdict: tame(s.Verdict, maxVerdict), Reason: tame(s.Reason, maxReason),
		Links: tame(s.Links, maxLinks), Usage: tame(s.Usage, maxUsage),
	}
}

// admit tames another member's text, and reports whether its numbers are within the limits.
func (i *Info) admit() bool {
	for _, text := range []*string{&i.Name, &i.Holder, &i.Lost, &i.Failure} {
		*text = tame(*text, MaxName)
	}
	return i.ID != 0 && i.FrameOffset.Abs() <= time.Second && i.Jumped.Abs() <= farJump
}

func (m *message) admit() bool {
	if m.Summary != nil {
		*m.Summary = m.Summary.tamed()
	}
	hz := m.rate().Float()
	ok := m.From.admit() && m.Age >= 0 && m.Age <= oldest && (m.From.Group == 0 || hz >= 1 && hz <= 10_000) &&
		validWrites(m.News) && (m.Digest == nil || validTick(m.Digest.Tick))
	return ok && (m.State == nil || validAnchor(&m.State.Base) && validWrites(m.State.Writes))
}

func validWrites(writes []simtime.Write) bool {
	return len(writes) <= simtime.MaxAnchors && !slices.ContainsFunc(writes, invalidWrite)
}

func invalidWrite(w simtime.Write) bool {
	c := w.Change
	return !validTick(w.ID.Tick) || !validTick(c.Tick) || !validSpeed(c.Speed) || !validSteps(c.Steps) ||
		!validSteps(c.Ceiling.Steps) || !validName(c.Name) || !validRecall(c.Recall)
}

func validRecall(r simtime.Recall) bool {
	return validSteps(r.Left) && validSteps(r.Halt) && validName(r.Obstacle.Model) && validName(r.Fault.Model) &&
		validSteps(r.Obstacle.Step) && validSteps(r.Fault.Step)
}

func validAnchor(a *simtime.Anchor) bool {
	invalidLease := func(l simtime.Lease) bool {
		return !validSteps(l.Steps) || !validTick(l.Expires) || !validName(l.ModelMember) || !validRecall(l.Recall)
	}
	return !invalidWrite(a.Write) && a.Tick == a.ID.Tick && validTick(a.Commanded) && validSteps(a.Run) &&
		validPosition(a.Start) && validPosition(a.At) && validSpeed(a.Speed) && validTick(a.ResumeAt) &&
		validSteps(a.PauseAt) && validSteps(a.Rewinds) && validSteps(a.RewoundTo) &&
		len(a.Leases) <= simtime.MaxLeases && !slices.ContainsFunc(a.Leases, invalidLease)
}

func validName(name string) bool              { return name == tame(name, MaxName) }
func validTick(tick steadyclock.Tick) bool    { return tick >= -farTick && tick <= farTick }
func validSpeed(speed timemanager.Speed) bool { return speed >= 0 && speed <= topSpeed }
func validSteps(steps int64) bool             { return steps >= 0 && steps <= simtime.MaxSteps }

func validPosition(p timemanager.Position) bool {
	return validSteps(p.Steps) && p.Billionths >= 0 && p.Billionths < int64(timemanager.RealTime)
}
