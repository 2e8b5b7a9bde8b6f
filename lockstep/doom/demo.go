package doom

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// Demo versions with a meaning of their own. The others that are supported are 104 to 110,
// for Doom 1.4 to Linux Doom 1.10.
const (
	// VersionOld is the 7-byte header of Doom up to 1.2, which holds no version.
	VersionOld = 0
	// Version19 is what Doom 1.9 writes and every port plays.
	Version19 = 109
	// VersionLongTics stores turns in full.
	VersionLongTics = 111
)

// MaxPlayers is the most players that a demo can hold.
const MaxPlayers = 4

const (
	endMarker    = 0x80
	maxOldSkill  = 4
	firstVersion = 104
)

// A Demo is a .lmp file: the start of a game, and every command after it.
//
// The header's bytes are kept as they are, since real files hold flags other than 1.
// A flag is set unless it is 0. [VersionOld] has only Skill, Episode, Map and Present.
type Demo struct {
	Version byte
	// Skill and Viewer count from 0, Episode and Map from 1.
	Skill, Episode, Map                   byte
	Deathmatch, Respawn, Fast, NoMonsters byte
	Viewer                                byte
	// Present flags the players who are in the game.
	Present [MaxPlayers]byte

	// Commands holds, tic after tic, one command for each player present. A demo stores
	// neither Chat nor Consistency.
	Commands []Command
	// Partial is what the file holds of a tic that it does not complete.
	Partial []byte
	// CutOff says that the file has no end marker.
	CutOff bool
	// Footer is whatever follows the end marker. Some ports put a small WAD there.
	Footer []byte
}

// Players returns how many players are present.
func (d *Demo) Players() (n int) {
	for _, flag := range d.Present {
		if flag != 0 {
			n++
		}
	}
	return n
}

// Tics returns how many complete tics the demo has, which is what Doom's -timedemo reports.
func (d *Demo) Tics() int { return len(d.Commands) / max(1, d.Players()) }

// Tic returns the commands of tic n, for the players present in ascending order.
func (d *Demo) Tic(n int) []Command { return d.Commands[n*d.Players() : (n+1)*d.Players()] }

// header lists the header's fields in the order of the file.
func (d *Demo) header() []*byte {
	fields := []*byte{&d.Skill, &d.Episode, &d.Map}
	if d.Version != VersionOld {
		fields = slices.Concat([]*byte{&d.Version}, fields,
			[]*byte{&d.Deathmatch, &d.Respawn, &d.Fast, &d.NoMonsters, &d.Viewer})
	}
	return append(fields, &d.Present[0], &d.Present[1], &d.Present[2], &d.Present[3])
}

func (d *Demo) commandSize() int {
	if d.Version == VersionLongTics {
		return 5
	}
	return 4
}

func checkVersion(version byte) error {
	family := ""
	switch {
	case version == VersionOld || version >= firstVersion && version <= VersionLongTics:
		return nil
	case version >= 200 && version <= 214:
		family = " (Boom, MBF or PrBoom)"
	case version == 221:
		family = " (MBF21)"
	case version == 255:
		family = " (a port's extended header)"
	}
	return fmt.Errorf("demo version %d%s is not supported; the supported ones are the 7-byte header and 104 to 111",
		version, family)
}

// ParseDemo reads a demo. A file that is cut off after its header is no error: its
// complete tics are returned, with CutOff set.
func ParseDemo(data []byte) (*Demo, error) {
	if len(data) == 0 {
		return nil, errors.New("the demo is empty")
	}
	d := new(Demo)
	if data[0] > maxOldSkill {
		d.Version = data[0]
	}
	if err := checkVersion(d.Version); err != nil {
		return nil, err
	}
	header := d.header()
	if len(data) < len(header) {
		return nil, fmt.Errorf("the demo ends after %d of its header's %d bytes", len(data), len(header))
	}
	for i, field := range header {
		*field = data[i]
	}
	if d.Players() == 0 {
		return nil, errors.New("the demo's header has no player")
	}
	body, size := data[len(header):], d.commandSize()
	end := 0
	for end < len(body) && body[end] != endMarker {
		end += size
	}
	d.CutOff = end >= len(body)
	if !d.CutOff {
		body, d.Footer = body[:end], append(d.Footer, body[end+1:]...)
	}
	whole := len(body) - len(body)%(size*d.Players())
	d.Partial = append(d.Partial, body[whole:]...)
	d.Commands = slices.Grow(d.Commands, whole/size)
	for b := range slices.Chunk(body[:whole], size) {
		c := Command{Forward: int8(b[0]), Side: int8(b[1]), Turn: int16(b[2]) << 8, Buttons: Buttons(b[size-1])}
		if d.Version == VersionLongTics {
			c.Turn = int16(binary.LittleEndian.Uint16(b[2:]))
		}
		d.Commands = append(d.Commands, c)
	}
	return d, nil
}

// MarshalBinary returns the demo's file. For a demo from [ParseDemo] that is the same file,
// byte for byte.
//
// Except with [VersionLongTics], turns are rounded to multiples of 256, and each player's
// error is carried on to its next tic. To record exactly what was played, build the
// commands with [Builder.ShortTics].
func (d *Demo) MarshalBinary() ([]byte, error) {
	if err := d.check(); err != nil {
		return nil, err
	}
	b := make([]byte, 0, 16+len(d.Commands)*d.commandSize()+len(d.Partial)+len(d.Footer))
	for _, field := range d.header() {
		b = append(b, *field)
	}
	var carry [MaxPlayers]int16
	players := d.Players()
	for i, c := range d.Commands {
		if byte(c.Forward) == endMarker {
			return nil, fmt.Errorf("tic %d: a forward move of -128 would be taken for the demo's end", i/players)
		}
		b = append(b, byte(c.Forward), byte(c.Side))
		if d.Version == VersionLongTics {
			b = binary.LittleEndian.AppendUint16(b, uint16(c.Turn))
		} else {
			b = append(b, byte(roundTurn(c.Turn, &carry[i%players])>>8))
		}
		b = append(b, byte(c.Buttons))
	}
	b = append(b, d.Partial...)
	if d.CutOff {
		return b, nil
	}
	return append(append(b, endMarker), d.Footer...), nil
}

func (d *Demo) check() error {
	switch err := checkVersion(d.Version); {
	case err != nil:
		return err
	case d.Players() == 0:
		return errors.New("the demo has no player")
	case len(d.Commands)%d.Players() != 0:
		return fmt.Errorf("%d commands do not make whole tics of %d players", len(d.Commands), d.Players())
	case d.Version == VersionOld && (d.Skill > maxOldSkill || d.Deathmatch|d.Respawn|d.Fast|d.NoMonsters|d.Viewer != 0):
		return errors.New("the 7-byte header holds only a skill from 0 to 4, the episode, the map and the players")
	case len(d.Partial) >= d.Players()*d.commandSize() || !d.CutOff && len(d.Partial)%d.commandSize() != 0:
		return fmt.Errorf("%d bytes are not the start of a tic", len(d.Partial))
	case d.CutOff && len(d.Footer) > 0:
		return errors.New("a demo that is cut off cannot have a footer")
	}
	return nil
}
