package stepper

import (
	"slices"
	"testing"

	"github.com/fgtime/fgtime/internal/core/conductor"
	"github.com/fgtime/fgtime/internal/core/signals"
	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/timemanager"
)

// An ownerAt is a partner that has the rows up to a step.
type ownerAt struct{ step *int64 }

func (ownerAt) Gather(bool) (string, bool)   { return "", true }
func (ownerAt) Shared(string) bool           { return true }
func (ownerAt) Counted() bool                { return true }
func (ownerAt) Offers(string) bool           { return false }
func (ownerAt) Engaged() (sends, reads bool) { return false, true }

func (owner ownerAt) Exchange(t signals.Turn) (o signals.Outcome) {
	if t.Compare(signals.Point{Step: *owner.step, Phase: signals.Final}) > 0 {
		o.Waiting = "the owner"
	}
	return o
}

func TestAReaderThatIsAheadOfTheRigLetsTheRigComeAsFar(t *testing.T) {
	const rig = 10
	b := newBenchWith(t, func(b *bench) { b.stepper.Partner(ownerAt{new(int64(rig))}) })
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

func TestAReaderThatJumpsBackToTheRigStopsWaitingForTheRowsBeyond(t *testing.T) {
	// The reader has the rows up to step 10. Only a jump to before that starts its run again.
	for to, want := range map[int64][]int64{10: {9, 10, 11, 12}, 8: {9, 10, 8, 9, 10, 11, 12}} {
		made, rows := int64(10), []int64(nil)
		b := newBenchWith(t, func(b *bench) {
			b.stepper.Partner(ownerAt{&made})
			b.stepper.Tap(Tap{Row: func(m Moment) bool {
				rows = append(rows, m.Step)
				return true
			}})
		})
		b.frames(60)
		at := timemanager.Position{Steps: to}
		jump := &conductor.Outlook{Advance: timemanager.Advance{Frame: 60, From: at, To: at, Jump: true}}
		if limit := b.stepper.ceiling(jump); limit.Holding {
			t.Errorf("after a jump to step %d the reader holds the rig for %s", to, limit.Waiting)
		}
		made = 100
		b.stepper.frame(&timemanager.Frame{SimSteps: int(12 - to)})
		if !slices.Equal(rows[9:], want) {
			t.Errorf("after a jump to step %d the rows are %v", to, rows)
		}
	}
}
