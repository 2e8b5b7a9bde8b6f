package lockstep

import (
	"bytes"
	"encoding/hex"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fgtime/fgtime/steadyclock"
)

// The packets in testdata/released.txt were encoded by the released commit, from the values in this file.
// Never write them again with newer code.

const (
	releasedGame  = 0x1122334455667788
	releasedNonce = 0x99aabbccddeeff01
)

var (
	releasedKey      = []byte("sixteen byte key")
	releasedRate, _  = steadyclock.NewRate(60000, 1001)
	releasedSettings = Settings{
		Rules: "rules é", Rate: releasedRate, Players: 8, CommandSize: 2,
		InputDelay: 3, Lead: 200, Timeout: 7 * time.Second,
	}
)

// openReleased checks that packet, once sealed, is the released one of that name, and returns the released one's body.
func openReleased(t *testing.T, name string, key []byte, kind packetKind, packet []byte) *cursor {
	t.Helper()
	text, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	_, line, _ := strings.Cut(string(text), name+" ")
	line, _, _ = strings.Cut(line, "\n")
	released, err := hex.DecodeString(strings.TrimSpace(line))
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(packet, released) {
		t.Errorf("%s is written as\n%x, and was\n%x", name, packet, released)
	}
	gotKind, game, body, ok := newEnvelope(key).open(released)
	if !ok || gotKind != kind || game != releasedGame {
		t.Fatalf("%s opens (%v) as kind %d of game %x", name, ok, gotKind, game)
	}
	return &body
}

func TestReleasedHellos(t *testing.T) {
	for _, c := range []struct {
		name string
		key  []byte
		wish int
	}{
		{"hello-without-key", nil, 0}, {"hello-with-wish", releasedKey, 5},
		{"hello-withdrawn", releasedKey, withdrawing},
	} {
		want := hello{nonce: releasedNonce, seq: 300, wanted: c.wish, sentAt: 107785830559, settings: releasedSettings}
		e := newEnvelope(c.key)
		body := openReleased(t, c.name, c.key, kindHello, e.seal(want.append(e.begin(kindHello, releasedGame))))
		if got := body.hello(Settings{}); got != want || !body.finished() {
			t.Errorf("%s is read as %+v, leaving %+v", c.name, got, body)
		}
	}
}

func TestReleasedWelcomes(t *testing.T) {
	for name, v := range map[string]verdict{
		"welcome-wait": verdictWait, "welcome-start": verdictStart, "welcome-settings": verdictSettings,
		"welcome-full": verdictFull, "welcome-taken": verdictTaken,
	} {
		want := welcome{
			nonce: releasedNonce, seq: 300, sentAt: 107785830559, answeredAt: -42, verdict: v, joined: 6,
			settings: releasedSettings,
		}
		if v == verdictStart {
			want.index, want.start = 4, 107785830600
			want.addrs[1] = netip.MustParseAddrPort("[2001:db8::7]:5029")
			for i := 2; i < MaxPlayers; i++ {
				want.addrs[i] = netip.AddrPortFrom(netip.AddrFrom4([4]byte{192, 0, 2, byte(i)}), uint16(6000+i))
			}
		}
		e := newEnvelope(releasedKey)
		body := openReleased(t, name, releasedKey, kindWelcome, e.seal(want.append(e.begin(kindWelcome, releasedGame))))
		if got := body.welcome(releasedSettings); got != want || !body.finished() {
			t.Errorf("%s is read as %+v, leaving %+v", name, got, body)
		}
	}
}

func TestReleasedTics(t *testing.T) {
	for name, signingOff := range map[string]bool{"tics-playing": false, "tics-farewell": true} {
		want := report{
			seq: 301, signingOff: signingOff, quiet: 0b1001_0000, lost: 0b1000_0000,
			removed: 0b0110_1000, left: 0b0010_0000, settled: 0b0100_1000,
			have: [MaxPlayers]int64{130, 131, 132, 100, 110, 120, 90, 80},
		}
		receiver := newNode(releasedSettings, releasedKey, releasedGame, netip.AddrPort{}, 0)
		receiver.self = 1
		body := openReleased(t, name, releasedKey, kindTics, ticsFromThirdToSecond(want))
		if from, got := receiver.readReport(body); from != 2 || got != want {
			t.Errorf("%s is read as %+v from %d", name, got, from)
		}
		// The sender's own last two entries, and the last one of a player who has left.
		for _, run := range []struct {
			index       int
			first, last int64
		}{{2, 130, 131}, {5, 119, 119}} {
			index, first, entries := receiver.readRun(body)
			const size = 11
			if index != run.index || first != run.first || int64(len(entries)) != (run.last-run.first+1)*size {
				t.Fatalf("%s has a run of player index %d from gametic %d: %x", name, index, first, entries)
			}
			for gametic := first; gametic <= run.last; gametic++ {
				e := entry(entries[(gametic-first)*size:][:size])
				if e.present() != (index == 2) || !bytes.Equal(e.command(), []byte{byte(index), byte(gametic)}) ||
					e.checksum() != releasedNonce+uint64(gametic) {
					t.Errorf("%s has %x for gametic %d", name, e, gametic)
				}
			}
		}
		if !body.finished() {
			t.Errorf("%s leaves %+v", name, body)
		}
	}
}

// ticsFromThirdToSecond returns the packet that player 3 sends to player 2 when its state is that of r.
func ticsFromThirdToSecond(r report) (packet []byte) {
	n := newNode(releasedSettings, releasedKey, releasedGame, netip.AddrPort{}, 0)
	n.self, n.signingOff = 2, r.signingOff
	n.removed, n.left, n.settled = r.removed, r.left, r.settled
	n.seq = r.seq - 2 // Player 1 gets a packet first.
	n.uptime = 1000
	for i := range n.streams {
		for gametic := range r.have[i] {
			e := n.streams[i].grow()
			if i == n.self {
				e[0] = 1
			}
			copy(e.command(), []byte{byte(i), byte(gametic)})
			e.setChecksum(releasedNonce + uint64(gametic))
		}
		n.peers[i].addr, n.peers[i].heardAt, n.peers[i].have = simAddr(i), n.uptime, r.have
	}
	n.peers[4].heardAt -= 60 // A second.
	n.peers[7].heardAt = 0
	n.peers[1].have[2] -= 2
	n.peers[1].have[5]--
	n.send = func(to netip.AddrPort, sent []byte) {
		if to == simAddr(1) {
			packet = bytes.Clone(sent)
		}
	}
	n.sendTics()
	return packet
}
