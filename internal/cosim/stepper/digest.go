package stepper

import (
	"math"

	"github.com/fgtime/fgtime/internal/core/simtime"
	"github.com/fgtime/fgtime/props"
)

// A session keeps the digest of every answer until they fill denseBytes, which takes one model over nine hours
// at 120 Hz. From then on it keeps one for each block of answers, until all fill digestBytes.
const (
	blockAnswers = 1024
	denseBytes   = 32 << 20
	digestBytes  = 48 << 20
	// blockBytes is about what a block takes beside its digests.
	blockBytes = 64
)

// A Digest sums up one answer of a model: its inputs in the upper half, and its outputs in the lower. It is never 0.
// Saved logs hold digests, so the way that they are made cannot change.
type Digest uint64

func digestOf(inputs, outputs []props.Value) Digest {
	return Digest(sum(inputs)<<32 | sum(outputs)>>32 | 1<<63)
}

func sum(values []props.Value) (h uint64) {
	for _, v := range values {
		switch v.Type() {
		case props.None:
			h = mix(h, 1<<63+1)
		case props.String, props.Unspecified:
			text := v.String()
			for i := range len(text) {
				h = mix(h, uint64(text[i]))
			}
			h = mix(h, 1<<63+2)
		case props.Float, props.Double:
			h = mix(h, math.Float64bits(v.Float()))
		default:
			h = mix(h, uint64(v.Int()))
		}
	}
	return mix(h, 0)
}

func mix(h, word uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h = (h ^ word + 1) * odd
	return h ^ h>>32
}

// then returns the digest of d's answers and one more.
func (d Digest) then(next Digest) Digest {
	const half = math.MaxUint32
	return Digest(mix(uint64(d>>32), uint64(next>>32))<<32 | mix(uint64(d&half), uint64(next&half))&half | 1<<63)
}

// A Judge compares one model's answers, in order, with those of an earlier run. The zero Judge is ready.
type Judge struct{ otherInputs bool }

// Compare returns how an answer differs from the earlier one, or 0 if its outputs are the same.
func (j *Judge) Compare(now, before Digest) simtime.TroubleKind {
	j.otherInputs = j.otherInputs || now>>32 != before>>32
	switch {
	case uint32(now) == uint32(before):
		return 0
	case j.otherInputs:
		return simtime.OtherInputs
	}
	return simtime.Unrepeatable
}

// A history is what one model has answered since the last reset.
type history struct {
	name   string
	period int64
	// first is the step of its first grant, and initialized says that it began a run with the others.
	first       int64
	initialized bool
	// blocks holds, by number, a digest for each answer of a block, or one for them all. It has 0 for one that is not known.
	blocks map[int64][]Digest

	// The rest is for the present run. block is the one of that number, and sum is of its answers so far.
	Judge
	number int64
	block  []Digest
	sum    Digest
}

func (h *history) restart() { h.Judge, h.number = Judge{}, -1 }

// keep notes the digest of an answer, and returns how it differs from the one that was there.
// used counts the bytes of all histories.
func (h *history) keep(a Answer, used *int) (differs simtime.TroubleKind) {
	n := a.Step / h.period
	if h.number != n/blockAnswers {
		h.enter(n/blockAnswers, used)
	}
	at := n % blockAnswers
	if len(h.block) < blockAnswers {
		h.sum = h.sum.then(a.Digest)
		if at < blockAnswers-1 || h.block == nil {
			return 0
		}
		at, a.Digest = 0, h.sum
	}
	if h.block[at] != 0 {
		differs = h.Compare(a.Digest, h.block[at])
	}
	h.block[at] = a.Digest
	if differs != 0 && len(h.block) == 1 {
		return simtime.Differs
	}
	return differs
}

func (h *history) enter(number int64, used *int) {
	h.number, h.block, h.sum = number, h.blocks[number], 0
	if h.block != nil || *used >= digestBytes {
		return
	}
	size := blockAnswers
	if *used >= denseBytes {
		size = 1
	}
	h.block = make([]Digest, size)
	h.blocks[number] = h.block
	*used += 8*size + blockBytes
}
