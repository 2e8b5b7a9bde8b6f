package ntp

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
)

// A sealed packet ends with one NTP extension field, of a type from the
// experimental range, that holds an HMAC-SHA-256 of the header.
const (
	sealType = 0xf4a1
	sealSize = 4 + sha256.Size
)

// A Seal authenticates the time packets of one member of a group. A reply echoes
// the request's random stamp, so an old one cannot be played again.
type Seal struct{ key [sha256.Size]byte }

// NewSeal returns the seal of a member. It differs for each, even without a
// secret, so that a new process on an old member's port is not taken for it.
func NewSeal(secret []byte, member uint64) Seal {
	mac := hmac.New(sha256.New, secret)
	mac.Write(binary.BigEndian.AppendUint64(nil, member))
	return Seal{[sha256.Size]byte(mac.Sum(nil))}
}

func (s Seal) append(packet, header []byte) []byte {
	mac := hmac.New(sha256.New, s.key[:])
	mac.Write(header)
	return mac.Sum(binary.BigEndian.AppendUint32(packet, sealType<<16|sealSize))
}

func (s Seal) verify(packet []byte) bool {
	return len(packet) == headerSize+sealSize && hmac.Equal(packet[headerSize:], s.append(nil, packet[:headerSize]))
}
