package lockstep

import (
	"encoding/binary"
	"net/netip"

	"github.com/fgtime/fgtime/steadyclock"
)

// A hello asks the host for a place. A guest repeats it until the game starts.
type hello struct {
	nonce uint64
	seq   int64
	// wanted is the player number wanted, 0 for any, or withdrawing.
	wanted   int
	sentAt   steadyclock.Tick
	settings Settings
}

// withdrawing, in place of a player number, cancels a guest's request to join.
const withdrawing = 255

func (h *hello) append(b []byte) []byte {
	b = binary.AppendUvarint(binary.BigEndian.AppendUint64(b, h.nonce), uint64(h.seq))
	b = binary.AppendVarint(append(b, byte(h.wanted)), int64(h.sentAt))
	return h.settings.append(b)
}

func (c *cursor) hello(like Settings) hello {
	h := hello{nonce: c.uint64(), seq: c.count(), wanted: int(c.byte()), sentAt: steadyclock.Tick(c.signed())}
	h.settings = c.settings(like)
	if h.wanted != withdrawing && h.wanted > h.settings.Players {
		c.bad = true
	}
	return h
}

type verdict byte

const (
	verdictWait verdict = iota
	verdictStart
	verdictSettings
	verdictFull
	verdictTaken
)

// A welcome answers one hello, whose nonce, seq and sentAt it repeats.
type welcome struct {
	nonce              uint64
	seq                int64
	sentAt, answeredAt steadyclock.Tick
	verdict            verdict
	joined             int
	settings           Settings
	// The rest comes with verdictStart only. The host's own address is left out.
	index int
	start steadyclock.Tick
	addrs [MaxPlayers]netip.AddrPort
}

func (w *welcome) append(b []byte) []byte {
	b = binary.AppendUvarint(binary.BigEndian.AppendUint64(b, w.nonce), uint64(w.seq))
	b = binary.AppendVarint(binary.AppendVarint(b, int64(w.sentAt)), int64(w.answeredAt))
	b = w.settings.append(append(b, byte(w.verdict), byte(w.joined)))
	if w.verdict == verdictStart {
		b = binary.AppendVarint(append(b, byte(w.index)), int64(w.start))
		for _, addr := range w.addrs[1:w.settings.Players] {
			ip := addr.Addr().As16()
			b = binary.BigEndian.AppendUint16(append(b, ip[:]...), addr.Port())
		}
	}
	return b
}

func (c *cursor) welcome(like Settings) welcome {
	w := welcome{
		nonce: c.uint64(), seq: c.count(),
		sentAt: steadyclock.Tick(c.signed()), answeredAt: steadyclock.Tick(c.signed()),
		verdict: verdict(c.byte()), joined: int(c.byte()),
	}
	w.settings = c.settings(like)
	c.bad = c.bad || w.verdict > verdictTaken
	if c.bad || w.verdict != verdictStart {
		return w
	}
	w.index, w.start = int(c.byte()), steadyclock.Tick(c.signed())
	for index := 1; index < w.settings.Players; index++ {
		if b := c.take(16 + 2); b != nil {
			w.addrs[index] = netip.AddrPortFrom(netip.AddrFrom16([16]byte(b)).Unmap(), binary.BigEndian.Uint16(b[16:]))
		}
	}
	c.bad = c.bad || w.index < 1 || w.index >= w.settings.Players || w.settings != like
	return w
}
