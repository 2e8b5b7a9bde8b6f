package stepper

import (
	"testing"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/timemanager"
)

// An ownerAt is a partner that has the rows up to a step.
type ownerAt int64

func (ownerAt) Gather(bool) (string, bool)   { return "", true }
func (ownerAt) Offers(string) bool           { return false }
func (ownerAt) Engaged() (sends, reads bool) { return false, true }

func (last ownerAt) Exchange(t signals.Turn) (o signals.Outcome) {
	if t.Step > int64(last) {
		o.Waiting = "the owner"
	}
	return o
}

func TestAReaderThatIsAheadOfTheRigLetsTheRigComeAsFar(t *testing.T) {
	const rig = 10
	b := newBenchWith(t, func(b *bench) { b.stepper.Partner(ownerAt(rig)) })
	reader := timemanager.Position{Steps: int64(b.frames(60))}
	if more := b.frames(10); reader.Steps <= rig || more > 0 {
		t.Fatalf("sim time has come to step %d, and then gone on by %d", reader.Steps, more)
	}
	limit := b.stepper.ceiling(&conductor.Outlook{Advance: timemanager.Advance{Frame: 70, From: reader, To: reader}})
	state := simtime.State{
		At: timemanager.Position{Steps: rig}, Speed: timemanager.RealTime,
		Leases: []simtime.Lease{{Ceiling: limit.Ceiling, Holder: 1, Expires: simtime.Never}},
	}
	if later := state.Advance(1000); later.At != reader || !later.Held() || limit.Waiting != "the owner" {
		t.Errorf("under %+v the rig comes to %+v, and the reader is at %+v", limit, later.At, reader)
	}
}
