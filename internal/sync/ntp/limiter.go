package ntp

import (
	"hash/maphash"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/fgtime/fgtime/steadyclock"
)

const (
	// maxReplies a second is the limit for all clients together.
	maxReplies = 10_000
	// Clients share this many token buckets, so that memory is fixed however many there are.
	bucketCount = 4096
)

type decision uint8

const (
	served decision = iota
	warned          // answered with kiss-of-death RATE
	ignored
)

// A Limiter limits a server's replies by client address.
type Limiter struct {
	perSecond int
	seed      maphash.Seed
	all       *rate.Limiter
	clients   [bucketCount]*bucket
	refused   atomic.Int64
}

type bucket struct{ replies, warnings *rate.Limiter }

// NewLimiter allows each address that many requests a second, and twice as many in
// a burst. Beyond that it gets one warning a second and otherwise no reply.
func NewLimiter(perSecond int) *Limiter {
	return &Limiter{perSecond: perSecond, seed: maphash.MakeSeed(), all: rate.NewLimiter(maxReplies, maxReplies)}
}

// Refused returns how many requests were over the limit. Any goroutine may call it.
func (l *Limiter) Refused() int64 { return l.refused.Load() }

func (l *Limiter) take(from netip.Addr, mono steadyclock.Mono) decision {
	if l == nil {
		return served
	}
	slot := &l.clients[maphash.Comparable(l.seed, from.Unmap())%bucketCount]
	if *slot == nil {
		*slot = &bucket{rate.NewLimiter(rate.Limit(l.perSecond), 2*l.perSecond), rate.NewLimiter(1, 1)}
	}
	now, result := time.Unix(0, int64(mono)), ignored
	switch c := *slot; {
	case c.replies.AllowN(now, 1):
		result = served
	case c.warnings.AllowN(now, 1):
		result = warned
	}
	if result != ignored && !l.all.AllowN(now, 1) {
		result = ignored
	}
	if result != served {
		l.refused.Add(1)
	}
	return result
}
