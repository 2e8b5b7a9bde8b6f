package lockstep

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
)

const (
	wireMagic   = "FGLS"
	wireVersion = 1
	headerSize  = len(wireMagic) + 1 + 1 + 8
	tagSize     = 16
	// maxPacket fits the smallest IPv6 path, so that no packet is fragmented.
	maxPacket = 1200
)

type packetKind byte

const (
	kindHello packetKind = 1 + iota
	kindWelcome
	kindTics
)

// An envelope frames and signs packets. Without a key the tag is a checksum.
type envelope struct {
	mac hash.Hash
	out [maxPacket]byte
	sum [sha256.Size]byte
}

func newEnvelope(key []byte) *envelope { return &envelope{mac: hmac.New(sha256.New, key)} }

// begin starts a packet in a buffer that the next call reuses.
func (e *envelope) begin(kind packetKind, game uint64) []byte {
	b := append(e.out[:0], wireMagic...)
	return binary.BigEndian.AppendUint64(append(b, wireVersion, byte(kind)), game)
}

func (e *envelope) seal(packet []byte) []byte { return append(packet, e.tag(packet)...) }

// open fails for a packet of another protocol, version or key, and for a damaged one.
func (e *envelope) open(packet []byte) (kind packetKind, game uint64, body cursor, ok bool) {
	signed := len(packet) - tagSize
	if signed < headerSize || len(packet) > maxPacket {
		return 0, 0, body, false
	}
	body.rest = packet[:signed]
	if string(body.take(len(wireMagic))) != wireMagic || body.byte() != wireVersion ||
		!hmac.Equal(packet[signed:], e.tag(packet[:signed])) {
		return 0, 0, body, false
	}
	kind = packetKind(body.byte())
	game = body.uint64()
	return kind, game, body, true
}

func (e *envelope) tag(signed []byte) []byte {
	e.mac.Reset()
	e.mac.Write(signed)
	return e.mac.Sum(e.sum[:0])[:tagSize]
}
